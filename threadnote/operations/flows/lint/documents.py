"""Finding and reading the documents to lint."""

import posixpath
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from threadnote.effects.agents import places_of
from threadnote.effects.files import FileKind, FileMissing, FileProblem, Files
from threadnote.effects.sources import inside
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.doubt.claims.references import Imports
from threadnote.pure.doubt.instruction_files import instruction_files
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.markdown import MAX_MARKDOWN_BYTES, is_markdown
from threadnote.pure.formats.text import decode_text
from threadnote.pure.lint.statements import Statement, statements_in
from threadnote.pure.outcome import Failure, Invalid, Success, invalid
from threadnote.pure.setup.clients import claude_memory_folder


class Document(NamedTuple):
    """A parsed Markdown file. `name` is relative to the root, unless the file is `outside` it.

    `chosen` are those of its `statements` that are to be judged.
    """

    path: Path
    name: str
    outside: bool
    text: str
    saved: datetime
    statements: Sequence[Statement]
    chosen: Sequence[Statement]


class FoundDocuments(NamedTuple):
    """The documents found, with a message for each file that was `unread` or `left_out`."""

    documents: list[Document]
    unread: list[str]
    left_out: list[str]


@fallible
async def find_documents(
    ok: Ok[Invalid | FileProblem],
    checkout: Checkout,
    paths: Collection[str],
    named: Sequence[Path],
    *,
    agent_memory: bool,
) -> FoundDocuments:
    """Read the `named` files, or else the instruction files among `paths` and what they import.

    A name may end in lines, as `CLAUDE.md:10-20` does.
    """
    env, root = checkout.env, checkout.repository.root
    named, lines = ok(await _without_lines(env.files, named))
    waiting = deque([it for path in named for it in ok(await _markdown_at(checkout, paths, path))])
    if not named:
        # These are often ignored by git, and agents read them all the same.
        private = filter(checkout.has, ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"))
        waiting += (root / path for path in instruction_files({*paths, *private}))
    if agent_memory:
        folder = claude_memory_folder(places_of(env), checkout.repository)
        walked = await env.files.walk(folder)
        if isinstance(walked, Success) or not isinstance(walked.failure(), FileMissing):
            waiting += filter(is_markdown, ok(walked))
    found, seen = FoundDocuments([], [], []), set()
    while waiting:
        real = (await env.files.resolve(path := waiting.popleft())).value_or(path)
        if real in seen:
            continue
        seen.add(real)
        name = path.relative_to(root) if path.is_relative_to(root) else path
        # A repository's own link must not make us quote a file from elsewhere on the machine.
        if path not in named and path.is_relative_to(root) and not inside(root, real):
            found.left_out.append(f"{name} links out of the repository. Name it to have it read.")
        elif isinstance(read := await _read(checkout, real), Failure):
            found.unread.append(f"{name} was not read: {read.failure()}")
        else:
            found.documents.append(document := _narrowed(read.unwrap(), lines.get(real)))
            if not named and not document.outside:
                waiting += (root / it for it in _imported_by(document) if it in paths)
    return found


@fallible
async def _without_lines(
    ok: Ok[Invalid], files: Files, named: Sequence[Path]
) -> tuple[list[Path], dict[Path, list[range]]]:
    """Split line ranges, as in `FILE:10-20`, off the named paths.

    Returns the paths, and the ranges for each resolved file that was never named whole.
    """
    paths, lines, whole = [], defaultdict(list), set()
    for path in named:
        place = parse_citation(path.name)
        has_lines = place.kind == "lines" and isinstance(await files.stat(path), Failure)
        paths.append(path.parent / place.path if has_lines else path)
        real = (await files.resolve(paths[-1])).value_or(paths[-1])
        if not has_lines:
            whole.add(real)
        elif not 1 <= (place.start or 0) <= (place.end or 0):
            ok(invalid("paths", f"{path.name} must give lines from 1 up, the lower first"))
        else:
            lines[real].append(range(place.start or 0, (place.end or 0) + 1))
    return paths, {path: its for path, its in lines.items() if path not in whole}


def _narrowed(document: Document, lines: Sequence[range] | None) -> Document:
    if lines is None:
        return document
    overlapping = (
        it
        for it in document.statements
        if any(it.start < span.stop and span.start <= it.end for span in lines)
    )
    return document._replace(chosen=list(overlapping))


def _imported_by(document: Document) -> Iterator[str]:
    for statement in document.statements:
        for reference in statement.references:
            if isinstance(reference, Imports) and is_markdown(Path(reference.path)):
                folder = posixpath.dirname(document.name)
                yield posixpath.normpath(posixpath.join(folder, reference.path))


@fallible
async def _markdown_at(
    ok: Ok[Invalid | FileProblem], checkout: Checkout, paths: Collection[str], path: Path
) -> list[Path]:
    files, root = checkout.env.files, checkout.repository.root
    if isinstance(stat := await files.stat(path), Failure):
        return ok(invalid("paths", stat.failure().message))
    if stat.unwrap().kind is not FileKind.FOLDER:
        return [path]
    if (name := inside(root, path)) is None:
        return [*filter(is_markdown, ok(await files.walk(path)))]
    ours = (it for it in sorted(paths) if name == "." or it.startswith(f"{name}/"))
    return [*filter(is_markdown, (root / each for each in ours))]


@fallible
async def _read(ok: Ok[object], checkout: Checkout, real: Path) -> Document:
    files, name = checkout.env.files, inside(checkout.repository.root, real)
    text = ok(decode_text(ok(await files.read_bytes(real, MAX_MARKDOWN_BYTES))))
    saved = datetime.fromtimestamp(ok(await files.stat(real)).mtime_ns / 1e9, UTC)
    statements = await checkout.sources.work(lambda: statements_in(text))
    return Document(real, name or str(real), name is None, text, saved, statements, statements)
