"""Presents links and conflicts."""

from collections.abc import Iterator

from threadnote.operations.features.links import conflicts, relations
from threadnote.surfaces.presenters.lines import (
    counted,
    dim,
    facts,
    good,
    indented,
    next_page,
    quoted,
    redactions,
    table,
    view,
    warning,
)


@view.register
def _conflicts(result: conflicts.Conflicts) -> Iterator[str]:
    if result.scanned is not None:
        yield dim(f"Scanned {counted(result.scanned, 'note')}; {result.found} new.")
    for each in result.conflicts:
        yield warning(each.reason)
        yield f"  {dim('newer')} {quoted(each.newer)}"
        yield f"  {dim('older')} {quoted(each.older)}"
    yield from next_page(result.next_offset, result.total)
    if result.conflicts:
        yield dim("Keep one with `conflicts settle ID`, or both with `conflicts dismiss ID`.")
    elif not (result.total or result.queued):
        yield good("No conflicts.")
    if result.queued:
        yield dim(f"{counted(result.queued, 'note')} to compare: conflicts scan --all-projects")


@view.register
def _settled(result: conflicts.Settled) -> Iterator[str]:
    yield f"{good('Kept')}        {quoted(result.kept)}"
    yield from (f"{dim('Superseded')}  {quoted(each)}" for each in result.superseded)


@view.register
def _dismissed(result: conflicts.Dismissed) -> Iterator[str]:
    yield good("These no longer count as conflicting:")
    yield from indented(map(quoted, (result.note, *result.others)))


@view.register
def _related(result: relations.Related) -> Iterator[str]:
    done = good("Linked:" if result.created else "Already linked:")
    yield f"{done} {result.source} {result.type.replace('_', ' ')} {result.target}"
    yield from redactions(result.redacted)


@view.register
def _unrelated(result: relations.Unrelated) -> Iterator[str]:
    yield f"Removed {counted(result.removed, 'link')}."


@view.register
def _relations(result: relations.Relations) -> Iterator[str]:
    yield quoted(result.note)
    rows = [
        (
            "  " * each.depth + each.type.replace("_", " "),
            quoted(each.note),
            facts(each.origin != "stated" and each.origin.replace("_", " "), each.comment),
        )
        for each in result.relations
    ]
    yield from table(rows) if rows else [dim("  It is linked with nothing.")]
    yield from next_page(result.next_offset, result.total)
