"""How the dependencies between projects bear on a recall over several of them."""

from collections.abc import Sequence

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes.project_names import project_of
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.search.adjustment import Adjustment

# For each project, the others that it depends on.
DEPENDENCIES: Collection[list[str]] = Collection("seeding.dependencies", list[str])


def weigh_dependencies(
    tx: Transaction, query: str, repository: Repository | None, notes: Sequence[Note]
) -> Sequence[Adjustment]:
    """Favour the projects next to the one that the caller stands in, or that the query names."""
    if len({note.project for note in notes} - {None}) < 2:
        return ()
    if not (edges := tx.records.scan(DEPENDENCIES)):
        return ()
    from threadnote.pure.seeding.nearness import adjustments

    return adjustments(edges, project_of(tx, None, repository), query, notes)


def make_room(notes: Sequence[Note]) -> Sequence[Adjustment]:
    """A project's documents use its words so often that they would crowd out remembered notes."""
    seeded = [note for note in notes if note.source == "seed"]
    if len(seeded) == len(notes):
        return ()
    detail = "other sections of the documents rank higher"
    return [
        Adjustment(note_id=it.id, code="crowding", factor=0.8, detail=detail) for it in seeded[2:]
    ]
