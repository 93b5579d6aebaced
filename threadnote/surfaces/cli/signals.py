"""The signals that end a command, and the exit statuses that they give."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

INTERRUPTED = 130
TERMINATED = 143


def ending_signals() -> list[signal.Signals]:
    """List the signals that end a command, other than Ctrl-C."""
    # Under nohup a hang-up is ignored, and must stay so.
    if os.name == "posix" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        return [signal.SIGTERM, signal.SIGHUP]
    return [signal.SIGTERM]


@contextmanager
def exiting_on_signals() -> Iterator[None]:
    """Exit with the usual statuses on a signal, in blocking code that runs before trio starts."""

    def terminate(*_: object) -> NoReturn:
        raise SystemExit(TERMINATED)

    before = {ending: signal.signal(ending, terminate) for ending in ending_signals()}
    try:
        yield
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    finally:
        for ending, handler in before.items():
            signal.signal(ending, handler)
