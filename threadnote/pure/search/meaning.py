"""Search by meaning: split notes into passages, store their vectors, and compare a query's.

A model reads only a few hundred words at a time, so a note is embedded passage by passage. A note
of one passage has one row. A longer one has a row for its *gist* (halfway between its first passage
and the mean of them all) and then a row for each passage. Rows are quantised to one byte for each
dimension. In a large store the signs of the dimensions are compared first, which reads far less
memory, and only the nearest notes and the best by words are then scored exactly.
"""

import re
from typing import Protocol, TypeAlias

import numpy as np
from attrs import frozen
from numpy.typing import NDArray

from threadnote.pure.memory.note import Note
from threadnote.pure.search.segment import Floats, Ints, Mask, headings

Signs: TypeAlias = NDArray[np.uint64]
Rows: TypeAlias = NDArray[np.void]

SCORED_EXACTLY = 1500
_BEST_BY_WORDS = 200
# The weight of a note's best passage alone. One relevant passage must be enough to find a note,
# whatever the rest of the note is about.
_PASSAGE_ALONE = 0.85

# Pairs that have nothing to do with each other. Some models put even these at 0.7.
UNRELATED = (
    ("How do I rotate the access keys?", "The bakery opens at seven on market days."),
    ("Why does the build fail on Windows?", "She walked her dog along the river."),
    ("What is the tallest mountain in Peru?", "Run the migrations before starting the workers."),
    ("Who won the match last night?", "The cache is cleared whenever the schema changes."),
    ("Where are the invoices stored?", "Tomatoes need plenty of sun and regular watering."),
    ("When was the treaty signed?", "Prefer small functions and descriptive names."),
)


PASSAGE_LENGTH = 600
# Passages beyond this many are not embedded, and are found by their words alone.
MOST_PASSAGES = 256
_CUES_LENGTH = 300
_CUE_SIGNS = ("$", "@", "!")
_BREAK = re.compile(r"(?<=[.!?:])\s+|(?<=[。！？])|\n\s*\n")


def row_type(dimensions: int) -> np.dtype[np.void]:
    """How a row is stored: the vector is `scale * codes`."""
    return np.dtype([("scale", "<f4"), ("codes", "i1", (dimensions,))])


def encode(passages: Floats) -> bytes:
    """Turn the unit vectors of a note's passages into the rows that are stored."""
    if len(passages) > 1:
        mean = passages.mean(axis=0)
        gist = (mean / max(np.linalg.norm(mean), 1e-9) + passages[0]) / 2
        passages = np.vstack([gist, passages])
    rows = np.empty(len(passages), row_type(passages.shape[1]))
    rows["scale"] = np.maximum(np.abs(passages).max(axis=1), 1e-9) / 127
    rows["codes"] = np.rint(passages / rows["scale"][:, None])
    return rows.tobytes()


def signs_of(vectors: NDArray[np.int8] | Floats) -> Signs:
    """Pack the sign of each dimension into a bit. The result has a column for each vector."""
    bits = np.zeros((len(vectors), -(-vectors.shape[1] // 64) * 64), np.bool_)
    bits[:, : vectors.shape[1]] = vectors > 0
    return np.packbits(bits, axis=1).view(np.uint64).T


def chance_cosine(vectors: Floats) -> float:
    """The cosine that a model gives to unrelated texts, from the vectors of `UNRELATED`."""
    return float(np.clip((vectors[::2] @ vectors[1::2].T).diagonal().mean(), 0, 0.95))


class Remote(Protocol):
    """A database that searches vectors itself, and hands over only those that are asked for."""

    def nearest(self, query: Floats, slots: Ints) -> Ints:
        """Choose a few hundred of `slots` that include those closest to the query."""

    def load(self, slots: Ints) -> None:
        """Fill in the rows of these slots."""


@frozen(eq=False)
class IndexVectors:
    """The vectors of an index. Slot `i` has `counts[i]` rows, from `firsts[i]` on, or none."""

    rows: Rows
    signs: Signs
    firsts: Ints
    counts: Ints
    remote: Remote | None = None


@frozen(eq=False)
class Meaning:
    """A query's vector, the index's vectors, and the cosine that unrelated texts get by chance."""

    embedded: IndexVectors
    query: Floats
    chance: float


def similarities(meaning: Meaning, visible: Mask, word_scores: Floats) -> Floats:
    """Each slot's similarity to a query: 0 at chance or if not visible, NaN without a vector."""
    embedded, query, chance = meaning.embedded, meaning.query, meaning.chance
    has_vector = embedded.counts > 0
    found = np.where(has_vector, np.float32(0), np.float32(np.nan))
    eligible = visible & has_vector
    slots = eligible.nonzero()[0]
    if len(slots) > SCORED_EXACTLY + _BEST_BY_WORDS:
        worded = ((word_scores > 0.3 * word_scores.max()) & eligible).nonzero()[0]
        if embedded.remote:
            nearest = embedded.remote.nearest(query, slots)
        else:
            nearest = _lowest(slots, _sign_distances(embedded, query).take(slots), SCORED_EXACTLY)
        slots = np.concatenate([nearest, _lowest(worded, -word_scores[worded], _BEST_BY_WORDS)])
    if len(slots):
        if embedded.remote:
            embedded.remote.load(slots)
        found[slots] = np.maximum(_cosines(embedded, slots, query) - chance, 0) / (1 - chance)
    return found


def best_passage(meaning: Meaning, slot: int) -> int:
    """The number of a note's passage that is closest to a query."""
    embedded, query = meaning.embedded, meaning.query
    first, count = embedded.firsts.item(slot), embedded.counts.item(slot)
    return (
        int(_products(embedded.rows[first + 1 : first + count], query).argmax()) if count > 1 else 0
    )


def _cosines(embedded: IndexVectors, slots: Ints, query: Floats) -> Floats:
    places, starts = _rows_of(embedded, slots)
    products = _products(embedded.rows.take(places), query)
    gists, best = products[starts], np.maximum.reduceat(products, starts)
    blended: Floats = np.maximum((2 * gists + best) / 3, _PASSAGE_ALONE * best)
    return blended


def _products(rows: Rows, query: Floats) -> Floats:
    # Unlike a matrix product, einsum neither starts threads nor rounds by a row's position.
    products: Floats = np.einsum("ij,j->i", rows["codes"], query) * rows["scale"]
    return products


def _sign_distances(embedded: IndexVectors, query: Floats) -> NDArray[np.uint16]:
    """For each slot, the Hamming distance between the query's signs and its closest row's."""
    differing = np.zeros(embedded.signs.shape[1], np.uint16)
    for column, word in zip(embedded.signs, signs_of(query[None])[:, 0], strict=True):
        differing += np.bitwise_count(column ^ word)
    distances = differing.take(embedded.firsts)
    if len(long := (embedded.counts > 1).nonzero()[0]):
        places, starts = _rows_of(embedded, long)
        distances[long] = np.minimum.reduceat(differing.take(places), starts)
    return distances


def _rows_of(embedded: IndexVectors, slots: Ints) -> tuple[Ints, Ints]:
    """The row numbers of these slots as one array, and the offset at which each slot starts."""
    counts = embedded.counts[slots]
    starts = counts.cumsum() - counts
    return (embedded.firsts[slots] - starts).repeat(counts) + np.arange(counts.sum()), starts


def _lowest(slots: Ints, values: NDArray[np.uint16] | Floats, count: int) -> Ints:
    """The `count` slots with the lowest values, plus ties, so that storage order cannot matter."""
    if len(slots) <= count:
        return slots
    lowest: Ints = slots[values <= np.partition(values, count - 1)[count - 1]]
    return lowest


def spans(text: str) -> list[tuple[int, int]]:
    """The start and end of each passage. A passage holds as many whole sentences as fit.

    >>> spans("One sentence. " * 50)
    [(0, 602), (602, 700)]
    """
    found: list[tuple[int, int]] = []
    start = 0
    while start < len(text) and len(found) < MOST_PASSAGES:
        end = _end_of_passage(text, start)
        if not text[start:end].isspace():
            found.append((start, end))
        start = end
    return found


def passages(note: Note) -> list[str]:
    """The texts to embed, at least one. Each carries the note's title, topic and tags.

    The note's cues are prefixed to the first passage. Cues in plain words are also embedded as one
    extra passage at the end, because they are phrased like a question or a prompt.
    """
    heading = headings(note)[:200]
    texts = [" ".join(note.text[start:end].split()) for start, end in spans(note.text)] or [""]
    if note.when:
        tasks = [cue for cue in note.when if not cue.startswith(_CUE_SIGNS)]
        others = [cue[1:].strip() for cue in note.when if cue not in tasks]
        texts[0] = f"{'; '.join([*tasks, *others])[:_CUES_LENGTH]}: {texts[0]}"
        texts += ["; ".join(tasks)] if tasks else []
    return [f"{heading}: {text}" for text in texts] if heading else texts


def _end_of_passage(text: str, start: int) -> int:
    limit = start + PASSAGE_LENGTH
    if limit >= len(text):
        return len(text)
    breaks = [each.end() for each in _BREAK.finditer(text, start + 1, limit + 2)]
    return breaks[-1] if breaks else text.rfind(" ", start + 1, limit) + 1 or limit
