"""Sets of notes and questions: a folder with notes.jsonl and questions.jsonl."""

import json
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import frozen

import threadnote
from threadnote.client import Client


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


@asynccontextmanager
async def store_of(notes: Iterable[dict], *, hybrid: bool) -> AsyncIterator[Client]:
    """A scratch home that holds some notes."""
    with TemporaryDirectory() as folder:
        async with threadnote.open(Path(folder, "home")) as tn:
            (await tn.import_(write_rows(Path(folder, "notes.jsonl"), notes))).unwrap()
            if hybrid:
                (await tn.embeddings_install()).unwrap()
            yield tn


def _rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]
