"""The stored links and conflicts between notes, within a transaction."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.versions import written_at
from threadnote.pure.links.links import (
    Conflict,
    Link,
    closest_in_topic,
    lifts,
    may_conflict,
    pair_key,
)
from threadnote.pure.links.rival import RelatedNotes, Rival
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.owners import have_different_owners
from threadnote.pure.memory.summary import opening
from threadnote.pure.search.adjustment import Adjustment
from threadnote.pure.search.similarity import SIMILAR, similarity

LINKS = Collection("knowledge.link", Link)
# Stored separately from the other links, which recall reads only for its first candidate.
SUCCESSIONS = Collection("knowledge.succession", Link)
CONFLICTS = Collection("knowledge.conflict", Conflict)
DISMISSED = Collection("knowledge.dismissed_conflict", bool)


NEIGHBOURS = 4


def neighbours_of(tx: Transaction, note: Note, most: int = NEIGHBOURS) -> list[Note]:
    """The active notes, global or of its project, that share its rarest words. Closest first."""
    ids = tx.index.similar(note, most)
    found = filter(None, map(tx.notes.get_many(ids).get, ids))
    return [other for other in found if not have_different_owners(note, other)]


def _collection_of(link: Link) -> Collection[Link]:
    return SUCCESSIONS if link.type == "supersedes" else LINKS


def add_link(tx: Transaction, link: Link) -> bool:
    """Store a link, unless it is known. A stated one takes the place of an automatic one."""
    known = tx.records.get(_collection_of(link), link.key)
    turned = known is not None and link.type == "supersedes" and known.source != link.source
    if known and not turned and (known.origin == "stated" or link.origin != "stated"):
        return False
    tx.records.put(_collection_of(link), link.key, link, about=(link.source, link.target))
    return True


def links_of(tx: Transaction, note_ids: Sequence[str]) -> list[Link]:
    both = (SUCCESSIONS, LINKS)
    return [link for each in both for link in tx.records.about(each, note_ids).values()]


def add_conflict(tx: Transaction, conflict: Conflict, project: str | None) -> None:
    ends = (conflict.older, conflict.newer)
    tx.records.put(
        CONFLICTS, pair_key(*ends), conflict, scope=project or "", at=conflict.found_at, about=ends
    )


def state_link(tx: Transaction, link: Link, source: Note, target: Note) -> bool:
    """Store a link that somebody stated. It may open a conflict, or settle one."""
    pair = pair_key(source.id, target.id)
    if link.type == "supersedes":
        tx.records.delete(CONFLICTS, pair)
    elif link.type == "contradicts" and source.status == target.status == "active":
        older, newer = sorted((target, source), key=lambda note: written_at(tx, note))
        reason = link.comment or "stated to contradict"
        conflict = Conflict(
            older=older.id, newer=newer.id, kind="stated", reason=reason, found_at=link.at
        )
        add_conflict(tx, conflict, source.project or target.project)
    return add_link(tx, link)


def conflicts_as_links(tx: Transaction, note_ids: Sequence[str]) -> list[Link]:
    return [
        Link(
            source=each.newer,
            target=each.older,
            type="contradicts",
            origin="detected",
            comment=each.reason,
            at=each.found_at,
        )
        for each in tx.records.about(CONFLICTS, note_ids).values()
    ]


def conflict_between(tx: Transaction, first: Note, second: Note, now: datetime) -> Conflict | None:
    """Detect a conflict between two notes, unless it has been settled or dismissed.

    If their dates are equal, `second` counts as the newer.
    """
    from threadnote.pure.links.contradiction import disagreement

    if not disagreement(first, second):
        return None
    older, newer = sorted((first, second), key=lambda note: written_at(tx, note))
    found = disagreement(older, newer)
    if not found or _is_answered(tx, pair_key(first.id, second.id)):
        return None
    return Conflict(older=older.id, newer=newer.id, found_at=now, **found._asdict())


def _is_answered(tx: Transaction, pair: str) -> bool:
    settled = tx.records.get(SUCCESSIONS, f"{pair}\tsupersedes")
    return bool(settled or tx.records.get(DISMISSED, pair))


def drop_answered_conflicts(tx: Transaction, note_ids: Sequence[str]) -> None:
    """Close those of the notes' conflicts that somebody has settled or dismissed."""
    for pair in tx.records.about(CONFLICTS, note_ids):
        if _is_answered(tx, pair):
            tx.records.delete(CONFLICTS, pair)


def record_conflicts(tx: Transaction, note: Note, others: Iterable[Note], now: datetime) -> None:
    for other in others:
        conflict = conflict_between(tx, other, note, now)
        if conflict and not tx.records.get(CONFLICTS, pair_key(note.id, other.id)):
            add_conflict(tx, conflict, note.project or other.project)


def find_conflicts(tx: Transaction, note: Note, now: datetime) -> None:
    if may_conflict(note):
        record_conflicts(tx, note, neighbours_of(tx, note), now)


def compare(tx: Transaction, note: Note, now: datetime, *, repeat: bool) -> RelatedNotes:
    """Compare a note that was just written with its neighbours, and record conflicts and a link.

    For a `repeat`, it returns the conflicts found by the first write, so that a retry gets the same
    reply.
    """
    # Every handoff of a repository reads much like the rest.
    neighbours = [] if repeat or note.kind == "handoff" else neighbours_of(tx, note)
    if not (neighbours or repeat):
        return RelatedNotes()
    record_conflicts(tx, note, neighbours, now)
    rivals = rivals_of(tx, note)
    taken = {rival.id for rival in rivals}
    scored = [(similarity(note.text, it.text), it) for it in neighbours if it.id not in taken]
    if note.status == "active" and (closest := closest_in_topic(scored)):
        add_link(tx, Link(source=note.id, target=closest.id, origin="topic", at=now))
    return RelatedNotes(rivals, tuple(other for score, other in scored if score >= SIMILAR))


def rivals_of(tx: Transaction, note: Note) -> tuple[Rival, ...]:
    conflicts = tx.records.about(CONFLICTS, [note.id]).values()
    if not conflicts:
        return ()
    by_other = {each.older if each.newer == note.id else each.newer: each for each in conflicts}
    others = sorted(tx.notes.get_many(by_other).values(), key=lambda other: other.updated_at)
    return tuple(
        Rival(
            id=other.id,
            uri=other.uri,
            external_id=other.external_id,
            title=other.title,
            excerpt=opening(other.text),
            kind=by_other[other.id].kind,
            reason=by_other[other.id].reason,
            overlap=by_other[other.id].overlap,
            newer=by_other[other.id].newer == other.id,
        )
        for other in reversed(others)
    )


def review_conflicts(tx: Transaction, before: Note, note: Note) -> None:
    """Find a revised note's conflicts anew, if its words or its status changed."""
    reworded = (before.text, before.project, before.kind) != (note.text, note.project, note.kind)
    if not reworded and before.status == note.status:
        return
    if note.status == "active" and before.status != "active":
        for key, link in tx.records.about(SUCCESSIONS, [note.id]).items():
            if link.target == note.id:
                tx.records.delete(SUCCESSIONS, key)
    for key in tx.records.about(CONFLICTS, [note.id]):
        tx.records.delete(CONFLICTS, key)
    if reworded:
        for key in tx.records.about(DISMISSED, [note.id]):
            tx.records.delete(DISMISSED, key)
    find_conflicts(tx, note, note.updated_at)


def weigh_links(tx: Transaction, notes: Sequence[Note], as_of: datetime | None) -> list[Adjustment]:
    """Boost the recall candidates that are linked to the first. `notes` must be best first."""
    ids = [note.id for note in notes]
    links = tx.records.about(LINKS, ids[:1]).values()
    return list(lifts(ids, (link for link in links if as_of is None or link.at <= as_of)))
