"""Ctrl-C while a server is busy."""

import signal
import subprocess
import sys

SERVER = f"""
import contextlib, pathlib, signal, sys, trio, trio.testing
from threadnote.surfaces.cli.entry import run, until_interrupted

async def request():
    await trio.testing.wait_all_tasks_blocked()
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal({signal.SIGINT.value})

async def serve(env):
    with trio.move_on_after(30):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(request)
            await until_interrupted()

run(serve, pathlib.Path(sys.argv[1]))
"""


def test_ctrl_c_stops_a_server_though_it_lands_in_a_request_that_would_swallow_it(home):
    done = subprocess.run([sys.executable, "-c", SERVER, home], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
