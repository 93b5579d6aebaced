"""Sets of notes and questions: a folder with notes.jsonl and questions.jsonl."""

import json
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from attrs import frozen

import threadnote
from threadnote.client import Client
from threadnote.effects.embedder import LiveEmbedder
from threadnote.pure.outcome import Outcome, Success

_vectors: dict[str, np.ndarray] = {}


@frozen
class DataSet:
    name: str
    notes: list[dict]
    questions: list[dict]

    @property
    def answerable(self) -> list[dict]:
        return [question for question in self.questions if question["relevant"]]

    @property
    def is_dialogue(self) -> bool:
        return "session" in self.notes[0]


def read_set(folder: Path) -> DataSet:
    return DataSet(folder.name, _rows(folder / "notes.jsonl"), _rows(folder / "questions.jsonl"))


def read_sets(folder: Path) -> list[DataSet]:
    """Every set in a folder's subfolders."""
    found = [read_set(path.parent) for path in sorted(folder.glob("*/questions.jsonl"))]
    if not found:
        raise SystemExit(f"{folder} has no subfolder with notes.jsonl and questions.jsonl")
    return found


def write_rows(path: Path, rows: Iterable[dict]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


class RememberingEmbedder(LiveEmbedder):
    """The real model, but each text is embedded once, however often it is asked."""

    def load(self, folder: Path, fingerprint: str) -> Outcome:
        self._encoder = super().load(folder, fingerprint).unwrap()
        return Success(self)

    def embed(self, texts: Sequence[str]) -> Outcome:
        for text in texts:
            if text not in _vectors:
                _vectors[text] = self._encoder.embed([text]).unwrap()[0]
        return Success(np.array([_vectors[text] for text in texts]))


@asynccontextmanager
async def store_of(notes: Iterable[dict], *, hybrid: bool) -> AsyncIterator[Client]:
    """A scratch home that holds some notes."""
    with TemporaryDirectory() as folder:
        async with threadnote.open(Path(folder, "home"), embedder=RememberingEmbedder()) as tn:
            (await tn.import_(write_rows(Path(folder, "notes.jsonl"), notes))).unwrap()
            if hybrid:
                (await tn.embeddings_install()).unwrap()
            yield tn


def _rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]
