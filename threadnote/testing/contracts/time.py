"""What every Time service promises."""

from datetime import timedelta

import pytest
import trio

from threadnote.effects.time import Time


@pytest.mark.trio
class TimeContract:
    """Needs a fixture `time`, whose sleeps end by themselves."""

    async def test_it_is_in_utc_and_a_sleep_takes_time(self, time: Time) -> None:
        before = time.monotonic()
        await time.sleep(0.02)
        assert time.monotonic() > before
        assert time.now().utcoffset() == timedelta(0)

    @pytest.mark.parametrize("seconds", [0, 3600])
    async def test_any_sleep_can_be_cancelled(self, time: Time, seconds: float) -> None:
        with trio.CancelScope() as scope:
            scope.cancel()
            await time.sleep(seconds)
        assert scope.cancelled_caught
