"""Rules for a claim that a file or folder exists: path-gone and path-missing."""

import posixpath
import re

from threadnote.pure.doubt.claims import Exists
from threadnote.pure.doubt.claims.names import is_file_name
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.roles import is_shell_script, is_vendored, role_of
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree

# One file may mention any name in passing. A name in this many files is the project's own.
_SEVERAL = 3


def readings(written: str, folder: str, within: str = "") -> list[str]:
    """List the paths that `written` may mean: relative to the text's folder, then to each parent.

    >>> readings("src/a.py", "apps/web")
    ['apps/web/src/a.py', 'apps/src/a.py', 'src/a.py']
    """
    parts = folder.split("/") if folder else []
    bases = ("/".join(parts[:depth]) for depth in range(len(parts), -1, -1))
    paths = (posixpath.normpath(posixpath.join(it, within, written.lstrip("/"))) for it in bases)
    return [it for it in dict.fromkeys(paths) if not it.startswith(("../", "/")) and it != ".."]


def holds(claim: Exists, tree: Tree, folder: str) -> bool:
    return (_as_listed(claim, tree, folder) or _in_place(claim, tree, folder)) is not None


def support(claim: Exists, tree: Tree, folder: str) -> Support | None:
    """Find evidence for a path: in its place, by its ending, or as a string or mention in code."""
    plain = _plain(claim)
    is_bare = "/" not in plain
    if path := _as_listed(claim, tree, folder):
        return Support(claim=claim.key, kind="listed", name=path, path=path)
    # "Put helpers in `scripts/`" may be said of any folder.
    if is_bare and plain.isalpha() and not is_file_name(plain) and not claim.firm:
        return None
    if path := _in_place(claim, tree, folder):
        # A bare name says nothing of where the file is, but a document is opened by its path.
        is_placed = not is_bare or claim.written.startswith("./") or role_of(path) == "prose"
        kind = "place" if is_placed else "ending"
        return Support(claim=claim.key, kind=kind, name=path, path=path)
    for path in tree.ending(plain):
        # Test data has paths of every shape, such as a fixture repository's `origin/main`.
        is_named = (claim.firm or not is_bare) and (is_file_name(plain) or claim.written[-1] == "/")
        if role_of(path) in ("code", "config", "prose") or (is_named and not is_vendored(path)):
            return Support(claim=claim.key, kind="ending", name=path, path=path)
    if not (is_bare and is_file_name(plain)):
        return None
    if claim.firm and (used := _opened_by(plain, tree)) and not is_shell_script(used[0]):
        return Support(claim=claim.key, kind="string", name=plain, path=used[0], line=used[1])
    if is_widely_named(plain, tree):
        return Support(
            claim=claim.key, kind="mention", name=plain, path=_code_mentioning(plain, tree)[0]
        )
    return None


def check(claim: Exists, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    plain = _plain(claim)
    if holds(claim, tree, folder) or (was and tree.has(was.name)):
        return None
    if was and was.kind == "listed":
        return finding("path-gone", claim, was.name, was.name, before=claim.written)
    is_bare, elsewhere = "/" not in plain, tree.ending(plain)
    if elsewhere and (not was or was.kind != "place" or (is_bare and len(elsewhere) > 1)):
        return None
    if not was:
        is_missing = claim.firm and _is_ours(claim, tree, folder)
        return finding("path-missing", claim, claim.written, plain) if is_missing else None
    # The program may now make the file, or look for it in its user's project.
    if is_bare and is_file_name(plain) and not elsewhere and _opened_by(plain, tree):
        return None
    if was.kind == "mention" and _code_mentioning(plain, tree):
        return None
    if was.kind in ("string", "mention") and _is_still_known(plain, tree):
        return None
    if was.kind in ("string", "mention"):
        return finding("name-gone", claim, plain, was.path, before=plain)
    return finding("path-gone", claim, was.name, was.name, before=claim.written)


def is_widely_named(name: str, tree: Tree) -> bool:
    """Whether several source files mention a file name."""
    return len(_code_mentioning(name, tree)) >= _SEVERAL


def _plain(claim: Exists) -> str:
    return "/".join(it for it in claim.written.split("/") if it not in ("", ".", ".."))


def _in_place(claim: Exists, tree: Tree, folder: str) -> str | None:
    return next(filter(tree.has, readings(claim.written, folder, claim.within)), None)


def _as_listed(claim: Exists, tree: Tree, folder: str) -> str | None:
    paths = readings(claim.written, folder, claim.near) if claim.near else ()
    return next(filter(tree.has, paths), None)


def _opened_by(name: str, tree: Tree) -> tuple[str, int] | None:
    """Where code has a file's name as a string, or at the end of a path in one."""
    in_string = re.compile(rf"[\"'`/]{re.escape(name)}[\"'`]")
    for file in tree.files(it for it in tree.mentioning(name) if role_of(it) == "code"):
        for line in file.lines_with(name):
            if in_string.search(file.lines[line - 1]):
                return file.path, line
    return None


def _is_still_known(name: str, tree: Tree) -> bool:
    """Whether configuration mentions a file name, or some file's name ends with it, like
    `.test.ts`.
    """
    settings = tree.files(it for it in tree.mentioning(name) if role_of(it) == "config")
    return any(it.endswith(name) for it in tree.by_name) or any(it.line_of(name) for it in settings)


def _code_mentioning(name: str, tree: Tree) -> list[str]:
    """List the source files that mention a file name.

    Comments count, since code that builds the name may spell it out only there.
    """
    return [it for it in tree.mentioning(name) if role_of(it) == "code"]


def _is_ours(claim: Exists, tree: Tree, folder: str) -> bool:
    """Whether a path names a file under one of the repository's own folders."""
    top, slash, _ = _plain(claim).partition("/")
    return bool(slash) and is_file_name(claim.written) and any(map(tree.has, readings(top, folder)))
