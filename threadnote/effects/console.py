"""Messages and progress for the person watching. They go to stderr: stdout is for results."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from time import monotonic
from typing import Protocol

__all__ = ["Console", "LiveConsole", "Progress", "SilentConsole", "printable"]

_SECONDS_BETWEEN_LINES = 5.0
# Controls other than tab and newline, the overrides that reorder text, and lone surrogates.
_UNPRINTABLE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


class Progress(Protocol):
    def advance(self, n: int = 1) -> None:
        """Count `n` more units as done."""


class Console(Protocol):
    def say(self, text: str) -> None:
        """Show one message. The text is never read as markup or as terminal commands."""

    def progress(
        self, label: str, total: int | None = None, unit: str = "items"
    ) -> AbstractContextManager[Progress]:
        """Show how far a job has come while the block runs. The unit "bytes" is shown as sizes."""


def printable(text: str) -> str:
    r"""Escape the control characters that a terminal would interpret instead of showing.

    >>> print(printable("\x1b[2Jgone"))
    \x1b[2Jgone
    """
    return re.sub(_UNPRINTABLE, lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


class SilentConsole:
    """A console that shows nothing. It is the default when threadnote is used as a library."""

    def say(self, text: str) -> None:
        pass

    def progress(
        self, label: str, total: int | None = None, unit: str = "items"
    ) -> AbstractContextManager[Progress]:
        return nullcontext(_Counter(lambda _: None))


class LiveConsole:
    """A console on stderr. Progress is a bar on a terminal, and otherwise a periodic line."""

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock

    def say(self, text: str) -> None:
        # A closed or missing stderr must not abort the work.
        with suppress(OSError, ValueError):
            if sys.stderr is not None:
                print(printable(text), file=sys.stderr, flush=True)

    def progress(
        self, label: str, total: int | None = None, unit: str = "items"
    ) -> AbstractContextManager[Progress]:
        if sys.stderr is not None and sys.stderr.isatty():
            return _bar(label, total, unit)
        return self._lines(label, total, unit)

    @contextmanager
    def _lines(self, label: str, total: int | None, unit: str) -> Iterator[Progress]:
        last_shown = self._clock()

        def show_if_due(done: int) -> None:
            nonlocal last_shown
            if (now := self._clock()) - last_shown >= _SECONDS_BETWEEN_LINES:
                last_shown = now
                self.say(f"{label}: {_amount(done, total, unit)}")

        yield _Counter(show_if_due)


class _Counter:
    def __init__(self, show: Callable[[int], None]) -> None:
        self._show = show
        self._done = 0

    def advance(self, n: int = 1) -> None:
        self._done += n
        self._show(self._done)


@contextmanager
def _bar(label: str, total: int | None, unit: str) -> Iterator[Progress]:
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.TextColumn("{task.fields[amount]}", markup=False),
        rich.progress.TimeRemainingColumn() if total else rich.progress.TimeElapsedColumn(),
        console=rich.console.Console(stderr=True, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(label), total=total, amount=_amount(0, total, unit))
        yield _Counter(
            lambda done: bar.update(task, completed=done, amount=_amount(done, total, unit))
        )


def _amount(done: int, total: int | None, unit: str) -> str:
    counts = [done] if total is None else [done, total]
    if unit != "bytes":
        return " of ".join(f"{count:,}" for count in counts) + f" {unit}"
    scale, name = (1e6, "MB") if max(counts) >= 1e6 else (1e3, "kB")
    return " of ".join(f"{count / scale:,.1f}" for count in counts) + f" {name}"
