import os
import sys

import pytest
import trio
from attrs import evolve

from threadnote.effects.detached import LiveDetached

STUBBORN = """
import signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
print("ready", flush=True)
time.sleep(120)
"""
detached = LiveDetached()


@pytest.fixture
async def launch(tmp_path):
    log = tmp_path / "logs" / "out.log"
    launch = (await detached.start([sys.executable, "-c", STUBBORN], os.environ, log)).unwrap()
    while not log.read_text():  # noqa: ASYNC110
        await trio.sleep(0.01)
    yield launch
    with trio.CancelScope(shield=True):
        await detached.stop(launch, grace=0)


async def test_one_that_ignores_being_asked_is_made_to_stop(launch):
    assert await detached.stop(launch, grace=0.05)
    assert not detached.is_running(launch) and not await detached.stop(launch)


async def test_another_process_with_the_same_id_is_not_signalled(launch):
    assert not await detached.stop(evolve(launch, started=launch.started - 1, token="other"), 0)
    assert detached.is_running(launch)


async def test_it_is_still_known_after_the_clock_is_set(launch):
    assert detached.is_running(evolve(launch, started=launch.started - 3600))


async def test_a_missing_program_is_a_failure(tmp_path):
    assert (await detached.start([str(tmp_path / "none")], {}, tmp_path / "log")).failure()
