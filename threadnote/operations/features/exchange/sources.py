"""Finding the files to import, and reading them piece by piece into vetted drafts."""

import json
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import trio
from attrs import frozen

from threadnote.effects.blocking_reader import BlockingReader, ReadFailed
from threadnote.effects.files import FileKind, FileProblem, Files
from threadnote.effects.second_core import SecondCore
from threadnote.pure.decoding import decode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.agent_memory import (
    INDEX,
    Relation,
    as_our_row,
    indexed_files,
    relation_in,
    rows_in,
    without_index,
)
from threadnote.pure.formats.fields import row_fields
from threadnote.pure.formats.json_lines import Line, is_one_document, numbered_lines, read_line
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.markdown import (
    MAX_MARKDOWN_BYTES,
    is_markdown,
    is_summary,
    read_markdown,
)
from threadnote.pure.formats.text import decode_text
from threadnote.pure.memory.draft import Draft, Vetted, vet
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.paths import as_unicode
from threadnote.pure.search.terms import packed_terms

# For a file that is one JSON document. JSON Lines may be of any size.
MAX_JSON_BYTES = 64 * 1024 * 1024
# Large enough for the index to work in bulk, small enough not to keep other writers waiting.
BATCH_RECORDS = 4000
_BATCH_BYTES = 2 * 1024 * 1024
_ROW_SUFFIXES = (".jsonl", ".ndjson")
_STDIN = Path("/dev/stdin")
_OTHER_FORMATS = {
    b"PK\x03\x04": "is a zip archive; if it is a pack, use import-pack",
    b"\x1f\x8b": "is compressed; pipe it in, as in: gzip -dc FILE | threadnote import -",
    b"SQLite format 3\0": "is a database; export its notes first, or see migrate",
}


@frozen
class Source:
    """A file to import. A pipe has no `size`."""

    path: Path
    size: int | None


@frozen
class Rejected:
    """A record that was not imported. `line` is None where the whole file is at fault."""

    file: str
    line: int | None
    message: str


class Entry(NamedTuple):
    """A record that is ready to write. `origin` is its file's URI, if it is a whole file.

    Other records may link to it by its `names`. `terms` are those of its text, for the index. For a
    memory server's entity, `place` is a key that identifies its file.
    """

    file: str
    line: int | None
    vetted: Vetted
    origin: str | None
    names: tuple[str, ...]
    terms: bytes
    place: str = ""


class Emptied(NamedTuple):
    """A document that has nothing to import, by its URI."""

    origin: str


class Linked(NamedTuple):
    """A record that is only a link between two others."""

    file: str
    line: int | None
    relation: Relation


@frozen
class Defaults:
    """Defaults for imported records: `fields` fill in missing fields, and `tags` are added."""

    fields: Mapping[str, str]
    tags: Sequence[str]


Record: TypeAlias = Entry | Linked | Emptied | Rejected
Records: TypeAlias = list[Record]
# Takes some records and the number of bytes they came from. Returns whether to read on.
Sink: TypeAlias = Callable[[Records, int], Awaitable[bool]]


@fallible
async def find_sources(
    ok: Ok[FileProblem], files: Files, paths: Sequence[Path]
) -> list[Source | Rejected]:
    """The named files and those in the named folders, each once. A named path must exist."""
    paths = [_STDIN if path == Path("-") else path for path in paths]
    found: dict[Path, Source | Rejected] = {}
    for path, stat in zip(paths, await files.stat_many(paths), strict=True):
        kind, size = ok(stat).kind, ok(stat).size
        if kind is not FileKind.FOLDER:
            found[path] = Source(path, size if kind is FileKind.FILE else None)
            continue
        walked = ok(await files.walk(path, prune=is_clutter))
        inside = [each for each in walked if _is_importable(each)]
        if not inside:
            found[path] = Rejected(as_unicode(path), None, "holds no Markdown or JSON Lines files")
        for each, stat in zip(inside, await files.stat_many(inside), strict=True):
            found[each] = Source(each, stat.unwrap().size if isinstance(stat, Success) else None)
    return [source for path, source in found.items() if not is_summary(path)]


async def read_source(files: Files, path: Path, defaults: Defaults, sink: Sink) -> None:
    """Hand a file's records to `sink`. A file that cannot be read is one rejected record."""
    read = _read_json if path.suffix.lower() == ".json" else _read_rows
    read = _read_document if is_markdown(path) else read
    if isinstance(done := await read(files, path, defaults, sink), Failure):
        await sink([Rejected(as_unicode(path), None, as_unicode(done.failure().message))], 0)


def fills_a_batch(records: int, size: int) -> bool:
    return records >= BATCH_RECORDS or size >= _BATCH_BYTES


def is_clutter(path: Path) -> bool:
    """Whether importing a folder passes over this entry."""
    return path.name.startswith(".") or path.name == "node_modules"


def _is_importable(path: Path) -> bool:
    return is_markdown(path) or path.suffix.lower() in _ROW_SUFFIXES


@fallible
async def _read_rows(
    ok: Ok[FileProblem], files: Files, path: Path, defaults: Defaults, sink: Sink
) -> None:
    """Read JSON Lines in batches. While one is written, the next is parsed on another core."""
    file = as_unicode(path)
    # Each read needs a thread of its own, so the decoding thread must not use up the shared pool.
    own_pool = trio.CapacityLimiter(1)
    with closing(SecondCore[tuple[Records, int]]()) as core:
        async with files.open_reader(path) as opened:
            reader = BlockingReader(ok(opened))
            jobs = _batch_jobs(file, reader, defaults)
            while job := await trio.to_thread.run_sync(next, jobs, None, limiter=own_pool):
                previous = await core.swap(job)
                if previous and not await sink(*previous):
                    return
        last = await core.swap(None)
        if last and not await sink(*last):
            return
    if reader.problem:
        ok.fail(reader.problem)


def _batch_jobs(
    file: str, reader: BlockingReader, defaults: Defaults
) -> Iterator[Callable[[], tuple[Records, int]]]:
    """Read the file, and give for each batch of lines a call that parses it. Runs in a thread."""
    lines: list[Line | Malformed] = []
    start = 0
    # Lines that were read before a failure are still imported. The caller reports the failure.
    with suppress(ReadFailed):
        stream = BufferedReader(reader)
        if advice := _other_format(stream.peek()):
            yield partial(_refusal, file, advice)
            return
        for line in numbered_lines(stream):
            lines.append(line)
            if fills_a_batch(len(lines), size := reader.bytes_read - start):
                yield partial(_row_records, file, lines, defaults, size)
                lines, start = [], reader.bytes_read
    yield partial(_row_records, file, lines, defaults, reader.bytes_read - start)


def _refusal(file: str, advice: str) -> tuple[Records, int]:
    return [Rejected(file, None, advice)], 0


def _row_records(
    file: str, lines: list[Line | Malformed], defaults: Defaults, size: int
) -> tuple[Records, int]:
    return [_row_record(file, line, defaults) for line in lines], size


@fallible
async def _read_json(
    ok: Ok[FileProblem], files: Files, path: Path, defaults: Defaults, sink: Sink
) -> None:
    """Read a .json file: one document, as mem0 exports, or the memory server's JSON Lines."""
    data = (await files.read_bytes(path, MAX_JSON_BYTES)).value_or(b"")

    def parse() -> Records:
        rows = rows_in(json.loads(data, strict=False, parse_constant=lambda _: None))
        return [_object_record(as_unicode(path), None, row, defaults) for row in rows]

    try:
        records = await trio.to_thread.run_sync(parse)
    except json.JSONDecodeError as error:
        if not is_one_document(error.doc):
            return ok(await _read_rows(files, path, defaults, sink))
        fault = f"not JSON ({error.msg.removesuffix(' at').lower()} at column {error.colno})"
        records = [Rejected(as_unicode(path), error.lineno, f"{fault}, so none of it was read")]
    except (ValueError, RecursionError):
        return ok(await _read_rows(files, path, defaults, sink))
    await sink(records, len(data))
    return None


def _other_format(start: bytes) -> str | None:
    """Return advice if a file's first bytes show another format, in which every line would fail."""
    return next((advice for mark, advice in _OTHER_FORMATS.items() if start.startswith(mark)), None)


def _row_record(file: str, line: Line | Malformed, defaults: Defaults) -> Record:
    if isinstance(line, Malformed):
        return Rejected(file, line.line, line.reason)
    number, text = line
    row = read_line(text, number, '{"text": "..."}')
    if isinstance(row, Failure):
        return Rejected(file, number, row.failure().reason)
    return _object_record(file, number, row.unwrap(), defaults)


def _object_record(file: str, line: int | None, row: object, defaults: Defaults) -> Record:
    if not isinstance(row, dict):
        return Rejected(file, line, "has an item that is not a JSON object")
    if "text" in row:
        return _record(file, line, row_fields(row), defaults)
    if relation := relation_in(row):
        return Linked(file, line, relation)
    names = (str(row["name"]),) if "name" in row else ()
    return _record(file, line, row_fields(as_our_row(row)), defaults, names=names)


@fallible
async def _read_document(
    ok: Ok[FileProblem], files: Files, path: Path, defaults: Defaults, sink: Sink
) -> None:
    data = ok(await files.read_bytes(path, MAX_MARKDOWN_BYTES))
    origin = ok(await files.resolve(path)).as_uri()
    text = decode_text(data)
    if isinstance(text, Success) and path.name == INDEX:
        text = Success(await _unindexed(files, path, text.unwrap()))
    records = await trio.to_thread.run_sync(_document_records, path, origin, text, defaults)
    await sink(records, len(data))


async def _unindexed(files: Files, index: Path, text: str) -> str:
    """An index's text, without the lines that only point to other files of its folder."""
    inside = [
        it for it in indexed_files(text) if not it.startswith(("/", "../")) and "\0" not in it
    ]
    stats = zip(inside, await files.stat_many(index.parent / it for it in inside), strict=True)
    return without_index(text, {name for name, stat in stats if isinstance(stat, Success)})


def _document_records(
    path: Path, origin: str, text: Outcome[str, Malformed], defaults: Defaults
) -> Records:
    file = as_unicode(path)
    if isinstance(text, Success) and not text.unwrap().strip():
        return [Emptied(origin)]
    read = (
        text if isinstance(text, Failure) else read_markdown(text.unwrap(), as_unicode(path.stem))
    )
    if isinstance(read, Failure):
        return [Rejected(file, read.failure().line, read.failure().reason)]
    fields = read.unwrap()
    if "id" in fields:
        return [_record(file, None, fields, defaults)]
    # Empty values clear what an edit has taken out of the file.
    fields = {"external_id": origin, "tags": [], "extra": {}} | fields
    fields["aliases"] = [*fields.get("aliases", ()), origin]
    others = (fields["extra"].get(key) or [] for key in ("name", "permalink", "aliases"))
    also = [str(it) for each in others for it in (each if isinstance(each, list) else [each])]
    names = (as_unicode(path.stem), fields.get("title") or "", *also)
    return [_record(file, None, fields, defaults, origin, tuple(filter(None, names)))]


def _record(
    file: str,
    line: int | None,
    fields: dict[str, Any],
    defaults: Defaults,
    origin: str | None = None,
    names: tuple[str, ...] = (),
) -> Entry | Rejected:
    fields = {**defaults.fields, **fields}
    if defaults.tags:
        fields["tags"] = [*fields.get("tags", ()), *defaults.tags]
    draft = decode(Draft, fields)
    vetted = draft if isinstance(draft, Failure) else vet(draft.unwrap())
    if isinstance(vetted, Failure):
        return Rejected(file, line, vetted.failure().message)
    ready = vetted.unwrap()
    return Entry(file, line, ready, origin, names, packed_terms(ready.draft.text))
