from datetime import UTC, date, datetime

import pytest

from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import SOUND, Judgement
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.search.query import parse
from threadnote.pure.search.shortlist import Candidate, Evidence, Shortlist
from threadnote.pure.search.verdict import hit, rank, worth_showing

NOW = datetime(2026, 1, 1, tzinfo=UTC)
SCORES = {"a": 0.9, "b": 0.4, "c": 0.3}
NOTES = {
    name: Note(id=name, uri=name, text=name, title=name, created_at=NOW, updated_at=NOW)
    for name in SCORES
}


def judged(*adjustments, **judgements):
    candidates = [
        Candidate(name, 0, 1, 0, Evidence(score, (), 1.0), score, [("bm25_lexical", score, "")])
        for name, score in SCORES.items()
    ]
    verdict = rank(
        Shortlist(candidates, 3, 3), NOTES, parse("q", date.min), adjustments, judgements
    )
    shown = worth_showing(verdict, None)
    hits = [
        hit(
            it, NOTES[it.id], judgements.get(it.id, SOUND), verdict.adjustments.get(it.id, ()), None
        )
        for it in shown
    ]
    return {each.id: each for each in hits}, verdict.confidence


def adjust(note_id, **effects):
    return Adjustment(note_id=note_id, code="signal", detail="why", **effects)


def test_an_adjustment_moves_a_hit_and_is_among_reasons_that_still_add_up():
    hits, _ = judged(adjust("b", factor=0.5, bonus=0.05))
    assert list(hits) == ["a", "c", "b"]
    assert [(it.code, it.contribution) for it in hits["b"].reasons] == [
        ("bm25_lexical", 0.4),
        ("signal", -0.15),
    ]


def test_a_good_match_that_is_marked_far_down_is_shown_with_its_worst_state():
    refuted = Judgement(0.95, ("its test fails",), evidence_state="refuted")
    hits, _ = judged(adjust("a", factor=0.01), a=refuted)
    assert list(hits) == ["b", "c", "a"]
    assert (hits["a"].warnings, hits["a"].evidence_state) == (("its test fails",), "refuted")


def test_below_holds_along_a_chain_and_gives_one_reason():
    hits, _ = judged(adjust("a", below="b", factor=0.9), adjust("b", below="c"))
    assert list(hits) == ["c", "b", "a"]
    assert [it.code for it in hits["a"].reasons] == ["bm25_lexical", "signal"]
    assert sum(it.contribution for it in hits["a"].reasons) == pytest.approx(hits["a"].score)


def test_below_survives_a_cycle_and_a_note_that_was_not_found():
    hits, _ = judged(adjust("a", below="b"), adjust("b", below="a"), adjust("c", below="z"))
    assert set(hits) == set(SCORES)


def test_doubt_about_the_first_hit_alone_caps_confidence_and_says_why():
    assert judged(b=Judgement(0.6, reason="why"))[1].level == "high"
    _, confidence = judged(a=Judgement(0.6, reason="why"))
    assert confidence.level == "low"
    assert confidence.score == pytest.approx(0.4 * judged()[1].score, abs=0.001)
    assert confidence.reason == "the first hit is in doubt: why"
