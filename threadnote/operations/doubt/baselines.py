"""Where baselines are stored. Every recall loads this, so it loads nothing that reads code."""

from collections.abc import Iterable

from attrs import evolve

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.code.baseline import Baseline, applicable_baselines, key_of, with_baseline
from threadnote.pure.memory.note import Note

# By note id.
BASELINES: Collection[list[Baseline]] = Collection("code.baselines", list[Baseline])
# The notes that have anchors: under "path\tid" for each file, and under "\tid" by project and date.
ANCHORED = Collection("code.anchored", bool)


def baselines_of(tx: Transaction, notes: Iterable[Note]) -> dict[str, list[Baseline]]:
    """Load the baselines that apply to each note's current version, by id, where there are any."""
    by_id = {note.id: note for note in notes}
    stored = tx.records.get_many(BASELINES, by_id)
    return {
        key: found
        for key, each in stored.items()
        if (found := applicable_baselines(by_id[key], each))
    }


def add_baseline(tx: Transaction, note: Note, baseline: Baseline) -> None:
    put_baselines(tx, note, with_baseline(tx.records.get(BASELINES, note.id) or [], baseline))


def carried_baselines(tx: Transaction, earlier: Note, note: Note) -> list[Baseline]:
    """Carry over the baselines of a note's earlier version, rekeying the latest for this one."""
    held = applicable_baselines(earlier, tx.records.get(BASELINES, note.id) or [])
    return [evolve(held[0], key=key_of(note)), *held[1:]] if held else []


def put_baselines(tx: Transaction, note: Note, stored: list[Baseline]) -> None:
    tx.records.put(BASELINES, note.id, stored, about=[note.id])
    anchors = [it for each in applicable_baselines(note, stored) for it in each.anchoring.anchors]
    quoted = {it.path for each in applicable_baselines(note, stored) for it in each.quotes or ()}
    for path in {it.subject for it in anchors} - {""} | quoted:
        tx.records.put(ANCHORED, f"{path}\t{note.id}", True, about=[note.id])
    if anchors or quoted:
        scope, at = note.project or "", note.updated_at
        tx.records.put(ANCHORED, f"\t{note.id}", True, scope=scope, at=at, about=[note.id])


def anchored_ids(tx: Transaction, prefix: str = "\t") -> set[str]:
    """Return the ids of notes ever anchored at a path with this prefix; by default, at any."""
    return {key.rpartition("\t")[2] for key in tx.records.scan(ANCHORED, prefix)}
