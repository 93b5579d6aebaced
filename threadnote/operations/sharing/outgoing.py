"""Turning notes into the files of a commit."""

from collections.abc import Sequence

from attrs import frozen

from threadnote.operations.sharing.session import Delivery, Outgoing, Session
from threadnote.operations.sharing.state import Tracked
from threadnote.pure.memory.note import Note, Status
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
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


def pack(
    note: Note, path: str, screen: Screen, *, status: Status = "active", replacing: str = ""
) -> Outcome[Parcel, Problem]:
    text = write_note_file(note, screen, status=status, replacing=replacing)
    if isinstance(text, Failure):
        return text
    said = read_note_file(path, text.unwrap().encode())
    if isinstance(said, Failure):
        return Failure(NotShareable(note.uri, f"would be refused by teammates: {said.failure()}"))
    return Success(Parcel(note, path, text.unwrap(), said.unwrap()))


async def repack(
    session: Session, notes: Sequence[tuple[Note, Tracked]], screen: Screen
) -> Outcome[list[Outcome[Parcel, Problem]], Problem]:
    """Pack each shared note over the file that it replaces."""
    texts = await session.texts([tracked.blob for _, tracked in notes if tracked.blob])
    if isinstance(texts, Failure):
        return texts
    old = texts.unwrap()
    return Success(
        [
            pack(note, at.path, screen, status=at.status, replacing=old.get(at.blob or "", ""))
            for note, at in notes
        ]
    )


def delivery_of(parcels: Sequence[Parcel], message: str | None, verb: str) -> Delivery:
    what = parcels[0].path if len(parcels) == 1 else f"{len(parcels)} notes"
    return Delivery(
        message=message or f"{verb} {what}",
        files={each.path: each.text.encode() for each in parcels},
        notes={each.path: Outgoing(each.note, each.said) for each in parcels},
    )
