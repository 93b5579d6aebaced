"""status: what needs a person's attention in a project, as `brief` is for an agent."""

from datetime import datetime
from functools import partial

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.survey import doubt_in
from threadnote.operations.features import in_use
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.notes import compare_queue
from threadnote.operations.notes.links import CONFLICTS
from threadnote.operations.notes.scope import ProjectScope, Scoped, count_in, scope_of
from threadnote.operations.operation import operation
from threadnote.operations.project_names import parent_project_hints
from threadnote.pure.fallible import Ok, fallible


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
async def status(ok: Ok[StoreProblem], env: Env, request: ShowStatus) -> ProjectStatus:
    """Count the notes that are doubted, unchecked, in conflict or waiting for review.

    $ threadnote status
    """
    # Comparing newly imported notes comes first, since it can put some in doubt.
    await compare_queue.compare(env, env.time.now())
    scope, counted = ok(await env.store.read(partial(_count, env, request)))
    found = ok(await doubt_in(env, scope))
    return evolve(counted, doubted=len(found.doubted), unchecked=len(found.unchecked))


def _count(env: Env, request: ShowStatus, tx: Transaction) -> tuple[ProjectScope, ProjectStatus]:
    """Resolve the project, and count all that needs no look at the code."""
    scope = scope_of(tx, env, Scoped(project=request.project))
    repository = env.repository if scope.project == scope.here else None
    branch = checked_out_branch(repository) if repository else None
    warnings = [*parent_project_hints(env, tx, repository)] if repository else []
    if queued := compare_queue.length(tx):
        warnings.append(f"Notes not yet compared: {queued:,}. Run `threadnote conflicts scan`.")
    return scope, ProjectStatus(
        project=scope.project,
        branch=branch,
        notes=tx.notes.count(scope.active),
        handoff_at=_last_handoff_at(tx, scope.project, branch),
        doubted=0,
        unchecked=0,
        conflicts=count_in(tx, CONFLICTS, scope.project),
        waiting=_count_waiting(tx, scope.project),
        warnings=tuple(warnings),
    )


def _last_handoff_at(tx: Transaction, project: str | None, branch: str | None) -> datetime | None:
    """When the last handoff was written. A hook's automatic snapshot does not count."""
    if not in_use.any_handoff(tx):
        return None
    from threadnote.operations.features.handoffs import latest_handoffs
    from threadnote.pure.handoff.text import is_snapshot

    handoffs = latest_handoffs(tx, [project], branch)
    return next((note.updated_at for note in handoffs if not is_snapshot(note)), None)


def _count_waiting(tx: Transaction, project: str | None) -> int:
    if not in_use.reviews(tx):
        return 0
    from threadnote.operations.features.review.reviews import waiting_proposals

    return len(waiting_proposals(tx, project))
