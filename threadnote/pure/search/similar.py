"""Notes that resemble a note: cheap enough to look for on every write."""

from collections import Counter

import numpy as np

from threadnote.pure.memory.note import Note
from threadnote.pure.search.segment import COUNT_BITS
from threadnote.pure.search.terms import word_terms
from threadnote.pure.search.view import Corpus, View

_CHARACTERS_READ = 2000
_WORDS_TRIED = 20
_WORDS_USED = 8
_NEWEST_FOR_A_WORD = 500


def similar_ids(note: Note, corpus: Corpus, view: View, limit: int) -> list[str]:
    """Find the visible notes that share half of this note's rarest words. Gives ids, best first."""
    words = list(dict.fromkeys(word_terms(note.text[:_CHARACTERS_READ])))[:_WORDS_TRIED]
    by_rarity = sorted(zip(corpus.sizes(words), words, strict=True))
    # A word found in only one slot may be this note's own, so it does not count towards the limit.
    lone = [word for size, word in by_rarity if size == 1]
    shared = [word for size, word in by_rarity if size > 1][:_WORDS_USED]
    if not (found := corpus.postings(lone + shared)):
        return []
    slots = np.concatenate([each[-_NEWEST_FOR_A_WORD:] for each in found]) >> COUNT_BITS
    # With many words, nearly every slot matches just one of them and is not worth counting.
    # Dropping each slot's first occurrence removes those slots, and leaves every count one short.
    uncounted = 1 if len(shared) > 2 else 0
    if uncounted:
        slots.sort()
        slots = slots[1:][slots[1:] == slots[:-1]]
    visible, lengths = view.visible.data, view.lengths.data
    close = sorted(
        [
            (-count, lengths[slot], -slot)
            for slot, count in Counter(slots.tolist()).items()
            if visible[slot] and 2 * (count + uncounted) >= min(len(shared), lengths[slot])
        ]
    )
    rows = corpus.rows([-slot for _, _, slot in close[: limit + 1]])
    return [note_id for note_id, _ in rows if note_id != note.id][:limit]
