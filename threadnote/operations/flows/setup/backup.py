"""backup: an exact copy of the store, made while it is in use."""

from pathlib import Path
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind, FileProblem
from threadnote.effects.store.service import StoreProblem, StoreUnavailable
from threadnote.effects.store.sqlite import FILE_NAME
from threadnote.operations.fields import as_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class Backup:
    path: Annotated[Path, Spec("The file to write, or a folder to put a dated one in.")] = field(
        kw_only=False, converter=as_path
    )
    force: Annotated[bool, Spec("Replace a file that is already there.")] = False
    into_folder: Annotated[bool, Spec("Refuse unless the path is a folder that exists.")] = False


@frozen(kw_only=True)
class BackedUp:
    """The file that a backup wrote, and its size."""

    path: Path
    bytes: int


@operation(Backup, "reads", local=True)
@fallible
async def backup(
    ok: Ok[Invalid | FileProblem | StoreProblem], env: Env, request: Backup
) -> BackedUp:
    """Copy the whole store to one file, even while in use.

    The copy is checked before it takes its name. To restore it, put it in an empty home as
    threadnote.db.

    $ threadnote backup ~/backups
    """
    if await env.store.examine() == Success(None):
        return ok(invalid("", "There is no store to back up. Check --home and THREADNOTE_STORE."))
    path = ok(await destination(env, request.path, ".db", replace=request.force))
    folder = request.path if request.into_folder else path.parent
    if isinstance(await env.files.stat(folder), Failure):
        return ok(invalid("path", f"needs the folder {folder}, which does not exist"))
    match await env.store.copy_to(path):
        case Failure(StoreUnavailable(detail=detail)):
            # The store was just read, so it is the copy that could not be written.
            ok.fail(StoreUnavailable(str(path), detail))
        case copied:
            ok(copied)
    return BackedUp(path=path, bytes=ok(await env.files.stat(path)).size)


async def destination(
    env: Env, path: Path, suffix: str, *, replace: bool
) -> Outcome[Path, Invalid]:
    """Choose and check the output file: `path`, or a dated file in it if it is a folder."""
    stat = await env.files.stat(path)
    if isinstance(stat, Success) and stat.unwrap().kind is FileKind.FOLDER:
        path /= f"threadnote-{env.time.now():%Y-%m-%dT%H-%M-%S}{suffix}"
        stat = await env.files.stat(path)
    real = (await env.files.resolve(path)).value_or(path)
    in_home = Success(real.parent) == await env.files.resolve(env.settings.home)
    if in_home and real.name.partition("-")[0] == FILE_NAME:
        return invalid("path", "is the store itself; choose another name")
    if isinstance(stat, Success) and stat.unwrap().kind is not FileKind.FILE:
        return invalid("path", "must be a regular file or a folder")
    if isinstance(stat, Success) and not replace:
        return invalid("path", f"{path} exists; choose another name, or replace it with --force")
    return Success(path.absolute())
