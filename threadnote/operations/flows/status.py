"""status: what needs a person's attention in a project, as `brief` is for an agent."""

from datetime import datetime

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.handoffs import latest_handoffs
from threadnote.operations.features.links.conflicts import conflicts
from threadnote.operations.features.review.reviews import waiting_proposals
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.flows.brief import parent_project_hints
from threadnote.operations.flows.read import list_notes
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.handoff.text import is_snapshot
from threadnote.pure.outcome import Invalid


@frozen(kw_only=True)
class ShowStatus:
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class ProjectStatus:
    """Counts for one project, or for the whole store if `project` is None.

    Each is the total of the command that lists those things: `list`, `list --doubted` and
    `conflicts list`. `unchecked` counts the notes whose code has changed since anyone looked, and
    `waiting` the proposed notes that wait for review.
    """

    project: str | None
    branch: str | None
    notes: int
    handoff_at: datetime | None
    doubted: int
    unchecked: int
    conflicts: int
    waiting: int
    warnings: tuple[str, ...]


@operation(ShowStatus, "reads")
@fallible
async def status(ok: Ok[Invalid | StoreProblem], env: Env, request: ShowStatus) -> ProjectStatus:
    """Count the notes that are doubted, unchecked, in conflict or waiting for review.

    $ threadnote status
    """
    named, cwd = request.project, request.cwd
    # Conflicts come first: listing them compares newly imported notes, which can put some in doubt.
    in_conflict = ok(await conflicts(env, project=named, cwd=cwd, limit=1))
    doubted = ok(await list_notes(env, project=named, cwd=cwd, doubted=True, limit=1))
    active = ok(await list_notes(env, project=named, cwd=cwd, limit=1))

    project = active.project
    here = ok(await env.store.read(lambda tx: project_of(tx, None, env.repository)))
    repository = env.repository if project == here else None
    branch = checked_out_branch(repository) if repository else None
    handoff_at = ok(await env.store.read(lambda tx: _last_handoff_at(tx, project, branch)))
    waiting = ok(await env.store.read(lambda tx: len(waiting_proposals(tx, project))))

    warnings: list[str] = []
    if repository:
        warnings += ok(await env.store.read(lambda tx: parent_project_hints(env, tx, repository)))
    if queued := in_conflict.queued:
        warnings.append(f"Notes not yet compared: {queued:,}. Run `threadnote conflicts scan`.")
    return ProjectStatus(
        project=project,
        branch=branch,
        notes=active.total,
        handoff_at=handoff_at,
        doubted=doubted.total,
        unchecked=doubted.unchecked,
        conflicts=in_conflict.total,
        waiting=waiting,
        warnings=tuple(warnings),
    )


def _last_handoff_at(tx: Transaction, project: str | None, branch: str | None) -> datetime | None:
    """When the last handoff was written. A hook's automatic snapshot does not count."""
    handoffs = latest_handoffs(tx, [project], branch)
    return next((note.updated_at for note in handoffs if not is_snapshot(note)), None)
