"""What needs attention in a project, with the command that lists each kind."""

from collections.abc import Iterator

from threadnote.operations.flows.status import ProjectStatus
from threadnote.surfaces.presenters.lines import (
    bold,
    counted,
    dim,
    facts,
    good,
    minute,
    table,
    view,
    warning,
)


@view.register
def _status(result: ProjectStatus) -> Iterator[str]:
    handoff = result.handoff_at and f"last handoff {minute(result.handoff_at)}"
    details = facts(result.branch, counted(result.notes, "note"), handoff)
    yield f"{bold(result.project or 'All projects')}  {details}"
    tasks = (
        (result.doubted, "doubted note", "list --doubted"),
        (result.unchecked, "unchecked note", "check"),
        (result.conflicts, "conflict", "conflicts list"),
        (result.waiting, "proposed note", "review list"),
    )
    rows = [(warning(counted(n, noun)), dim(f"threadnote {see}")) for n, noun, see in tasks if n]
    yield from table(rows)
    yield from map(warning, result.warnings)
    if not rows and not result.warnings:
        yield good("Nothing needs your attention.")
