"""OpenViking's hits as candidates for our own ranker.

The server's score is only one more ranking signal. A hit that is one of our notes is nominated. A
hit that only the server has is first scored as our index would have scored its text, and then
nominated in the same way, so that all hits go through the same close reading, adjustments and
confidence.
"""

from collections.abc import Sequence
from math import exp

import numpy as np
from attrs import evolve

from threadnote.pure.instants import to_microseconds
from threadnote.pure.memory.note import Note
from threadnote.pure.search.adjustment import Nomination
from threadnote.pure.search.bm25 import WordHits
from threadnote.pure.search.excerpt import mentions
from threadnote.pure.search.query import Query
from threadnote.pure.search.shortlist import Candidate, Evidence, Shortlist
from threadnote.pure.search.terms import aligned_fold

# The server's score alone never gives more than medium confidence, since we do not know its model.
_MOST_LIFT = 0.6


def nomination(note_id: str, score: float) -> Nomination:
    lift = _MOST_LIFT * max(2 * score - 1, 0.01)
    detail = f"close in meaning, says OpenViking ({score:.2f})"
    return Nomination(note_id=note_id, score=lift, code="openviking", detail=detail)


def with_outsiders(
    found: Shortlist, query: Query, outsiders: Sequence[tuple[Note, float]]
) -> Shortlist:
    """Add server-only notes to the shortlist, among the candidates that decide the confidence."""
    words = found.words or _evenly(query)
    added = [_candidate(note, words, nomination(note.id, score)) for note, score in outsiders]
    candidates = [*found.candidates[: found.judged], *added, *found.candidates[found.judged :]]
    return evolve(found, candidates=candidates, judged=found.judged + len(added), words=words)


def _evenly(query: Query) -> list[WordHits]:
    """Weight the query's words without rarity, for when no local note supplies statistics."""
    whole = sum(word.weight for word in query.words)
    slots, scores = np.empty(0, np.int64), np.empty(0, np.float32)
    return [WordHits(word, slots, scores, word.weight / whole, None) for word in query.words]


def _candidate(note: Note, words: Sequence[WordHits], nominated: Nomination) -> Candidate:
    text = f"{note.title}\n{note.text}"
    places = mentions(text, aligned_fold(text), [each.word for each in words])
    present = [words[index] for index in sorted({index for _, index in places})]
    coverage = sum(each.share for each in present)
    # The score that the shortlist would give a top hit that has each of these words once.
    lexical = 0.75 * (1 - exp(-1.8 * coverage))
    score = max(lexical, nominated.score)
    parts = [
        ("bm25_lexical", lexical, "has " + ", ".join(each.word.text for each in present)),
        (nominated.code, score - lexical, nominated.detail),
    ]
    return Candidate(
        id=note.id,
        slot=-1,
        version=note.version,
        written=to_microseconds(note.updated_at),
        evidence=Evidence(score, present, coverage, floor=nominated.score),
        score=score,
        parts=parts,
    )
