"""The edits that connect each client, and those that undo them."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from attrs import evolve

from threadnote.effects.agents import launcher, places_of
from threadnote.effects.needs import HasFiles, HasSettings, UsesFiles
from threadnote.hook_protocol import FOLDER, VARIABLES
from threadnote.operations.edits import Step, try_edit
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.setup import agent_edits, hook_edits
from threadnote.pure.setup.clients import CLIENTS, Client, Places, ServerList

T = TypeVar("T")

STORE_VARIABLE = "THREADNOTE_STORE"

_CURSOR_PLUGIN = {"name": "threadnote", "description": "Tells the agent when to use its memory."}


async def exists(env: HasFiles, *paths: Path) -> bool:
    """Whether any of these paths exists."""
    return any(isinstance(it, Success) for it in await env.files.stat_many(paths))


async def read_settings(env: HasFiles, path: Path, parse: Callable[[str], T]) -> Outcome[T, str]:
    """Parse a settings file, read just as an edit would read it. A failure is the reason."""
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
        steps += [Step(what, places.opencode_settings, partial(listing, "instructions", str(path)))]
    return steps


async def hides_codex_instructions(env: UsesFiles) -> bool:
    """Whether an override file hides Codex's AGENTS.md. An empty one does not."""
    found = await env.files.stat(places_of(env).codex_override)
    return isinstance(found, Success) and found.unwrap().size > 0


async def hooks_step(env: UsesFiles, client: str, *, remove: bool) -> Step:
    """The edit that adds all of our hooks to a client, or removes them."""
    if remove:
        edit = partial(hook_edits.without_hooks, client)
    else:
        home = env.settings.home.as_posix()
        edit = partial(hook_edits.with_hooks, client, await _hook_launcher(env), home)
    return Step(f"{client} hooks", places_of(env).hooks(client), edit)


async def old_hook_steps(env: UsesFiles, client: str) -> list[Step]:
    """The edit that replaces a client's old hook entries, if it has any.

    A file that cannot be read gives no step, so that it stops no install that asked for no hooks.
    """
    path, home = places_of(env).hooks(client), env.settings.home.as_posix()
    if await read_settings(env, path, hook_edits.has_old_hooks) != Success(True):
        return []
    edit = partial(hook_edits.with_old_hooks_replaced, client, await _hook_launcher(env), home)
    return [Step(f"{client} hooks", path, edit)]


async def _hook_launcher(env: UsesFiles) -> list[str]:
    program, *words = await launcher(env)
    return [Path(program).as_posix(), *words]


async def hook_variable_steps(env: UsesFiles) -> list[Step]:
    """The edit that saves our variables in the home, for hooks that have no shell to set them."""
    path = env.settings.home / FOLDER / VARIABLES
    text = "".join(f"{name}={value}\n" for name, value in inherited(env).items())
    is_needed = text or await exists(env, path)
    return [Step("the hooks' variables", path, lambda _: text)] if is_needed else []
