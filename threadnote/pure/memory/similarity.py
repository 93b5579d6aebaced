"""Whether two notes say nearly the same thing, as far as their words can tell."""

import re

from threadnote.pure.memory.note import Note

_SIMILAR = 0.5
# Enough of a long note to judge it by.
_COMPARED = 20_000


def word_overlap(one: str, other: str) -> float:
    """The share of all their words that both texts have (Jaccard), from 0 to 1.

    >>> word_overlap("Use pnpm for installs.", "use npm for installs")
    0.6
    """
    ours, theirs = (set(re.findall(r"\w+", text[:_COMPARED].casefold())) for text in (one, other))
    return len(ours & theirs) / len(ours | theirs) if ours or theirs else 0.0


def is_similar(one: Note, other: Note) -> bool:
    return word_overlap(one.text, other.text) >= _SIMILAR
