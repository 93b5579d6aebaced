"""Applying a team's files to the store, within a transaction.

A file can affect only the note tracked at its path, or a new note at the URI derived from that
path. The file's content is never used to find the note.
"""

from typing import Literal, TypeAlias

from attrs import evolve, frozen

from threadnote.effects.needs import WritesNotes
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.sharing.state import (
    CONFLICTS,
    SKIPPED,
    TRACKED,
    Conflict,
    Sent,
    Team,
    TeamFile,
    Tracked,
    agreed,
    is_unsent,
)
from threadnote.operations.notes.shared import TOUCHED
from threadnote.operations.notes.write import revise, write_draft
from threadnote.operations.project_names import spelling_of
from threadnote.pure.memory.draft import Vetted
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Success
from threadnote.pure.sharing.content import Content, content_of, merge, overlaid, with_content
from threadnote.pure.sharing.layout import shared_uri
from threadnote.pure.sharing.note_file import Incoming

Effect: TypeAlias = Literal["added", "updated", "removed", "conflict", "skipped"]


def respelled(tx: Transaction, said: Incoming) -> Incoming:
    """Respell the file's project in the letter case used locally, or recall would miss the note."""
    project = said.content.project
    return evolve(said, content=evolve(said.content, project=project and spelling_of(tx, project)))


@frozen
class Importer:
    env: WritesNotes
    tx: Transaction
    team: Team

    def take(self, arrival: TeamFile) -> Effect | None:
        """Import one file. Importing it again changes nothing."""
        arrival, key = self._respelled(arrival), self.team.key(arrival.path)
        self.tx.records.delete(SKIPPED, key)
        tracked = self.tx.records.get(TRACKED, key)
        if tracked is None or (note := self.tx.notes.get(tracked.note_id)) is None:
            return self._add(arrival)
        self.tx.records.delete(CONFLICTS, key)
        if arrival.blob == tracked.blob:
            return None
        if arrival.blob is None and not is_unsent(self.tx, note, tracked):
            self.release(note, arrival.path, archived=True)
            return "removed"
        if arrival.said and (merged := self._merged(note, tracked, arrival.said.content)):
            self.accept(note, arrival, merged)
            return "updated"
        self.tx.records.put(CONFLICTS, key, Conflict(note.id, arrival), about=[note.id])
        return "conflict"

    def _respelled(self, arrival: TeamFile) -> TeamFile:
        return evolve(arrival, said=arrival.said and respelled(self.tx, arrival.said))

    def _merged(self, note: Note, tracked: Tracked, theirs: Content) -> Content | None:
        mine = content_of(note)
        if tracked.blob is None:
            # Two people added the same path, so there is no common base to merge from.
            return theirs if mine.text == theirs.text else None
        return merge(agreed(self.tx, note, tracked.version), mine, theirs)

    def _add(self, arrival: TeamFile) -> Effect | None:
        if arrival.fault:
            self.tx.records.put(SKIPPED, self.team.key(arrival.path), arrival.fault)
            return "skipped"
        if (said := arrival.said) is None:
            return None
        # An import or a migration may have put a copy here before the team was joined.
        if copy := self.tx.notes.at_uri(self._uri(arrival.path)):
            self.accept(copy, arrival)
            return "updated"
        draft, uri = said.draft(self.env.time.now()), self._uri(arrival.path)
        draft = evolve(draft, authority="reviewed_shared", fixed_uri=uri)
        note = write_draft(self.env, self.tx, Vetted(draft, said.redacted), bulk=True).unwrap().note
        self._track(note, arrival)
        return "added"

    def settle(self, sent: Sent) -> None:
        """Update the store for one file of our own commit, once the remote has it."""
        if (note := self.tx.notes.get(sent.note_id)) is None:
            return
        file = self._respelled(sent.file)
        if (said := file.said) is None:
            self.release(note, file.path)
        else:
            then = agreed(self.tx, note, sent.version)
            self.accept(note, file, overlaid(then, content_of(note), said.content))

    def accept(self, note: Note, arrival: TeamFile, then: Content | None = None) -> Note:
        """Give the note the file's content and track it.

        `then` is a local edit to apply on top, which a later sync sends.

        Each step is stored as a version, so that the history has both sides of any merge.
        """
        assert arrival.said is not None
        uri, key = self.free_uri(arrival.path, note), self.team.key(arrival.path)
        before = self.tx.records.get(TRACKED, key)
        # Archiving a shared note is local only, so keep our status unless the file's status
        # changed.
        restated = arrival.said.status != (before.status if before else "active")
        shared = evolve(
            with_content(note, arrival.said.content),
            fixed_uri=uri,
            kind="durable",
            status=arrival.said.status if restated else note.status,
            authority="reviewed_shared",
            trust="inferred",
        )
        action = "synced" if note.fixed_uri else "published"
        revised = revise(self.env, self.tx, note, shared, action).unwrap()
        self._track(revised, arrival)
        self.tx.records.delete(CONFLICTS, key)
        if then is not None and then != arrival.said.content:
            merged = with_content(evolve(revised, cites=note.cites), then)
            return revise(self.env, self.tx, revised, merged, "merged").unwrap()
        if arrival.blob is not None:
            self.tx.records.delete(TOUCHED, note.id)
        return revised

    def release(self, note: Note, path: str, *, archived: bool = False) -> Note:
        """Make a shared note a personal one. It loses its topic if another note has that."""
        self.tx.records.delete(TRACKED, self.team.key(path))
        self.tx.records.delete(CONFLICTS, self.team.key(path))
        return self._made_personal(note, archived=archived)

    def free_uri(self, path: str, note: Note) -> str:
        """Return a path's URI for this note, archiving any other note that an import left there."""
        if (copy := self.tx.notes.at_uri(self._uri(path))) and copy.id != note.id:
            self._made_personal(copy, archived=True)
        return self._uri(path)

    def _made_personal(self, note: Note, *, archived: bool) -> Note:
        self.tx.records.delete(TOUCHED, note.id)
        own = evolve(note, fixed_uri=None, status="archived" if archived else note.status)
        revised = revise(self.env, self.tx, note, own, "unshared")
        if isinstance(revised, Success):
            return revised.unwrap()
        return revise(self.env, self.tx, note, evolve(own, topic=None), "unshared").unwrap()

    def _track(self, note: Note, arrival: TeamFile) -> None:
        tracked = Tracked(
            path=arrival.path,
            note_id=note.id,
            version=note.version,
            blob=arrival.blob,
            status=arrival.said.status if arrival.said else "active",
        )
        self.tx.records.put(TRACKED, self.team.key(arrival.path), tracked, about=[note.id])

    def _uri(self, path: str) -> str:
        return shared_uri(self.env.settings.user, self.team.name, path)
