"""install, mcp-install and install-hooks: connect agents to this home."""

from collections.abc import Sequence
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.effects.needs import UsesFiles
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.edits import Apply, Changes, DryRun, Step, run_steps
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.flows.setup.client_steps import (
    allow_steps,
    disallow_steps,
    found_clients,
    has_claude_plugin,
    hook_variable_steps,
    hooks_step,
    instruction_steps,
    no_server_step,
    old_hook_steps,
    server_lists,
    server_step,
)
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.setup.agent_edits import SERVER_NAME
from threadnote.pure.setup.clients import (
    CLIENTS,
    Client,
    Scope,
    ServerList,
    main_checkout,
)
from threadnote.pure.shape import Spec

TOOLSETS = ("core", "full", "lemma", "atoms", "live")

Toolset = Annotated[
    str | None,
    Spec(f"Which tools to offer, of {', '.join(TOOLSETS)}; as A,B. At first, core.", maximum=200),
]
AllowTools = Annotated[
    bool, Spec("Let the agents read, remember and settle notes without asking you.")
]
Remove = Annotated[bool, Spec("Take it out instead.")]

_RESTART = "Restart the agent, so that it reads its settings again."
_HAS_PLUGIN = "Claude Code has the threadnote plugin, which brings the server and the hooks."
_OFFER = (
    "{} will ask you before using threadnote. With --allow-tools, its tools that read, remember "
    "and settle notes are allowed, and nothing else."
)
_COPILOT_APPROVES = "Copilot CLI allows tools only for a repository: run this in each of yours."
_TRUST = "Codex runs a new or changed hook only once you have trusted it in /hooks."


@frozen(kw_only=True)
class Install:
    clients: Annotated[
        Sequence[Client], Spec("Connect this agent; by default, all that are found.", maximum=16)
    ] = field(default=(), kw_only=False)
    with_hooks: Annotated[bool, Spec("Also add hooks, which bring notes unasked.")] = False
    allow_tools: AllowTools = False
    toolset: Toolset = None
    apply: Apply = False
    dry_run: DryRun = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(Install, "writes", local=True, upkeep=True)
@fallible
async def install(ok: Ok[Invalid | StoreProblem], env: Env, request: Install) -> Changes:
    """Connect every agent that you have to threadnote.

    Each gets the MCP server and a few lines of instructions. Old hook entries are replaced, and
    your other settings are kept.

    $ threadnote install
    $ threadnote install --with-hooks --allow-tools --apply
    """
    toolset = ok(_toolset(request.toolset))
    clients = list(dict.fromkeys(request.clients)) or await found_clients(env)
    has_plugin = "claude" in clients and await has_claude_plugin(env)
    connecting = [client for client in clients if not (client == "claude" and has_plugin)]
    steps = []
    for client in connecting:
        for place in await server_lists(env, client):
            steps.append(await server_step(env, client, place, SERVER_NAME, toolset))
        steps += await instruction_steps(env, client, remove=False)
    steps += await _hook_steps(env, connecting if clients else ["claude"], add=request.with_hooks)
    for client in clients if request.allow_tools else ():
        steps += await allow_steps(env, client)
    apply = request.apply and not request.dry_run
    if apply:
        ok(await env.store.read(lambda _: None))
    done = await _edit_settings(env, steps, apply)
    remarks = [*done.remarks, *([_HAS_PLUGIN] if has_plugin else [])]
    if not clients:
        advice = f"No agent was found. Name one of {', '.join(CLIENTS)}: threadnote install claude"
        remarks.append(advice)
    if request.allow_tools and "copilot" in clients:
        remarks.append(_COPILOT_APPROVES)
    elif not request.allow_tools and (asking := await clients_that_ask(env, clients)):
        remarks.append(_OFFER.format(" and ".join(asking).capitalize()))
    return evolve(done, remarks=tuple(remarks))


async def clients_that_ask(env: Env, clients: Sequence[Client]) -> list[Client]:
    """Return the clients that ask the user before running our tools, and can be set not to."""
    asking = []
    for client in clients:
        plan = await run_steps(env, await allow_steps(env, client), apply=False, all_or_none=True)
        if any(change.diff for change in plan.changes):
            asking.append(client)
    return asking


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


@operation(McpInstall, "writes", local=True, upkeep=True)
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
    client, name, committed = request.client, request.name, request.scope == "project"
    steps = [
        no_server_step(env, client, place, name)
        if request.remove
        else await server_step(env, client, place, name, toolset, committed=committed)
        for place in ok(await _server_lists(env, request))
    ]
    if request.instructions and request.scope == "user":
        steps += await instruction_steps(env, client, remove=request.remove)
    if request.remove and request.scope == "user" and name == SERVER_NAME:
        steps += disallow_steps(env, client)
    done = await _edit_settings(env, steps, request.apply and not request.dry_run)
    if request.scope == "project" and not request.remove:
        remark = "The entry has this machine's paths: adapt them before you commit the file."
        done = evolve(done, remarks=(*done.remarks, remark))
    return done


@frozen(kw_only=True)
class InstallHooks:
    client: Annotated[Client, Spec("The agent.")] = field(default="claude", kw_only=False)
    remove: Remove = False
    apply: Apply = False
    dry_run: DryRun = False


@operation(InstallHooks, "writes", local=True, upkeep=True)
async def install_hooks(env: Env, request: InstallHooks) -> Outcome[Changes, Invalid]:
    """Add hooks that bring notes to an agent unasked, and save its place.

    $ threadnote install-hooks claude --apply
    """
    steps = [await hooks_step(env, request.client, remove=request.remove)]
    if not request.remove:
        steps += await hook_variable_steps(env)
    return Success(await _edit_settings(env, steps, request.apply and not request.dry_run))


async def _hook_steps(env: UsesFiles, clients: Sequence[Client], *, add: bool) -> list[Step]:
    """The edits that give these clients all our hooks if `add`, or else only replace old ones."""
    steps = []
    for client in clients:
        if add:
            steps.append(await hooks_step(env, client, remove=False))
        else:
            steps += await old_hook_steps(env, client)
    if steps:
        steps += await hook_variable_steps(env)
    return steps


async def _server_lists(env: Env, request: McpInstall) -> Outcome[list[ServerList], Invalid]:
    """The lists of servers that the request's client has in the request's scope."""
    places = places_of(env)
    if request.scope == "user":
        return Success(await server_lists(env, request.client))
    repository = env.repository
    if (root := repository.root if repository else request.cwd) is None:
        return invalid("cwd", f"is needed for the scope {request.scope}")
    if request.scope == "project":
        return Success([places.project_servers(request.client, root)])
    if request.client != "claude":
        return invalid("scope", f"{request.client} has only the scopes user and project")
    return Success([places.local_servers(main_checkout(repository) if repository else root)])


def _toolset(given: str | None) -> Outcome[str | None, Invalid]:
    """Check a comma-separated list of toolsets, and spell it in lower case."""
    names = [] if given is None else [name.strip().lower() for name in given.split(",")]
    if not set(names) <= set(TOOLSETS):
        return invalid("toolset", f"must be one or more of {', '.join(TOOLSETS)}, as A,B")
    return Success(",".join(names) or None)


async def _edit_settings(env: Env, steps: Sequence[Step], apply: bool) -> Changes:
    """Preview or apply all of the steps together, and say what the user must do next."""
    done = await run_steps(env, steps, apply=apply, all_or_none=True)
    changed = [change.what for change in done.changes if change.diff and done.applied]
    remarks = [_RESTART] if changed else []
    if "codex hooks" in changed:
        remarks.append(_TRUST)
    return evolve(done, remarks=tuple(remarks))
