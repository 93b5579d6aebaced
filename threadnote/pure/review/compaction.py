"""Choosing the notes to archive. Only certain cases are chosen, and nothing is erased."""

from collections.abc import Container, Iterator, Sequence
from datetime import datetime, timedelta
from typing import Literal, TypeAlias

from attrs import frozen

from threadnote.pure.handoff.text import branch_of, is_snapshot
from threadnote.pure.memory.note import Note

Cause: TypeAlias = Literal["duplicate", "older_handoff", "old_handoff", "old_trial", "expired"]

CAUSES: dict[Cause, str] = {
    "duplicate": "the same text as",
    "older_handoff": "followed by",
    "old_handoff": "a handoff over 30 days old",
    "old_trial": "a smoke note over 7 days old",
    "expired": "past its end date",
}

_HANDOFFS_LAST = timedelta(days=30)
_TRIALS_LAST = timedelta(days=7)


@frozen
class Retirement:
    """A note to archive, and why. `kept` is the note that makes it redundant, if any."""

    note: Note
    cause: Cause
    kept: Note | None = None


def is_own(note: Note) -> bool:
    """Whether compaction may archive a note.

    Seeded and shared notes, and those with an external id, are maintained elsewhere.
    """
    return note.fixed_uri is None and note.external_id is None


def retirements(notes: Sequence[Note], pinned: Container[str], now: datetime) -> list[Retirement]:
    """Choose the notes to archive from one project's active notes, given newest first."""
    found: dict[str, Retirement] = {}
    for rule in (_outlived, _older_handoffs, _duplicates):
        # A note that is being archived must not be the reason for archiving another.
        staying = [note for note in notes if is_own(note) and note.id not in found]
        found |= {it.note.id: it for it in rule(staying, pinned, now) if it.note.id not in pinned}
    return list(found.values())


def _outlived(notes: Sequence[Note], _: Container[str], now: datetime) -> Iterator[Retirement]:
    for note in notes:
        if note.valid_to and note.valid_to < now:
            yield Retirement(note, "expired")
        elif note.kind == "smoke" and now - note.updated_at > _TRIALS_LAST:
            yield Retirement(note, "old_trial")


def _older_handoffs(
    notes: Sequence[Note], _: Container[str], now: datetime
) -> Iterator[Retirement]:
    """Retire handoffs that are old, or that a newer one on the same branch follows.

    A handoff with its own topic is a separate thread of work, and is retired only for its age.
    """
    latest: dict[str | None, Note] = {}
    for note in notes:
        if note.kind != "handoff":
            continue
        branch = branch_of(note)
        if (note.topic is None or is_snapshot(note)) and branch in latest:
            yield Retirement(note, "older_handoff", latest[branch])
        elif latest and now - note.updated_at > _HANDOFFS_LAST:
            yield Retirement(note, "old_handoff")
        elif not is_snapshot(note):
            # An automatic snapshot never replaces a handoff that somebody wrote.
            latest.setdefault(branch, note)


def _duplicates(notes: Sequence[Note], pinned: Container[str], _: datetime) -> Iterator[Retirement]:
    """Retire duplicates, if the copy that stays has all their tags, references and citations."""

    def worth(note: Note) -> tuple[bool, bool, int, bool]:
        return note.id in pinned, note.trust == "approved", len(_attached(note)), bool(note.topic)

    keepers: dict[tuple[str, str], Note] = {}
    for note in sorted(notes, key=worth, reverse=True):
        kept = keepers.setdefault((note.kind, " ".join(note.text.split())), note)
        if kept is not note and _attached(note) <= _attached(kept):
            yield Retirement(note, "duplicate", kept)


def _attached(note: Note) -> set[str]:
    return {*note.tags, *note.references, *map(str, note.cites), *map(str, note.quotes)}
