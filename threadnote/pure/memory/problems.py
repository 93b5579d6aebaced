"""What can go wrong when a caller names a note."""

from attrs import frozen

from threadnote.pure.outcome import Blame, Problem


@frozen
class NoteNotFound(Problem):
    """No note has this id or URI. A near miss is never taken for a match."""

    code = "note_not_found"
    blame = Blame.MISSING

    ref: str

    @property
    def message(self) -> str:
        return f"No note has the id or URI {self.ref!r:.200}. Find it with recall or list."


@frozen
class TopicTaken(Problem):
    """A change would leave two active notes on one topic."""

    code = "topic_taken"
    blame = Blame.CONFLICT

    topic: str
    holder: str

    @property
    def message(self) -> str:
        return (
            f"The topic {self.topic!r} belongs to {self.holder}. "
            "Replace or archive that note, or choose another topic."
        )


@frozen
class NoteChanged(Problem):
    """Someone else changed the note after the caller read it."""

    code = "note_changed"
    blame = Blame.CONFLICT

    ref: str
    expected: int
    found: int

    @property
    def message(self) -> str:
        return (
            f"{self.ref} is at version {self.found}, not {self.expected}: it changed after you "
            "read it. Read it again and redo your edit."
        )


@frozen
class ExternalIdTaken(Problem):
    """A change would give two notes of one project the same external id."""

    code = "external_id_taken"
    blame = Blame.CONFLICT

    external_id: str
    holder: str

    @property
    def message(self) -> str:
        return (
            f"The external_id {self.external_id!r} belongs to {self.holder}. "
            "Replace that note instead, or choose another external_id."
        )
