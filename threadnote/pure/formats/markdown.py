"""A Markdown file as one note: plain, with YAML front matter, or a Threadnote memory file."""

import re
from itertools import pairwise
from pathlib import PurePath
from typing import Any

from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.front_matter import read_front_matter
from threadnote.pure.formats.malformed import Malformed
from threadnote.pure.formats.memory_file import read_memory_file
from threadnote.pure.formats.self_description import as_text
from threadnote.pure.formats.text import trimmed
from threadnote.pure.memory import limits

# Room for the largest note and its headers, in UTF-16.
MAX_MARKDOWN_BYTES = 4 * limits.MAX_TEXT_BYTES

_SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")
_SUMMARIES = (".abstract.md", ".overview.md")
_FENCE = re.compile(r" {0,3}(`{3,}+(?!.*`)|~{3,}+)")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={2,}+|-{3,}+)[ \t]*+")


def is_markdown(path: PurePath) -> bool:
    return path.suffix.lower() in _SUFFIXES


def is_summary(path: PurePath) -> bool:
    """Whether Threadnote generated this file from the memories beside it."""
    return path.name.lower() in _SUMMARIES


@fallible
def read_markdown(ok: Ok[Malformed], text: str, name: str) -> dict[str, Any]:
    r"""The fields of the note in a file. `name` is its title if it gives none.

    >>> read_markdown("# Deploys\n\nWe use helm.\n", "ops").unwrap()
    {'text': '# Deploys\n\nWe use helm.', 'title': 'Deploys'}
    """
    if (memory := read_memory_file(text)) is not None:
        return memory
    fields, body = ok(read_front_matter(text))
    title = fields.get("title") or (_first_heading(body) or name)[: limits.MAX_TITLE]
    said = "" if "id" in fields else as_text(fields) or fields.get("title") or ""
    return fields | {"text": trimmed(body) or said, "title": title}


def _first_heading(body: str) -> str | None:
    open_fence = ""
    for line, following in pairwise([*body.split("\n"), ""]):
        fence = _FENCE.match(line)
        if open_fence:
            open_fence = "" if fence and fence[1].startswith(open_fence) else open_fence
        elif fence:
            open_fence = fence[1]
        elif heading := _HEADING.match(line):
            words = heading[1].split()
            return " ".join(words if words[-1].strip("#") else words[:-1])
        elif line[:1].isalnum() and _UNDERLINE.fullmatch(following):
            return line.strip()
    return None
