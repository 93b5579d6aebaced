import threading
from datetime import UTC, datetime, timedelta

import pytest
import trio
import trio.testing

from threadnote.effects.time import LiveTime, TimedOut, poll, within
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.schedule import spaced
from threadnote.testing.contracts import TimeContract
from threadnote.testing.time import FakeTime


class TestContract(TimeContract):
    @pytest.fixture(params=[LiveTime, FakeTime])
    def time(self, request):
        return request.param()


async def test_setting_the_fake_back_moves_only_its_wall_clock():
    time = FakeTime(datetime(2030, 5, 2, tzinfo=UTC))
    time.jump(-timedelta(days=1))
    assert (time.now(), time.monotonic()) == (datetime(2030, 5, 1, tzinfo=UTC), 0)


def test_the_fake_starts_where_told_and_only_moves_forward():
    time = FakeTime(datetime(2030, 5, 1, tzinfo=UTC))
    time.advance(timedelta(days=1))
    time.advance(60)
    assert time.now() == datetime(2030, 5, 2, 0, 1, tzinfo=UTC)
    with pytest.raises(ValueError, match="forward"):
        time.advance(-1)
    with pytest.raises(ValueError, match="time zone"):
        FakeTime(datetime(2030, 5, 1))


async def test_sleepers_wake_in_order_each_at_its_own_time():
    time, woken = FakeTime(), []

    async def sleeper(name, *pauses):
        for pause in pauses:
            await time.sleep(pause)
            woken.append((name, time.monotonic()))

    async with trio.open_nursery() as nursery:
        nursery.start_soon(sleeper, "slow", 86400)
        nursery.start_soon(sleeper, "steady", 2, 2, 2)
        nursery.start_soon(sleeper, "once", 5)
    assert woken == [("steady", 2), ("steady", 4), ("once", 5), ("steady", 6), ("slow", 86400)]


async def test_advance_from_another_thread_wakes_only_those_due_in_order():
    time, woken = FakeTime(autojump=False), []

    async def sleeper(seconds):
        await time.sleep(seconds)
        woken.append(seconds)

    async with trio.open_nursery() as nursery:
        for seconds in (3, 9, 1, 4, 2):
            nursery.start_soon(sleeper, seconds)
        await trio.testing.wait_all_tasks_blocked()
        assert woken == []
        await trio.to_thread.run_sync(time.advance, 4)
        await trio.testing.wait_all_tasks_blocked()
        assert woken == [1, 2, 3, 4]
        nursery.cancel_scope.cancel()


async def test_within_cancels_slow_work_at_the_deadline():
    time = FakeTime()
    assert await within(time, 30, trio.sleep_forever) == Failure(TimedOut(30))
    assert time.monotonic() == 30


@pytest.mark.parametrize("outcome", [Success(1), Failure("no")])
async def test_within_passes_on_a_timely_outcome(outcome):
    time = FakeTime()

    async def work():
        await time.sleep(29)
        return outcome

    assert await within(time, 30, work) == outcome
    assert time.monotonic() == 29


async def test_a_fake_deadline_waits_for_worker_threads():
    time = FakeTime()

    async def work():
        for _ in range(3):
            await trio.to_thread.run_sync(threading.Event().wait, 0.01)
        return Success(time.monotonic())

    assert await within(time, 0.001, work) == Success(0)


async def test_work_that_finishes_despite_the_deadline_is_not_called_timed_out():
    time = FakeTime()

    async def commit():
        with trio.CancelScope(shield=True):
            await time.sleep(5)
        return Success("committed")

    assert await within(time, 1, commit) == Success("committed")


async def test_within_does_not_swallow_an_outer_cancellation():
    with trio.CancelScope() as scope:
        scope.cancel()
        await within(FakeTime(), 1, trio.sleep_forever)
    assert scope.cancelled_caught


async def test_poll_accepts_any_answer_but_none_and_gives_up_on_the_deadline():
    time, answers = FakeTime(), [None, None, 0]

    async def probe():
        return answers.pop(0) if answers else None

    assert await poll(time, spaced(1), probe) == Success(0)
    assert await poll(time, spaced(4, total=10), probe) == Failure(TimedOut(10))
    assert time.sleeps == [1, 1, 4, 4, 2]
