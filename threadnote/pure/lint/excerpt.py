"""Text that was put together from parts of a document, and knows where each part came from."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

Span: TypeAlias = tuple[int, int]


class Part(NamedTuple):
    """A run of `length` characters, at offset `at` in an excerpt and `origin` in the document."""

    at: int
    origin: int
    length: int


class Excerpt(NamedTuple):
    """A text, and the positions of the parts that were copied verbatim from the document."""

    text: str
    parts: tuple[Part, ...] = ()

    def source_span(self, start: int, end: int) -> Span | None:
        """Where a span of the text is in the document, if it is there in one piece.

        >>> excerpt = joined([copied("One", 2), Excerpt(" "), copied("two", 8)])
        >>> excerpt.source_span(4, 7), excerpt.source_span(0, 7)
        ((8, 11), None)
        """
        if not (index := bisect_right(self.parts, start, key=lambda part: part.at)):
            return None
        at, origin, length = self.parts[index - 1]
        return (origin + start - at, origin + end - at) if end <= at + length else None

    def cut(self, start: int, end: int) -> "Excerpt":
        """The excerpt of `text[start:end]`."""
        overlaps = ((it, max(it.at, start), min(it.at + it.length, end)) for it in self.parts)
        parts = (
            Part(first - start, it.origin + first - it.at, last - first)
            for it, first, last in overlaps
            if first < last
        )
        return Excerpt(self.text[start:end], tuple(parts))

    def without(self, spans: Iterable[Span]) -> "Excerpt":
        """The excerpt with some spans, which do not overlap, and any outer space taken out."""
        edges = [0, *(edge for span in sorted(spans) for edge in span), len(self.text)]
        rest = joined(map(self.cut, edges[::2], edges[1::2]))
        return rest.cut(len(rest.text) - len(rest.text.lstrip()), len(rest.text.rstrip()))


def copied(text: str, origin: int) -> Excerpt:
    """Make an excerpt of a text that was copied from offset `origin` of the document."""
    return Excerpt(text, (Part(0, origin, len(text)),))


def joined(excerpts: Iterable[Excerpt]) -> Excerpt:
    """Several excerpts, one after the other."""
    texts, parts, length = [], [], 0
    for excerpt in excerpts:
        texts.append(excerpt.text)
        parts += [Part(length + it.at, it.origin, it.length) for it in excerpt.parts]
        length += len(excerpt.text)
    return Excerpt("".join(texts), tuple(parts))
