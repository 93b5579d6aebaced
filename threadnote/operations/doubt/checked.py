"""A note as `check` gives it, and the notes that a check is about."""

from collections.abc import Iterable

from attrs import frozen

from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.baselines import ANCHORED
from threadnote.pure.code.assessment import DOUBTFUL, Assessment, CodeChange
from threadnote.pure.code.citation import CITING
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import (
    JudgedNote,
    Judgement,
    judged_fields,
    judged_fingerprint,
    opening,
)

_TEXT_SHOWN = 600


@frozen(kw_only=True)
class CheckedNote(JudgedNote):
    """A note as `check` reports it, with the evidence for its verdict.

    `evidence_state` is the worst of its citations' states, and `changes` are sorted by doubt. Pass
    `seen` to `confirm` to make sure that the note and its code have not changed since.
    """

    evidence: tuple[Assessment, ...]
    anchors: tuple[str, ...]
    changes: tuple[CodeChange, ...]
    seen: str


def most_doubted_first(judged: Iterable[tuple[Note, Judgement]]) -> list[CheckedNote]:
    checked = [
        CheckedNote(
            **judged_fields(note, judgement, opening(note.text, _TEXT_SHOWN)),
            evidence=judgement.evidence,
            anchors=judgement.code.anchors,
            changes=judgement.code.changes,
            seen=judged_fingerprint(note, judgement),
        )
        for note, judgement in judged
    ]
    return sorted(checked, key=lambda it: (-it.doubt, it.evidence_state not in DOUBTFUL))


def tied_notes(tx: Transaction, project: str | None, most: int) -> tuple[list[Note], int]:
    """The latest active notes with citations or anchors, and about how many are left out."""
    projects = [project, None] if project else None
    citing = Selection(projects=projects, statuses=["active"], labels=[CITING])
    notes = {note.id: note for note in tx.notes.newest(citing, most)}
    left = tx.notes.count(citing) - len(notes)
    keys = [key for key in tx.records.newest(ANCHORED, project, limit=most) if key[0] == "\t"]
    anchored = tx.notes.get_many(key[1:] for key in keys).values()
    notes |= {
        it.id: it for it in anchored if it.status == "active" and project in (None, it.project)
    }
    if len(keys) == most:
        left = max(left, tx.records.count(ANCHORED, "\t", scope=project) - most)
    return sorted(notes.values(), key=lambda note: note.updated_at)[::-1], left
