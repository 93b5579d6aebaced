"""install, mcp-install and install-hooks: connect agents to this home."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from attrs import evolve, field, frozen

from threadnote.effects.agents import launcher, places_of
from threadnote.effects.env import Env
from threadnote.effects.needs import HasSettings, UsesFiles
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.edits import Apply, Changes, DryRun, Step, run_steps
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.memory.project_names import repository_at
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.setup import agent_edits
from threadnote.pure.setup.clients import CLIENTS, Client, Scope, ServerList
from threadnote.pure.shape import Spec

SERVER_NAME = "threadnote"
TOOLSETS = ("core", "full", "lemma", "atoms", "live")

Toolset = Annotated[
    str | None,
    Spec(f"Which tools to offer, of {', '.join(TOOLSETS)}; as A,B. At first, core.", maximum=200),
]
Remove = Annotated[bool, Spec("Take it out instead.")]

_RESTART = "Restart the agent, so that it reads its settings again."


@frozen(kw_only=True)
class Install:
    clients: Annotated[
        Sequence[Client], Spec("Connect this agent; by default, all that are found.", maximum=16)
    ] = field(default=(), kw_only=False)
    with_hooks: Annotated[bool, Spec("Also add Claude Code's hooks.")] = False
    toolset: Toolset = None
    apply: Apply = False
    dry_run: DryRun = False


@operation(Install, "writes", local=True)
@fallible
async def install(ok: Ok[Invalid | StoreProblem], env: Env, request: Install) -> Changes:
    """Connect every agent that you have to threadnote.

    Each gets the MCP server and a few lines of instructions. Your other settings are kept.

    $ threadnote install
    $ threadnote install --with-hooks --apply
    """
    toolset = ok(_toolset(request.toolset))
    clients = list(dict.fromkeys(request.clients)) or await found_clients(env)
    places = places_of(env)
    steps = []
    for client in clients:
        entry = await _entry(env, client, toolset)
        steps += [_server(client, places.servers(client), SERVER_NAME, entry)]
        steps += [instructions_step(env, client, remove=False)]
    if request.with_hooks:
        steps.append(await hooks_step(env, remove=False))
    apply = request.apply and not request.dry_run
    if apply:
        ok(await env.store.read(lambda _: None))
    done = await _edit_settings(env, steps, apply)
    if not clients:
        advice = f"No agent was found. Name one of {', '.join(CLIENTS)}: threadnote install claude"
        done = evolve(done, remarks=(*done.remarks, advice))
    return done


@frozen(kw_only=True)
class McpInstall:
    client: Annotated[Client, Spec("The agent to connect.")] = field(kw_only=False)
    name: Annotated[str, Spec("The server's name in its settings.", minimum=1, maximum=64)] = (
        SERVER_NAME
    )
    scope: Annotated[
        Scope, Spec("For you everywhere, for this project's team, or for you here (claude only).")
    ] = "user"
    toolset: Toolset = None
    instructions: Annotated[bool, Spec("In the user scope, also tell it when to use us.")] = True
    remove: Remove = False
    apply: Apply = False
    dry_run: DryRun = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(McpInstall, "writes", local=True)
@fallible
async def mcp_install(ok: Ok[Invalid], env: Env, request: McpInstall) -> Changes:
    """Add the MCP server to one agent's settings.

    Your other settings and comments are kept, and a file that cannot be parsed is left alone.

    $ threadnote mcp-install claude --apply
    $ threadnote mcp-install codex --toolset full --scope project
    """
    toolset = ok(_toolset(request.toolset))
    if not (request.name.isascii() and request.name.replace("-", "").replace("_", "").isalnum()):
        return ok(invalid("name", "must be letters, digits, - and _"))
    client, place = request.client, ok(_server_list(env, request))
    step = _server(client, place, request.name, await _entry(env, client, toolset))
    if request.remove:
        step = step._replace(edit=partial(agent_edits.without_servers, place, request.name))
    steps = [step]
    if request.instructions and request.scope == "user":
        steps.append(instructions_step(env, client, remove=request.remove))
    done = await _edit_settings(env, steps, request.apply and not request.dry_run)
    if request.scope == "project" and not request.remove:
        remark = "The entry has this machine's paths: adapt them before you commit the file."
        done = evolve(done, remarks=(*done.remarks, remark))
    return done


@frozen(kw_only=True)
class InstallHooks:
    client: Annotated[Literal["claude"], Spec("The agent; only Claude Code has these hooks.")] = (
        field(default="claude", kw_only=False)
    )
    remove: Remove = False
    apply: Apply = False
    dry_run: DryRun = False


@operation(InstallHooks, "writes", local=True)
async def install_hooks(env: Env, request: InstallHooks) -> Outcome[Changes, Invalid]:
    """Add hooks that brief Claude Code and save its place.

    One gives a brief as a conversation starts; the other leaves a handoff before it is compacted.

    $ threadnote install-hooks claude --apply
    """
    step = await hooks_step(env, remove=request.remove)
    return Success(await _edit_settings(env, [step], request.apply and not request.dry_run))


async def found_clients(env: UsesFiles) -> list[Client]:
    places = places_of(env)
    return [
        client
        for client in CLIENTS
        if any(isinstance(it, Success) for it in await env.files.stat_many(places.signs_of(client)))
    ]


def instructions_step(env: HasSettings, client: Client, *, remove: bool) -> Step:
    edit = agent_edits.without_instructions if remove else agent_edits.with_instructions
    return Step(
        f"{client} instructions", places_of(env).instructions(client), partial(edit, client)
    )


async def hooks_step(env: UsesFiles, *, remove: bool) -> Step:
    # Claude Code runs hooks in a POSIX shell, on Windows too.
    program, *words = await launcher(env)
    start, home = [Path(program).as_posix(), *words], env.settings.home.as_posix()
    variables = "".join(f"{name}={shlex.quote(value)} " for name, value in _inherited(env).items())
    commands = {
        event: variables + shlex.join([*start, command, "--home", home])
        for event, command in agent_edits.HOOKS.items()
    }
    edit = agent_edits.without_hooks if remove else partial(agent_edits.with_hooks, commands)
    return Step("claude hooks", places_of(env).hooks, edit)


def _inherited(env: HasSettings) -> dict[str, str]:
    """An agent may not inherit our environment, and must still find the same notes."""
    names = ("THREADNOTE_USER", "THREADNOTE_MANIFEST")
    inherited = {name: value for name in names if (value := env.settings.variables.get(name))}
    if manifest := inherited.get("THREADNOTE_MANIFEST"):
        inherited["THREADNOTE_MANIFEST"] = str(Path(manifest).absolute())
    return inherited


async def _entry(env: UsesFiles, client: Client, toolset: str | None) -> dict[str, Any]:
    program, *words = await launcher(env)
    variables = {"THREADNOTE_HOME": str(env.settings.home), "THREADNOTE_AGENT_ID": client}
    if toolset is not None:
        variables["THREADNOTE_MCP_TOOLSET"] = toolset
    entry = {"command": program, "args": [*words, "mcp-server"], "env": variables | _inherited(env)}
    return entry if client == "codex" else {"type": "stdio", **entry}


def _server(client: Client, place: ServerList, name: str, entry: dict[str, Any]) -> Step:
    return Step(
        f"{client} server", place.path, partial(agent_edits.with_server, place, name, entry)
    )


def _server_list(env: Env, request: McpInstall) -> Outcome[ServerList, Invalid]:
    places = places_of(env)
    if request.scope == "user":
        return Success(places.servers(request.client))
    repository = repository_at(env, request.cwd)
    if (root := repository.root if repository else request.cwd) is None:
        return invalid("cwd", f"is needed for the scope {request.scope}")
    if request.scope == "project":
        return Success(places.project_servers(request.client, root))
    if request.client != "claude":
        return invalid("scope", f"{request.client} has only the scopes user and project")
    return Success(places.local_servers(root))


def _toolset(given: str | None) -> Outcome[str | None, Invalid]:
    names = [] if given is None else [name.strip().lower() for name in given.split(",")]
    if not set(names) <= set(TOOLSETS):
        return invalid("toolset", f"must be one or more of {', '.join(TOOLSETS)}, as A,B")
    return Success(",".join(names) or None)


async def _edit_settings(env: UsesFiles, steps: Sequence[Step], apply: bool) -> Changes:
    done = await run_steps(env, steps, apply=apply, all_or_none=True)
    changed = done.applied and any(change.diff for change in done.changes)
    return evolve(done, remarks=(_RESTART,)) if changed else done
