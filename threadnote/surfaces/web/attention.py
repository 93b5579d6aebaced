"""Cached surveys of what is false or unchecked in the notes and the instruction files."""

from collections.abc import Hashable
from typing import Any

import trio
from attrs import frozen

from threadnote.operations.flows.doubts import DoubtSurvey, survey_doubts
from threadnote.operations.flows.lint.lint import Linted, lint
from threadnote.operations.flows.lint.reading import verdicts_kept
from threadnote.operations.notes import compare_queue
from threadnote.operations.notes.scope import ProjectScope
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.checkouts import known_roots
from threadnote.operations.repository.work_tree import work_tree_mark
from threadnote.pure.outcome import Outcome, Problem
from threadnote.surfaces.web.kept import Kept, kept
from threadnote.surfaces.web.responses import need
from threadnote.surfaces.web.visit import Visit

_UNMARKED_SECONDS = 30


@frozen
class Marks:
    """Cache keys for the state of the store, the server's work tree, and other known work trees."""

    store: Hashable
    here: Hashable
    elsewhere: Hashable


async def marks_now(visit: Visit) -> Marks:
    """Take the current marks. One that is unavailable is replaced by the time, so it expires."""
    env, period = visit.env.at(visit.cwd), trio.current_time() // _UNMARKED_SECONDS
    # A short queue is compared first, as `status` does, since a conflict puts a note in doubt.
    if need(await env.store.read(compare_queue.is_short)):
        await compare_queue.compare(env, env.time.now(), compare_queue.MOST_COMPARED)
    root = env.repository.root if env.repository else None
    others = sorted(known_roots(env) - {root})
    return Marks(
        store=(await env.store.revision()).value_or(period),
        here=root and (await work_tree_mark(env, root) or period),
        elsewhere=tuple([await work_tree_mark(env, each) or period for each in others]),
    )


async def project_here(visit: Visit) -> str | None:
    """The name that the server's repository has, or would get with its first note."""
    repository = visit.env.at(visit.cwd).repository
    return need(await visit.env.store.read(lambda tx: project_of(tx, None, repository)))


async def doubts_in(visit: Visit, project: str | None, marks: Marks) -> Kept[DoubtSurvey]:
    """The notes of a project, or of all, that are false or unchecked."""

    async def survey() -> DoubtSurvey:
        scope = ProjectScope(project, await project_here(visit))
        return need(await survey_doubts(visit.env.at(visit.cwd), scope))

    return await kept(visit, ("doubts", project), marks, survey)


async def linted(visit: Visit, marks: Marks) -> Kept[Outcome[Linted, Problem]]:
    """Lint the server's instruction files, with readers' stored verdicts. The result is cached."""
    verdicts = need(await visit.env.store.read(verdicts_kept))

    async def run() -> Outcome[Linted, Any]:
        return await lint(visit.env, kept_verdicts=verdicts > 0, cwd=visit.cwd)

    return await kept(visit, "lint", (marks.here, verdicts), run)
