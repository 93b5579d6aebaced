"""The `status` command: for a person, what `brief` is for an agent."""

from collections.abc import Iterator
from datetime import datetime

import click
from attrs import frozen

from threadnote.effects.env import Env
from threadnote.operations.features.links.conflicts import conflicts
from threadnote.operations.flows.brief import brief
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Problem
from threadnote.surfaces.cli import output
from threadnote.surfaces.cli.commands import examples_text, home_option, json_option, working_folder
from threadnote.surfaces.cli.entry import run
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


@frozen(kw_only=True)
class Status:
    project: str | None
    branch: str | None
    notes: int
    handoff_at: datetime | None
    doubted: int
    conflicts: int
    waiting: int
    warnings: tuple[str, ...]


@click.command(params=[json_option(), home_option()], epilog=examples_text(["threadnote status"]))
@click.option("--project", help="By default, that of the repository you are in.")
def status(project: str | None, as_json: bool) -> None:
    """Count the notes that are doubted, in conflict or waiting for review."""
    output.show("status", output.value_of(run(lambda env: _status(env, project)), as_json), as_json)


@fallible
async def _status(ok: Ok[Problem], env: Env, project: str | None) -> Status:
    cwd = working_folder()
    found = ok(await brief(env, project=project, cwd=cwd))
    return Status(
        project=found.project,
        branch=found.branch,
        notes=found.notes,
        handoff_at=found.handoff.at if found.handoff else None,
        doubted=found.doubtful_total + sum(bool(each.warning) for each in found.pinned),
        conflicts=ok(await conflicts(env, project=project, cwd=cwd, limit=1)).total,
        waiting=found.waiting,
        warnings=found.warnings,
    )


@view.register
def _lines(result: Status) -> Iterator[str]:
    handoff = result.handoff_at and f"last handoff {minute(result.handoff_at)}"
    details = facts(result.branch, counted(result.notes, "note"), handoff)
    yield f"{bold(result.project or 'Global notes')}  {details}"
    tasks = (
        (result.doubted, "doubted note", "check"),
        (result.conflicts, "conflict", "conflicts list"),
        (result.waiting, "proposed note", "review list"),
    )
    rows = [(warning(counted(n, noun)), dim(f"threadnote {see}")) for n, noun, see in tasks if n]
    yield from table(rows)
    yield from map(warning, result.warnings)
    if not rows and not result.warnings:
        yield good("Nothing needs your attention.")
