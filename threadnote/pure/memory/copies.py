"""Something else that holds a note's words."""

from collections.abc import Sequence
from typing import Literal

from attrs import frozen

_MOST_NAMED = 10


@frozen
class Copy:
    """A note, proposal or record that repeats a note's text.

    A record is part of something larger, such as a guide, and is never erased with a note.
    """

    kind: Literal["note", "proposal", "record"]
    id: str
    title: str


def still_held(copies: Sequence[Copy]) -> list[str]:
    """Warn of the copies that still hold a note's text, without quoting that text."""
    advice = {
        "note": "the notes {}; forget them too",
        "proposal": "the proposals {}; forget them too",
        "record": "the records {}; edit or delete what they belong to",
    }
    warnings = []
    for kind, said in advice.items():
        if ids := [each.id for each in copies if each.kind == kind]:
            more = f" and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
            warnings.append(
                f"Its words are still in {said.format(', '.join(ids[:_MOST_NAMED]) + more)}."
            )
    return warnings
