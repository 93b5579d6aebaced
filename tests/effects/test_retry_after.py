"""`retry` waits for as long as the server asks, and streams can be scripted."""

from datetime import timedelta
from email.utils import format_datetime

import pytest

from threadnote import Failure, Success
from threadnote.effects import exponential, retry
from threadnote.problems import Unreachable

URL = "https://api.example/v1"


async def waited(sandbox, header, schedule):
    sandbox.http.on(URL, status=429, headers={"Retry-After": header})
    sandbox.http.on(URL, text="done")
    outcome = await retry(sandbox.time, schedule, lambda: sandbox.http.text(URL))
    return outcome == Success("done"), sandbox.time.monotonic()


@pytest.mark.parametrize(
    ("header", "total", "expected"),
    [
        ("120", None, (True, 120)),
        ("0", None, (True, 2)),
        ("soon", None, (True, 2)),
        ("-5", None, (True, 2)),
        ("120", 100, (False, 0)),
        ("86400", None, (False, 0)),
    ],
)
async def test_seconds(sandbox, header, total, expected):
    assert await waited(sandbox, header, exponential(2, attempts=3, total=total)) == expected


async def test_a_date(sandbox):
    header = format_datetime(sandbox.time.now() + timedelta(seconds=90), usegmt=True)
    assert await waited(sandbox, header, exponential(2, attempts=3)) == (True, 90)


async def test_the_fake_streams_its_chunks_and_then_breaks_off(sandbox):
    pieces, cut = [], Unreachable(URL, "reset")
    sandbox.http.on(URL, chunks=["a", b"b"], problem=cut)
    sandbox.http.on(URL, chunks=["c", "d"])
    assert await sandbox.services.http.stream(URL, pieces.append) == Failure(cut)
    assert (await sandbox.services.http.stream(URL, pieces.append)).unwrap().status == 200
    assert pieces == [b"a", b"b", b"c", b"d"]
    assert await sandbox.http.text(URL) == Success("cd")
