"""uninstall: take us out of every agent's settings and, if asked, erase the home."""

from functools import partial
from pathlib import Path
from typing import Annotated

from attrs import evolve, frozen

from threadnote.effects import log
from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.effects.files import FileKind, FileProblem
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.operation import operation
from threadnote.operations.setup.editing import Apply, Change, Changes, DryRun, Step, carry_out
from threadnote.operations.setup.installing import hooks_step, instructions_step
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.seeding import manifest
from threadnote.pure.setup import connecting
from threadnote.pure.setup.clients import CLIENTS
from threadnote.pure.shape import Spec

# The files and folders in a home that --erase-memories deletes, beside the store. The home itself
# stays, since it may be a folder that holds other things.
ERASED = (manifest.FILE_NAME, log.FOLDER)


@frozen(kw_only=True)
class Uninstall:
    erase_memories: Annotated[bool, Spec("Also delete every note, for good.")] = False
    apply: Apply = False
    dry_run: DryRun = False


@operation(Uninstall, "writes", local=True)
async def uninstall(env: Env, request: Uninstall) -> Outcome[Changes, StoreProblem | FileProblem]:
    """Take threadnote out of your agents' settings.

    Your notes are kept, unless you ask for them to be erased.

    $ threadnote uninstall --apply
    """
    apply, home = request.apply and not request.dry_run, env.settings.home
    done = await carry_out(env, await _steps(env), apply=apply, whole=False)
    changes = [change for change in done.changes if change.action != "none"]
    if not request.erase_memories:
        remark = f"Your notes stay in {home}; --erase-memories deletes them."
        return Success(evolve(done, changes=tuple(changes), remarks=(remark,)))
    if await env.store.examine() != Success(None):
        changes.append(Change(what="every note, with its history", path=home, action="delete"))
        if apply and isinstance(destroyed := await env.store.destroy(), Failure):
            return destroyed
    for path in (home / name for name in ERASED):
        if files := await _files_at(env, path):
            changes.append(Change(what=path.name, path=path, action="delete"))
        for file in files if apply else ():
            if isinstance(removed := await env.files.remove(file), Failure):
                return removed
    return Success(evolve(done, changes=tuple(changes)))


async def _steps(env: Env) -> list[Step]:
    places = places_of(env)
    steps = []
    for client in CLIENTS:
        place = places.servers(client)
        edit = partial(connecting.without_servers, place, None)
        steps += [Step(f"{client} server", place.path, edit)]
        steps += [instructions_step(env, client, remove=True)]
    edit = partial(connecting.without_local_servers, places.servers("claude"))
    local = Step("claude server in projects", places.claude_state, edit)
    return [*steps, local, await hooks_step(env, remove=True)]


async def _files_at(env: Env, path: Path) -> tuple[Path, ...]:
    stat = await env.files.stat(path)
    if isinstance(stat, Failure):
        return ()
    if stat.unwrap().kind is not FileKind.FOLDER:
        return (path,)
    found = (await env.files.walk(path)).value_or(())
    # Another program may keep its logs in a folder of the same name.
    return tuple(it for it in found if path.name != log.FOLDER or it.match(log.FILES))
