"""What `watch` shows: lines that scroll by, and on a terminal a status line below them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

import click

from threadnote.operations.features.live.watcher import Watcher
from threadnote.pure.live.machine import Event
from threadnote.surfaces.cli.output import echo_lines, print_json
from threadnote.surfaces.presenters.lines import (
    bad,
    bold,
    counted,
    dim,
    facts,
    good,
    plain,
    warning,
)
from threadnote.surfaces.presenters.live import failure_lines, verdict_line

_MOST_FAILURES = 10
_MOST_FILES = 3
_BAR = 24


@contextmanager
def screen_for(watcher: Watcher, as_json: bool) -> Iterator[Callable[[Event], None]]:
    if as_json:
        yield lambda event: print_json(event, indent=None)
        return
    progress = Progress()
    python = dim(f"with {watcher.state.suite.python}")
    click.echo(f"Watching the tests in {bold(watcher.root)} {python}")
    if not sys.stdout.isatty():
        yield lambda event: echo_lines(progress.lines(event))
        return
    from rich.live import Live
    from rich.text import Text

    def status() -> Text:
        return Text.from_ansi(progress.status(), no_wrap=True, overflow="ellipsis")

    with Live(get_renderable=status, transient=True, refresh_per_second=8) as live:

        def show(event: Event) -> None:
            for line in progress.lines(event):
                live.console.print(Text.from_ansi(line), soft_wrap=True)

        yield show


class Progress:
    """Turns test events into lines, and keeps the counts that the status line shows."""

    def __init__(self) -> None:
        self._begin()

    def _begin(self) -> None:
        self._since: float | None = monotonic()
        self._done, self._chosen = 0, 0
        self._shown: set[str] = set()

    def status(self) -> str:
        if self._since is None:
            return dim("Waiting for a save. Ctrl-C stops.")
        seconds = f"{monotonic() - self._since:.1f} s"
        if not self._chosen:
            return facts("Collecting", seconds)
        filled = _BAR * min(self._done, self._chosen) // self._chosen
        bar = (bad if self._shown else good)("━" * filled) + dim("─" * (_BAR - filled))
        return f"{bar} {facts(f'{self._done} of {self._chosen}', seconds)}"

    def lines(self, event: Event) -> Iterator[str]:
        match event["event"]:
            case "change":
                self._begin()
                files = event["files"]
                more = f" and {len(files) - _MOST_FILES} more" if len(files) > _MOST_FILES else ""
                yield f"\n{dim('Saved')} {bold(', '.join(files[:_MOST_FILES]))}{more}"
            case "run":
                self._done, self._chosen = 0, event["tests"]
            case "test":
                yield from self._test(event)
            case "error":
                yield from _failure(f"Cannot collect {event['id'] or 'the tests'}", event)
                self._shown.add(event["id"] or "")
            case "notice":
                yield warning(event["message"])
            case "verdict":
                yield from self._verdict(event)

    def _test(self, event: Event) -> Iterator[str]:
        if not event.get("provisional"):
            self._done += 1
        name = event["id"] + (" (flaky)" if event.get("flaky") else "")
        if event["outcome"] != "failed":
            if event["id"] in self._shown:
                self._shown.discard(event["id"])
                yield f"  {good('✓')} {plain(name)} {dim('passes in its usual order')}"
        elif event["id"] not in self._shown and len(self._shown) < _MOST_FAILURES:
            self._shown.add(event["id"])
            yield from _failure(name, event)

    def _verdict(self, event: Event) -> Iterator[str]:
        unshown = [each for each in event["failed"] if each not in self._shown]
        room = max(0, _MOST_FAILURES - len(self._shown))
        for node_id in unshown[:room]:
            yield f"  {bad('✗')} {plain(node_id)} {dim('still fails')}"
        if more := len(unshown[room:]):
            yield dim(f"  ... and {more} more: threadnote live list --status failed")
        ran = f"ran {counted(event['ran'], 'test')}" if event["ran"] else "nothing ran"
        seconds = self._since and f"{monotonic() - self._since:.1f} s"
        yield f"{verdict_line(event['verdict'], event['reason'])}  {facts(ran, seconds)}"
        self._begin()
        self._since = None


def _failure(title: str, event: Event) -> Iterator[str]:
    return failure_lines(title, event["message"], event["file"], event["line"])
