"""The block of notes that `export --agents-md` keeps in an instruction file."""

import re
from collections.abc import Sequence

from threadnote.pure.memory.note import Note

BEGIN = "<!-- BEGIN THREADNOTE NOTES: written by `threadnote export --agents-md` -->"
END = "<!-- END THREADNOTE NOTES -->"
_BLOCK = re.compile(rb"(?s)<!-- BEGIN THREADNOTE NOTES\b.*?<!-- END THREADNOTE NOTES -->")
_MARK = re.compile(rb"<!-- (?:BEGIN|END) THREADNOTE NOTES\b")


def block_of(notes: Sequence[Note]) -> str:
    """A note cannot end the block, nor make an agent take in a file with `@path`."""
    items = (note.text.strip().replace("<!--", "&lt;!--").replace("\r", "") for note in notes)
    lines = (re.sub(r"(?<!\S)(@\S+)", r"`\1`", it).replace("\n", "\n  ") for it in items)
    return "\n".join([BEGIN, "## What we have learned", "", *(f"- {it}" for it in lines), END])


def with_block(data: bytes, block: str) -> bytes:
    r"""A file with the block in place of its old one, or at its end. No other byte changes.

    >>> with_block(b"# Rules\r\n", "a\nb")
    b'# Rules\r\n\r\na\r\nb\r\n'
    """
    if b"\0" in data:
        raise ValueError("is not UTF-8; save it as that")
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    new, found = block.encode().replace(b"\n", newline), _BLOCK.search(data)
    if len(_MARK.findall(data)) != 2 * bool(found):
        raise ValueError("has marks of threadnote's block that do not pair up; mend or remove them")
    if found:
        return data[: found.start()] + new + data[found.end() :]
    gap = newline * (1 + (not data.endswith(b"\n"))) if data else b""
    return data + gap + new + newline
