"""Finding a passage again, after its file has changed or gone."""

from collections import Counter
from collections.abc import Iterator

from threadnote.pure.anchors.file import Block, File, role_of
from threadnote.pure.anchors.literals import shape_of
from threadnote.pure.anchors.terms import words_in
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor

_SURE, _LEAST = 0.5, 0.2
_NAME_COUNTS = 0.2
_SHORTEST = 6
_MOST_WORDS, _MOST_FILES, _COMMON = 60, 4, 50


def relocate(anchor: Anchor, tree: Tree) -> tuple[File, Block] | None:
    """Under its name in its own file, or else wherever most of its lines are."""
    old = [shape_of(line) for line in anchor.code.split("\n")]
    shapes, leaf = {it for it in old if len(it) >= _SHORTEST}, anchor.name.rpartition(".")[2]

    def likeness(place: tuple[File, Block]) -> float:
        file, (name, start, end) = place
        here = {shape_of(line) for line in file.source.lines[start - 1 : end]}
        is_named = bool(name) and name == anchor.name
        return len(shapes & here) / max(len(shapes), 1) + _NAME_COUNTS * is_named

    def places(file: File) -> Iterator[tuple[File, Block]]:
        if leaf in file.defined:
            yield from ((file, block) for block in file.defined[leaf])
        elif span := _densest(file, old):
            around = file.around((span.start + span.end) // 2) if leaf else None
            yield file, around if around and around.end - around.start < 2 * len(old) else span

    own = tree.files.get(anchor.path)
    found = list(places(own)) if own else []
    if not (own and leaf in own.defined) and max(map(likeness, found), default=0) < _SURE:
        found += [place for file in _alike(anchor, tree) for place in places(file)]
        found = [place for place in found if likeness(place) >= _LEAST]
    return max(found, key=likeness, default=None)


def _alike(anchor: Anchor, tree: Tree) -> list[File]:
    """The files that have most of a passage's rare words."""
    in_test = role_of(anchor.path) == "test"
    words = sorted({word for word in words_in(anchor.code) if len(word) > 4})[:_MOST_WORDS]
    votes: Counter[File] = Counter()
    for word in words:
        files = tree.mentioning(word, most=_COMMON)
        votes.update(file for file in files if (file.role == "test") == in_test)
    return [file for file, _ in votes.most_common(_MOST_FILES)]


def _densest(file: File, old: list[str]) -> Block | None:
    """The span of a file that has most of some lines, with room for those around them."""
    offsets = {shape: at for at, shape in enumerate(old) if len(shape) >= _SHORTEST}
    hits = [(line, offsets[it]) for line, it in enumerate(file.shapes, 1) if it in offsets]
    if not hits:
        return None
    reach = 2 * len(old)
    runs = (
        [hit for hit in hits[at : at + reach] if hit[0] < start + reach]
        for at, (start, _) in enumerate(hits)
    )
    run = max(runs, key=lambda run: (len({offset for _, offset in run}), run[0][0] - run[-1][0]))
    (first, lead), (last, tail) = run[0], run[-1]
    return Block("", max(first - lead, 1), min(last + len(old) - 1 - tail, len(file.shapes)))
