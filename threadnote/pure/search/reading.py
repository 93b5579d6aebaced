"""The second stage of ranking: what only the text of a shortlisted note can tell."""

from collections.abc import Sequence

from threadnote.pure.memory.note import Note
from threadnote.pure.search.bm25 import Matched
from threadnote.pure.search.mentions import aligned_fold, mentions
from threadnote.pure.search.query import Query
from threadnote.pure.search.segment import headings
from threadnote.pure.search.shortlist import Candidate

_EXACT = 0.25
_HEADING = 0.2


def read_closely(
    candidate: Candidate, note: Note, query: Query, matched: Sequence[Matched]
) -> Candidate:
    """The candidate with its gains. They are never negative, so unread candidates stay below."""
    if not candidate.coverage:
        return candidate
    gains = []
    if candidate.coverage > 0.3 and aligned_fold(query.text.strip()) in aligned_fold(note.text):
        gains.append(("exact_match", _EXACT, "has the query as written"))
    if heading := headings(note):
        words = [each.word for each in matched]
        named = {index for _, index in mentions(heading, aligned_fold(heading), words)}
        if share := sum([matched[index].share for index in named]):
            gains.append(("field_match", _HEADING * share, "title, topic, tags or keywords match"))
    if not gains:
        return candidate
    parts = [(code, candidate.score * gain, detail) for code, gain, detail in gains]
    return candidate._replace(
        score=candidate.score + sum([part[1] for part in parts]), parts=(*candidate.parts, *parts)
    )
