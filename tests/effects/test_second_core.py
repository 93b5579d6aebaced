import os
from contextlib import closing
from functools import partial

import psutil
import pytest

from threadnote.effects.second_core import SecondCore


@pytest.fixture
def core(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 2)
    with closing(SecondCore()) as opened:
        yield opened


async def results(core, *jobs):
    return [await core.swap(job) for job in (*jobs, None)][1:]


async def test_jobs_after_the_first_are_done_in_one_process_that_ends_with_it(core):
    first, second, third = await results(core, os.getpid, os.getpid, os.getpid)
    assert first == os.getpid() != second == third
    core.close()
    assert not psutil.pid_exists(second)


async def test_a_helper_that_dies_costs_no_job(core):
    await core.swap(os.getpid)
    await core.swap(os.getpid)
    helper = psutil.Process(await core.swap(partial(bytes, 1 << 20)))
    helper.kill()
    assert await core.swap(partial(abs, -2)) == bytes(1 << 20)
    assert await core.swap(os.getpid) == 2
    assert await core.swap(None) == os.getpid()


async def test_the_work_is_done_here_if_no_helper_can_start(core, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "missing"))
    assert await results(core, partial(abs, -1), os.getpid) == [1, os.getpid()]


async def test_a_bug_in_a_job_is_raised_here(core):
    with pytest.raises(ZeroDivisionError):
        await results(core, os.getpid, partial(divmod, 1, 0))
