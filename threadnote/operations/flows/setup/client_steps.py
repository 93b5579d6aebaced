"""The edits that connect each client, and those that undo them."""

import json
from collections.abc import Callable
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve

from threadnote.effects.agents import is_windows, launcher, places_of
from threadnote.effects.env import Env
from threadnote.effects.needs import HasFiles, HasSettings, UsesFiles
from threadnote.hook_protocol import FOLDER, VARIABLES
from threadnote.operations.edits import Step, try_edit
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.setup import agent_edits, hook_edits, permissions
from threadnote.pure.setup.clients import CLIENTS, Client, Places, ServerList, main_checkout
from threadnote.pure.setup.hook_status import plugin_setting
from threadnote.pure.setup.settings_file import Edit

T = TypeVar("T")

STORE_VARIABLE = "THREADNOTE_STORE"

_CURSOR_PLUGIN = {"name": "threadnote", "description": "Tells the agent when to use its memory."}


async def exists(env: HasFiles, *paths: Path) -> bool:
    """Whether any of these paths exists."""
    return any(isinstance(it, Success) for it in await env.files.stat_many(paths))


async def read_settings(env: HasFiles, path: Path, parse: Callable[[str], T]) -> Outcome[T, str]:
    """Parse a settings file, read just as an edit would read it. A failure holds the reason."""
    parsed: list[T] = []

    def leave_unchanged(text: str) -> str:
        parsed.append(parse(text))
        return text

    tried = await try_edit(env, path, leave_unchanged)
    return tried if isinstance(tried, Failure) else Success(parsed[0])


async def settings_places(env: UsesFiles) -> Places:
    """Where the agents keep their settings, with OpenCode's .jsonc file if it has one."""
    places = places_of(env)
    commented = places.opencode_settings.with_suffix(".jsonc")
    return evolve(places, opencode_settings=commented) if await exists(env, commented) else places


async def found_clients(env: UsesFiles) -> list[Client]:
    """The clients that have been run on this machine."""
    places = places_of(env)
    return [client for client in CLIENTS if await exists(env, *places.signs_of(client))]


async def server_lists(env: UsesFiles, client: Client) -> list[ServerList]:
    """The lists in which a client looks for servers. Copilot has two: VS Code's and its CLI's."""
    places = await settings_places(env)
    if client != "copilot":
        return [places.servers(client)]
    only_cli = await exists(env, places.copilot) and not await exists(env, places.vscode)
    if only_cli:
        return [places.copilot_cli_servers]
    return [places.servers(client), places.copilot_cli_servers]


def inherited(env: HasSettings) -> dict[str, str]:
    """The variables that an agent must be given in order to find the same notes as we do."""
    names = ("THREADNOTE_USER", "THREADNOTE_MANIFEST", STORE_VARIABLE)
    found = {name: value for name in names if (value := env.settings.variables.get(name))}
    if manifest := found.get("THREADNOTE_MANIFEST"):
        found["THREADNOTE_MANIFEST"] = str(Path(manifest).absolute())
    return found


async def server_step(
    env: UsesFiles,
    client: Client,
    place: ServerList,
    name: str,
    toolset: str | None,
    *,
    committed: bool = False,
) -> Step:
    """The edit that adds our MCP server to one list of servers.

    A file that will be `committed` does not get the store's URL, which may have a password.
    """
    program, *words = await launcher(env)
    words += ["mcp-server", "--replies", "text"]
    variables = {"THREADNOTE_HOME": str(env.settings.home), "THREADNOTE_AGENT_ID": client}
    variables |= {"THREADNOTE_MCP_TOOLSET": toolset} if toolset else {}
    variables |= {k: v for k, v in inherited(env).items() if k != STORE_VARIABLE or not committed}
    if client == "cursor":
        variables["CURSOR_PROJECT_DIR"] = "${workspaceFolder}"
    entry: dict[str, Any] = {"command": program, "args": words, "env": variables}
    if client == "opencode":
        entry = {"type": "local", "command": [program, *words], "environment": variables}
    elif place == places_of(env).copilot_cli_servers:
        entry = {"type": "local", **entry, "tools": ["*"]}
    elif client not in ("codex", "gemini"):
        entry = {"type": "stdio", **entry}
    elif client == "codex" and committed and STORE_VARIABLE in inherited(env):
        entry["env_vars"] = [STORE_VARIABLE]
    edit = partial(agent_edits.with_server, place, name, entry)
    return Step(f"{client} server", place.path, edit)


def no_server_step(env: HasSettings, client: Client, place: ServerList, name: str | None) -> Step:
    """The edit that removes our server of that name from a list, or all of ours if None."""
    edit = partial(agent_edits.without_servers, place, name)
    if place == places_of(env).copilot_cli_servers:
        edit = partial(agent_edits.or_no_file, edit)
    return Step(f"{client} server", place.path, edit)


async def instruction_steps(env: UsesFiles, client: Client, *, remove: bool) -> list[Step]:
    """The edits that tell a client when to use its memory, or that take that out again."""
    places, what = await settings_places(env), f"{client} instructions"
    change = agent_edits.without_instructions if remove else agent_edits.with_instructions
    path, edit = places.instructions(client), partial(change, client)
    steps = [Step(what, path, edit)]
    if client == "codex" and await hides_codex_instructions(env):
        steps.append(Step(what, places.codex_override, edit))
    if client == "cursor":
        manifest = "" if remove else json.dumps(_CURSOR_PLUGIN, indent=2) + "\n"
        plugin = places.cursor_plugin / ".cursor-plugin/plugin.json"
        steps.append(Step("cursor plugin", plugin, lambda _: manifest))
    if client == "opencode":
        listing = agent_edits.without_listed if remove else agent_edits.with_listed
        edit = partial(listing, ["instructions"], str(path))
        steps.append(Step(what, places.opencode_settings, edit))
    return steps


async def hides_codex_instructions(env: UsesFiles) -> bool:
    """Whether an override file hides Codex's AGENTS.md. An empty one does not."""
    found = await env.files.stat(places_of(env).codex_override)
    return isinstance(found, Success) and found.unwrap().size > 0


async def hooks_step(env: UsesFiles, client: str, *, remove: bool) -> Step:
    """The edit that adds all of our hooks to a client, or removes them."""
    edit: Edit
    if client == "opencode" and remove:
        edit = hook_edits.without_opencode_plugin
    elif client == "opencode":
        template = files(__package__).joinpath("opencode_plugin.js").read_text(encoding="utf-8")
        edit = partial(hook_edits.with_opencode_plugin, template, await _hook_launch(env))
    elif remove:
        edit = partial(hook_edits.without_hooks, client)
    else:
        edit = partial(hook_edits.with_hooks, client, await _hook_launch(env))
    return Step(f"{client} hooks", places_of(env).hooks(client), edit)


async def old_hook_steps(env: UsesFiles, client: str) -> list[Step]:
    """The edit that replaces a client's old hook entries, if it has any.

    A file that cannot be read gives no step, so that it stops no install that asked for no hooks.
    """
    path = places_of(env).hooks(client)
    if await read_settings(env, path, hook_edits.has_old_hooks) != Success(True):
        return []
    edit = partial(hook_edits.with_old_hooks_replaced, client, await _hook_launch(env))
    return [Step(f"{client} hooks", path, edit)]


async def _hook_launch(env: UsesFiles) -> hook_edits.Launch:
    program, *words = await launcher(env)
    words = [Path(program).as_posix(), *words]
    return hook_edits.Launch(words, env.settings.home.as_posix(), is_windows())


async def has_claude_plugin(env: Env) -> bool:
    """Whether Claude Code runs our plugin here. A project's settings outrank the user's."""
    paths = [places_of(env).hooks("claude")]
    if repository := env.repository:
        paths += [repository.root / f".claude/settings{kind}.json" for kind in ("", ".local")]
    said = [(await read_settings(env, path, plugin_setting)).value_or(None) for path in paths]
    return next((each for each in reversed(said) if each is not None), False)


async def allow_steps(env: Env, client: Client) -> list[Step]:
    """The edit that lets a client read and remember without asking, if it needs and has one."""
    places, repository = places_of(env), env.repository
    edit: Edit
    if client == "claude":
        edit = partial(permissions.with_claude_rules, for_plugin=await has_claude_plugin(env))
    elif client == "gemini":
        edit = permissions.with_gemini_policy
    elif client == "copilot" and repository:
        edit = partial(permissions.with_copilot_approvals, main_checkout(repository))
    else:
        return []
    return [Step(f"{client} permissions", places.permissions(client), edit)]


def disallow_steps(env: HasSettings, client: Client) -> list[Step]:
    """The edit that undoes `allow_steps`, for every repository."""
    edits: dict[Client, Edit] = {
        "claude": permissions.without_claude_rules,
        "gemini": lambda _: "",
        "copilot": partial(agent_edits.or_no_file, permissions.without_copilot_approvals),
    }
    if client not in edits:
        return []
    return [Step(f"{client} permissions", places_of(env).permissions(client), edits[client])]


async def hook_variable_steps(env: UsesFiles) -> list[Step]:
    """The edit that saves our variables in the home, for hooks that have no shell to set them."""
    path = env.settings.home / FOLDER / VARIABLES
    text = "".join(f"{name}={value}\n" for name, value in inherited(env).items())
    is_needed = text or await exists(env, path)
    return [Step("the hooks' variables", path, lambda _: text)] if is_needed else []
