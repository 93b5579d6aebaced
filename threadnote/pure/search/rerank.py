"""The second stage of ranking: signals that need the full text of a shortlisted note."""

import re
from collections.abc import Sequence
from itertools import islice

from threadnote.pure.memory.note import Note
from threadnote.pure.search.bm25 import WordHits
from threadnote.pure.search.excerpt import mentions
from threadnote.pure.search.meaning import PASSAGE_LENGTH
from threadnote.pure.search.query import Query
from threadnote.pure.search.segment import headings
from threadnote.pure.search.shortlist import Candidate, Part
from threadnote.pure.search.terms import aligned_fold
from threadnote.pure.search.tuning import Tuning

# In characters: a word or two between two mentions, and about one sentence.
_NEAR = 16
_OPENING = 120
_HEADING = re.compile(r"(?m)^#{1,6} +(.{1,200})")
_MOST_SECTIONS = 200


def rerank(candidate: Candidate, note: Note, query: Query, tuning: Tuning) -> Candidate:
    """Raise a candidate's score for exact matches, phrases and matching headings in its note.

    Gains are never negative, so candidates that are not reranked stay below those that are.
    """
    if not candidate.evidence.words:
        return candidate
    if not (gains := _gains(note, query, candidate.evidence.words, tuning)):
        return candidate
    score, parts = candidate.score, list(candidate.parts)
    for code, gain, detail in gains:
        parts.append((code, candidate.score * gain, detail))
        score += candidate.score * gain
    return candidate.rescored(score, parts)


def _gains(note: Note, query: Query, matched: Sequence[WordHits], tuning: Tuning) -> list[Part]:
    words = [each.word for each in matched]
    folded = aligned_fold(note.text)
    gains = []
    if query.literal in folded:
        gains.append(("exact_match", tuning.exact, "has the query as written"))
    near, early = _nearness(mentions(note.text, folded, words), matched)
    if near:
        gains.append(("phrase", tuning.phrase * near, "has its words close together"))
    if early:
        gains.append(("opening", tuning.opening * early, "opens on the subject"))
    if heading := headings(note):
        named = {index for _, index in mentions(heading, aligned_fold(heading), words)}
        gain = tuning.heading * sum([matched[index].share for index in named])
        gains.append(("field_match", gain, "title, topic, tags or keywords match"))
    if len(note.text) > PASSAGE_LENGTH and (section := _best_section(note.text, folded, matched)):
        share, name = section
        gains.append(("section", tuning.section * share, f"has a section on it: {name}"))
    return gains


def _best_section(text: str, folded: str, matched: Sequence[WordHits]) -> tuple[float, str] | None:
    """Find the heading that covers most of the query, and return its share and its text.

    Query words in the passage under the heading count half.
    """
    words, best = [each.word for each in matched], None
    for heading in islice(_HEADING.finditer(text), _MOST_SECTIONS) if "# " in text else ():
        start, end = heading.span(1)
        if named := {at for _, at in mentions(heading[1], folded[start:end], words)}:
            under = slice(end, end + PASSAGE_LENGTH)
            below = {at for _, at in mentions(text[under], folded[under], words)} - named
            share = sum(matched[at].share / (2 if at in below else 1) for at in named | below)
            best = max(best or (0.0, ""), (share, heading[1][:80]))
    return best


def _nearness(found: Sequence[tuple[int, int]], matched: Sequence[WordHits]) -> tuple[float, float]:
    """Measure two shares of the query: words found close together, and words found early on."""
    near, early = {}, {}
    last, reach, last_at = -1, -1, -1
    for at, index in found:
        word, _, _, share, _ = matched[index]
        if at < _OPENING:
            early[index] = share
        if last_at < at <= reach and index != last:
            near[index], near[last] = share, matched[last].share
        last, reach, last_at = index, at + len(word.text) + _NEAR, at
    return sum(near.values()), sum(early.values())
