"""init: all that a repository needs on its first day."""

from pathlib import Path
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.operations.edits import Apply, Changes
from threadnote.operations.features.exchange.import_notes import Imported, import_notes
from threadnote.operations.features.seeding.manifests import init_manifest
from threadnote.operations.features.seeding.seed import Seeded, seed
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.flows.lint.lint import Linted, lint
from threadnote.operations.flows.setup.client_steps import found_clients
from threadnote.operations.flows.setup.install import install
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.agent_memory import INDEX
from threadnote.pure.outcome import Problem, invalid
from threadnote.pure.setup.clients import claude_memory_folder
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class Init:
    hooks: Annotated[bool, Spec("Add the agents' hooks too.")] = True
    commits: Annotated[bool, Spec("Take in the commit messages that explain something.")] = True
    apply: Apply = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Initialised:
    """What init did. Unless `applied` it is a plan, and nothing is `seeded` or `imported` yet.

    `agent_memory` is the folder of Claude Code's own notes on this repository, if it has any.
    """

    applied: bool
    root: Path
    agents: Changes | None
    agent_memory: Path | None
    commits: bool
    seeded: Seeded | None
    imported: Imported | None
    linted: Linted

    @property
    def ok(self) -> bool:
        """Whether every step succeeded. False statements that lint finds do not count."""
        return all(part.ok for part in (self.agents, self.seeded, self.imported) if part)


@operation(Init, "writes", local=True)
@fallible
async def init(ok: Ok[Problem], env: Env, request: Init) -> Initialised:
    """Set up this repository: connect your agents, and take in its docs and their memory so far.

    It shows its plan and asks first. It ends with what has become false in the instruction files.

    $ threadnote init
    $ threadnote init --apply
    """
    if (repository := env.repository) is None:
        return ok(invalid("cwd", "is in no git repository; to connect agents alone, use install"))
    root, apply = repository.root, request.apply
    agents = seeded = imported = None
    if await found_clients(env):
        agents = ok(await install(env, with_hooks=request.hooks, apply=apply))
    folder = claude_memory_folder(places_of(env), repository)
    files = (await env.files.walk(folder)).value_or(())
    has_memory = any(each.suffix == ".md" and each.name != INDEX for each in files)
    if apply:
        listed = ok(await init_manifest(env, repos=[root], cwd=root))
        ours = listed.added or [it.name for it in listed.projects if Path(it.path) == root]
        seeded = ok(await seed(env, only=ours, commits=request.commits))
        imported = ok(await import_notes(env, [folder], cwd=root)) if has_memory else None
    return Initialised(
        applied=apply,
        root=root,
        agents=agents,
        agent_memory=folder if has_memory else None,
        commits=request.commits,
        seeded=seeded,
        imported=imported,
        linted=ok(await lint(env, agent_memory=has_memory, cwd=root)),
    )
