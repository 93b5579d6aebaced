"""Doctor's checks that each connected agent starts a program that exists, on this home."""

from collections.abc import Sequence
from functools import partial
from os import pathsep
from pathlib import Path
from typing import Any

from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.effects.needs import HasFiles, UsesFiles
from threadnote.operations.flows.setup.client_steps import (
    STORE_VARIABLE,
    exists,
    found_clients,
    has_claude_plugin,
    hides_codex_instructions,
    inherited,
    read_settings,
    server_lists,
)
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.setup import agent_edits
from threadnote.pure.setup.clients import Client, main_checkout
from threadnote.pure.setup.hook_edits import (
    has_old_hooks,
    hook_programs,
    lacks_stop_hook,
    opencode_programs,
)
from threadnote.pure.setup.hook_status import skipped_by_codex, switch_against_hooks
from threadnote.pure.setup.reports import Check

_INSTALLERS = ("mcp-install", "install-hooks")


async def check_agents(env: Env) -> Sequence[Check]:
    """Check the settings of each agent on this machine. One that is not connected passes."""
    checks = []
    for client in await found_clients(env):
        if client == "claude" and await has_claude_plugin(env):
            checks.append(await _check_plugin(env))
        else:
            checks += [await _check_client(env, client), *await _check_hooks(env, client)]
        if client == "claude":
            checks += await _check_worktrees(env)
    return checks


async def _check_plugin(env: UsesFiles) -> Check:
    """Check that Claude Code's plugin can start us, and that `install` has not duplicated it."""
    places = places_of(env)
    settings, place = places.hooks("claude"), places.servers("claude")
    hooks = await read_settings(env, settings, hook_programs)
    servers = await read_settings(env, place.path, partial(agent_edits.our_servers, place))
    if hooks.value_or(None) or servers.value_or(None):
        undo = " and ".join(f"`threadnote {it} claude --remove --apply`" for it in _INSTALLERS)
        detail = "It has the plugin as well as what `install` wrote, so it is told things twice."
        return Check("claude", "warning", detail, f"Turn the plugin off, or run {undo}.")
    folders = filter(None, env.settings.variables.get("PATH", "").split(pathsep))
    names = ("threadnote", "threadnote.exe")
    if not await exists(env, *(Path(folder, name) for folder in folders for name in names)):
        detail = "Its plugin starts `threadnote`, which is not on this PATH."
        return Check("claude", "warning", detail, "Put it on the PATH that Claude Code gets.")
    if reason := await _why_never_run(env, "claude"):
        return Check("claude", "warning", *reason)
    return Check("claude", "ok", "Connected by the threadnote plugin, with its hooks.")


async def _check_client(env: UsesFiles, client: Client) -> Check:
    """Check that a client starts our server, on these notes, and reads our instructions."""
    reconnect = f"Run `threadnote mcp-install {client} --apply`."
    connected: list[str] = []
    missing: list[str] = []
    for place in await server_lists(env, client):
        servers = await read_settings(env, place.path, partial(agent_edits.our_servers, place))
        if isinstance(servers, Failure):
            detail = f"{place.path} cannot be read: {servers.failure()}."
            return Check(client, "warning", detail, "Correct that file.")
        entries = list(servers.unwrap().values())
        for entry in entries:
            if await _is_gone(env, program := agent_edits.words_of(entry)[0]):
                return Check(client, "failed", f"It starts {program}, which is gone.", reconnect)
        if entries and (elsewhere := _other_notes(env, client, entries)):
            return Check(client, "warning", elsewhere, f"If it should use these notes: {reconnect}")
        if entries:
            connected.append(str(place.path))
        else:
            missing.append(str(place.path))
    if not connected:
        return Check(client, "ok", f"Not connected for all projects; see `mcp-install {client}`.")
    if unread := await _unread_instructions(env, client):
        return Check(client, "warning", unread, reconnect)
    exceptions = "".join(f", but not in {path}" for path in missing)
    return Check(client, "ok", f"Connected in {' and '.join(connected)}{exceptions}.")


def _other_notes(env: UsesFiles, client: Client, entries: list[dict[str, Any]]) -> str | None:
    """Why these server entries may open other notes than ours, or None if they open ours."""
    given = (entry.get("env", entry.get("environment")) for entry in entries)
    variables = [each for each in given if isinstance(each, dict)]
    homes = [str(it["THREADNOTE_HOME"]) for it in variables if it.get("THREADNOTE_HOME")]
    if homes and env.settings.home not in map(Path, homes):
        return f"It uses another home, {homes[0]}."
    store = inherited(env).get(STORE_VARIABLE)
    is_passed_on = any(STORE_VARIABLE in str(entry.get("env_vars")) for entry in entries)
    if store and not is_passed_on and all(it.get(STORE_VARIABLE) != store for it in variables):
        return f"It is not given this {STORE_VARIABLE}, so {client} may see other notes."
    return None


async def _unread_instructions(env: UsesFiles, client: Client) -> str | None:
    """Why the client would not read our instructions, or None if it would."""
    if client != "codex" or not await hides_codex_instructions(env):
        return None
    override = places_of(env).codex_override
    has_ours = await read_settings(env, override, lambda text: agent_edits.BEGIN in text)
    return None if has_ours.value_or(False) else f"{override} hides our instructions."


async def _check_worktrees(env: Env) -> list[Check]:
    """Warn of servers that Claude Code lists under a worktree's path, where it never looks."""
    places = places_of(env)
    parse = partial(agent_edits.local_projects, places)
    folders = await read_settings(env, places.claude_state, parse)
    advice = "There, run `threadnote mcp-install claude --scope local --apply`."
    return [
        Check("claude", "warning", f"The server filed under {folder} is never started.", advice)
        for folder in folders.value_or([])
        if (repository := env.repositories.find(folder))
        and main_checkout(repository) not in folders.unwrap()
    ]


async def _check_hooks(env: UsesFiles, client: Client) -> list[Check]:
    """Check that a client's hooks are run, and start a program that exists. It may have none."""
    path = places_of(env).hooks(client)
    name = "hooks" if client == "claude" else f"{client} hooks"
    programs = await read_settings(
        env, path, opencode_programs if client == "opencode" else hook_programs
    )
    if isinstance(programs, Failure):
        detail = f"{path} cannot be read: {programs.failure()}."
        return [Check(name, "warning", detail, "Correct that file.")]
    if await read_settings(env, path, has_old_hooks) == Success(True):
        detail = f"{path} has old hook entries, whose commands do not exist."
        return [Check(name, "failed", detail, f"Run `threadnote install {client} --apply`.")]
    if not programs.unwrap():
        return []
    reinstall = f"Run `threadnote install-hooks {client} --apply`."
    for program in programs.unwrap():
        if await _is_gone(env, program):
            return [Check(name, "failed", f"They start {program}, which is gone.", reinstall)]
    if await read_settings(env, path, partial(lacks_stop_hook, client)) == Success(True):
        return [Check(name, "warning", f"{path} has no hook for the end of a turn.", reinstall)]
    if reason := await _why_never_run(env, client):
        return [Check(name, "warning", *reason)]
    return [Check(name, "ok", f"Installed in {path}.")]


async def _why_never_run(env: UsesFiles, client: Client) -> tuple[str, str] | None:
    """Return why a client would silently skip our hooks and how to fix that, or None."""
    places = places_of(env)
    path = places.copilot / "settings.json" if client == "copilot" else places.hooks(client)
    if switch := (await read_settings(env, path, switch_against_hooks)).value_or(None):
        return f"{switch} in {path} turns every hook off.", "Take that setting out."
    if client != "codex":
        return None
    config, hooks = places.servers(client).path, await read_settings(env, path, str)
    # Codex records trusted hooks under the resolved path of its folder.
    path = (await env.files.resolve(path.parent)).value_or(path.parent) / path.name
    skipped = await read_settings(env, config, partial(skipped_by_codex, path, hooks.value_or("")))
    if isinstance(skipped, Failure):
        return f"{config} cannot be read: {skipped.failure()}.", "Correct that file."
    detail = f"Codex skips hooks that are untrusted, changed or off: {', '.join(skipped.unwrap())}."
    return (detail, "Start Codex, and trust them in /hooks.") if skipped.unwrap() else None


async def _is_gone(env: HasFiles, program: str) -> bool:
    """Whether an absolute path is missing. A bare name passes: we cannot see the agent's PATH."""
    return Path(program).is_absolute() and isinstance(await env.files.stat(Path(program)), Failure)
