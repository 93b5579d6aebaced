"""Ranking the lines of a repository by the words that they share with a text.

Words are compared as terms, which are the stems of their parts, so `keepAliveTimeout` matches "kept
alive". One search of the tree finds the likeliest files, and only those are read. A line scores for
each term on it or near it, weighted by the term's rarity. It gets a bonus for terms that are
adjacent both in the text and on the line.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from heapq import nlargest
from itertools import accumulate, pairwise
from math import log
from typing import NamedTuple

from threadnote.pure.code.citation import Citation
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.roles import Role, role_of
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.search.english import STOP_WORDS, stem

_WORD = re.compile(r"\d+(?:\.\d+)+|[A-Za-z0-9_]+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NAME = re.compile(r"[\w./$-]+")
# Words that are ignored, because notes and code use them whatever the subject.
_IDLE = STOP_WORDS | frozenset(
    _WORD.findall(
        """
        aren couldn didn doesn don hasn isn wasn won shouldn use uses used using one still every
        def self func fn const var pub return returns new instead rather without never always need
        needs like via make sure want gets goes unless through lives live comes come ll re ve
        """
    )
)
_NUMERALS = dict(
    zip(_WORD.findall("two three four five six seven eight nine ten"), range(2, 11), strict=True)
)
_MOST_TERMS = 60
_READ_OF_TEXT = 4000
_MOST_HITS = 400
_LONGEST_LINE, _LONGEST_PARAGRAPH = 300, 600
# A term counts for a line up to this far away, less with each line.
_REACH = 7
_CENTRES_OF_A_FILE = 60


class Match(NamedTuple):
    """A line, with the terms that are on it and the `weights` of those on it or near it."""

    file: File
    line: int
    terms: frozenset[str]
    weights: Mapping[str, float]
    score: float

    @property
    def text(self) -> str:
        return self.file.source.lines[self.line - 1].strip()


@lru_cache(maxsize=1 << 15)
def terms_of(word: str) -> tuple[str, ...]:
    """The stems of a word's parts, and then the whole of a word that has several.

    >>> terms_of("maxRetries"), terms_of("the"), terms_of("three")
    (('max', 'retri', 'maxretries'), (), ('3',))
    """
    if word[0].isdigit():
        return (word.replace("_", ""),)
    if word.lower() in _NUMERALS:
        return (str(_NUMERALS[word.lower()]),)
    parts = [part.lower() for part in _PART.findall(word)]
    terms = [stem(part) for part in parts if len(part) > 1 and part not in _IDLE]
    is_compound = len(parts) > 1 or (parts and not word.strip("_").isalpha())
    return (*terms, word.lower().replace("_", "")) if is_compound else tuple(terms)


def terms_in(text: str) -> list[str]:
    """The terms of a text, in order and with repeats."""
    return [term for word in _WORD.findall(text) for term in terms_of(word)]


def names_in(text: str) -> set[str]:
    """Return the terms of the words that are spelled like identifiers, such as max_retries."""
    return {terms[-1] for terms in map(terms_of, _WORD.findall(text)) if len(terms) > 1}


class Topic:
    """The search terms of a text, each weighted from 0 to 1 by its rarity in one tree."""

    def __init__(self, text: str, tree: Tree) -> None:
        text = text[:_READ_OF_TEXT]
        sequence = terms_in(text)
        self.terms = list(dict.fromkeys(sequence))[:_MOST_TERMS]
        self.pairs = {pair for pair in pairwise(sequence) if pair[0] != pair[1]}
        self.words = list(dict.fromkeys(_WORD.findall(text)))
        self.names = names_in(text)
        self.named_paths = [*dict.fromkeys(_paths_named(text, tree))]
        expect_words(text, tree)
        self._paths = _paths_by_term(self.terms, self.words, tree)
        total = max(len(set().union(*self._paths.values())), 20)
        self.weights = {
            term: 0.25 + 0.75 * log(total / max(len(self._paths[term]), 1)) / log(total)
            for term in self.terms
        }

    def best_paths(self, roles: Mapping[Role, float], most: int) -> list[str]:
        """List the files that the text names, then those that best match it by content and path."""
        scores: dict[str, float] = defaultdict(float)
        for term, paths in self._paths.items():
            for path in paths:
                scores[path] += self.weights[term] ** 2
        # Few paths have any of the terms, and splitting each into words is slow.
        starts = re.compile("|".join(re.escape(term[:3]) for term in self.terms))
        for path in scores:
            terms = _path_terms(path) if starts.search(path.lower()) else ()
            in_path = sum(self.weights.get(term, 0) for term in terms)
            scores[path] = (scores[path] + in_path) * roles.get(role_of(path), 0)
        best = nlargest(most, sorted(filter(scores.__getitem__, scores)), key=scores.__getitem__)
        return list(dict.fromkeys([*self.named_paths, *best]))

    def matches(self, file: File) -> list[Match]:
        """Score the lines of a file that contain the topic's terms, counting nearby lines too."""
        on_line = lines_by_term(file, self.terms)
        counts = _counts(on_line.values())
        # A term that is all over a file says little about any one line of it.
        weights = {it: self.weights[it] / (1 + log(count) / 5) for it, count in counts.items()}
        in_path = {it: self.weights[it] / 2 for it in _path_terms(file.path) if it in self.weights}
        centres = nlargest(
            _CENTRES_OF_A_FILE, on_line, key=lambda line: sum(weights[it] for it in on_line[line])
        )
        found = []
        for line in centres:
            near = dict(in_path)
            for other in range(line - _REACH, line + _REACH + 1):
                nearness = 1.0 if other == line else 0.75 - abs(other - line) * 0.05
                for term in on_line.get(other, ()):
                    near[term] = max(near.get(term, 0), weights[term] * nearness)
            together = self.pairs.intersection(pairwise(terms_in(file.source.lines[line - 1])))
            bonus = sum(min(weights.get(term, 0) for term in pair) for pair in together) / 2
            score = sum(near.values()) + bonus
            found.append(Match(file, line, frozenset(on_line[line]), near, score))
        return found

    def weight_of(self, terms: Iterable[str]) -> float:
        return sum(self.weights.get(term, 0) for term in set(terms))


def cited_lines(cites: Iterable[Citation], tree: Tree) -> Iterator[tuple[File, range]]:
    """Yield the file and line range of each citation whose code the tree has."""
    for citation in cites:
        if file := tree.file(citation.path):
            symbols = (
                file.defining((citation.symbol or "").replace("::", ".")) if citation.symbol else []
            )
            if citation.kind == "lines":
                yield file, range(citation.start or 1, (citation.end or 1) + 1)
            elif symbols or citation.kind == "file":
                spans = [(it.start, it.end) for it in symbols] or [(1, len(file.lines))]
                yield from ((file, range(start, end + 1)) for start, end in spans[:2])


def expect_words(text: str, tree: Tree) -> None:
    """Tell a tree what a `Topic` of this text will search for, so that one pass finds it all."""
    words = [word for word in _WORD.findall(text[:_READ_OF_TEXT]) if terms_of(word)]
    tree.expect(word for word in words if "." not in word)
    tree.expect_fragments(filter(None, (_fragment(it) for word in words for it in terms_of(word))))


def _fragment(term: str) -> str:
    """Return the prefix to search for to find a term's words, or "" if it would be too short.

    A final "i" is dropped, since the stem of "retry" is "retri".
    """
    return term.removesuffix("i") if len(term) > 3 and term.isalpha() else ""


def _paths_by_term(terms: Sequence[str], words: Sequence[str], tree: Tree) -> dict[str, set[str]]:
    found = {
        term: set(tree.containing(_fragment(term)) if _fragment(term) else ()) for term in terms
    }
    for word in words:
        its_terms = [term for term in terms_of(word) if term in found]
        for term in its_terms if "." not in word else ():
            found[term].update(tree.mentioning(word))
    return found


def _paths_named(text: str, tree: Tree) -> Iterator[str]:
    for name in _NAME.findall(text):
        name = name.rstrip(".").removeprefix("./")
        if "." in name or "/" in name:
            yield from [path for path in tree.ending(name) if path not in tree.folders][:2]


@lru_cache(maxsize=1 << 14)
def _path_terms(path: str) -> frozenset[str]:
    return frozenset(terms_in(" ".join(path.split("/")[-2:])))


def _counts(groups: Iterable[Collection[str]]) -> dict[str, int]:
    counts: dict[str, int] = defaultdict(int)
    for terms in groups:
        for term in terms:
            counts[term] += 1
    return counts


def lines_by_term(file: File, terms: Iterable[str]) -> dict[int, set[str]]:
    """Map line numbers to the given terms on them. Only lines with a term's prefix are analysed."""
    lowered, starts = _searchable(file)
    found: dict[int, set[str]] = defaultdict(set)
    # A very long line is data or generated code, and matches too much, unless it is a paragraph.
    longest = _LONGEST_PARAGRAPH if file.role == "prose" else _LONGEST_LINE
    for term in terms:
        start = _fragment(term) or term
        at, left = lowered.find(start), _MOST_HITS
        while at >= 0 and (left := left - 1):
            line = bisect_right(starts, at)
            text = file.source.lines[line - 1]
            if len(text) <= longest and term in _line_terms(text):
                found[line].add(term)
            at = lowered.find(start, starts[line])
    return found


@lru_cache(maxsize=1 << 15)
def _line_terms(line: str) -> frozenset[str]:
    return frozenset(terms_in(line))


@lru_cache(maxsize=256)
def _searchable(file: File) -> tuple[str, list[int]]:
    """A file in lower case and without underscores, and the offset of each of its lines."""
    lines = [line.lower().replace("_", "") for line in file.source.lines]
    return "\n".join(lines), [0, *accumulate(len(line) + 1 for line in lines)]
