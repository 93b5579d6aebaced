"""Splitting a document at its headings, into pieces that each answer one question."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import PurePath
from typing import Any, NamedTuple

from markdown_it import MarkdownIt

from threadnote.pure.formats.front_matter import read_front_matter
from threadnote.pure.formats.markdown import is_markdown
from threadnote.pure.formats.self_description import as_text
from threadnote.pure.formats.text import trimmed
from threadnote.pure.instants import parse_instant
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.paths import as_unicode

MAX_SECTION_CHARS = 8000

_MAX_ANCHOR = 80
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")


class Section(NamedTuple):
    """One section of a document.

    `anchor` is unique in the file, and empty for the first section. `title` is the path of headings
    that leads to it.
    """

    anchor: str
    title: str
    text: str


class _Heading(NamedTuple):
    start: int
    end: int
    level: int
    words: str


def sections_of(text: str, path: PurePath, description: str = "") -> list[Section]:
    r"""Split a document into sections at its headings.

    A heading with no text under it makes no section, but appears in its subsections' titles.

    >>> guide = "# Shop\nIntro.\n## Deploys\n### Helm\nUse it."
    >>> [section[:2] for section in sections_of(guide, PurePath("README.md"))]
    [('', 'Shop'), ('helm', 'Shop > Deploys > Helm')]
    """
    name = as_unicode(path.as_posix())
    parts = list(_markdown_parts(text, name)) if is_markdown(path) else []
    sections: list[Section] = []
    taken: Counter[str] = Counter()
    for trail, body in parts or [([name], text)]:
        title = tidy_name(" > ".join(trail))[-limits.MAX_TITLE :]
        for piece in _pieces(body):
            if sections:
                sections.append(Section(_free_anchor(trail[-1], taken), title, piece))
            else:
                sections.append(Section("", title, f"{description}\n\n{piece}".lstrip("\n")))
    return sections


def standing_of(text: str, path: PurePath) -> dict[str, Any]:
    """The status and dates that a document gives itself, as a draft's fields."""
    fields = read_front_matter(text).value_or(({}, ""))[0] if is_markdown(path) else {}
    said: dict[str, Any] = {}
    if status := fields.get("status"):
        # The status "expired" is reserved for sections that were removed from their file.
        said["status"] = "archived" if status == "expired" else status
    for name in ("created_at", "updated_at"):
        with suppress(KeyError, ValueError):
            said[name] = parse_instant(fields[name] or "")
    return said


def _markdown_parts(text: str, name: str) -> Iterator[tuple[list[str], str]]:
    fields, body = read_front_matter(text).value_or(({}, text))
    title = fields["title"] if _is_text(fields.get("title")) else None
    if not body.strip() and not fields.get("description"):
        body = as_text(fields)
    # A skill's or a rule's description says when it applies, which is what a question matches.
    summary = f"{fields['description']}\n\n" if _is_text(fields.get("description")) else ""
    lines = body.split("\n")
    headings = _headings(body)
    stops = [*(heading.start for heading in headings), len(lines)]
    if (opening := "\n".join(lines[: stops[0]])).strip() or (summary and not headings):
        top = headings[0].words if headings and headings[0].level == 1 else None
        yield [title or top or name], summary + opening
        summary = ""
    trail: list[_Heading] = []
    for heading, stop in zip(headings, stops[1:], strict=True):
        trail = [*(above for above in trail if above.level < heading.level), heading]
        if summary or any(line.strip() for line in lines[heading.end : stop]):
            above = [] if trail[0].level == 1 else [title or name]
            words = [*above, *(each.words for each in trail if each.words)]
            yield words or [name], summary + "\n".join(lines[heading.start : stop])
            summary = ""


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").disable("inline")


def _headings(body: str) -> list[_Heading]:
    tokens = _parser().parse(body)
    return [
        _Heading(token.map[0], token.map[1], int(token.tag[1]), _LINK.sub(r"\1", inline.content))
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


def _pieces(text: str) -> Iterator[str]:
    """Cut a long text between paragraphs where it can be, else between lines or words."""
    start = 0
    while start < len(text):
        end = start + MAX_SECTION_CHARS
        if end < len(text):
            middle = start + MAX_SECTION_CHARS // 2
            cuts = (text.rfind(gap, middle, end) for gap in ("\n\n", "\n", " "))
            end = next((cut for cut in cuts if cut > 0), end)
        if piece := trimmed(text[start:end]):
            yield piece
        start = end


def _free_anchor(heading: str, taken: Counter[str]) -> str:
    stem = "-".join(re.findall(r"\w+", heading.lower()))[:_MAX_ANCHOR] or "section"
    taken[stem] += 1
    # No stem holds a dot, so a repeated "Step" cannot take the anchor of "Step 2".
    return stem if taken[stem] == 1 else f"{stem}.{taken[stem]}"
