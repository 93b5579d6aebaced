"""The worker's entry."""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
import traceback

from . import keeper
from .bytecode import compile_from_source
from .channel import Channel
from .places import Places
from .recorder import Recorder


def main() -> None:
    keeper.guard()
    channel = Channel()
    status = 0
    try:
        _serve(channel)
    except KeyboardInterrupt:
        pass
    except BaseException:
        traceback.print_exc()
        status = 1
    finally:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        # A thread that a test left running would keep an ordinary exit waiting.
        os._exit(status)


def _serve(channel: Channel) -> None:
    setup = channel.receive()
    if hasattr(signal, "SIGUSR1"):
        # This is how the host asks a hung test where it is.
        faulthandler.register(signal.SIGUSR1, os.dup(2), all_threads=False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    places = Places(setup["root"])
    recorder = Recorder(places, lambda path: channel.send("wrote", path=path))
    recorder.install(tracing=setup["role"] != "scout")
    # As under `python -m pytest`.
    if not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, places.root)
    try:
        import pytest
    except ImportError:
        channel.send("no_pytest")
        return
    from .recording import CollectedSession, RecordingSession
    from .scouting import ScoutingSession

    modules = compile_from_source(places, recorder, setup["cache"])
    sys.argv[:] = [os.path.join(os.path.dirname(pytest.__file__), "__main__.py")]
    kinds = {"scout": ScoutingSession, "fresh": RecordingSession, "collected": CollectedSession}
    session = kinds[setup["role"]](channel, places, recorder, setup["preload"], modules)
    status = pytest.main([], plugins=[session])
    session.finish(int(status))
