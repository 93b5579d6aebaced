"""init: set up threadnote for a repository."""

from pathlib import Path
from typing import Annotated, Literal

from attrs import field, frozen

from threadnote.effects.agents import places_of
from threadnote.effects.embedder import DEFAULT_MODEL_SIZE
from threadnote.effects.env import Env
from threadnote.operations.edits import Apply, Changes
from threadnote.operations.features.exchange.import_notes import Imported, import_notes
from threadnote.operations.features.seeding.manifests import init_manifest
from threadnote.operations.features.seeding.seed import Seeded, seed
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.flows.lint.lint import Linted, lint
from threadnote.operations.flows.setup.client_steps import found_clients
from threadnote.operations.flows.setup.install import AllowTools, clients_that_ask, install
from threadnote.operations.operation import operation
from threadnote.operations.search.installation import installation_in
from threadnote.operations.search.reports import Embeddings
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.agent_memory import INDEX
from threadnote.pure.outcome import Failure, Problem, invalid
from threadnote.pure.setup.clients import claude_memory_folder
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class Init:
    hooks: Annotated[bool, Spec("Add the agents' hooks too.")] = True
    allow_tools: AllowTools = False
    commits: Annotated[bool, Spec("Take in the commit messages that explain something.")] = True
    embeddings: Annotated[
        bool, Spec(f"Turn on recall by meaning, which downloads {DEFAULT_MODEL_SIZE} once.")
    ] = False
    apply: Apply = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Initialised:
    """What init did. Unless `applied` it is a plan, and nothing is `seeded` or `imported` yet.

    `asking` are the clients that ask the user before each of our tools.
    `agent_memory` is the folder of Claude Code's own notes on this repository, if it has any.
    `by_meaning` is whether recall by meaning is on, is `planned` or is only `offered`, and
    `embeddings` what came of turning it on.
    """

    applied: bool
    root: Path
    agents: Changes | None
    asking: tuple[str, ...]
    agent_memory: Path | None
    commits: bool
    seeded: Seeded | None
    imported: Imported | None
    by_meaning: Literal["on", "planned", "offered"]
    embeddings: Embeddings | None
    linted: Linted

    @property
    def ok(self) -> bool:
        """Whether every step succeeded. False statements that lint finds do not count."""
        is_embedded = not (self.embeddings and self.embeddings.problem)
        return is_embedded and all(it.ok for it in (self.agents, self.seeded, self.imported) if it)


@operation(Init, "writes", local=True, upkeep=True)
@fallible
async def init(ok: Ok[Problem], env: Env, request: Init) -> Initialised:
    """Set up this repository: connect your agents, and take in its docs and their memory so far.

    It shows its plan and asks first, and offers recall by meaning. It ends with what has become
    false in the instruction files.

    $ threadnote init
    $ threadnote init --embeddings --apply
    """
    if (repository := env.repository) is None:
        return ok(invalid("cwd", "is in no git repository; to connect agents alone, use install"))
    root, apply = repository.root, request.apply
    agents = seeded = imported = embeddings = None
    hooks, allow = request.hooks, request.allow_tools
    if clients := await found_clients(env):
        agents = ok(await install(env, with_hooks=hooks, allow_tools=allow, apply=apply, cwd=root))
    folder = claude_memory_folder(places_of(env), repository)
    files = (await env.files.walk(folder)).value_or(())
    has_memory = any(each.suffix == ".md" and each.name != INDEX for each in files)
    if apply:
        listed = ok(await init_manifest(env, repos=[root], cwd=root))
        ours = listed.added or [it.name for it in listed.projects if Path(it.path) == root]
        seeded = ok(await seed(env, only=ours, commits=request.commits))
        imported = ok(await import_notes(env, [folder], cwd=root)) if has_memory else None
        embeddings = await _turn_on_meaning(env) if request.embeddings else None
    # Reading the store would create the home, and a plan must change nothing.
    has_home = not isinstance(await env.files.stat(env.settings.home), Failure)
    has_model = has_home and ok(await env.store.read(installation_in)) is not None
    is_planned = request.embeddings and not apply
    return Initialised(
        applied=apply,
        root=root,
        agents=agents,
        asking=() if allow else tuple(await clients_that_ask(env, clients)),
        agent_memory=folder if has_memory else None,
        commits=request.commits,
        seeded=seeded,
        imported=imported,
        by_meaning="on" if has_model else "planned" if is_planned else "offered",
        embeddings=embeddings,
        linted=ok(await lint(env, agent_memory=has_memory, cwd=root)),
    )


async def _turn_on_meaning(env: Env) -> Embeddings:
    """Install the embedding model. A failure goes in the result, so other steps still show."""
    from threadnote.operations.search.embeddings import install as install_embeddings

    done = await install_embeddings(env)
    if isinstance(done, Failure):
        return Embeddings(mode="lexical", problem=done.failure().message)
    return done.unwrap()
