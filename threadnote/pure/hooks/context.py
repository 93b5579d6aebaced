"""Formatting the short text that a hook adds to an agent's context."""

from collections.abc import Sequence
from typing import NamedTuple, Self

from attrs import fields, frozen

from threadnote.pure.memory.summary import JudgedNote, opening, origin_prefix

# For one event: about 300 tokens.
MAX_CHARACTERS = 1200
MAX_NOTES = 3
_SHORTEST = 20


@frozen(kw_only=True)
class CuedNote(JudgedNote):
    """A note that a hook shows without being asked. `cue` is what triggered it."""

    cue: str

    @classmethod
    def of(cls, note: JudgedNote, text: str, cue: str) -> Self:
        """A judged note, with as much of its text as a hook could show."""
        known = {each.name: getattr(note, each.name) for each in fields(JudgedNote)}
        known["excerpt"] = opening(text, MAX_CHARACTERS)
        return cls(**known, cue=cue)


class Section(NamedTuple):
    """Some notes, with the words that go before and after them."""

    heading: str
    notes: Sequence[CuedNote]
    footer: str = ""


def context_of(sections: Sequence[Section]) -> str:
    """Format notes for an agent's context, one to a line so that none can pose as our own text.

    Space that a short note does not use goes to the longer ones.
    """
    sections = [each for each in sections if each.notes]
    room = MAX_CHARACTERS - sum(len(each.heading) + len(each.footer) + 2 for each in sections)
    notes = [note for each in sections for note in each.notes]
    lines = {}
    for done, note in enumerate(sorted(notes, key=lambda it: len(_line(it, MAX_CHARACTERS)))):
        lines[note.id] = _line(note, room // (len(notes) - done) - 1)
        room -= len(lines[note.id]) + 1
    parts = ([it.heading, *(lines[note.id] for note in it.notes), it.footer] for it in sections)
    return "\n".join(line for part in parts for line in part if line)


def _warning(note: CuedNote) -> str:
    """Format a note's warning.

    For an unchecked note it includes the changed lines, so that the agent can judge them itself.
    """
    if note.verdict != "unchecked":
        return f"Warning: {note.warnings[0]}"
    if note.changed_lines:
        return f"Warning, unchecked: its code changed: {note.changed_lines}"
    return f"Warning, unchecked: {note.warnings[0]}"


def _line(note: CuedNote, room: int) -> str:
    warned = " " + opening(_warning(note), room // 2) if note.warnings else ""
    lead, tail = f"- {origin_prefix(note)}", f" ({note.id}){warned}"
    return lead + opening(note.excerpt, max(room - len(lead) - len(tail), _SHORTEST)) + tail
