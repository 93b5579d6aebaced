import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.schedule import exponential, spaced


def test_whichever_bound_comes_first_ends_the_schedule():
    schedule = spaced(1, attempts=3, total=10)
    assert schedule.delay(2, elapsed=9) == 1
    assert schedule.delay(3, elapsed=0) is None
    assert schedule.delay(1, elapsed=10) is None


def test_growth_does_not_overflow_on_a_long_wait():
    assert exponential(0.001, longest=5).delay(100_000) == 5
    assert exponential(0).delay(100_000) == 0


def test_jitter_takes_off_at_most_its_share():
    assert [spaced(8, jitter=0.5).delay(1, chance=c) for c in (0, 0.5, 1)] == [8, 6, 4]


@given(st.integers(1, 5000), st.floats(0, 99.9), st.floats(0, 1))
def test_no_pause_passes_the_cap_or_the_deadline(attempts, elapsed, chance):
    pause = exponential(0.5, longest=7, total=100, jitter=1).delay(attempts, elapsed, chance)
    assert 0 <= pause <= min(7, 100 - elapsed)


@pytest.mark.parametrize(
    "bad", [{"first": -1}, {"factor": 0.5}, {"attempts": 0}, {"total": -1}, {"jitter": 2}]
)
def test_nonsense_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        exponential(**{"first": 1} | bad)
