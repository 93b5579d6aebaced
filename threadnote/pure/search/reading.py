"""The second stage of ranking: what only the text of a shortlisted note can tell."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from threadnote.pure.memory.note import Note
from threadnote.pure.search.bm25 import Matched
from threadnote.pure.search.mentions import mentions
from threadnote.pure.search.query import Query
from threadnote.pure.search.segment import headings
from threadnote.pure.search.shortlist import Candidate, Part
from threadnote.pure.search.terms import aligned_fold
from threadnote.pure.search.tuning import Tuning

# In characters: a word or two between two mentions, and about one sentence.
_NEAR = 16
_OPENING = 120


def read_closely(candidate: Candidate, note: Note, query: Query, tuning: Tuning) -> Candidate:
    """The candidate with its gains. They are never negative, so unread candidates stay below."""
    if not candidate.evidence.words:
        return candidate
    score = candidate.score
    parts = list(candidate.parts)
    for code, gain, detail in _gains(note, query, candidate.evidence.words, tuning):
        parts.append((code, candidate.score * gain, detail))
        score += candidate.score * gain
    return candidate.rescored(score, parts)


def _gains(note: Note, query: Query, matched: Sequence[Matched], tuning: Tuning) -> Iterator[Part]:
    words = [each.word for each in matched]
    folded = aligned_fold(note.text)
    if query.literal in folded:
        yield "exact_match", tuning.exact, "has the query as written"
    found = mentions(note.text, folded, words)
    near: set[int] = set()
    for (at, first), (next_at, second) in pairwise(found):
        if first != second and 0 < next_at - at <= len(words[first].text) + _NEAR:
            near.update((first, second))
    if near:
        yield "phrase", tuning.phrase * _share(matched, near), "has its words close together"
    if early := {index for at, index in found if at < _OPENING}:
        yield "opening", tuning.opening * _share(matched, early), "opens on the subject"
    if heading := headings(note):
        named = {index for _, index in mentions(heading, aligned_fold(heading), words)}
        detail = "title, topic, tags or keywords match"
        yield "field_match", tuning.heading * _share(matched, named), detail


def _share(matched: Sequence[Matched], indexes: set[int]) -> float:
    return sum([matched[index].share for index in indexes])
