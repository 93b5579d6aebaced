"""export: write notes out as files that import reads back."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing, FileProblem
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.store.sqlite import FILE_NAME
from threadnote.operations.features.exchange.sources import is_clutter
from threadnote.operations.fields import as_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.front_matter import write_front_matter
from threadnote.pure.formats.json_lines import write_row
from threadnote.pure.formats.memory_file import write_memory_file
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import file_path_of
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec

Format: TypeAlias = Literal["jsonl", "markdown", "threadnote"]
ExportProblem: TypeAlias = Invalid | FileProblem | StoreProblem

STDOUT = Path("/dev/stdout")
PAGE_CHARS = 1024 * 1024

_WRITERS = {"jsonl": write_row, "markdown": write_front_matter, "threadnote": write_memory_file}
_Page: TypeAlias = list[tuple[Note, str]]


@frozen(kw_only=True)
class Export:
    path: Annotated[Path, Spec("The file to write; for other formats than jsonl, a folder.")] = (
        field(kw_only=False, converter=as_path)
    )
    project: Annotated[
        str | None, Spec("Only this project; by default, all.", maximum=limits.MAX_NAME)
    ] = None
    format: Annotated[
        Format, Spec("One file of JSON Lines, or a file a note in either Markdown format.")
    ] = "jsonl"


@frozen(kw_only=True)
class Exported:
    exported: int
    path: Path
    format: Format


@operation(Export, "reads", local=True)
@fallible
async def export_notes(ok: Ok[ExportProblem], env: Env, request: Export) -> Exported:
    """Export notes to files that import reads back.

    Archived notes are included; history is not. A JSON Lines file is replaced only once it is
    complete, and only you can read it. The path - is stdout.

    $ threadnote export backup.jsonl
    $ threadnote export notes/ --format markdown --project shop
    """
    path = STDOUT if request.path == Path("-") else request.path
    write = _to_file if request.format == "jsonl" else _to_folder
    count = ok(await write(env, request, path))
    return Exported(exported=count, path=path, format=request.format)


@fallible
async def _to_file(ok: Ok[ExportProblem], env: Env, request: Export, path: Path) -> int:
    in_home = await env.files.resolve(path.parent) == await env.files.resolve(env.settings.home)
    if in_home and path.name.partition("-")[0] == FILE_NAME:
        return ok(invalid("path", "is the store itself; choose another name"))
    async with env.files.open_writer(path) as opened:
        writer = ok(opened)
        count = ok(await _each_page(env, request, lambda page: writer.write(_joined(page))))
        ok(await writer.publish())
        return count


def _joined(page: _Page) -> bytes:
    return "".join(row for _, row in page).encode()


async def _to_folder(env: Env, request: Export, folder: Path) -> Outcome[int, ExportProblem]:
    if folder == STDOUT:
        return invalid("path", f"must be a folder for the format {request.format}")
    # Among an earlier export's files would be notes that have since been moved or forgotten.
    match await env.files.walk(folder, prune=lambda path: path.name.startswith(".")):
        case Success(existing) if existing:
            return invalid("path", f"{folder} already holds files; choose a new or empty folder")
        case Failure(problem) if not isinstance(problem, FileMissing):
            return Failure(problem)
    taken: set[str] = set()

    @fallible
    async def write(ok: Ok[FileProblem], page: _Page) -> None:
        for note, text in page:
            path = folder.joinpath(*map(_unhidden, file_path_of(note).split("/")))
            # The path may be taken by another user's note or, on a case-insensitive disk, by a name
            # that differs only in case.
            if str(path).lower() in taken:
                path = path.with_stem(f"{path.stem}-{note.id}")
            taken.add(str(path).lower())
            ok(await env.files.make_folder(path.parent))
            ok(await env.files.write_bytes(path, text.encode()))

    made = await env.files.make_folder(folder)
    return made if isinstance(made, Failure) else await _each_page(env, request, write)


def _unhidden(name: str) -> str:
    """Prefix a name that import would skip, such as `.claude` in a seeded note's path."""
    return f"_{name}" if is_clutter(Path(name)) else name


@fallible
async def _each_page(
    ok: Ok[ExportProblem],
    env: Env,
    request: Export,
    write: Callable[[_Page], Awaitable[Outcome[None, FileProblem]]],
) -> int:
    """Hand the notes to `write`, oldest first, and count them."""
    project = ok(await env.store.read(lambda tx: project_of(tx, request.project, None)))
    selection = Selection(projects=None if request.project is None else [project])
    render = _WRITERS[request.format]
    done: list[str] = []

    def next_page(tx: Transaction) -> _Page:
        # The last note written may have been forgotten since.
        after = next((note_id for note_id in reversed(done) if tx.notes.get(note_id)), None)
        page, size = [], 0
        for note in tx.notes.each(selection, after):
            page.append((note, text := render(note)))
            if (size := size + len(text)) >= PAGE_CHARS:
                break
        return page

    total = ok(await env.store.read(lambda tx: tx.notes.count(selection)))
    with env.console.progress("Exporting", total, "notes") as progress:
        while page := ok(await env.store.read(next_page)):
            ok(await write(page))
            done += [note.id for note, _ in page]
            progress.advance(len(page))
    return len(done)
