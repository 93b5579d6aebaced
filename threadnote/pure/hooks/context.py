"""The few words that a hook adds to an agent's context."""

from collections.abc import Sequence

from threadnote.pure.memory.summary import JudgedNote, marked, opening

# For one event: about 300 tokens.
MAX_CHARACTERS = 1200
MAX_NOTES = 3


def context_of(heading: str, notes: Sequence[JudgedNote], footer: str = "") -> str:
    """Format notes for an agent's context, one to a line so that none can pose as our own text."""
    notes = list(notes[:MAX_NOTES])
    if not notes:
        return ""
    room = (MAX_CHARACTERS - len(heading) - len(footer) - 2) // len(notes) - 1
    lines = []
    for note in notes:
        warned = opening(f" Warning: {note.warnings[0]}", room // 2) if note.warnings else ""
        lead, tail = f"- {marked(note)}", f" ({note.id}){warned and ' ' + warned}"
        lines.append(lead + opening(note.excerpt, max(room - len(lead) - len(tail), 20)) + tail)
    return "\n".join(filter(None, [heading, *lines, footer]))
