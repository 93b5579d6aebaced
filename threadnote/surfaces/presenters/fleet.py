"""Presents copies of stores, and access tokens."""

from collections.abc import Iterator

from threadnote.operations.features.fleet.copy_store import Copied
from threadnote.operations.features.fleet.tokens import CreatedToken, Tokens
from threadnote.pure.fleet.access import Token
from threadnote.surfaces.presenters.lines import bold, day, dim, good, plain, table, view


@view.register
def _copied(result: Copied) -> Iterator[str]:
    yield f"{good('Copied')} {plain(result.source)} to {plain(result.target)}"
    yield f"Notes: {result.notes:,}. Versions: {result.versions:,}. Records: {result.records:,}."
    earlier = max(0, result.rows - result.written)
    already = f" {earlier:,} of them were there already." if earlier else ""
    yield dim(f"All {result.rows:,} rows were compared and are equal.{already}")


@view.register
def _created(result: CreatedToken) -> Iterator[str]:
    yield f"{good('Created')} {bold(result.token.name)}: {_access(result.token)}"
    yield result.secret
    yield dim("Keep it now. Only its hash is stored, so it cannot be shown again.")


@view.register
def _tokens(result: Tokens) -> Iterator[str]:
    if not result.tokens:
        yield "There are no tokens. Make one with `threadnote token create`."
    yield from table([*map(_row, result.tokens)])


def _row(token: Token) -> tuple[str, str]:
    if token.revoked_at:
        return dim(token.name), dim(f"revoked {day(token.revoked_at)}")
    return bold(token.name), f"{_access(token)}  {dim(f'since {day(token.created_at)}')}"


@view.register
def _revoked(token: Token) -> Iterator[str]:
    yield f"{good('Revoked')} {bold(token.name)}"


def _access(token: Token) -> str:
    projects = "all projects" if token.projects is None else plain(", ".join(token.projects))
    return f"{'reads and writes' if token.writes else 'reads'} {projects}"
