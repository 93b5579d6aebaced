"""Load the installed embedding model, and cache it for a client."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from threadnote.effects.embedder import Encoder, ModelUnusable
from threadnote.effects.env import Env
from threadnote.effects.needs import HasSettings
from threadnote.effects.store.service import Transaction
from threadnote.effects.store.vectors_memory import VectorMemory
from threadnote.operations.search.installation import Installation, installation_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.search.meaning import encode, passages
from threadnote.pure.search.segment import content_key


class Vector(NamedTuple):
    """The encoded rows of one version of a note."""

    note_id: str
    content: int
    data: bytes


class Model:
    """A loaded model and its vectors. `unsaved` holds those computed but not yet stored."""

    def __init__(self, installation: Installation, encoder: Encoder) -> None:
        self.installation = installation
        self.encoder = encoder
        self._memory: VectorMemory | None = None
        self.unsaved: dict[int, Vector] = {}

    def memory(self, tx: Transaction) -> VectorMemory:
        if self._memory is None:
            model = self.installation
            self._memory = tx.vector_memory(model.fingerprint, model.dimensions)
        return self._memory

    @fallible
    def embed(self, ok: Ok[ModelUnusable], notes: Sequence[Note]) -> list[Vector]:
        """Compute the vectors of some notes. This blocks."""
        vectors = []
        for note in notes:
            embedded = ok(self.encoder.embed(passages(note)))
            vectors.append(Vector(note.id, content_key(note), encode(embedded)))
        return vectors

    def save(self, tx: Transaction, vectors: Sequence[Vector]) -> Outcome[None, ModelUnusable]:
        """Store vectors, skipping those of notes that were forgotten in the meantime."""
        if installation_in(tx) != self.installation:
            return Failure(ModelUnusable("it was removed or replaced while it was at work"))
        notes = tx.notes.get_many(each.note_id for each in vectors)
        kept = {each.content: each.data for each in vectors if each.note_id in notes}
        tx.index.vectors.put(self.installation.fingerprint, kept)
        tx.index_vectors(self.installation.fingerprint, self.installation.dimensions)
        return Success(None)


class _Holder:
    def __init__(self) -> None:
        self.lock = Lock()
        self.model: Model | None = None


def models_folder(env: HasSettings) -> Path:
    return env.settings.home / "embeddings"


@fallible
def model_for(ok: Ok[ModelUnusable], env: Env, installation: Installation) -> Model:
    """Load the model and cache it. This blocks.

    A failure is not cached, so a repaired model works at once.
    """
    holder = env.common(_Holder, _Holder)
    with holder.lock:
        if holder.model is None or holder.model.installation != installation:
            loaded = ok(env.embedder.load(models_folder(env), installation.fingerprint))
            holder.model = Model(installation, loaded)
        return holder.model
