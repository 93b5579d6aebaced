"""How often recall finds the right notes, beside FTS5, bm25s and the embedding alone.

    python -m benchmarks.recall_quality SETS [--lexical] [--ablate | --cross-validate]

SETS is a folder of sets, each a folder with notes.jsonl and questions.jsonl.
"""

import random
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import trio
from attrs import asdict, evolve

from benchmarks.recall_peers import Bm25s, Fts5
from benchmarks.recall_sets import DataSet, read_sets, store_of
from benchmarks.timing import print_table
from threadnote.client import Client
from threadnote.operations.flows.recall import answer
from threadnote.operations.search.installation import installation_in
from threadnote.operations.search.model import model_for
from threadnote.operations.search.request import Recall
from threadnote.pure.search.measures import mean, recall_at, reciprocal_rank
from threadnote.pure.search.tuning import TUNING, Tuning

Rankings = list[list[str]]

DRAWS = 20
ABLATIONS = {
    "neighbouring turns": {"neighbours": ()},
    "the session's best": {"session": 0},
    "speaker": {"speaker": 0},
    "shape of a turn": {"opens_session": 0, "only_asks": 0},
    "dates": {"date": 0},
    "time words for 'when'": {"tells_when": 0},
    "one-letter slips": {"corrected": 0},
    "phrases": {"phrase": 0},
    "opening words": {"opening": 0},
    "files": {"files": 0},
    "less meaning for reports": {"meaning_of_reports": TUNING.meaning},
    "favouring rare words": {"rarity": 1},
}


def figures(data: DataSet, rankings: Rankings) -> list[float]:
    pairs = list(zip(rankings, (each["relevant"] for each in data.answerable), strict=True))
    measures = (partial(recall_at, 5), partial(recall_at, 10), reciprocal_rank)
    return [mean([measure(*pair) for pair in pairs]) for measure in measures]


async def ours(tn: Client, data: DataSet, mode: str, tuning: Tuning = TUNING) -> Rankings:
    rankings = []
    for each in data.answerable:
        where = {"project": each["project"], "files": each.get("files", ())}
        asked = Recall(each["query"], mode=mode, threshold=0, **where)
        _, found = (await answer(tn.env, asked, tuning)).unwrap()
        assert found.mode == mode, found.warnings
        rankings.append([hit.external_id for hit in found.results])
    return rankings


def theirs(data: DataSet, engine: Callable) -> Rankings:
    """Each project gets an index of its own."""
    notes = defaultdict(list)
    for note in data.notes:
        notes[note["project"]].append(note)
    engines = {name: engine([note["text"] for note in some]) for name, some in notes.items()}
    return [
        [
            notes[each["project"]][at]["external_id"]
            for at, _ in engines[each["project"]].search(each["query"])
        ]
        for each in data.answerable
    ]


class EmbeddingAlone:
    """The cosine between a question and each whole note."""

    def __init__(self, encoder, texts: Sequence[str]):
        self._encoder, self._texts = encoder, texts
        self._vectors = encoder.embed(texts).unwrap()

    def search(self, query: str) -> list[tuple[int, str]]:
        cosines = self._vectors @ self._encoder.embed([query]).unwrap()[0]
        return [(at, self._texts[at]) for at in (-cosines).argsort()[:10].tolist()]


async def compare(tn: Client, data: DataSet, mode: str) -> dict[str, Rankings]:
    found = {
        "FTS5, all words": theirs(data, partial(Fts5, stop_words=())),
        "FTS5, stop words removed": theirs(data, Fts5),
        "bm25s": theirs(data, Bm25s),
        "threadnote, lexical": await ours(tn, data, "lexical"),
    }
    if mode == "hybrid":
        installation = (await tn.env.store.read(installation_in)).unwrap()
        encoder = model_for(tn.env, installation).unwrap().encoder
        found["embedding alone"] = theirs(data, partial(EmbeddingAlone, encoder))
        found["threadnote, hybrid"] = await ours(tn, data, "hybrid")
    return found


async def ablate(tn: Client, data: DataSet, mode: str) -> dict[str, Rankings]:
    found = {f"{mode}, every signal": await ours(tn, data, mode)}
    for name, change in ABLATIONS.items():
        found[f"without {name}"] = await ours(tn, data, mode, evolve(TUNING, **change))
    return found


def drawn_tuning(draw: random.Random) -> Tuning:
    """Each weight anywhere in a wide range, with no favour to the value in use."""
    ranges = {"k1": (0.6, 2), "b": (0.3, 0.9), "only_asks": (0, 0.4)}
    ranges |= dict.fromkeys(["exact", "phrase", "opening", "heading", "opens_session"], (0, 0.4))
    ranges |= dict.fromkeys(["meaning", "meaning_of_fragments", "meaning_of_reports"], (0.3, 0.9))
    ranges["rarity"] = (0.8, 1.8)
    weights = {name: draw.uniform(*ranges.get(name, (0, 1))) for name in asdict(TUNING)}
    weights["neighbours"] = tuple((step, draw.random()) for step, _ in TUNING.neighbours)
    return Tuning(**weights)


async def drawn(tn: Client, data: DataSet, mode: str) -> dict[str, Rankings]:
    """Every set is ranked with the same drawn weights, for `left_out` to choose among."""
    draw = random.Random(0)
    return {str(n): await ours(tn, data, mode, drawn_tuning(draw)) for n in range(DRAWS)}


def left_out(rows: dict[str, list[float]]) -> dict[str, list[float]]:
    """Each set's figures, with the weights that had the best MRR on the other sets."""
    tried = [[row[at : at + 3] for at in range(0, len(row), 3)] for row in rows.values()]
    chosen = []
    for number in range(len(tried[0])):
        best = max(tried, key=lambda sets: sum(it[2] for it in sets) - sets[number][2])
        chosen += best[number]
    return {f"best of {DRAWS} random, set left out": chosen}


def sources_of(data: DataSet) -> list[str]:
    """Each question's conversation or FAQ, which its notes' external ids start with, or its set."""
    return [each["relevant"][0].rpartition("/")[0] or data.name for each in data.answerable]


def headline(data: DataSet, rankings: Rankings, places: Sequence[int]) -> float:
    """Recall at 10 for dialogue and MRR for the rest, over some of the questions."""
    measure = partial(recall_at, 10) if data.is_dialogue else reciprocal_rank
    questions = data.answerable
    return mean([measure(rankings[at], questions[at]["relevant"]) for at in places])


def by_source(data: DataSet, found: dict[str, Rankings]) -> Iterator[list]:
    sources = sources_of(data)
    for source in sorted(set(sources)):
        places = [at for at, each in enumerate(sources) if each == source]
        values = [headline(data, rankings, places) for rankings in found.values()]
        yield [f"{source} {'R@10' if data.is_dialogue else 'MRR'}", len(places), *values]


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--lexical", action="store_true", help="leave out what needs the model")
    parser.add_argument("--ablate", dest="study", action="store_const", const=ablate)
    parser.add_argument("--cross-validate", dest="study", action="store_const", const=drawn)
    options = parser.parse_args()
    study, mode = options.study or compare, "lexical" if options.lexical else "hybrid"
    header, rows, parts = ["method"], defaultdict(list), []
    for data in read_sets(options.sets):
        async with store_of(data.notes, hybrid=mode == "hybrid") as tn:
            found = await study(tn, data, mode)
        header += [f"{data.name} {measure}" for measure in ("R@5", "R@10", "MRR")]
        for name, rankings in found.items():
            rows[name] += figures(data, rankings)
        parts += by_source(data, found)
    rows = left_out(rows) if study is drawn else rows
    print_table(header, [[name, *values] for name, values in rows.items()])
    if study is compare:
        print_table(["source", "questions", *rows], parts)


if __name__ == "__main__":
    trio.run(main)
