import pytest
import trio

from threadnote.effects.concurrency import gather, race, retry
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.schedule import exponential
from threadnote.testing.time import FakeTime


@pytest.fixture
def time():
    return FakeTime()


def after(time, seconds, outcome):
    async def work():
        await time.sleep(seconds)
        return outcome

    return work


@pytest.mark.parametrize(("limit", "seconds"), [(None, 3), (2, 3), (1, 6)])
async def test_gather_keeps_the_order_given(time, limit, seconds):
    works = [after(time, n, Success(n)) for n in (3, 1, 2)]
    assert await gather(works, limit=limit) == Success((3, 1, 2))
    assert time.monotonic() == seconds


async def test_the_first_failure_cancels_the_rest_and_starts_no_more(time):
    works = [after(time, 9, Failure("late")), after(time, 1, Failure("early")), pytest.fail]
    assert await gather(works, limit=2) == Failure("early")
    assert time.monotonic() == 1


async def test_race_waits_past_failures_for_the_first_success(time):
    works = [after(time, 1, Failure("a")), after(time, 9, Success(9)), after(time, 2, Success(2))]
    assert await race(works) == Success(2)
    assert time.monotonic() == 2


async def test_a_race_that_nobody_wins_gives_every_failure(time):
    works = [after(time, 2, Failure("a")), after(time, 1, Failure("b"))]
    assert await race(works) == Failure(("a", "b"))


async def test_no_work_at_all():
    assert await gather([]) == Success(())
    assert await race([]) == Failure(())


@pytest.mark.parametrize("combine", [gather, race])
async def test_bugs_and_cancellation_pass_through(combine):
    async def bug():
        raise KeyError

    with pytest.RaisesGroup(KeyError):
        await combine([bug, trio.sleep_forever])
    with trio.CancelScope() as scope:
        scope.cancel()
        await combine([trio.sleep_forever])
    assert scope.cancelled_caught


@pytest.mark.parametrize(
    ("outcomes", "sleeps"),
    [
        ([Success(1)], []),
        ([Failure("busy"), Failure("busy"), Success(1)], [1, 2]),
        ([Failure("busy"), Failure("broken")], [1]),
        ([Failure("busy")] * 4, [1, 2, 4]),
    ],
)
async def test_retry_stops_at_a_success_a_lasting_failure_or_the_end(time, outcomes, sleeps):
    remaining = iter(outcomes)

    async def attempt():
        return next(remaining)

    last = await retry(time, exponential(1, attempts=4), attempt, when=lambda why: why == "busy")
    assert (last, time.sleeps) == (outcomes[-1], sleeps)
