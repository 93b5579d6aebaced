"""Which embedding model finds the right note most often, by meaning alone.

    python -m benchmarks.embedding_models SETS MODEL...

A MODEL is a Hugging Face name or a folder. One that wants prefixes has them after it, as in
"e5-small-v2|query: |passage: ". SETS holds the sets for recall, of which a sample is used, and
moments-dev.
"""

import json
import random
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import NamedTuple

from benchmarks.recall_sets import DataSet, read_sets
from benchmarks.timing import print_table
from threadnote.effects.console import SilentConsole
from threadnote.effects.embedder import Encoder
from threadnote.effects.embedder_files import fetch
from threadnote.effects.embedder_onnx import load
from threadnote.pure.search.meaning import PASSAGE_LENGTH
from threadnote.pure.search.measures import mean, reciprocal_rank

QUESTIONS, NOTES = 150, 400


class Sample(NamedTuple):
    """Texts by id, and questions with the ids that answer each."""

    name: str
    texts: dict[str, str]
    questions: list[tuple[str, list[str]]]


def sample_of(data: DataSet) -> Sample:
    """Some questions of a set's first project, their answers, and other notes to hide those."""
    draw, project = random.Random(0), data.answerable[0]["project"]
    asked = [it for it in data.answerable if it["project"] == project]
    asked = draw.sample(asked, min(QUESTIONS, len(asked)))
    answers = {name for it in asked for name in it["relevant"]}
    notes = [it for it in data.notes if it["project"] == project]
    notes.sort(key=lambda it: (it["external_id"] not in answers, draw.random()))
    texts = {it["external_id"]: it["text"] for it in notes[: max(NOTES, len(answers))]}
    return Sample(data.name, texts, [(it["query"], it["relevant"]) for it in asked])


def moments_in(folder: Path) -> Iterator[Sample]:
    for path in sorted(folder.glob("*.json")):
        notes = json.loads(path.read_text())["notes"]
        texts = {it["id"]: f"{'; '.join(it['when'])}: {it['text']}" for it in notes}
        asked = [(it["question"], [it["id"]]) for it in notes if "question" in it]
        yield Sample(folder.name, texts, asked)


def ranks(encoder: Encoder, sample: Sample, asking: str = "", stating: str = "") -> Iterator[float]:
    ids, texts = [*sample.texts], [stating + it[:PASSAGE_LENGTH] for it in sample.texts.values()]
    vectors = encoder.embed(texts).unwrap()
    for query, relevant in sample.questions:
        order = (-vectors @ encoder.embed([asking + query]).unwrap()[0]).argsort()[:10]
        yield reciprocal_rank([ids[at] for at in order], relevant)


def measure(model: str, samples: list[Sample], names: list[str]) -> list:
    name, *prefixes = model.split("|")
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, fetch(name, Path(scratch), SilentConsole()).unwrap())
        size = sum(it.stat().st_size for it in folder.glob("*.onnx"))
        encoder, start = load(folder).unwrap(), process_time()
    found = {each: [] for each in names}
    for sample in samples:
        found[sample.name] += ranks(encoder, sample, *prefixes)
    scores = [mean(each) for each in found.values()]
    return [name, *scores, mean(scores), f"{size / 1e6:.0f} MB", f"{process_time() - start:.0f} s"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("models", nargs="+")
    options = parser.parse_args()
    samples = [*map(sample_of, read_sets(options.sets)), *moments_in(options.sets / "moments-dev")]
    names = list(dict.fromkeys(it.name for it in samples))
    rows = [measure(model, samples, names) for model in options.models]
    print_table(["MRR", *names, "mean", "size", "CPU time"], rows)


if __name__ == "__main__":
    main()
