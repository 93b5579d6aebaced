"""The tokens of a team server. They are managed by whoever has the store, never remotely."""

import re
from collections.abc import Sequence
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.needs import HasStore
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.operation import operation
from threadnote.operations.project_names import spelling_of
from threadnote.pure.fleet.access import SECRET_PREFIX, Token, digest_of_secret
from threadnote.pure.memory.draft import Name, tidy_name
from threadnote.pure.outcome import Blame, Failure, Invalid, Outcome, Problem, Success, invalid
from threadnote.pure.shape import Spec

# Tokens, keyed by the digest of their secret. The collection is local, so that importing a pack
# cannot add a token.
_TOKENS = Collection("local.fleet.tokens", Token)
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")

TokenName = Annotated[str, Spec("Whose it is. The journal records it.", minimum=1, maximum=64)]


@frozen
class TokenNotFound(Problem):
    code = "token_not_found"
    blame = Blame.MISSING

    name: str

    @property
    def message(self) -> str:
        return f"No token in use is named {self.name!r}. See `threadnote token list`."


@frozen(kw_only=True)
class CreateToken:
    name: TokenName = field(kw_only=False)
    projects: Annotated[Sequence[Name], Spec("A project that it may reach.", maximum=64)] = ()
    all_projects: Annotated[bool, Spec("Let it reach every project, and global notes.")] = False
    read_only: Annotated[bool, Spec("Let it change nothing.")] = False


@frozen(kw_only=True)
class CreatedToken:
    """A new token and its secret. The secret is shown only once, since only its hash is stored."""

    token: Token
    secret: str = field(repr=False)


@operation(CreateToken, "writes", local=True, upkeep=True)
async def create_token(
    env: Env, request: CreateToken
) -> Outcome[CreatedToken, Invalid | StoreProblem]:
    """Make a token for the team server.

    $ threadnote token create alice --project shop --project billing
    $ threadnote token create dashboard --all-projects --read-only
    """
    projects = tuple(sorted({tidy_name(each) for each in request.projects}))
    if not _NAME.fullmatch(request.name):
        return invalid("name", "must be letters, digits, dots, dashes and underscores")
    if bool(projects) == request.all_projects or "" in projects:
        return invalid("projects", "name the projects that it may reach, or else give all_projects")
    token = Token(
        name=request.name,
        writes=not request.read_only,
        projects=projects or None,
        created_at=env.time.now(),
    )
    secret = SECRET_PREFIX + env.ids.hex(48)

    def store(tx: Transaction) -> Outcome[CreatedToken, Invalid]:
        if _in_use(tx, token.name):
            return invalid("name", f"{token.name} has a token; revoke it, or choose another name")
        tx.records.put(_TOKENS, digest_of_secret(secret), token, at=token.created_at)
        return Success(CreatedToken(token=token, secret=secret))

    return await env.store.write(store)


@frozen
class ListTokens:
    pass


@frozen
class Tokens:
    tokens: tuple[Token, ...]


@operation(ListTokens, "reads", local=True)
async def list_tokens(env: Env, request: ListTokens) -> Outcome[Tokens, StoreProblem]:
    """List the team server's tokens, newest first.

    $ threadnote token list
    """
    return await env.store.read(lambda tx: Tokens(tuple(tx.records.newest(_TOKENS).values())))


@frozen
class RevokeToken:
    name: TokenName


@operation(RevokeToken, "writes", local=True, upkeep=True)
async def revoke_token(
    env: Env, request: RevokeToken
) -> Outcome[Token, TokenNotFound | StoreProblem]:
    """Revoke a token. Every server refuses its next request.

    $ threadnote token revoke alice
    """

    def store(tx: Transaction) -> Outcome[Token, TokenNotFound]:
        if (found := _in_use(tx, request.name)) is None:
            return Failure(TokenNotFound(request.name))
        revoked = evolve(found[1], revoked_at=env.time.now())
        tx.records.put(_TOKENS, found[0], revoked, at=revoked.created_at)
        return Success(revoked)

    return await env.store.write(store)


async def authenticate(env: HasStore, secret: str) -> Outcome[Token | None, StoreProblem]:
    """Look up the token for a secret. Return None if it is unknown or revoked.

    The token's project names are given in the store's current spelling, which may have changed
    since the token was created.
    """
    if not secret.startswith(SECRET_PREFIX):
        return Success(None)

    def find(tx: Transaction) -> Token | None:
        token = tx.records.get(_TOKENS, digest_of_secret(secret))
        if token is None or token.revoked_at:
            return None
        projects = token.projects and tuple(spelling_of(tx, each) for each in token.projects)
        return evolve(token, projects=projects)

    return await env.store.read(find)


def _in_use(tx: Transaction, name: str) -> tuple[str, Token] | None:
    tokens = tx.records.scan(_TOKENS).items()
    return next(((key, it) for key, it in tokens if it.name == name and not it.revoked_at), None)
