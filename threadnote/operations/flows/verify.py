"""verify: have a reader settle the notes that need a look."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.narrowed import forbidden, reaches
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.cases import Case, cases_of, needs_a_reader
from threadnote.operations.doubt.citations import NO_REPOSITORY
from threadnote.operations.doubt.confirm import ChangedSinceShown, record_verdict
from threadnote.operations.doubt.judge import NoteRecords, judge_all, judge_notes, look_up
from threadnote.operations.doubt.reader_options import ReaderOptions
from threadnote.operations.doubt.shown import remember_shown
from threadnote.operations.features.ai.readers import ReaderProblem, read_cases, reader_for
from threadnote.operations.fields import Cwd, Project, a_note, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.branches import versions_here, versions_in_force
from threadnote.pure.ai.reading import Answer, Reading, Unsettled
from threadnote.pure.code.baseline import is_anchorable
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.doubt.cases import is_shown_whole
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.memory.summary import JudgedNote, Judgement, judged_fields, judged_fingerprint
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, flattened, invalid
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class Verify(ReaderOptions):
    ref: Annotated[str | None, a_note("Only this note, whatever its verdict.")] = field(
        default=None, kw_only=False
    )
    cases: Annotated[bool, Spec("Give each note's case: all that a reader is shown.")] = False
    all: Annotated[bool, Spec("Take every note, also those that hold.")] = False
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Verified:
    """The result of `verify`: how many notes were `examined`, and are `waiting` for a reader.

    `cases` are given on request. `without_case` are the ids of those whose repository could not
    be read. `reading` has a reader's verdicts and their cost, and `memories` the notes that it was
    asked about, as they now stand.
    """

    project: str | None
    examined: int
    waiting: int
    cases: tuple[Case, ...] = ()
    without_case: tuple[str, ...] = ()
    reading: Reading | None = None
    memories: tuple[JudgedNote, ...] = ()

    @property
    def ok(self) -> bool:
        return self.reading is None or (self.reading.is_complete and not self.without_case)


@operation(Verify, "executes")
@fallible
async def verify(
    ok: Ok[NoteNotFound | ReaderProblem | StoreProblem], env: Env, request: Verify
) -> Verified:
    """Have a reader settle the notes that are unchecked, or that only rules call false.

    Nothing is sent unless you name a reader. It gets each note's case: at most 5,000 characters
    of the note and its code, redacted, with nothing from ignored or secret files. Its verdicts are
    kept until that code changes, and it rewrites no note. Exits 1 if the reader failed.

    $ threadnote verify --reader claude
    $ threadnote verify --reader-command "python judge.py"
    $ threadnote verify --cases --all --json
    """
    reader = ok(await reader_for(env, request, request.cwd))
    if not request.cases:
        reader = reader or env.given_reader
    project, judged = ok(await _judged(env, request))
    if reader:
        # Do not pay for a verdict that this access scope would not let us store.
        judged = [(note, it) for note, it in judged if reaches(env.store, note.project)]
        if request.ref and not judged:
            ok(forbidden("This access only reads the global notes."))
    waiting = [(note, it) for note, it in judged if _is_wanted(request, it, reader is not None)]
    found = Verified(project=project, examined=len(judged), waiting=len(waiting))
    if not (request.cases or reader):
        return found
    cases = ok(await cases_of(env, waiting))
    built = {case.id for case in cases}
    found = evolve(found, without_case=tuple(it.id for it, _ in waiting if it.id not in built))
    if request.cases:
        await remember_shown(env, waiting)
        found = evolve(found, cases=tuple(cases))
    if reader is None:
        return found
    keep = partial(_keep, env, reader.name, {note.id: (note, it) for note, it in waiting})
    reading = await read_cases(env, reader, {it.id: it.text for it in cases}, request, keep)
    notes = ok(await env.store.read(lambda tx: tx.notes.get_many([it.id for it in cases])))
    after = ok(await judge_notes(env, list(notes.values())))
    return evolve(
        found,
        waiting=len(waiting) - len(reading.answers),
        reading=reading,
        memories=tuple(JudgedNote(**judged_fields(note, it)) for note, it in after),
    )


def _is_wanted(request: Verify, judgement: Judgement, will_be_read: bool) -> bool:
    if request.ref or needs_a_reader(judgement):
        return True
    # No verdict is paid for twice, and none is asked for on another branch's code.
    return request.all and not (will_be_read and (judgement.ruling or judgement.code.branch))


async def _keep(
    env: Env, reader: str, shown: Mapping[str, tuple[Note, Judgement]], answer: Answer
) -> Answer | Unsettled:
    """Record a verdict on a note as it was shown."""
    note, judgement = shown[answer.id]
    if not is_shown_whole(note.text):
        # Accepting it would lose the part of the note that the reader never saw.
        answer = evolve(answer, correction="")
    ruling = Ruling(
        verdict=answer.verdict,
        by=reader,
        at=env.time.now(),
        reason=answer.reason,
        line=answer.line,
        correction=answer.correction,
    )
    match await record_verdict(env, answer.id, ruling, [judged_fingerprint(note, judgement)]):
        case Failure(ChangedSinceShown() | NoteChanged() | NoteNotFound()):
            detail = "The note or its code changed while it was being read."
            return Unsettled(id=answer.id, why="changed", detail=detail)
        case Failure(problem):
            return Unsettled(id=answer.id, why="failed", detail=problem.message)
    return answer


@fallible
async def _judged(
    ok: Ok[NoteNotFound | Invalid | StoreProblem], env: Env, request: Verify
) -> tuple[str | None, list[tuple[Note, Judgement]]]:
    """Judge the project's active notes that can be about code, and sort the most doubted first."""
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
            (project, look_up(tx, versions_in_force(tx, notes, versions), project, env.time.now()))
        )

    project, recorded = ok(flattened(await env.store.read(read)))
    judgements = await judge_all(env, recorded, env.repository, anchor_all=True)
    judged = [(note, judgements[note.id]) for note in recorded.notes]
    return project, sorted(judged, key=lambda each: -each[1].doubt)
