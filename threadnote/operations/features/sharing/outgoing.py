"""Turning notes into the files of a commit."""

from collections.abc import Sequence

from attrs import frozen

from threadnote.effects.team_repository import GitProblem
from threadnote.operations.features.sharing.session import Delivery, Outgoing, Session
from threadnote.operations.features.sharing.state import Tracked
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note, Status
from threadnote.pure.outcome import Failure, Outcome
from threadnote.pure.sharing.leaks import LeakProblem, Screen
from threadnote.pure.sharing.note_file import Incoming, read_note_file, write_note_file
from threadnote.pure.sharing.problems import NotShareable


@frozen
class NoteFile:
    """A note's file, checked for leaks. `said` is the same file as teammates will parse it."""

    note: Note
    path: str
    text: str
    said: Incoming


@fallible
def render_note(
    ok: Ok[NotShareable | LeakProblem],
    note: Note,
    path: str,
    screen: Screen,
    *,
    status: Status = "active",
    replacing: str = "",
) -> NoteFile:
    text = ok(write_note_file(note, screen, status=status, replacing=replacing))
    said = read_note_file(path, text.encode())
    if isinstance(said, Failure):
        ok.fail(NotShareable(note.uri, f"would be refused by teammates: {said.failure()}"))
    return NoteFile(note, path, text, said.unwrap())


@fallible
async def render_edits(
    ok: Ok[GitProblem], session: Session, notes: Sequence[tuple[Note, Tracked]], screen: Screen
) -> list[Outcome[NoteFile, NotShareable | LeakProblem]]:
    """Render each shared note, keeping the foreign headers of the file that it replaces."""
    old = ok(await session.texts([tracked.blob for _, tracked in notes if tracked.blob]))
    return [
        render_note(note, at.path, screen, status=at.status, replacing=old.get(at.blob or "", ""))
        for note, at in notes
    ]


def delivery_of(rendered: Sequence[NoteFile], message: str | None, verb: str) -> Delivery:
    what = rendered[0].path if len(rendered) == 1 else f"{len(rendered)} notes"
    return Delivery(
        message=message or f"{verb} {what}",
        files={each.path: each.text.encode() for each in rendered},
        notes={each.path: Outgoing(each.note, each.said) for each in rendered},
    )
