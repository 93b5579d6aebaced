"""Asking a model to merge several notes into one draft, and checking the draft."""

import re
from collections.abc import Sequence

from attrs import frozen

from threadnote.pure.ai.prompt import Prompt
from threadnote.pure.memory.note import Note
from threadnote.pure.redaction import redact

# Notes of this total length, plus an equally long draft, fit in the local service's context.
MOST_CHARACTERS = 12_000

_SPECIFIC = re.compile(r"`([^`\n]+)`|(\w+(?:[./_]\w+)+|\d+)")
_NAMED = 8


@frozen
class DraftReply:
    draft: str


def draft_prompt(notes: Sequence[Note]) -> Prompt[DraftReply]:
    quoted = [
        {"written": note.updated_at.date().isoformat(), "text": redact(note.text)[0]}
        for note in sorted(notes, key=lambda note: note.updated_at)
    ]
    return Prompt(
        name="draft_note",
        instructions=(
            "Merge these notes into one. Keep every fact, name, number and command, say each once, "
            "and add nothing. Where they disagree, say so, and prefer the later. "
            'Reply as {"draft": "..."}.'
        ),
        data={"notes": quoted},
        reply=DraftReply,
        hints={},
        most_tokens=256 + sum(len(note.text) for note in notes) // 3,
    )


def doubts_about(draft: str, texts: Sequence[str]) -> tuple[str, ...]:
    """Warn of numbers, paths and code that the draft lost or invented, which are easy to miss.

    >>> doubts_about("Use port 8081 in app.py", ["Use port 8080", "See app.py"])
    ('The draft leaves out: 8080', 'No note says: 8081')
    """
    source = "\n".join(texts)
    found = {
        "The draft leaves out": _only_in(source, draft),
        "No note says": _only_in(draft, source),
    }
    return tuple(
        f"{lead}: {', '.join(items[:_NAMED])}{', …' if len(items) > _NAMED else ''}"
        for lead, items in found.items()
        if items
    )


def _only_in(text: str, other: str) -> list[str]:
    specifics = dict.fromkeys(code or word for code, word in _SPECIFIC.findall(text))
    return [it for it in specifics if not re.search(rf"(?<!\d){re.escape(it)}(?!\d)", other)]
