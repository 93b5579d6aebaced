"""Finding and reading the documents to lint."""

import posixpath
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from threadnote.effects.agents import places_of
from threadnote.effects.files import FileKind, FileProblem
from threadnote.effects.sources import inside
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.markdown import MAX_MARKDOWN_BYTES, is_markdown
from threadnote.pure.formats.text import decode_text
from threadnote.pure.lint.files import imports_in, instruction_files
from threadnote.pure.outcome import Failure, Invalid, invalid
from threadnote.pure.setup.clients import claude_memory_folder


class Document(NamedTuple):
    """`name` runs from the repository's root, unless the file is `outside` it."""

    path: Path
    name: str
    outside: bool
    text: str
    saved: datetime


class Found(NamedTuple):
    documents: list[Document]
    warnings: list[str]


@fallible
async def find_documents(
    ok: Ok[Invalid | FileProblem],
    checkout: Checkout,
    tree: Tree,
    named: Sequence[Path],
    *,
    agent_memory: bool,
) -> Found:
    """Those that were named, or else the instruction files and what they take in. Each once."""
    env, root = checkout.env, checkout.repository.root
    waiting = [it for path in named for it in ok(await _markdown_at(checkout, tree, path))]
    if not named:
        local = ["CLAUDE.local.md"] * checkout.has("CLAUDE.local.md")
        waiting = [root / path for path in instruction_files({*tree.paths, *local})]
    if agent_memory:
        folder = claude_memory_folder(places_of(env), checkout.repository)
        waiting += filter(is_markdown, (await env.files.walk(folder)).value_or(()))
    documents: dict[Path, Document] = {}
    warnings = []
    while waiting:
        real = (await env.files.resolve(path := waiting.pop(0))).value_or(path)
        # A repository's own link must not make us quote a file from elsewhere on the machine.
        if real in documents or (
            not named and path.is_relative_to(root) and not inside(root, real)
        ):
            continue
        if isinstance(read := await _read(checkout, real), Failure):
            warnings.append(f"{inside(root, path) or path} was not read: {read.failure()}")
            continue
        document = documents[real] = read.unwrap()
        if not named and not document.outside:
            folder_name = posixpath.dirname(document.name)
            taken = (
                posixpath.normpath(posixpath.join(folder_name, it))
                for it in imports_in(document.text)
            )
            waiting += (root / each for each in taken if each in tree.paths)
    return Found(list(documents.values()), warnings)


@fallible
async def _markdown_at(
    ok: Ok[Invalid | FileProblem], checkout: Checkout, tree: Tree, path: Path
) -> list[Path]:
    files, root = checkout.env.files, checkout.repository.root
    if isinstance(stat := await files.stat(path), Failure):
        return ok(invalid("paths", stat.failure().message))
    if stat.unwrap().kind is not FileKind.FOLDER:
        return [path]
    if (name := inside(root, path)) is None:
        return [*filter(is_markdown, ok(await files.walk(path)))]
    ours = (it for it in sorted(tree.paths) if name == "." or it.startswith(f"{name}/"))
    return [*filter(is_markdown, (root / each for each in ours))]


@fallible
async def _read(ok: Ok[object], checkout: Checkout, real: Path) -> Document:
    files, name = checkout.env.files, inside(checkout.repository.root, real)
    text = ok(decode_text(ok(await files.read_bytes(real, MAX_MARKDOWN_BYTES))))
    saved = datetime.fromtimestamp(ok(await files.stat(real)).mtime_ns / 1e9, UTC)
    return Document(real, name or str(real), name is None, text, saved)
