"""The passages that support a text: cited, named or matched by its words, and what those use."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from typing import NamedTuple

from threadnote.pure.anchors.file import Block, File
from threadnote.pure.anchors.mentions import Mentions
from threadnote.pure.anchors.terms import terms_in
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchor, Tie
from threadnote.pure.code.citation import MAX_CODE
from threadnote.pure.code.snippets import redacted_lines
from threadnote.pure.doubt.ranges import Span

ROLES = {"code": 1.0, "config": 0.9, "test": 0.6}

_FILES_READ, _EVERYWHERE = 12, 400
_LONGEST = 90
_WINDOW = 24
_CONFIG_WINDOW = 6
_MOST_NAMED, _MOST_USED = 3, 4
# A match is clear if it has this share of the text's terms, by weight, and this much weight.
_CLEAR_SHARE, _CLEAR_WEIGHT = 0.4, 1.6
_REFERENCE = re.compile(r"\b([A-Z][A-Z0-9_]{2,})\b|\b([A-Za-z_]\w{2,})(?=\()")


class Cited(NamedTuple):
    """The part of a file that a citation names, or None for all of it."""

    file: File
    span: Span | None = None


class _Passage(NamedTuple):
    file: File
    block: Block
    tied: Tie


def passages_for(
    said: Mentions,
    weights: Mapping[str, float],
    tree: Tree,
    cited: Sequence[Cited],
    near: Sequence[File],
    anchors: Sequence[Anchor],
    *,
    by_words: bool,
) -> list[Anchor]:
    """`near` are the files to search, and `anchors` what the text was found to name."""
    found = [it for each in cited if (it := _best(weights, [each], "cited"))]
    if not any(each.span for each in cited):
        defined = [it for it in anchors if it.defined and it.tied == "named"][:_MOST_NAMED]
        for file, name in ((tree.files[it.path], it.name) for it in defined):
            # A function often only forwards to a method of its name.
            best = (_best(weights, [Cited(file, it[1:])], "named") for it in file.defined[name])
            found += sorted(filter(None, best), key=lambda it: -_score(it, weights))[:2]
    if not cited and not any(each.kind in ("path", "command") for each in anchors):
        ours = [it for it in anchors if it.kind == "name" and it.tied == "named"]
        files = [it for it in near if by_words or any(each.name in it.text for each in ours)]
        places = [Cited(file) for file in files if file.role in ("code", "config")]
        if (match := _best(weights, places, "matched")) and _is_clear(match, said, weights, tree):
            code = match.file.excerpt(*match.block[1:])
            found += [match] * (by_words or any(each.name in code for each in ours))
    found += [it for each in found if each.tied != "matched" for it in _used(each, weights, tree)]
    unique = {(it.file.path, it.block.start): it for it in reversed(found)}
    return [_anchor(each) for each in reversed(unique.values())]


def nearest(tree: Tree, weights: Mapping[str, float], first: Sequence[File] = ()) -> list[File]:
    """The files to look in: those cited or named, and then those with most of the text's terms."""
    scores: dict[File, float] = defaultdict(float)
    for term in sorted(weights, key=lambda term: len(tree.with_term(term))):
        files = tree.with_term(term)
        # A term that is everywhere only tells apart the files that rarer ones have found.
        for file in files.intersection(scores) if len(files) > _EVERYWHERE and scores else files:
            scores[file] += weights[term] * ROLES.get(file.role, 0)
    best = nsmallest(_FILES_READ, scores, key=lambda file: (-scores[file], file.path))
    return list(dict.fromkeys([*first, *best]))


def best_supported(weights: Mapping[str, float], tree: Tree) -> frozenset[str]:
    """The terms of the passage that has most of these."""
    files = [Cited(file) for file in nearest(tree, weights) if file.role != "test"]
    return _terms(found) if (found := _best(weights, files, "matched")) else frozenset()


def _anchor(passage: _Passage) -> Anchor:
    file, (name, start, end), tied = passage
    code = redacted_lines(file.text, file.excerpt(start, end)[:MAX_CODE])
    return Anchor(
        kind="passage",
        name=name,
        path=file.path,
        line=start,
        code=code,
        digest=file.digest,
        tied=tied,
    )


def _best(weights: Mapping[str, float], places: Sequence[Cited], tied: Tie) -> _Passage | None:
    passages = (_Passage(it.file, block, tied) for it in places for block in _candidates(*it))
    return max(passages, key=lambda each: _score(each, weights), default=None)


def _candidates(file: File, span: Span | None) -> Iterator[Block]:
    """A short span is one passage. Otherwise each short block is, and windows cover the rest."""
    start, end = span or (1, len(file.source.lines))
    window = _WINDOW if file.role == "code" or span else _CONFIG_WINDOW
    if _fits(file, start, end, _LONGEST if span else window):
        exact = [it for it in file.blocks if start <= it.start <= start + 3 and it.end == end]
        yield exact[0] if exact and span else Block("", start, end)
        return
    covered: set[int] = set()
    for block in file.blocks:
        inside = start <= block.start and block.end <= end
        if inside and file.role != "config" and _fits(file, block.start, block.end, _LONGEST):
            covered.update(range(block.start, block.end + 1))
            yield block
    for line in range(start, end + 1, window // 2):
        if line not in covered:
            yield Block("", line, min(line + window - 1, end))


def _fits(file: File, start: int, end: int, lines: int) -> bool:
    return (
        end - start < lines and sum(map(len, file.source.lines[start - 1 : end])) < MAX_CODE - lines
    )


def _terms(passage: _Passage) -> frozenset[str]:
    file, (name, start, end), _ = passage
    # Comments just above a definition are about it.
    while name and start > 1 and not file.lines[start - 2] and file.line_terms[start - 2]:
        start -= 1
    return terms_in(f"{name} {file.stem}").union(*file.line_terms[start - 1 : end])


def _shared(passage: _Passage, weights: Mapping[str, float]) -> float:
    terms = _terms(passage)
    return sum(weight for term, weight in weights.items() if term in terms)


def _score(passage: _Passage, weights: Mapping[str, float]) -> float:
    """A long passage has many terms by accident, and a test only repeats what the code does."""
    _, start, end = passage.block
    return ROLES.get(passage.file.role, 1) * _shared(passage, weights) / (1 + (end - start) / 250)


def _is_clear(passage: _Passage, said: Mentions, weights: Mapping[str, float], tree: Tree) -> bool:
    """One sentence is enough, since the next is often advice. Words that no code has count less."""
    for terms in said.sentences:
        own = {term: weights[term] for term in terms}
        total = sum(weight if tree.with_term(term) else weight / 3 for term, weight in own.items())
        shared = _shared(passage, own)
        is_enough = shared >= _CLEAR_WEIGHT or (shared >= total * 0.7 and len(own) > 2)
        if is_enough and shared >= _CLEAR_SHARE * total:
            return True
    return False


def _used(passage: _Passage, weights: Mapping[str, float], tree: Tree) -> list[_Passage]:
    """The constants that a passage reads and the functions that it calls, the most apt first."""
    file, (_, start, end), _ = passage
    if file.role not in ("code", "test"):
        return []
    code = "\n".join(file.lines[start - 1 : end])
    found = []
    for name in dict.fromkeys(constant or called for constant, called in _REFERENCE.findall(code)):
        for owner, block in _definitions(name, file, tree):
            is_own = owner is file and block.start <= end and block.end >= start
            if not is_own and _fits(owner, block.start, block.end, _LONGEST):
                found.append(_Passage(owner, block, "used"))
    return sorted(found, key=lambda each: -_score(each, weights))[:_MOST_USED]


def _definitions(name: str, user: File, tree: Tree) -> list[tuple[File, Block]]:
    """Where a name is defined, if that is in one place: in the file that uses it, or in another."""
    files = [user] if name in user.defined else tree.mentioning(name, most=20)
    found = [
        (it, block)
        for it in files
        if it.role == "code" and it.defines(name)
        for block in it.defined[name]
    ]
    return found if len(found) == 1 else []
