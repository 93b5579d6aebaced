"""Rules for a document's markup: dead-link, dead-heading, dead-import and dead-glob.

These rules resolve paths relative to the document, so they take its path and not only its folder.
"""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice, product, takewhile
from pathlib import PurePosixPath

from threadnote.pure.doubt.claims.references import AppliesTo, Imports, LinksTo, Reference
from threadnote.pure.doubt.findings import Finding
from threadnote.pure.doubt.headings import has_heading
from threadnote.pure.doubt.instruction_files import folder_of, is_about_any_project
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.formats.markdown import is_markdown
from threadnote.pure.search.globs import path_matches

_BRACES = re.compile(r"\{([^{}]*+)\}")
_MOST_ALTERNATIVES = 256
# These agents load an import themselves, and look for it only beside the file that has it.
_LOADS_IMPORTS = ("CLAUDE.md", "CLAUDE.local.md", "GEMINI.md")


def holds(claim: Reference, tree: Tree, document: str) -> bool:
    """Whether a reference in `document` leads somewhere, or out of the repository."""
    if isinstance(claim, AppliesTo):
        return _matches_a_file(claim.written, tree, folder_of(document))
    assert isinstance(claim, LinksTo | Imports)
    if leads_outside(_beside(claim.path, document), tree):
        return True
    target = _target(claim, tree, document)
    return target is not None and _has_its_heading(claim, target, tree)


def check(claim: Reference, then: Tree, now: Tree, document: str) -> Finding | None:
    """Judge a reference against the tree `now`, given that it was written about the tree `then`.

    A firm reference that never had a target is also reported, as a typo.
    """
    if holds(claim, now, document):
        return None
    held = holds(claim, then, document)
    if isinstance(claim, AppliesTo):
        return _dead_glob(claim, held, now, document)
    assert isinstance(claim, LinksTo | Imports)
    target = _target(claim, now, document)
    if target is not None and isinstance(claim, LinksTo):
        is_shown = held or (claim.firm and not is_about_any_project(document))
        return finding("dead-heading", claim, claim.heading, target) if is_shown else None
    was = _target(claim, then, document)
    if not (was or (claim.firm and _is_ours(claim.path, now, document))):
        return None
    rule = "dead-link" if isinstance(claim, LinksTo) else "dead-import"
    return finding(rule, claim, claim.path, was or _likeliest(claim, now, document))


def _beside(path: str, document: str) -> str:
    """Resolve a path written in a document to one from the root. An empty path is the document."""
    if path.startswith("/"):
        return posixpath.normpath(path.lstrip("/"))
    return (
        posixpath.normpath(posixpath.join(posixpath.dirname(document), path)) if path else document
    )


def _target(claim: LinksTo | Imports, tree: Tree, document: str) -> str | None:
    """The file or folder that a reference leads to."""
    paths = _readings(claim, document)
    # Cursor finds a file that is mentioned by its name alone.
    if isinstance(claim, Imports) and "/" not in claim.path and len(paths) > 1:
        paths += tree.ending(claim.path)
    # A site serves some folder, such as `docs/public`, as its root.
    if claim.path.startswith("/"):
        paths += tree.ending(claim.path.strip("/"))
    return next(filter(tree.has, paths), None)


def _readings(claim: LinksTo | Imports, document: str) -> list[str]:
    """The paths that a reference may mean. An agent also tries it from the project's folder."""
    beside = _beside(claim.path, document)
    if isinstance(claim, Imports) and posixpath.basename(document) in _LOADS_IMPORTS:
        return [beside]
    bases = (folder_of(document), "")
    return [
        beside,
        *(posixpath.normpath(posixpath.join(it, claim.path.lstrip("/"))) for it in bases),
    ]


def _likeliest(claim: LinksTo | Imports, tree: Tree, document: str) -> str:
    """Guess the intended path of a reference that never worked: one whose first folder exists."""
    paths, inner = _readings(claim, document), claim.path.lstrip("/").partition("/")[2]
    return next((it for it in paths if tree.has(it.removesuffix(inner).rstrip("/"))), paths[0])


def leads_outside(path: str, tree: Tree) -> bool:
    """Whether a path is the root or above it, or is within a submodule or a linked folder."""
    if path in (".", "..") or path.startswith(("../", "/")):
        return True
    folders = path.split("/")[:-1]
    above = ("/".join(folders[:depth]) for depth in range(1, len(folders) + 1))
    return any(folder in tree.paths for folder in takewhile(tree.has, above))


def _has_its_heading(claim: LinksTo | Imports, target: str, tree: Tree) -> bool:
    if not (isinstance(claim, LinksTo) and claim.heading and is_markdown(PurePosixPath(target))):
        return True
    file = tree.file(target)
    return file is None or has_heading(file.text, claim.heading)


def _is_ours(path: str, tree: Tree, document: str) -> bool:
    """Whether a link's target should be in this repository.

    A skill may link to its users' files, so there only a path in an existing folder counts.
    """
    if not is_about_any_project(document):
        return True
    return "/" in path and tree.has(posixpath.dirname(_beside(path, document)))


def _dead_glob(claim: AppliesTo, held: bool, now: Tree, document: str) -> Finding | None:
    """Report a glob that matches no file, unless it is harmless.

    A rule may list kinds of file that the project lacks, but a folder that it names should exist.
    """
    folder = folder_of(document)
    never_loads = not any(_matches_a_file(it, now, folder) for it in claim.among)
    if held:
        is_shown = never_loads or bool(_fixed_folder(claim.written))
    else:
        names_folders = all(map(_fixed_folder, claim.among))
        is_shown = never_loads and names_folders and not is_about_any_project(document)
    path = posixpath.join(folder, _fixed_folder(claim.written)).rstrip("/")
    return finding("dead-glob", claim, claim.written, path) if is_shown else None


def _fixed_folder(glob: str) -> str:
    """The folders that a glob names before its first wildcard."""
    folders = glob.removeprefix("./").lstrip("/").split("/")[:-1]
    return "/".join(takewhile(lambda it: not re.search(r"[*?{\[]", it), folders))


def _matches_a_file(glob: str, tree: Tree, folder: str) -> bool:
    """Whether a glob matches any file.

    As in .gitignore, a glob with no slash matches at any depth, and a glob may match a folder.
    """
    patterns = list(islice(_alternatives(glob), _MOST_ALTERNATIVES + 1))
    if len(patterns) > _MOST_ALTERNATIVES:
        return True
    for pattern, base in product(patterns, {folder, ""}):
        pattern = pattern.removeprefix("./").strip("/") if "/" in pattern[:-1] else f"**/{pattern}"
        start = posixpath.join(base, _fixed_folder(pattern))
        # Brackets are also part of real names, as in `app/[id]/page.tsx`.
        for whole in {f"{base}/{it}/**" for it in (pattern, pattern.replace("[", "[[]"))}:
            if any(path.startswith(start) and path_matches(whole, path) for path in tree.paths):
                return True
    return False


def _alternatives(glob: str) -> Iterator[str]:
    pieces = _BRACES.split(glob)
    choices = (piece.split(",") if index % 2 else [piece] for index, piece in enumerate(pieces))
    return ("".join(map(str.strip, chosen)) for chosen in product(*choices))
