"""Presents OpenViking and local servers."""

from collections.abc import Iterator

from threadnote.operations.features.ai.local_servers import ServerState
from threadnote.operations.features.viking.connect import Disconnected, VikingStatus
from threadnote.operations.features.viking.servers import ServerStarted, Stopped
from threadnote.operations.features.viking.transfer import Pulled, Pushed, Removed
from threadnote.surfaces.presenters.lines import (
    bad,
    bold,
    counted,
    dim,
    facts,
    good,
    plain,
    tallied,
    view,
    warning,
)


@view.register
def _status(result: VikingStatus) -> Iterator[str]:
    state = warning("not answering") if result.trouble else good(result.version)
    yield f"{bold('OpenViking')} at {plain(result.url)}: {state}"
    yield f"  {facts(result.memories, f'{result.pushed:,} pushed', f'{result.pulled:,} pulled')}"
    if result.trouble:
        yield f"  {plain(result.trouble)}"
        yield dim("  If it is installed here, start it with: threadnote start")


@view.register
def _disconnected(result: Disconnected) -> Iterator[str]:
    yield f"{good('Disconnected')} from {plain(result.url)}." if result.url else "Not connected."


@view.register
def _pushed(result: Pushed) -> Iterator[str]:
    verb, also = ("Would push", "remove") if result.dry_run else (good("Pushed"), "removed")
    removed = f", and {also} {result.removed:,}" if result.removed else ""
    yield f"{verb} {counted(result.written, 'note')} to {plain(result.folder)}{removed}."


@view.register
def _pulled(result: Pulled) -> Iterator[str]:
    counts = {name: getattr(result, name) for name in ("added", "updated", "archived", "unchanged")}
    yield f"{good('Pulled')}: {tallied(counts) or 'nothing to take'}."
    if result.kept:
        yield warning(f"Left {counted(result.kept, 'note')} that you have edited too.")
    if result.skipped:
        yield warning(f"Skipped {counted(result.skipped, 'file')} that could not be a note.")


@view.register
def _removed(result: Removed) -> Iterator[str]:
    yield f"{good('Removed')} {plain(result.uri)}"


@view.register
def _started(result: ServerStarted) -> Iterator[str]:
    yield from map(_server, result.servers)
    if not result.servers:
        yield "Nothing to start: no optional server is installed, and threadnote needs none."


@view.register
def _stopped(result: Stopped) -> Iterator[str]:
    yield from map(_server, result.servers)
    if not result.servers:
        yield "Nothing to stop: no server was started with `threadnote start`."


def _server(server: ServerState) -> str:
    state = (bad if server.state == "failed" else good)(server.state)
    details = facts(server.url, server.pid and f"pid {server.pid}")
    return f"{bold(server.name)} {state} {details}" + (
        f"\n  {plain(server.detail)}" if server.detail else ""
    )
