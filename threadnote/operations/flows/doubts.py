"""doubts: count all the notes that are false or unchecked, and list them a page at a time."""

from collections.abc import Sequence
from typing import Annotated, Literal

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.checked import CheckedNote, most_doubted_first
from threadnote.operations.doubt.judge import (
    judge_notes,
    unanchored_in,
)
from threadnote.operations.doubt.survey import find_suspects, judge_suspects
from threadnote.operations.fields import AllProjects, Cwd, Offset, Project, as_optional_path
from threadnote.operations.notes.scope import ProjectScope, scope_of
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.shape import Spec

# The most notes, stored in bulk and not yet tied to code, that a survey ties. If there are more,
# they are left for `check`.
MAX_ANCHORED = 500


@frozen(kw_only=True)
class DoubtSurvey:
    """The ids of the notes that need a look, the most doubted first.

    `refuted` is the subset of `false` that a failing test refutes. `postponed` counts the notes
    that were not examined, because they have yet to be tied to code.
    """

    project: str | None
    false: tuple[str, ...]
    unchecked: tuple[str, ...]
    refuted: tuple[str, ...]
    examined: int
    postponed: int


@fallible
async def survey_doubts(ok: Ok[StoreProblem], env: Env, scope: ProjectScope) -> DoubtSurvey:
    """Judge the notes that `check` does, unless too many must first be tied to code."""
    recorded = ok(await find_suspects(env, scope))
    untied = unanchored_in(recorded, scope.here)
    later = {it.id for it in untied if not (it.cites or it.id in recorded.grounds)}
    postponed = later if len(later) > MAX_ANCHORED else set()
    notes = [each for each in recorded.notes if each.id not in postponed]
    found = await judge_suspects(env, recorded._replace(notes=notes))
    false = tuple(note.id for note in found.doubted)
    return DoubtSurvey(
        project=scope.project,
        false=false,
        unchecked=tuple(note.id for note in found.unchecked),
        refuted=tuple(each for each in false if found.judged[each].evidence_state == "refuted"),
        examined=len(notes),
        postponed=len(postponed),
    )


@fallible
async def with_evidence(
    ok: Ok[StoreProblem], env: Env, ids: Sequence[str], project: str | None
) -> list[CheckedNote]:
    """Judge some of a survey's notes afresh, with their diffs. Those now settled are left out."""
    if not ids:
        return []
    found = ok(await env.store.read(lambda tx: tx.notes.get_many(ids)))
    notes = [note for each in ids if (note := found.get(each)) and note.status == "active"]
    judging = judge_notes(env, notes, project=project, all_projects=project is None, diffs=True)
    return most_doubted_first(each for each in ok(await judging) if not each[1].is_sound)


@frozen(kw_only=True)
class ListDoubts:
    verdict: Annotated[
        Literal["false", "unchecked"] | None, Spec("Only notes with this verdict.")
    ] = None
    project: Project = None
    all_projects: AllProjects = False
    limit: Annotated[int, Spec("How many to give at most.", minimum=1, maximum=200)] = 20
    offset: Offset = 0
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Doubts:
    """One page of the notes that are false or unchecked.

    `citing` counts the notes that could be in doubt, `examined` those of them that were judged, and
    `total` those that need a look.
    """

    memories: tuple[CheckedNote, ...]
    total: int
    examined: int
    citing: int
    next_offset: int | None
    project: str | None


@operation(ListDoubts, "reads", local=True)
@fallible
async def doubts(ok: Ok[StoreProblem], env: Env, request: ListDoubts) -> Doubts:
    """List a page of the notes that are false or unchecked, the most doubted first.

    It runs nothing. It has no command of its own: on the command line, use `threadnote check`.
    """
    scope = ok(await env.store.read(lambda tx: scope_of(tx, env, request)))
    survey = ok(await survey_doubts(env, scope))
    by_verdict = {"false": survey.false, "unchecked": survey.unchecked}
    ids = by_verdict[request.verdict] if request.verdict else survey.false + survey.unchecked
    page = page_of(ids, request.offset, request.limit)
    return Doubts(
        memories=tuple(ok(await with_evidence(env, page, survey.project))),
        total=len(ids),
        examined=survey.examined,
        citing=survey.examined + survey.postponed,
        next_offset=next_offset(request.offset, len(page), len(ids)),
        project=survey.project,
    )
