"""Converting a file on an OpenViking server to a note."""

from datetime import datetime

from attrs import asdict, evolve

from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Outcome
from threadnote.pure.sharing.note_file import Incoming, read_note_file


def read_memory(uri: str, text: str) -> Outcome[Incoming, str]:
    """Parse a memory like a teammate's file: redacted, with its ids and authority ignored."""
    return read_note_file(uri.rpartition("/")[2], text.encode())


def draft_of(uri: str, memory: Incoming, now: datetime) -> Draft:
    """Convert a memory to a draft.

    The URI becomes its external id, so that it can never replace a note on the same topic.
    """
    return evolve(memory.draft(now), kind=memory.kind, external_id=uri, authority="external")


@fallible
def unstored_note(ok: Ok[str], uri: str, text: str, now: datetime) -> Note:
    """Build a note to show without storing it. Its URI serves as its id."""
    memory = ok(read_memory(uri, text))
    written = min(memory.updated_at or memory.created_at or now, now)
    return Note(
        **asdict(memory.content, recurse=False),
        id=uri,
        uri=uri,
        kind=memory.kind,
        status=memory.status,
        authority="external",
        created_at=written,
        updated_at=written,
    )
