"""The newest slots of the index, not yet in a segment. Plain Python is quickest for so few."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from threadnote.pure.search.segment import COLUMNS, COUNT_BITS, MAX_COUNT, ROW, Entry, Ints


@frozen(eq=False)
class Recent:
    """The slots from `first` on. `postings` maps each term to postings packed as in a segment."""

    first: int
    facts: Ints
    ids: NDArray[np.bytes_]
    postings: Mapping[int, bytes]

    @property
    def end(self) -> int:
        return self.first + len(self.facts)


def no_recent(first: int) -> Recent:
    return Recent(first, np.empty((0, COLUMNS), np.int64), np.empty(0, "S1"), {})


def with_entries(recent: Recent, entries: Sequence[Entry]) -> Recent:
    """Return a copy of `recent` with the entries appended as new slots."""
    postings = {**recent.postings}
    for slot, entry in enumerate(entries, recent.end):
        once = (slot << COUNT_BITS | 1).to_bytes(4, "little")
        for term, count in Counter(memoryview(entry.terms).cast("q")).items():
            posting = (
                once
                if count == 1
                else (slot << COUNT_BITS | min(count, MAX_COUNT)).to_bytes(4, "little")
            )
            postings[term] = postings.get(term, b"") + posting
    rows = b"".join([recent.facts.tobytes(), *[entry.facts for entry in entries]])
    return Recent(
        recent.first,
        np.frombuffer(rows, np.int64).reshape(-1, COLUMNS),
        np.concatenate([recent.ids, [entry.id for entry in entries]]),
        postings,
    )


def encode_entry(entry: Entry) -> bytes:
    return b"".join((entry.facts, entry.id, b"\0", entry.terms))


def decode_entry(data: bytes) -> Entry:
    note_id, _, terms = data[ROW.size :].partition(b"\0")
    return Entry(data[: ROW.size], note_id, terms)
