"""Notes that resemble a note: cheap enough to look for on every write."""

from math import log

import numpy as np

from threadnote.pure.memory.note import Note
from threadnote.pure.search.segment import COUNT_BITS, run_starts
from threadnote.pure.search.terms import ROLE_BITS, Role, packed_terms
from threadnote.pure.search.view import Corpus, View

_CHARACTERS_READ = 2000
_WORDS_TRIED = 24
_WORDS_USED = 8


def similar_ids(note: Note, corpus: Corpus, view: View, limit: int) -> list[str]:
    """Ids of the other visible notes that share a good part of its rarest words, best first."""
    terms = memoryview(packed_terms(note.text[:_CHARACTERS_READ])).cast("q")
    words = [term for term in dict.fromkeys(terms) if term & ROLE_BITS == Role.WORD][:_WORDS_TRIED]
    by_rarity = sorted(zip(corpus.sizes(words), words, strict=True))
    # A word that one slot has may be the note's own, and must not use up a place.
    lone = [word for size, word in by_rarity if size == 1]
    shared = [word for size, word in by_rarity if size > 1][:_WORDS_USED]
    if not (found := corpus.postings(lone + shared)):
        return []
    sizes = [len(postings) for postings in found]
    slots = np.concatenate(found) >> COUNT_BITS
    rarities = np.array([log(1 + len(view.visible) / size) for size in sizes]).repeat(sizes)
    order = slots.argsort()
    slots = slots[order]
    starts = run_starts(slots)
    counts = np.append(starts[1:], len(slots)) - starts
    slots = slots[starts]
    lengths = view.lengths[slots]
    close = (view.visible[slots] & (3 * counts > np.minimum(lengths, len(shared)))).nonzero()[0]
    scores = np.add.reduceat(rarities[order], starts)[close]
    best = slots[close[np.lexsort((lengths[close], -scores))[: limit + 1]]]
    return [note_id for note_id, _ in corpus.rows(best.tolist()) if note_id != note.id][:limit]
