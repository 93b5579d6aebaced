from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.knowledge.settings import KnowledgeSettings
from threadnote.pure.memory.note import Note
from threadnote.pure.trust.standing import (
    Standing,
    after_feedback,
    after_reads,
    confidence_of,
    set_to,
    with_decay,
)

BORN = datetime(2026, 1, 1, tzinfo=UTC)
NOTE = Note(id="n", uri="u", text="t", title="t", created_at=BORN, updated_at=BORN)
LINEAR = KnowledgeSettings()


def after(days, standing=Standing(), settings=LINEAR):  # noqa: B008
    return confidence_of(standing, NOTE, BORN + timedelta(days=days), settings)


def test_disuse_lowers_confidence_to_a_floor_and_never_raises_it():
    assert [after(0.9), after(100), after(5000)] == [1.0, 0.8, 0.05]
    assert after(100, Standing(confidence=0.01)) == 0.01


def test_half_lives_go_by_type():
    assert after(60, settings=KnowledgeSettings(decay="ebbinghaus")) == 0.5


def test_a_read_restarts_the_decay():
    read = after_reads(with_decay(Standing(), NOTE, BORN + timedelta(days=100), LINEAR), 1)
    assert after(100.5, read) == 0.815


@given(st.lists(st.sampled_from(["read", "useful", "useless"]), max_size=80), st.floats(0, 1))
def test_figures_stay_in_range_and_reads_never_lift_doubt(events, start):
    standing = set_to(Standing(), start)
    for event in events:
        before = standing
        if event == "read":
            standing = after_reads(standing, 1)
            assert standing.doubt == before.doubt
        else:
            standing = after_feedback(standing, event == "useful")
        assert 0 <= standing.confidence <= 1
        assert 0 <= standing.doubt <= 1
