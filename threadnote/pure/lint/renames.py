"""Deciding when a rename is certain, and how a text should spell the new path."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from threadnote.pure.doubt.claims import Claim
from threadnote.pure.doubt.claims.references import Imports, LinksTo

# The id of the empty file, with SHA-1 and with SHA-256.
_EMPTY = ("e69de29bb2d1d643", "473a0f4c3be8a936")
# Git calls it a rename from 50%, which a licence header alone can reach.
_SURE_SIMILARITY = 75
_NEEDS_NO_QUOTES = re.compile(r"[\w./@+-]++")


class Removed(NamedTuple):
    """A file that a commit took away. Git may have paired it with a new one, `renamed`."""

    path: str
    blob: str
    renamed: str | None = None
    similarity: int = 0


def read_removed(raw: str) -> dict[str, list[Removed]]:
    """The files removed in each commit of a raw diff with -z. A diff of no commit is under ""."""
    found: dict[str, list[Removed]] = {}
    commit, fields = "", iter(raw.split("\0"))
    for field in fields:
        if not (field := field.strip()).startswith(":"):
            commit = field
            continue
        _, _, blob, _, status = field.split()
        removed = Removed(next(fields), blob)
        if status.startswith("R"):
            removed = removed._replace(renamed=next(fields), similarity=int(status[1:]))
        found.setdefault(commit, []).append(removed)
    return found


def is_within(path: str, place: str) -> bool:
    """Whether a path is `place`, or is in that folder."""
    return f"{path}/".startswith(f"{place}/")


def successor_of(path: str, removed: Sequence[Removed]) -> str | None:
    """Return the path that a commit renamed a file or folder to, if that is certain."""
    copies = Counter(it.blob for it in removed)
    ours = [it for it in removed if is_within(it.path, path)]
    # Git pairs empty or identical files at random.
    telling = [it for it in ours if copies[it.blob] == 1 and not it.blob.startswith(_EMPTY)]
    if not telling:
        return None
    if (file := telling[0]).path == path:
        keeps_its_name = posixpath.basename(file.renamed or "") == posixpath.basename(path)
        return file.renamed if keeps_its_name or file.similarity >= _SURE_SIMILARITY else None
    moved = [(it.path.removeprefix(path), it.renamed) for it in telling if it.renamed]
    folders = {new.removesuffix(inner) for inner, new in moved if new.endswith(inner)}
    kept = sum(new.endswith(inner) for inner, new in moved)
    return folders.pop() if len(folders) == 1 and 4 * kept >= 3 * len(telling) else None


def respelled(claim: Claim, old: str, new: str, document: str) -> str | None:
    """Spell the path `new` in the style in which a claim wrote `old`, such as relative to a folder.

    Returns None if the new path cannot simply be substituted.

    >>> respelled(LinksTo(written="a/b.md", path="a/b.md"), "web/a/b.md", "c d.md", "web/AGENTS.md")
    '../c%20d.md'
    """
    written = claim.path if isinstance(claim, LinksTo | Imports) else claim.written
    plain, beside = posixpath.normpath(written).strip("/"), posixpath.dirname(document)
    if posixpath.normpath(posixpath.join(beside, written)) == old:
        base = beside
    elif f"/{old}".endswith(f"/{plain}"):
        base = old.removesuffix(plain).rstrip("/")
    else:
        return None
    is_followed = isinstance(claim, LinksTo | Imports) or written.startswith(("./", "../"))
    if is_followed or is_within(new, base):
        new = posixpath.relpath(f"/{new}", f"/{base}")
    lead = next((it for it in ("./", "/") if written.startswith(it) and new[:3] != "../"), "")
    spelled = lead + new + ("/" if written.endswith("/") else "")
    if isinstance(claim, LinksTo):
        return quote(spelled, safe="/@+")
    return spelled if _NEEDS_NO_QUOTES.fullmatch(spelled) else None
