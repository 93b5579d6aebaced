"""The block of notes that `export --agents-md` keeps in an instruction file."""

import re
from collections.abc import Sequence

from threadnote.pure.memory.note import Note

BEGIN = "<!-- BEGIN THREADNOTE NOTES: written by `threadnote export --agents-md` -->"
END = "<!-- END THREADNOTE NOTES -->"
_BLOCK = re.compile(rb"(?s)<!-- BEGIN THREADNOTE NOTES\b.*?<!-- END THREADNOTE NOTES -->")
_MARK = re.compile(rb"<!-- (?:BEGIN|END) THREADNOTE NOTES\b")
_PIECE = re.compile(
    r"(?ms)^ {0,3}(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+).*?(?:^ {0,3}(?P=fence)[`~]* *$|\Z)"
    r"|\\`|(?P<ticks>`++)(?:(?!\n\s*\n).){1,2000}?(?<!`)(?P=ticks)(?!`)|(?P<stray>`+)"
    r"|(?P<path>(?<![^\s`])@[^\s`]+)|(?P<comment><!--)"
)


def block_of(notes: Sequence[Note]) -> str:
    """The block for some notes, each as an item of a list."""
    items = (
        _escape_note(note.text.strip().replace("\r", "")).replace("\n", "\n  ") for note in notes
    )
    return "\n".join([BEGIN, "## What we have learned", "", *(f"- {it}" for it in items), END])


def _escape_note(text: str) -> str:
    """Escape a note so that it cannot end the block, or make an agent import a file with `@path`.

    Code spans and blocks are left as they are, since neither has any effect there.

    >>> _escape_note("Ask @ann to run `npm i @types/node`")
    'Ask `@ann` to run `npm i @types/node`'
    """

    def escaped(found: re.Match[str]) -> str:
        if found["path"]:
            space = " " if text.startswith("`", found.end()) else ""
            return f"`{found[0]}`{space}"
        if found["stray"]:
            # A stray backtick would pair with the backticks that we put around a path.
            return found[0].replace("`", "\\`") if "@" in text else found[0]
        return "&lt;!--" if found["comment"] else found[0]

    return _PIECE.sub(escaped, re.sub(r"<(?=!-- (?:BEGIN|END) THREADNOTE NOTES)", "&lt;", text))


def with_block(data: bytes, block: str) -> bytes:
    r"""Replace the block in a file's content, or append it if absent. No other byte changes.

    >>> with_block(b"# Rules\r\n", "a\nb")
    b'# Rules\r\n\r\na\r\nb\r\n'
    """
    if b"\0" in data:
        raise ValueError("is not UTF-8; save it as that")
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    new, found = block.encode().replace(b"\n", newline), _BLOCK.search(data)
    if len(_MARK.findall(data)) != (2 if found else 0):
        raise ValueError("has marks of threadnote's block that do not pair up; mend or remove them")
    if found:
        return data[: found.start()] + new + data[found.end() :]
    line_breaks = 1 if data.endswith(b"\n") else 2
    gap = newline * line_breaks if data else b""
    return data + gap + new + newline
