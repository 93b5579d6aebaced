"""Doctor's checks that each connected agent starts a program that exists, on this home."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.effects.needs import HasFiles, UsesFiles
from threadnote.operations.edits import try_edit
from threadnote.operations.flows.setup.client_steps import (
    STORE_VARIABLE,
    found_clients,
    hides_codex_instructions,
    inherited,
    server_lists,
)
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.setup import agent_edits
from threadnote.pure.setup.check import Check
from threadnote.pure.setup.clients import HOOKED, Client, main_checkout
from threadnote.pure.setup.hook_edits import hook_programs

T = TypeVar("T")


async def check_agents(env: Env) -> Sequence[Check]:
    """An agent that the user has not connected is no fault."""
    checks = []
    for client in await found_clients(env):
        checks.append(await _check_client(env, client))
        checks += await _check_hooks(env, client) if client in HOOKED else []
        checks += await _check_worktrees(env) if client == "claude" else []
    return checks


async def _check_client(env: UsesFiles, client: Client) -> Check:
    again = f"Run `threadnote mcp-install {client} --apply`."
    connected: list[str] = []
    missing: list[str] = []
    for place in await server_lists(env, client):
        servers = await _read(env, place.path, partial(agent_edits.our_servers, place))
        if isinstance(servers, Failure):
            detail = f"{place.path} cannot be read: {servers.failure()}."
            return Check(client, "warning", detail, "Correct that file.")
        entries = list(servers.unwrap().values())
        for entry in entries:
            if await _is_gone(env, program := agent_edits.words_of(entry)[0]):
                return Check(client, "failed", f"It starts {program}, which is gone.", again)
        if entries and (elsewhere := _other_notes(env, client, entries)):
            return Check(client, "warning", elsewhere, f"If it should use these notes: {again}")
        (connected if entries else missing).append(str(place.path))
    if not connected:
        return Check(client, "ok", f"Not connected for all projects; see `mcp-install {client}`.")
    if unread := await _unread_instructions(env, client):
        return Check(client, "warning", unread, again)
    but = "".join(f", but not in {path}" for path in missing)
    return Check(client, "ok", f"Connected in {' and '.join(connected)}{but}.")


def _other_notes(env: UsesFiles, client: Client, entries: list[dict[str, Any]]) -> str | None:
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
    places = places_of(env)

    async def has_ours(path: Path) -> bool:
        return (await _read(env, path, lambda text: agent_edits.BEGIN in text)).value_or(False)

    if client == "cursor" and await has_ours(places.ignored_cursor_rule):
        return f"Cursor does not read {places.ignored_cursor_rule}."
    is_hidden = client == "codex" and await hides_codex_instructions(env)
    if is_hidden and not await has_ours(places.codex_override):
        return f"{places.codex_override} hides our instructions."
    return None


async def _check_worktrees(env: Env) -> list[Check]:
    """Claude Code never looks for a local server under a worktree's own path."""
    places = places_of(env)
    folders = await _read(env, places.claude_state, partial(agent_edits.local_projects, places))
    advice = "There, run `threadnote mcp-install claude --scope local --apply`."
    return [
        Check("claude", "warning", f"The server filed under {folder} is never started.", advice)
        for folder in folders.value_or([])
        if (repository := env.repositories.find(folder))
        and main_checkout(repository) not in folders.unwrap()
    ]


async def _check_hooks(env: UsesFiles, client: Client) -> list[Check]:
    path, name = places_of(env).hooks(client), "hooks" if client == "claude" else f"{client} hooks"
    programs = await _read(env, path, partial(hook_programs, client))
    if isinstance(programs, Failure):
        detail = f"{path} cannot be read: {programs.failure()}."
        return [Check(name, "warning", detail, "Correct that file.")]
    for program in programs.unwrap():
        if await _is_gone(env, program):
            advice = f"Run `threadnote install-hooks {client} --apply`."
            return [Check(name, "failed", f"They start {program}, which is gone.", advice)]
    return [Check(name, "ok", f"Installed in {path}.")] if programs.unwrap() else []


async def _is_gone(env: HasFiles, program: str) -> bool:
    """A bare name is looked up on the agent's PATH, which we cannot know."""
    return Path(program).is_absolute() and isinstance(await env.files.stat(Path(program)), Failure)


async def _read(env: HasFiles, path: Path, read: Callable[[str], T]) -> Outcome[T, str]:
    found: list[T] = []

    def look(text: str) -> str:
        found.append(read(text))
        return text

    tried = await try_edit(env, path, look)
    return tried if isinstance(tried, Failure) else Success(found[0])
