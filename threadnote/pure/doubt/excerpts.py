"""Excerpts of several files that together fit in a number of characters."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from textwrap import dedent
from typing import NamedTuple

from threadnote.pure.doubt.facts import Symbol
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.quotes import redacted_excerpt
from threadnote.pure.doubt.relevance import Topic, terms_in

_LONGEST_DEFINITION = 1100
_WIDE = 8
# A longer comment keeps only its lines that have the topic's terms.
_SHORT_COMMENT = 2


class Focus(NamedTuple):
    """Some lines of a file that are worth showing."""

    file: File
    line: int
    last_line: int


class Excerpts:
    """Collects distinct lines of files within a size limit, skipping additions that do not fit."""

    def __init__(self, topic: Topic, room: int) -> None:
        self._topic, self._room = topic, room
        self._lines: dict[str, set[int]] = {}
        self._texts: dict[str, str] = {}

    def __str__(self) -> str:
        return "\n".join(self._texts.values())

    def __len__(self) -> int:
        return len(str(self))

    def add_window(self, focus: Focus, reach: int) -> bool:
        """Add a place with `reach` lines before and after, and the first line of its definition."""
        file, symbol = focus.file, _definition_at(focus)
        if file.role == "prose":
            reach = reach // 2
        lines = {
            *_until_code_lines(file, range(focus.line - 1, 0, -1), reach - 1),
            *range(focus.line, focus.last_line + 1),
            *_until_code_lines(file, range(focus.last_line + 1, len(file.lines) + 1), reach + 1),
        }
        if symbol:
            header = (it for it in file.lines_with(symbol.leaf) if it >= symbol.start)
            lines.add(next(header, symbol.start))
        return self._add(file, lines)

    def add_definition(self, focus: Focus) -> bool:
        """Add the whole definition around a place or, if that is too long, a wide window."""
        if symbol := _definition_at(focus):
            lines = range(symbol.start, symbol.end + 1)
            length = sum(len(focus.file.lines[line - 1].strip()) for line in lines)
            if length <= _LONGEST_DEFINITION and self._add(focus.file, lines):
                return True
        return self.add_window(focus, _WIDE)

    def _add(self, file: File, lines: Iterable[int]) -> bool:
        wanted = {*self._lines.get(file.path, ()), *lines}
        text = self._rendered(file, wanted)
        others = sum(len(it) + 1 for path, it in self._texts.items() if path != file.path)
        if others + len(text) > self._room:
            return False
        self._lines[file.path], self._texts[file.path] = wanted, text
        return True

    def _rendered(self, file: File, wanted: set[int]) -> str:
        """Format each run of lines under its location, without blank lines or shared indent."""
        parts: list[str] = []
        for first, last in _runs(file, wanted):
            lines = redacted_excerpt(file, first, last).split("\n")
            if len(lines) == last - first + 1:
                lines = list(self._without_unrelated_comments(file, first, lines))
            code = dedent("\n".join(line.rstrip() for line in lines if line.strip()))
            parts.append(f"--- {'line ' if parts else file.path + ':'}{first}\n{_narrowed(code)}")
        return "\n".join(parts)

    def _without_unrelated_comments(
        self, file: File, first: int, lines: list[str]
    ) -> Iterator[str]:
        rows = enumerate(lines, first - 1)
        for is_comment, run in groupby(rows, key=lambda row: not file.lines[row[0]].strip()):
            texts = [text for _, text in run if text.strip()]
            if is_comment and len(texts) > _SHORT_COMMENT:
                texts = [it for it in texts if self._topic.weight_of(terms_in(it))]
            yield from texts


def _definition_at(focus: Focus) -> Symbol | None:
    """The innermost function around a place, or else the innermost definition of any kind."""
    if focus.file.role == "prose":
        return None
    around = (it for it in focus.file.facts.definitions if it.start <= focus.line <= it.end)
    return min(around, key=lambda it: (it.kind != "function", it.end - it.start), default=None)


def _until_code_lines(file: File, lines: range, count: int) -> Iterator[int]:
    """Yield line numbers from a range until `count` of them have contained code."""
    for line in lines[: count * 5 if count > 0 else 0]:
        yield line
        count -= bool(file.lines[line - 1].strip())
        if count <= 0:
            return


def _runs(file: File, wanted: set[int]) -> Iterator[tuple[int, int]]:
    """Yield the first and last line of each run. A one-line gap is filled to save a heading."""
    first = last = 0
    for line in sorted(it for it in wanted if it <= len(file.source.lines)):
        if first and line > last + 2:
            yield first, last
            first = 0
        first, last = first or line, line
    if first:
        yield first, last


def _narrowed(code: str) -> str:
    """Halve the indentation of code, which saves room and keeps its structure."""
    rows = ((len(line) - len(line.lstrip(" ")), line.lstrip(" ")) for line in code.split("\n"))
    return "\n".join(" " * ((depth + 1) // 2) + line for depth, line in rows)
