"""feedback: tell recall what it got right and wrong."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.grounds import MARKS, marks_in_force
from threadnote.operations.fields import Cwd, Project, Ref, as_optional_path
from threadnote.operations.notes.versions import Seen, unchanged
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project, project_of
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteChanged, NoteNotFound
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, flattened, invalid
from threadnote.pure.redaction import redact
from threadnote.pure.shape import Spec
from threadnote.pure.trust.feedback import (
    MOST_MARKS,
    Marks,
    mark,
    passed_on,
    with_mark,
    without_pin,
)

MOST_RATED = 5000

_PINNED, _RATED = "pinned", "rated"

Action = Literal["useful", "pin", "dismiss", "wrong", "unpin", "clear"]


@frozen(kw_only=True)
class Feedback:
    ref: Ref = field(kw_only=False)
    action: Annotated[Action, Spec("useful, pin, dismiss or wrong; unpin or clear to undo.")] = (
        field(kw_only=False)
    )
    query: Annotated[
        str, Spec("The question that recalled it. Its text is not stored.", maximum=20_000)
    ] = ""
    seen: Seen = ()
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Rated:
    """The result of `feedback`. `recorded` is false if nothing changed.

    That happens, for example, when the same feedback is repeated within an hour.
    """

    id: str
    uri: str
    title: str
    action: Action
    project: str | None
    recorded: bool


@operation(Feedback, "writes")
async def feedback(
    env: Env, request: Feedback
) -> Outcome[Rated, Invalid | NoteChanged | NoteNotFound | StoreProblem]:
    """Say whether a recalled note helped.

    useful and dismiss move it up or down for similar questions. wrong takes it off first place and
    adds a warning, until its text is corrected. pin lifts it for every question that it matches,
    and puts it in the project's brief. The effect halves every 90 days.

    $ threadnote feedback tn_5f0c2a9be1d34c77 wrong --query "how do we deploy?"
    $ threadnote feedback tn_5f0c2a9be1d34c77 pin
    """
    action = request.action
    if action in ("useful", "dismiss") and not request.query.strip():
        return invalid("query", f"is required for {action}: give the question that was asked")
    repository, now = env.repository, env.time.now()
    named = request.project and redact(request.project)[0]

    def store(tx: Transaction) -> Outcome[Rated, Invalid | NoteChanged | NoteNotFound]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        if isinstance(changed := unchanged(tx, request.seen), Failure):
            return changed
        project = note.project or claim_project(tx, named, repository)
        old = tx.records.get(MARKS, note.id) or Marks()
        if action == "pin" and project is None:
            return invalid("project", "is required to pin a global note outside a repository")
        if action == "clear":
            new = Marks()
        elif action == "unpin":
            new = without_pin(old, project)
        else:
            only_in = None if note.project else project
            new = with_mark(old, mark(action, note, request.query, only_in, now))
        if new != old:
            _keep(tx, note, new, now)
        return Success(
            Rated(
                id=note.id,
                uri=note.uri,
                title=note.title,
                action=action,
                project=project,
                recorded=new != old,
            )
        )

    return await env.store.write(store)


@frozen(kw_only=True)
class FeedbackOn:
    ref: Ref = field(kw_only=False)
    project: Project = None


@frozen(kw_only=True)
class Marked:
    pinned: bool
    wrong: bool


@operation(FeedbackOn, "reads")
async def feedback_on(
    env: Env, request: FeedbackOn
) -> Outcome[Marked, NoteNotFound | StoreProblem]:
    """Say whether a note is pinned, and whether it stands marked as wrong."""

    def look(tx: Transaction) -> Outcome[Marked, NoteNotFound]:
        if (note := tx.notes.find(request.ref)) is None:
            return Failure(NoteNotFound(request.ref))
        marks = tx.records.get(MARKS, note.id) or Marks()
        project = note.project or project_of(tx, request.project, None)
        wrong = any(
            it.rating == "wrong" for it in marks_in_force(tx, marks, note, project, env.time.now())
        )
        return Success(Marked(pinned=marks.pinned_in(project), wrong=wrong))

    found = await env.store.read(look)
    return flattened(found)


def pinned_notes(tx: Transaction, project: str | None) -> list[Note]:
    """The active notes pinned for a project, most lately rated first."""
    pins = tx.records.newest(MARKS, _PINNED)
    notes = tx.notes.get_many(key for key, marks in pins.items() if marks.pinned_in(project))
    return [
        note
        for key in pins
        if (note := notes.get(key)) and note.status == "active" and note.project in (project, None)
    ]


def inherit_marks(tx: Transaction, note: Note, sources: Sequence[Note], now: datetime) -> None:
    marks = tx.records.get_many(MARKS, [source.id for source in sources])
    passed = [it for each in sources for it in passed_on(marks.get(each.id, Marks()), each, note)]
    if passed:
        _keep(tx, note, Marks(tuple(sorted(passed, key=lambda it: it.at))[-MOST_MARKS:]), now)


def _keep(tx: Transaction, note: Note, marks: Marks, now: datetime) -> None:
    if not marks.marks:
        tx.records.delete(MARKS, note.id)
        return
    scope = _PINNED if marks.pinned_in(None) else _RATED
    tx.records.put(MARKS, note.id, marks, scope=scope, at=now, about=[note.id])
    for key in tx.records.newest(MARKS, _RATED, offset=MOST_RATED):
        tx.records.delete(MARKS, key)
