"""Notes that resemble a note: cheap enough to look for on every write."""

from collections import Counter
from math import log

import numpy as np

from threadnote.pure.memory.note import Note
from threadnote.pure.search.segment import COUNT_BITS
from threadnote.pure.search.terms import ROLE_BITS, Role, packed_terms
from threadnote.pure.search.view import Corpus, View

_CHARACTERS_READ = 2000
_WORDS_TRIED = 24
_WORDS_USED = 8


def similar_ids(note: Note, corpus: Corpus, view: View, limit: int) -> list[str]:
    """Ids of the other visible notes that share most of the note's rarest words, best first."""
    terms = memoryview(packed_terms(note.text[:_CHARACTERS_READ])).cast("q")
    words = [term for term in dict.fromkeys(terms) if term & ROLE_BITS == Role.WORD]
    found = sorted(filter(len, corpus.postings(words[:_WORDS_TRIED])), key=len)
    # A word that one slot has may be the note's own, and must not use up a place.
    rarest = found[: Counter(map(len, found))[1] + _WORDS_USED]
    if not rarest:
        return []
    sizes = [len(postings) for postings in rarest]
    slots = (np.concatenate(rarest) >> COUNT_BITS).astype(np.int64)
    weights = np.array([log(1 + len(view.visible) / size) for size in sizes]).repeat(sizes)
    seen = view.visible[slots]
    slots, places = np.unique(slots[seen], return_inverse=True)
    scores = np.bincount(places, weights[seen])
    best = np.sort(np.lexsort((view.lengths[slots], -scores))[: limit + 1])
    ranked = sorted(zip((-scores[best]).tolist(), corpus.ids(slots[best]), strict=True))
    return [note_id for _, note_id in ranked if note_id != note.id][:limit]
