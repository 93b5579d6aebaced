"""Presents workflow runs."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

from threadnote.operations.features.workflow.control import Pruned
from threadnote.operations.features.workflow.launch import Worked, WorkflowRan
from threadnote.operations.features.workflow.reports import (
    Diagram,
    JournalStep,
    Runs,
    RunShown,
    RunSummary,
)
from threadnote.pure.workflow.snapshot import Difference
from threadnote.surfaces.presenters.lines import (
    bad,
    bold,
    counted,
    dim,
    facts,
    good,
    indented,
    minute,
    plain,
    table,
    view,
    warning,
)

_STYLES = {
    "completed": good,
    "failed": bad,
    "paused": warning,
    "stopped": warning,
    "cancelled": dim,
}
_MOST_LINES = 30


def _status(run: RunSummary) -> str:
    return _STYLES.get(run.status, plain)(run.status)


def _brief(value: Any, width: int = 80) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return plain(text if len(text) <= width else text[: width - 1] + "…")


def _at_most(lines: list[str]) -> Iterator[str]:
    yield from lines[:_MOST_LINES]
    if len(lines) > _MOST_LINES:
        yield dim(f"and {len(lines) - _MOST_LINES:,} more; see them with --json")


def _entries(values: dict[str, Any]) -> Iterator[str]:
    return indented(_at_most([f"{dim(f'{key}:')} {_brief(item)}" for key, item in values.items()]))


def _headline(run: RunSummary) -> Iterator[str]:
    verb = "has" if run.status == "failed" else "is"
    yield f"{bold(run.id)} {verb} {_status(run)} at version {run.version:,}"
    yield facts(
        run.graph,
        run.source,
        run.next and run.status != "cancelled" and f"next: {run.next}",
        run.forked_from and f"forked from {run.forked_from}",
        minute(run.updated_at),
    )


def _what_next(run: RunSummary) -> Iterator[str]:
    name = plain(shlex.quote(run.id))
    if run.error:
        yield from indented(map(dim, (run.error.traceback or "").splitlines()))
        yield bad(run.error.message)
    for each in run.questions:
        asked = (
            plain(each.question) if isinstance(each.question, str) else _brief(each.question, 2000)
        )
        yield f"{warning(f'{each.id} asks:')} {asked}"
    if len(run.questions) > 1:
        yield dim(f"Answer each with: threadnote workflow answer {name} ANSWER --question ID")
    elif run.questions:
        yield dim(f"Go on with: threadnote workflow resume {name} --answer ANSWER")
    elif run.status in ("queued", "stopped", "failed"):
        lead = "Leave it to a worker, or go" if run.status == "queued" else "Go"
        yield dim(f"{lead} on with: threadnote workflow resume {name}")


@view.register
def _summary(run: RunSummary) -> Iterator[str]:
    yield from _headline(run)
    yield from _what_next(run)


@view.register
def _ran(result: WorkflowRan) -> Iterator[str]:
    yield from _headline(result.run)
    yield from _entries(result.data)
    yield from _what_next(result.run)


@view.register
def _runs(result: Runs) -> Iterator[str]:
    if not result.total:
        yield "No runs. Start one with: threadnote workflow run module:graph"
        return
    yield from table(
        [
            (
                plain(run.id),
                _status(run),
                plain(run.graph),
                dim(minute(run.updated_at)),
                facts(counted(run.version, "step"), run.next and f"next: {run.next}"),
            )
            for run in result.runs
        ]
    )
    more = f" For more: --offset {result.next_offset}" if result.next_offset else ""
    yield dim(f"{len(result.runs):,} of {counted(result.total, 'run')}.{more}")


@view.register
def _shown(result: RunShown) -> Iterator[str]:
    yield from _headline(result.run)
    yield from _what_next(result.run)
    for part in ("data", "node"):
        if result.state[part]:
            yield from ("", bold(f"{part.capitalize()} at version {result.version:,}"))
            yield from _entries(result.state[part])
    if result.journal:
        earlier = result.journal[0].version - 1
        note = dim(f"  after {counted(earlier, 'earlier step')}; see more with --limit")
        yield from ("", bold("Journal") + (note if earlier else ""))
        yield from indented(table([row for step in result.journal for row in _rows(step)]))
    if result.since != result.version:
        yield from ("", bold(f"From version {result.since:,} to {result.version:,}"))
        lines = [_difference(each) for each in result.diff] or [dim("Nothing changed.")]
        yield from indented(_at_most(lines))


def _rows(step: JournalStep) -> Iterator[tuple[str, str, str]]:
    lines = [
        f"{patch.op} {plain(patch.path)}"
        + ("" if patch.op == "del" else f" {_brief(patch.value, 60)}")
        + ("" if patch.by == step.node else dim(f"  by {patch.by}"))
        for patch in step.patches
    ]
    for number, line in enumerate(_at_most(lines or [dim("no patches")])):
        yield ("", "", line) if number else (dim(step.version), plain(step.node), line)


def _difference(change: Difference) -> str:
    if change.kind == "added":
        return f"{good(f'+ {change.path}')} {_brief(change.after)}"
    if change.kind == "removed":
        return f"{bad(f'- {change.path}')} {_brief(change.before)}"
    return (
        f"{warning(f'~ {change.path}')} {_brief(change.before, 40)} -> {_brief(change.after, 40)}"
    )


@view.register
def _diagram(result: Diagram) -> Iterator[str]:
    yield plain(result.mermaid)


@view.register
def _pruned(result: Pruned) -> Iterator[str]:
    verb = "Would erase" if result.dry_run else good("Erased")
    yield f"{verb} {counted(len(result.run_ids), 'run')}."
    yield from indented(_at_most([plain(run_id) for run_id in result.run_ids]))


@view.register
def _worked(result: Worked) -> Iterator[str]:
    counts = ", ".join(f"{count:,} {status}" for status, count in result.runs.items())
    yield f"No run is waiting. {f'Left {counts}.' if counts else 'There was nothing to do.'}"
