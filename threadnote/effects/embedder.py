"""The embedder: fetches a sentence-embedding model, and turns texts into vectors with it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import trio
from attrs import frozen

from threadnote.effects.console import Console
from threadnote.pure.outcome import Outcome, Problem
from threadnote.pure.search.segment import Floats

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_MODEL_SIZE = "23 MB"


@frozen
class ModelUnavailable(Problem):
    """The model's files could not be fetched. If they were but do not run, see ModelUnusable."""

    code = "model_unavailable"

    model: str
    detail: str

    @property
    def message(self) -> str:
        return (
            f"Cannot get the embedding model {self.model}: {self.detail}. Give a Hugging Face "
            "name, or a folder, that has tokenizer.json and an ONNX model."
        )


@frozen
class ModelUnusable(Problem):
    """The model is missing or broken, or the libraries that run it are not installed."""

    code = "model_unusable"

    detail: str
    remedy: str = "Run `threadnote embeddings install`"

    @property
    def message(self) -> str:
        return f"The embedding model cannot be used: {self.detail}. {self.remedy}."


class Encoder(Protocol):
    def embed(self, texts: Sequence[str]) -> Outcome[Floats, ModelUnusable]:
        """Return a unit vector for each text, independent of the other texts in the batch.

        This call blocks, and is thread-safe.
        """


class Embedder(Protocol):
    """Fetches, loads and deletes embedding models.

    Models are kept in `folder`, each under a fingerprint of its files.
    """

    async def fetch(
        self, model: str, folder: Path, console: Console
    ) -> Outcome[str, ModelUnavailable | ModelUnusable]:
        """Copy a model from the hub or from a folder, and give its fingerprint."""

    def load(self, folder: Path, fingerprint: str) -> Outcome[Encoder, ModelUnusable]:
        """Open a fetched model. It blocks, and never reaches the network."""

    async def discard(self, folder: Path, keep: str | None = None) -> None:
        """Delete the fetched models, except the one with the fingerprint `keep`."""


class LiveEmbedder:
    """ONNX models, run on the CPU. Its libraries are imported on first use."""

    async def fetch(
        self, model: str, folder: Path, console: Console
    ) -> Outcome[str, ModelUnavailable | ModelUnusable]:
        from threadnote.effects.embedder_files import fetch

        # A download cannot be interrupted, but it only ever renames a finished copy into place.
        return await trio.to_thread.run_sync(fetch, model, folder, console, abandon_on_cancel=True)

    def load(self, folder: Path, fingerprint: str) -> Outcome[Encoder, ModelUnusable]:
        from threadnote.effects.embedder_onnx import load

        return load(folder / fingerprint)

    async def discard(self, folder: Path, keep: str | None = None) -> None:
        from threadnote.effects.embedder_files import discard

        await trio.to_thread.run_sync(discard, folder, keep)


def needs_extra(error: ImportError) -> ModelUnusable:
    return ModelUnusable(
        f"{error.name} is not installed", "Install it with `pip install 'threadnote[semantic]'`"
    )


def first_line(error: Exception) -> str:
    """Return the first line of a library's error, without the long advice that may follow."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")
