"""Presents handoffs, and the briefs that start from them."""

from collections.abc import Iterator

from threadnote.operations.flows.handoff import HandedOff
from threadnote.pure.briefing.brief import Briefing, brief_lines
from threadnote.surfaces.presenters.lines import (
    bold,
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


@view.register
def _briefing(result: Briefing) -> Iterator[str]:
    for line in brief_lines(result):
        yield (warning if line.startswith("    !") else plain if line[:1] in " " else bold)(line)
    if result.text:
        yield from ("", plain(result.text))
