"""A fake embedder that needs no model. The test says which words are synonyms."""

from collections.abc import Iterable, Sequence
from hashlib import shake_128
from pathlib import Path

import numpy as np

from threadnote.effects.console import Console
from threadnote.effects.embedder import Encoder, ModelUnavailable, ModelUnusable
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.search.segment import Floats
from threadnote.pure.search.terms import word_terms

_DIMENSIONS = 384


class FakeEmbedder:
    """Texts are close when they share words, or words of one group: `FakeEmbedder(["car auto"])`.

    `embedded` lists every text that it was given. Set `broken` to make the model fail.
    """

    def __init__(self, synonyms: Iterable[str] = ()) -> None:
        self.embedded: list[str] = []
        self.broken = False
        self._same = {word: words[0] for words in map(word_terms, synonyms) for word in words}

    async def fetch(
        self, model: str, folder: Path, console: Console
    ) -> Outcome[str, ModelUnavailable | ModelUnusable]:
        return Success(shake_128(model.encode()).hexdigest(8))

    def load(self, folder: Path, fingerprint: str) -> Outcome[Encoder, ModelUnusable]:
        return Success(self)

    async def discard(self, folder: Path, keep: str | None = None) -> None:
        """There are no files to delete."""

    def embed(self, texts: Sequence[str]) -> Outcome[Floats, ModelUnusable]:
        if self.broken:
            return Failure(ModelUnusable("the fake was told to fail"))
        self.embedded += texts
        vectors = np.zeros((len(texts), _DIMENSIONS), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in word_terms(text) or [0]:
                noise = shake_128(str(self._same.get(word, word)).encode()).digest(_DIMENSIONS)
                vector += np.frombuffer(noise, np.int8) + np.float32(0.5)
        return Success(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
