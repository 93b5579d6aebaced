"""Handoffs in a terminal."""

from collections.abc import Iterator

from threadnote.operations.flows.handoff import HandedOff
from threadnote.surfaces.cli.views import (
    dim,
    good,
    in_project,
    indented,
    plain,
    redactions,
    view,
    warning,
)


@view.register
def _handed_off(result: HandedOff) -> Iterator[str]:
    done = "Unchanged handoff" if result.status == "duplicate" else "Handed off"
    yield f"{good(done)} {result.id}{in_project(result.project)}"
    yield dim(result.uri)
    yield ""
    yield from indented([plain(result.text)])
    yield from redactions(result.redacted)
    yield from map(warning, result.warnings)
