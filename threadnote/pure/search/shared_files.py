"""How much each note has to do with the files being worked on."""

from collections.abc import Mapping, Sequence

import numpy as np

from threadnote.pure.search.bm25 import UNSEEN_NOTES, rarity
from threadnote.pure.search.segment import COUNT_BITS, MAX_COUNT, Floats
from threadnote.pure.search.terms import label
from threadnote.pure.search.view import Corpus, View, slots_with


def overlap(
    corpus: Corpus, view: View, files: Mapping[str, Sequence[str]], names: Sequence[str]
) -> Floats:
    """For each slot, a cosine of paths by their rarity: 1 for the same few rare files.

    `files` has the ids of the notes anchored in each. `names` are files without their folders.
    """
    labels = [*(label("file", it) for it in files), *(label("file name", it) for it in names)]
    anchored = [*files.values(), *[()] * len(names)]
    notes = view.count + UNSEEN_NOTES
    shared, whole = np.zeros(len(view.visible), np.float32), 0.0
    for postings, ids in zip(corpus.postings(labels), anchored, strict=True):
        slots = (postings >> COUNT_BITS).astype(np.int64)
        # A posting's count is how many files its note has.
        shares = 1 / np.sqrt((postings & MAX_COUNT).astype(np.float32))
        if ids:
            tied = np.setdiff1d(slots_with(corpus, [label("id", each) for each in ids]), slots)
            slots, shares = np.append(slots, tied), np.append(shares, np.ones(len(tied)))
        if having := int(view.visible[slots].sum()):
            weight = rarity(having, notes) / rarity(1, notes)
            shared[slots] += weight * shares
            whole += weight
    found: Floats = np.minimum(shared / max(whole, 1) ** 0.5, 1)
    return found
