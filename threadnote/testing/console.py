"""A console that remembers what it was shown."""

from collections.abc import Iterator
from contextlib import contextmanager

from attrs import define, field

__all__ = ["FakeConsole", "FakeProgress"]


@define
class FakeProgress:
    label: str
    total: int | None
    unit: str
    done: int = 0
    closed: bool = False

    def advance(self, n: int = 1) -> None:
        self.done += n


@define
class FakeConsole:
    messages: list[str] = field(factory=list)
    progresses: list[FakeProgress] = field(factory=list)

    def say(self, text: str) -> None:
        self.messages.append(text)

    @contextmanager
    def progress(
        self, label: str, total: int | None = None, unit: str = "items"
    ) -> Iterator[FakeProgress]:
        progress = FakeProgress(label, total, unit)
        self.progresses.append(progress)
        try:
            yield progress
        finally:
            progress.closed = True
