"""Finding the lines of code that are relevant to a statement and have changed since it was written.

The lines that best match the statement are ranked in the earlier tree and in the present one. A
match counts as changed if a line at it, or close to it, is in only one of the two, and so does a
changed line of a function that the statement names. So an edit elsewhere in the same file is no
reason to ask a reader, and neither is code that only moved.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from heapq import nlargest
from itertools import zip_longest
from typing import NamedTuple

from attrs import evolve

from threadnote.pure.doubt.excerpts import Focus
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.quotes import Trace, pin, trace_in
from threadnote.pure.doubt.relevance import Match, Topic, terms_in, terms_of
from threadnote.pure.doubt.roles import Role
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.memory.quote import Quote

_ROLES: Mapping[Role, float] = {"code": 1.0, "config": 1.0, "test": 0.55}
_FILES_READ = 12
_MOST_MATCHED, _MOST_FUNCTIONS = 3, 2
# A changed line counts towards a match up to this many lines away, and loses this much of its score
# with each line.
_REACH, _FADING = 3, 0.1
# A change must score at least this share of the best match, whether or not that one changed.
_OF_THE_BEST = 0.6
# Advice shares a few common words with any code. A match needs this share of the statement's
# weight, or this much weight outright, or one of its names.
_LEAST_SHARE, _LEAST_WEIGHT = 0.35, 3.0
_RARE = 0.6
_APART, _ABOVE = 5, 8


class ChangedLines(NamedTuple):
    """The removed lines, each traced to its closest remaining match, and the added lines.

    `gaps` are where the removed lines stood, in the files as they are now.
    """

    removed: list[Trace]
    added: list[Focus]
    gaps: list[Focus]

    @property
    def places(self) -> list[Focus]:
        """Where to look now, the likeliest first."""
        return [it for pair in zip_longest(self.gaps, self.added) for it in pair if it]

    @property
    def texts(self) -> Iterator[str]:
        """The text of the changed lines, which does not depend on their positions."""
        yield from (f"-{_squeezed(it.quote.text)}" for it in self.removed)
        yield from (f"+{_squeezed(it.file.lines[it.line - 1])}" for it in self.added)


def changed_lines(text: str, then: Tree, now: Tree) -> ChangedLines:
    """Find the changes between two trees that are most relevant to a text, ignoring comments."""
    before, after = Topic(text, then), Topic(text, now)
    paths = [*before.best_paths(_ROLES, _FILES_READ), *after.best_paths(_ROLES, _FILES_READ)]
    old, new = (_code_among(tree, dict.fromkeys(paths)) for tree in (then, now))
    gone, fresh = _lines_only_in(old, new), _lines_only_in(new, old)
    moved = set().union(*gone.values()) & set().union(*fresh.values())
    removed = _best_changed(before, old, {it: gone[it] - moved for it in gone})
    added = _best_changed(after, new, {it: fresh[it] - moved for it in fresh})
    # What was added where something was removed most likely took its place.
    added.sort(key=lambda it: all(it.file.path != other.file.path for other in removed))
    pairs = [(it, _as_now(it.file.path, then, now)) for it in removed]
    gaps = filter(None, (_gap(it, file) for it, file in pairs if file))
    return ChangedLines([_traced(it, file) for it, file in pairs], added, list(gaps))


def _as_now(path: str, then: Tree, now: Tree) -> File | None:
    """Find the current version of a file: at its path, or as the only new file of its name."""
    namesakes = [it for it in now.ending(path.rpartition("/")[2]) if not then.has(it)]
    return now.file(namesakes[0] if len(namesakes) == 1 and not now.has(path) else path)


def _code_among(tree: Tree, paths: Iterable[str]) -> dict[str, File]:
    return {file.path: file for file in tree.files(paths) if file.role in _ROLES}


def _lines_only_in(files: Mapping[str, File], others: Mapping[str, File]) -> dict[str, set[str]]:
    """For each file that differs from its other version, the lines that only it has."""
    found = {}
    for path, file in files.items():
        other = others.get(path)
        if other is None or other.digest != file.digest:
            found[path] = _lines_of(file) - (_lines_of(other) if other else set())
    return found


@lru_cache(maxsize=64)
def _lines_of(file: File) -> set[str]:
    return set(map(_squeezed, file.lines)) - {""}


def _best_changed(
    topic: Topic, files: Mapping[str, File], changed: Mapping[str, set[str]]
) -> list[Focus]:
    if not any(changed.values()):
        return []
    matches = [
        it for file in files.values() for it in topic.matches(file) if _is_relevant(it, topic)
    ]
    least = _OF_THE_BEST * max(map(_worth, matches), default=0)
    rated = (
        (_worth_of_change(line, match, topic, least), match.file.path, line)
        for match in matches
        for line in _changed_near(match, changed.get(match.file.path, set()))
    )
    found = nlargest(
        _MOST_FUNCTIONS, _in_named_functions(topic, files, changed), key=partial(_weight, topic)
    )
    most = max(_MOST_MATCHED, len(found) + 2)
    for worth, path, line in sorted(rated, key=lambda it: (-it[0], *it[1:])):
        if worth < least or len(found) == most:
            break
        if not any(it.file.path == path and abs(it.line - line) <= _APART for it in found):
            found.append(Focus(files[path], line, line))
    return found


def _in_named_functions(
    topic: Topic, files: Mapping[str, File], changed: Mapping[str, set[str]]
) -> Iterator[Focus]:
    """A changed line of each function that the text names, even if it has none of its words."""
    names = [word for word in topic.words if topic.names.intersection(terms_of(word)[-1:])]
    for file in (files[path] for path in changed if changed[path] and files[path].role == "code"):
        for symbol in (it for name in names for it in file.defining(name) if it.kind == "function"):
            body = enumerate(file.lines[symbol.start - 1 : symbol.end], symbol.start)
            lines = [Focus(file, at, at) for at, it in body if _squeezed(it) in changed[file.path]]
            yield from nlargest(1, lines, key=partial(_weight, topic))


def _weight(topic: Topic, focus: Focus) -> float:
    return topic.weight_of(terms_in(focus.file.lines[focus.line - 1]))


def _is_relevant(match: Match, topic: Topic) -> bool:
    weight = topic.weight_of(match.weights)
    least = min(_LEAST_WEIGHT, _LEAST_SHARE * topic.weight_of(topic.terms))
    return bool(topic.names & match.terms) or (len(match.weights) > 1 and weight >= least)


def _worth(match: Match) -> float:
    return match.score * _ROLES[match.file.role]


def _worth_of_change(line: int, match: Match, topic: Topic, least: float) -> float:
    """Score a changed line near a match.

    A text may name several things, so a changed line with a rare name always scores at least
    `least`.
    """
    worth = _worth(match) * (1 - _FADING * abs(line - match.line))
    is_named = any(topic.weights[name] >= _RARE for name in topic.names & match.terms)
    is_enough = is_named and line == match.line and match.file.role != "test"
    return max(worth, least) if is_enough else worth


def _changed_near(match: Match, changed: set[str]) -> Iterator[int]:
    first = max(match.line - _REACH, 1)
    near = match.file.lines[first - 1 : match.line + _REACH] if changed else []
    return (line for line, text in enumerate(near, first) if _squeezed(text) in changed)


def _gap(removed: Focus, now: File) -> Focus | None:
    """Find where a removed line was: just after the nearest line above that is still unique."""
    above = removed.file.lines[max(removed.line - 1 - _ABOVE, 0) : removed.line - 1]
    for text in reversed(above):
        if _squeezed(text) and now.lines.count(text) == 1:
            line = min(now.lines.index(text) + 2, len(now.source.lines))
            return Focus(now, line, line)
    return None


def _traced(removed: Focus, now: File | None) -> Trace:
    file, line, _ = removed
    quote = pin(Quote(file.path, file.lines[line - 1].strip()), file, line=line)
    # Force the state to lost, since a line that was only extended, as from `30` to `30 * 24`, would
    # be found again.
    return trace_in(evolve(quote, picked=False), now)._replace(state="lost")


def _squeezed(line: str) -> str:
    """A line without what a formatter changes."""
    return "".join(line.split()).replace("'", '"').strip(",;(){}[]")
