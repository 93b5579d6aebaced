import logging
import re
from datetime import timedelta

import pytest

import threadnote
from threadnote.effects.log import DailyLog


def logged(home):
    return "".join(path.read_text() for path in sorted(home.glob("logs/*")))


def test_commands_log_names_times_and_codes_only(cli, home):
    cli("remember", "zebra")
    cli("recall", "zebra")
    cli("read", "zebra")
    entries = re.findall(r"(?m)^\S+Z pid=\d+ (\w+) [\d.]+ms (\S+)$", logged(home))
    assert entries == [("remember", "ok"), ("recall", "ok"), ("read", "failed:note_not_found")]
    assert "zebra" not in logged(home)


def test_the_library_logs_nothing(sync, home):
    sync.remember("zebra")
    assert not (home / "logs").exists() and not logging.getLogger("threadnote").handlers


async def test_seven_days_are_kept(home, clock):
    first = clock.now()
    async with threadnote.open(home, time=clock, log=DailyLog(home, clock)) as tn:
        for _ in range(10):
            await tn.version()
            clock.advance(timedelta(days=1).total_seconds())
    kept = sorted(path.name for path in (home / "logs").iterdir())
    assert kept == [f"threadnote-{(first + timedelta(day)).date()}.log" for day in range(3, 10)]


async def test_a_bugs_message_stays_out(tmp_path, clock):
    async def work():
        raise KeyError("zebra")

    with pytest.raises(KeyError):
        await DailyLog(tmp_path, clock).around("recall", work())
    assert logged(tmp_path).endswith(" recall 0.0ms bug:KeyError\n")


def test_a_log_that_cannot_be_written_fails_nothing(cli, home):
    home.mkdir()
    (home / "logs").write_text("in the way")
    assert cli("remember", "zebra").exit_code == 0
