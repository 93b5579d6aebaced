"""Presents imports and exports."""

from collections.abc import Iterator

from threadnote.operations.features.exchange.batches import MAX_ERRORS
from threadnote.operations.features.exchange.export import STDOUT, Exported
from threadnote.operations.features.exchange.import_notes import Imported
from threadnote.surfaces.presenters.lines import (
    bad,
    counted,
    dim,
    good,
    left_alone,
    plain,
    redactions,
    view,
    warning,
)

_MOST_ERRORS = 20


@view.register
def _imported(result: Imported) -> Iterator[str]:
    for error in result.errors[:_MOST_ERRORS]:
        place = error.file if error.line is None else f"{error.file}, line {error.line}"
        # A message about a whole file may name it already.
        named = error.line is None and error.file in error.message
        yield bad(error.message) if named else f"{bad(place)}: {plain(error.message)}"
    if unlisted := max(result.failed - _MOST_ERRORS, 0):
        yield dim(f"... and {counted(unlisted, 'more error')}; --json lists up to {MAX_ERRORS}")
    updated = f" ({result.updated:,} updated)" if result.updated else ""
    parts = [f"{good('Imported')} {counted(result.imported, 'note')}{updated}"]
    if result.links:
        parts.append(f"made {counted(result.links, 'link')}")
    if result.skipped:
        parts.append(f"skipped {result.skipped:,} already known")
    if result.expired:
        parts.append(f"expired {result.expired:,} whose source is gone")
    if result.failed:
        parts.append(bad(counted(result.failed, "error")))
    yield ", ".join(parts) + "."
    if result.projects:
        yield f"Projects: {plain(', '.join(result.projects))}."
    for clash in result.clashes[:_MOST_ERRORS]:
        place = clash.file if clash.line is None else f"{clash.file}, line {clash.line}"
        yield f"{warning(place)}: {plain(clash.message)}"
    yield from left_alone(result.kept, result.forgotten)
    if result.conflicts is None:
        yield dim("To find contradictions, run: threadnote conflicts scan")
    elif result.conflicts:
        yield warning(f"Found {counted(result.conflicts, 'conflict')}: threadnote conflicts list")
    yield from redactions(result.redacted)


@view.register
def _exported(result: Exported) -> Iterator[str]:
    if result.path != STDOUT:
        yield f"{good('Exported')} {counted(result.exported, 'note')} to {plain(result.path)}."
