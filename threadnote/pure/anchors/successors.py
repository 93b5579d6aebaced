"""What a file or a symbol that is gone has most likely become."""

import re
from typing import NamedTuple

from threadnote.pure.anchors.file import File
from threadnote.pure.anchors.terms import terms_in, words_in
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor

MOST_PEERS = 30
_DISTINCT_WORDS = 4


class Successor(NamedTuple):
    name: str
    path: str
    line: int


def renamed_path(path: str, tree: Tree) -> str | None:
    """The one path with the same name elsewhere, or with nearly the same name."""
    name = path.rpartition("/")[2]
    for depth in range(path.count("/") + 1):
        if len(found := tree.ending(path.split("/", depth)[-1])) == 1:
            return found[0]
    spellings = tree.memo(_by_letters).get(_letters(name), ())
    alike = [each for spelling in spellings for each in tree.ending(spelling)]
    beside = [each for each in alike if each.rpartition("/")[0] == path.rpartition("/")[0]]
    return beside[0] if len(beside) == 1 else None


def _by_letters(tree: Tree) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in tree.names():
        found.setdefault(_letters(name), []).append(name)
    return found


def _letters(name: str) -> str:
    return re.sub(r"[-_]|(?<=.)\.\w+$", "", name.lower())


def renamed_symbol(anchor: Anchor, tree: Tree) -> Successor | None:
    """The name that stands in the old one's place, on a line that is otherwise the same."""
    name, file = anchor.name, tree.files.get(anchor.path)
    for spelling in (f"_{name}", name.lstrip("_")) if anchor.defined else ():
        for owner in tree.mentioning(spelling):
            if spelling in owner.defined and owner.role != "test":
                return Successor(spelling, owner.path, owner.defined[spelling][0].start)
    found = peers_of(name, anchor.code, file) if file and len(anchor.peers) < MOST_PEERS else {}
    new = [Successor(it, anchor.path, line) for it, line in found.items() if it not in anchor.peers]
    # `def name(` is like any other function's first line.
    is_distinct = len(words_in(anchor.code)) >= _DISTINCT_WORDS
    new = [it for it in new if is_distinct or terms_in(it.name) & terms_in(name)]
    return new[0] if len(new) == 1 else None


def peers_of(name: str, line: str, file: File) -> dict[str, int]:
    """The names that stand in a name's place on lines that are otherwise like `line`."""
    before, _, after = line.partition(name)
    if not words_in(before + after):
        return {}
    lines = ((n, it.lstrip()) for n, it in enumerate(file.lines, 1) if it.endswith(after))
    alike = {it[len(before) :].removesuffix(after): n for n, it in lines if it.startswith(before)}
    return {it: number for it, number in alike.items() if re.fullmatch(r"[A-Za-z_$][\w$-]*", it)}
