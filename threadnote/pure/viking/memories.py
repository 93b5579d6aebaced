"""A file on an OpenViking server as a note of ours."""

from datetime import datetime

from attrs import asdict

from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Outcome
from threadnote.pure.sharing.note_file import Incoming, read_note_file


def read_memory(uri: str, text: str) -> Outcome[Incoming, str]:
    """It is trusted no more than a teammate's file: redacted, and deaf to ids and authority."""
    return read_note_file(uri.rpartition("/")[2], text.encode())


def draft_of(uri: str, said: Incoming, now: datetime) -> Draft:
    """Its URI is its external id, so that it can never replace a note on the same topic."""
    return Draft(
        **asdict(said.content, recurse=False),
        kind=said.kind,
        status=said.status,
        external_id=uri,
        authority="external",
        created_at=min(said.created_at or said.updated_at or now, now),
        updated_at=min(said.updated_at or said.created_at or now, now),
    )


@fallible
def unstored_note(ok: Ok[str], uri: str, text: str, now: datetime) -> Note:
    """A note to show without keeping. Its URI serves as its id."""
    said = ok(read_memory(uri, text))
    written = min(said.updated_at or said.created_at or now, now)
    return Note(
        **asdict(said.content, recurse=False),
        id=uri,
        uri=uri,
        kind=said.kind,
        status=said.status,
        authority="external",
        created_at=written,
        updated_at=written,
    )
