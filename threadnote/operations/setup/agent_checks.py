"""Doctor's checks that each connected agent starts a program that exists, on this home."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from threadnote.effects.agents import places_of
from threadnote.effects.needs import HasFiles, UsesFiles
from threadnote.operations.edits import try_edit
from threadnote.operations.setup.install import found_clients
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.setup import agent_edits
from threadnote.pure.setup.check import Check
from threadnote.pure.setup.clients import Client

T = TypeVar("T")


async def check_agents(env: UsesFiles) -> Sequence[Check]:
    """An agent that the user has not connected is no fault."""
    clients = await found_clients(env)
    checks = [await _check_server(env, client) for client in clients]
    if "claude" in clients:
        checks += await _check_hooks(env)
    return checks


async def _check_server(env: UsesFiles, client: Client) -> Check:
    place, again = places_of(env).servers(client), f"Run `threadnote mcp-install {client} --apply`."
    servers = await _read(env, place.path, partial(agent_edits.our_servers, place))
    if isinstance(servers, Failure):
        detail = f"{place.path} cannot be read: {servers.failure()}."
        return Check(client, "warning", detail, "Correct that file.")
    entries: list[dict[str, Any]] = list(servers.unwrap().values())
    if not entries:
        return Check(client, "ok", f"Not connected for all projects; see `mcp-install {client}`.")
    for entry in entries:
        if await _is_gone(env, program := str(entry.get("command"))):
            return Check(client, "failed", f"It starts {program}, which is gone.", again)
    variables = [it for entry in entries if isinstance(it := entry.get("env"), dict)]
    homes = [str(it["THREADNOTE_HOME"]) for it in variables if it.get("THREADNOTE_HOME")]
    if homes and env.settings.home not in map(Path, homes):
        advice = f"If it should use {env.settings.home}: {again}"
        return Check(client, "warning", f"It uses another home, {homes[0]}.", advice)
    return Check(client, "ok", f"Connected in {place.path}.")


async def _check_hooks(env: UsesFiles) -> list[Check]:
    path = places_of(env).hooks
    programs = await _read(env, path, _hook_programs)
    if isinstance(programs, Failure):
        detail = f"{path} cannot be read: {programs.failure()}."
        return [Check("hooks", "warning", detail, "Correct that file.")]
    for program in programs.unwrap():
        if await _is_gone(env, program):
            advice = "Run `threadnote install-hooks claude --apply`."
            return [Check("hooks", "failed", f"They start {program}, which is gone.", advice)]
    return [Check("hooks", "ok", f"Installed in {path}.")] if programs.unwrap() else []


def _hook_programs(text: str) -> list[str]:
    return [
        next(word for word in shlex.split(command) if not word.startswith("THREADNOTE_"))
        for command in agent_edits.our_hooks(text)
    ]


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
