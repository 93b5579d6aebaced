"""verify: prepare the notes that need a look for a reader."""

from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.cases import Case, cases_of, needs_a_reader
from threadnote.operations.doubt.citations import NO_REPOSITORY
from threadnote.operations.doubt.judge import NoteRecords, judge_all, look_up
from threadnote.operations.doubt.shown import remember_shown
from threadnote.operations.fields import Cwd, Project, a_note, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.branches import as_here, versions_here
from threadnote.pure.code.baseline import is_anchorable
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, flattened, invalid
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class Verify:
    ref: Annotated[str | None, a_note("Only this note, whatever its verdict.")] = field(
        default=None, kw_only=False
    )
    cases: Annotated[bool, Spec("Give each note's case: all that a reader is shown.")] = False
    all: Annotated[bool, Spec("Take every note, also those that hold.")] = False
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Verified:
    """Of the notes `examined`, so many are `waiting` for a reader. `cases` are given on request.

    `without_case` are the ids of those whose repository could not be read.
    """

    project: str | None
    examined: int
    waiting: int
    cases: tuple[Case, ...] = ()
    without_case: tuple[str, ...] = ()


@operation(Verify, "reads", local=True)
@fallible
async def verify(
    ok: Ok[NoteNotFound | Invalid | StoreProblem], env: Env, request: Verify
) -> Verified:
    """Find the notes that need a look: the unchecked, and those that only rules call false.

    A note's case is at most 5,000 characters: the note, what it rested on, and the code that
    decides it now. It is redacted, and has nothing from ignored or secret files.

    $ threadnote verify --cases
    $ threadnote verify --cases --all --json
    """
    project, judged = ok(await _judged(env, request))
    everything = request.all or request.ref
    waiting = [(note, it) for note, it in judged if everything or needs_a_reader(it)]
    if not request.cases:
        return Verified(project=project, examined=len(judged), waiting=len(waiting))
    cases = ok(await cases_of(env, waiting))
    await remember_shown(env, waiting)
    built = {case.id for case in cases}
    return Verified(
        project=project,
        examined=len(judged),
        waiting=len(waiting),
        cases=tuple(cases),
        without_case=tuple(note.id for note, _ in waiting if note.id not in built),
    )


@fallible
async def _judged(
    ok: Ok[NoteNotFound | Invalid | StoreProblem], env: Env, request: Verify
) -> tuple[str | None, list[tuple[Note, Judgement]]]:
    """The project, and its active notes that can be about code, the most doubted first."""
    if not (env.repository or request.project or request.ref):
        ok(invalid("cwd", NO_REPOSITORY))
    versions = await versions_here(env, env.repository)

    def read(tx: Transaction) -> Outcome[tuple[str | None, NoteRecords], NoteNotFound]:
        project = project_of(tx, request.project, env.repository)
        if request.ref is None:
            every = tx.notes.each(Selection(projects=[project, None], statuses=["active"]))
            notes = [
                it for it in every if is_anchorable(it) and (it.project or it.cites or it.quotes)
            ]
        elif note := tx.notes.find(request.ref):
            notes = [note]
        else:
            return Failure(NoteNotFound(request.ref))
        return Success(
            (project, look_up(tx, as_here(tx, notes, versions), project, env.time.now()))
        )

    project, recorded = ok(flattened(await env.store.read(read)))
    judgements = await judge_all(env, recorded, env.repository, anchor_all=True)
    judged = [(note, judgements[note.id]) for note in recorded.notes]
    return project, sorted(judged, key=lambda each: -each[1].doubt)
