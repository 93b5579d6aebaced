"""The search by meaning within one recall."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from threadnote.effects.embedder import ModelUnusable
from threadnote.effects.env import Env
from threadnote.effects.store.index_snapshot import Reader
from threadnote.effects.store.service import Transaction
from threadnote.operations.search.installation import installation_in
from threadnote.operations.search.model import Model, model_for
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure
from threadnote.pure.search.conversation import without_speakers
from threadnote.pure.search.meaning import MOST_PASSAGES, PASSAGE_LENGTH, IndexVectors, Meaning
from threadnote.pure.search.query import Query
from threadnote.pure.search.segment import CONTENT, VERSION, Ints, content_key
from threadnote.pure.search.view import View

# A recall embeds the notes in its scope that have no vector yet, if there are at most `FEW`. With
# more, it embeds only the newest, and leaves the rest to a background task.
FEW = 200
_NEWEST = 8
_CHARACTERS_EACH = 1000


@frozen
class Semantic:
    """The semantic part of one recall.

    `meaning` is None for a lexical search. `waiting` counts the notes that have no vector.
    """

    meaning: Meaning | None = None
    model: Model | None = None
    waiting: int = 0
    warnings: tuple[str, ...] = ()


_LEXICAL = Semantic()


def search_by_meaning(
    env: Env, tx: Transaction, reader: Reader, view: View, query: Query, mode: str
) -> Semantic:
    """Embed the query and load the vectors that a search by meaning needs.

    It never fails: without a working model the search is lexical, and a warning says why.
    """
    if mode == "lexical" or not query.words:
        return _LEXICAL
    if (installation := installation_in(tx)) is None:
        return _LEXICAL if mode == "auto" else _without(ModelUnusable("none is installed"))
    model = model_for(env, installation)
    if isinstance(model, Failure):
        return _without(model.failure())
    meaning = _meaning_of(tx, reader, view, query, model.unwrap(), patient=mode == "hybrid")
    if isinstance(meaning, Failure):
        return _without(meaning.failure())
    waiting = len(_lacking(meaning.unwrap().embedded, view))
    warning = (
        f"Notes not yet embedded, and so searched by their words alone: {waiting:,}. "
        "To embed them now, run `threadnote embeddings install`."
    )
    return Semantic(meaning.unwrap(), model.unwrap(), waiting, (warning,) if waiting else ())


def _without(problem: ModelUnusable) -> Semantic:
    return Semantic(warnings=(f"Searched by words alone. {problem.message}",))


@fallible
def _meaning_of(
    ok: Ok[ModelUnusable],
    tx: Transaction,
    reader: Reader,
    view: View,
    query: Query,
    model: Model,
    *,
    patient: bool,
) -> Meaning:
    """Embed a query, and notes that have no vector yet. With `patient`, embed more such notes."""
    vectors = ok(model.encoder.embed([without_speakers(reader, view, query)]))
    embedded = ok(_embedded(tx, reader, view, model, patient=patient))
    return Meaning(embedded, vectors[0], model.installation.chance)


@fallible
def _embedded(
    ok: Ok[ModelUnusable],
    tx: Transaction,
    reader: Reader,
    view: View,
    model: Model,
    *,
    patient: bool,
) -> IndexVectors:
    memory = model.memory(tx)
    embedded = memory.embedded(tx.index.vectors, reader)
    missing = _lacking(embedded, view)
    if not len(missing):
        return embedded
    few = FEW * 25 if patient else FEW
    slots, room = (missing, few) if len(missing) <= few else (missing[-_NEWEST:], _NEWEST)
    made = ok(model.embed(_affordable(_notes_at(tx, reader, slots), room * _CHARACTERS_EACH)))
    model.unsaved.update({each.content: each for each in made})
    memory.add({each.content: each.data for each in made})
    return memory.embedded(tx.index.vectors, reader)


def _lacking(embedded: IndexVectors, view: View) -> Ints:
    """The visible slots that have no vector."""
    return np.flatnonzero(view.visible & (embedded.counts == 0))


def _affordable(notes: Sequence[Note], characters: int) -> list[Note]:
    chosen = []
    for note in sorted(notes, key=lambda note: len(note.text)):
        if (characters := characters - min(len(note.text), MOST_PASSAGES * PASSAGE_LENGTH)) >= 0:
            chosen.append(note)
    return chosen


def _notes_at(tx: Transaction, reader: Reader, slots: Ints) -> list[Note]:
    """The notes of some slots, each with the text that its slot has."""
    rows = reader.rows(slots.tolist())
    current = tx.notes.get_many(note_id for note_id, _ in rows)
    notes = []
    for note_id, row in rows:
        note = current[note_id]
        if content_key(note) != row[CONTENT]:
            note = tx.notes.at(note_id, row[VERSION]) or note
        notes.append(note)
    return notes
