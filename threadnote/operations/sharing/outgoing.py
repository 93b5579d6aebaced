"""Turning notes into the files of a commit."""

from collections.abc import Sequence

from attrs import frozen

from threadnote.operations.sharing.session import Delivery, Outgoing, Session
from threadnote.operations.sharing.state import Tracked
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note, Status
from threadnote.pure.outcome import Failure, Outcome, Problem
from threadnote.pure.sharing.leaks import Screen
from threadnote.pure.sharing.note_file import Incoming, read_note_file, write_note_file
from threadnote.pure.sharing.problems import NotShareable


@frozen
class Parcel:
    """A note's file, fit to leave, and what teammates will read in it."""

    note: Note
    path: str
    text: str
    said: Incoming


@fallible
def pack(
    ok: Ok[Problem],
    note: Note,
    path: str,
    screen: Screen,
    *,
    status: Status = "active",
    replacing: str = "",
) -> Parcel:
    text = ok(write_note_file(note, screen, status=status, replacing=replacing))
    said = read_note_file(path, text.encode())
    if isinstance(said, Failure):
        ok.fail(NotShareable(note.uri, f"would be refused by teammates: {said.failure()}"))
    return Parcel(note, path, text, said.unwrap())


@fallible
async def repack(
    ok: Ok[Problem], session: Session, notes: Sequence[tuple[Note, Tracked]], screen: Screen
) -> list[Outcome[Parcel, Problem]]:
    """Pack each shared note over the file that it replaces."""
    old = ok(await session.texts([tracked.blob for _, tracked in notes if tracked.blob]))
    return [
        pack(note, at.path, screen, status=at.status, replacing=old.get(at.blob or "", ""))
        for note, at in notes
    ]


def delivery_of(parcels: Sequence[Parcel], message: str | None, verb: str) -> Delivery:
    what = parcels[0].path if len(parcels) == 1 else f"{len(parcels)} notes"
    return Delivery(
        message=message or f"{verb} {what}",
        files={each.path: each.text.encode() for each in parcels},
        notes={each.path: Outgoing(each.note, each.said) for each in parcels},
    )
