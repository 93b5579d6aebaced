"""uninstall: take threadnote out of every agent's settings and, if asked, erase the home."""

from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Annotated

from attrs import evolve, frozen

from threadnote.effects import log
from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem
from threadnote.effects.needs import UsesFiles
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.edits import (
    Apply,
    Change,
    Changes,
    DryRun,
    Step,
    run_steps,
)
from threadnote.operations.features.viking.servers import stop
from threadnote.operations.flows.setup.client_steps import (
    disallow_steps,
    hooks_step,
    instruction_steps,
    no_server_step,
    server_lists,
)
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.seeding import manifest
from threadnote.pure.setup import agent_edits
from threadnote.pure.setup.clients import CLIENTS
from threadnote.pure.shape import Spec

# What --erase-memories deletes beside the store, as patterns from the top of the home. The home
# itself stays, since it may be a folder that holds other things.
ERASED = {
    "the seed manifest": manifest.FILE_NAME,
    "the logs": f"{log.FOLDER}/{log.FILES}",
    "this machine's copies of team repositories": "share/*.git/*",
    "the hooks' settings": "hooks/*",
    "the embedding model": "embeddings/*",
    "local AI, with the models that it downloaded": "local-ai/*",
}


@frozen(kw_only=True)
class Uninstall:
    erase_memories: Annotated[bool, Spec("Also delete every note, for good.")] = False
    apply: Apply = False
    dry_run: DryRun = False


@operation(Uninstall, "executes", upkeep=True)
@fallible
async def uninstall(ok: Ok[StoreProblem | FileProblem], env: Env, request: Uninstall) -> Changes:
    """Take threadnote out of your agents' settings.

    Your notes are kept, unless you ask for them to be erased.

    $ threadnote uninstall --apply
    """
    apply, home = request.apply and not request.dry_run, env.settings.home
    done = await run_steps(env, await _steps(env), apply=apply, all_or_none=False)
    changes = [change for change in done.changes if change.action != "none"]
    has_store = await env.store.examine() != Success(None)
    # The store lists the running servers, so they are stopped before it is erased.
    done = evolve(done, remarks=await _stop_servers(env) if apply and has_store else ())
    if not request.erase_memories:
        remark = f"Your notes stay in {home}; --erase-memories deletes them."
        return evolve(done, changes=tuple(changes), remarks=(*done.remarks, remark))
    if has_store:
        changes.append(Change(what="every note, with its history", path=home, action="delete"))
        if apply:
            ok(await env.store.destroy())
    for what, pattern in ERASED.items():
        if files := await _matching(env, pattern):
            changes.append(Change(what=what, path=home / pattern, action="delete"))
        if apply:
            for file in files:
                ok(await env.files.remove(file))
    return evolve(done, changes=tuple(changes))


async def _stop_servers(env: Env) -> tuple[str, ...]:
    stopped = await stop(env)
    if isinstance(stopped, Failure):
        return (
            f"Any server that `threadnote start` started is still running. {stopped.failure()}",
        )
    return tuple(
        f"{it.name} still runs. {it.detail}" if it.state == "failed" else f"Stopped {it.name}."
        for it in stopped.unwrap().servers
    )


async def _steps(env: UsesFiles) -> list[Step]:
    """The edits that remove our servers, instructions, permissions and hooks from every client."""
    places = places_of(env)
    steps = []
    for client in CLIENTS:
        steps += [no_server_step(env, client, it, None) for it in await server_lists(env, client)]
        steps += await instruction_steps(env, client, remove=True)
        steps += disallow_steps(env, client)
    edit = partial(agent_edits.without_local_servers, places.servers("claude"))
    local = Step("claude server in projects", places.claude_state, edit)
    return [*steps, local, *[await hooks_step(env, client, remove=True) for client in CLIENTS]]


async def _matching(env: UsesFiles, pattern: str) -> list[Path]:
    """The files in the home that match one of the patterns in ERASED."""
    home, top = env.settings.home, pattern.partition("/")[0]
    found = await env.files.walk(home, prune=lambda path: path.parent == home and path.name != top)
    return [it for it in found.value_or(()) if fnmatch(it.relative_to(home).as_posix(), pattern)]
