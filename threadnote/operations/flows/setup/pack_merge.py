"""Merging a pack's notes and records into a home, without overwriting any that it has."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, TypeAlias

from attrs import evolve

from threadnote.effects.needs import HasSettings, WritesNotes
from threadnote.effects.store.records import RawRecord
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.write import write_history
from threadnote.pure.encoding import to_json
from threadnote.pure.memory import revision
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.labels import topic_label
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import holds_topic, uris_for
from threadnote.pure.setup.pack import Record, Version
from threadnote.pure.setup.pack_screen import is_same_version

# `archived`: imported, but not as active, since another note has its topic or external id.
# `differing`: not imported, since both homes have changed it. Ours is kept.
MergeStatus: TypeAlias = Literal["added", "updated", "known", "archived", "differing"]


def merge_note(
    env: WritesNotes, tx: Transaction, history: Sequence[Version], moved_to: str | None
) -> tuple[MergeStatus, Note]:
    """Add a note, fast-forward it or leave it, as git would. Gives the note as it now stands."""
    theirs = [version.note for version in history]
    ours = list(replay(tx.notes.journal(theirs[-1].id)))
    if not all(map(is_same_version, ours, theirs)):
        return "differing", ours[-1]
    if len(ours) >= len(theirs):
        return "known", ours[-1]
    last = theirs[-1]
    wanted = revision.placed(evolve(last, fixed_uri=moved_to), moved_to) if moved_to else last
    if wanted.fixed_uri and (holder := _holder(tx, wanted)):
        return ("known" if holder.text == last.text else "differing"), holder
    placed = next((it for it in _placements(env, tx, wanted) if not _holder(tx, it)), None)
    if placed is None:
        return "differing", last
    steps = [(each.note, each.action, each.by) for each in history[len(ours) :]]
    if placed != last:
        placed = revision.as_next_version(last, placed, env.time.now())
        steps.append((placed, "imported", env.settings.author))
    write_history(tx, ours[-1] if ours else None, steps)
    return ("archived" if placed.status != last.status else "updated" if ours else "added"), placed


def merge_records(tx: Transaction, read: Callable[[], Iterable[Record]]) -> Counter[MergeStatus]:
    """Add the records that are not here yet, except those about a note that is not here.

    If both homes have, say, a different workflow run under one name, none of the pack's steps
    may be added to ours. So the records are read twice: first, to find such families.
    """
    clashing = {_family(record) for record in read() if _compared(tx, record) == "differing"}
    counts: Counter[MergeStatus] = Counter()
    for record in read():
        if (status := _compared(tx, record)) == "added":
            orphan = len(tx.notes.get_many(record.about)) < len(set(record.about))
            if orphan or (not record.about and _family(record) in clashing):
                status = "differing"
            else:
                tx.records.put_raw(_raw(record))
        counts[status] += 1
    return counts


def _family(record: Record) -> tuple[str, str]:
    """Identify a record's group. A run and its steps, say, share a key up to the tab."""
    return record.collection.partition(".")[0], record.key.partition("\t")[0]


def _compared(tx: Transaction, record: Record) -> MergeStatus:
    if (ours := tx.records.body_of(record.collection, record.key)) is None:
        return "added"
    return "known" if json.loads(ours) == record.body else "differing"


def _raw(record: Record) -> RawRecord:
    body = to_json(record.body)
    return RawRecord(record.collection, record.key, record.scope, record.at, body, record.about)


def _placements(env: HasSettings, tx: Transaction, note: Note) -> Iterator[Note]:
    """Yield the note at each possible URI, best first; archived if its topic or id is taken."""
    if note.external_id and _other(note, tx.notes.with_external_id(note.project, note.external_id)):
        note = evolve(note, status="archived", external_id=None)
    elif note.topic and holds_topic(note) and not note.external_id and _topic_taken(tx, note):
        note = evolve(note, status="archived")
    else:
        yield note
    for uri in uris_for(env.settings.user, note):
        yield revision.placed(note, uri)


def _topic_taken(tx: Transaction, note: Note) -> bool:
    holders = tx.notes.labelled(topic_label(note.kind, note.project, note.topic or ""))
    return any(_other(note, holder) for holder in holders)


def _holder(tx: Transaction, note: Note) -> Note | None:
    return _other(note, tx.notes.at_uri(note.uri))


def _other(note: Note, found: Note | None) -> Note | None:
    return found if found and found.id != note.id else None
