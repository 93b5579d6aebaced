"""How often recall finds the right notes, beside FTS5, bm25s and the embedding alone.

    python -m benchmarks.recall_quality SETS [--ablate lexical|hybrid] [--lexical]

SETS is a folder of sets, each a folder with notes.jsonl and questions.jsonl.
"""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import trio
from attrs import evolve

from benchmarks.recall_peers import Bm25s, Fts5
from benchmarks.recall_sets import DataSet, read_sets, store_of
from benchmarks.timing import print_table
from threadnote.client import Client
from threadnote.operations.search.installation import installation_in
from threadnote.operations.search.model import model_for
from threadnote.operations.search.recalling import answer
from threadnote.operations.search.request import Recall
from threadnote.pure.search.measures import mean, recall_at, reciprocal_rank
from threadnote.pure.search.tuning import TUNING, Tuning

Rankings = list[list[str]]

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
}


def figures(data: DataSet, rankings: Rankings) -> list[float]:
    pairs = list(zip(rankings, (each["relevant"] for each in data.answerable), strict=True))
    measures = (partial(recall_at, 5), partial(recall_at, 10), reciprocal_rank)
    return [mean([measure(*pair) for pair in pairs]) for measure in measures]


async def ours(tn: Client, data: DataSet, mode: str, tuning: Tuning = TUNING) -> Rankings:
    rankings = []
    for each in data.answerable:
        asked = Recall(each["query"], project=each["project"], mode=mode, threshold=0)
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


async def compare(tn: Client, data: DataSet, hybrid: bool) -> dict[str, Rankings]:
    found = {
        "FTS5, all words": theirs(data, partial(Fts5, stop_words=())),
        "FTS5, stop words removed": theirs(data, Fts5),
        "bm25s": theirs(data, Bm25s),
        "threadnote, lexical": await ours(tn, data, "lexical"),
    }
    if hybrid:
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


def by_source(data: DataSet, found: dict[str, Rankings]) -> Iterator[list]:
    """The figure that counts for each conversation or FAQ, named by its notes' external ids."""
    sources = [each["relevant"][0].split("/")[0] for each in data.answerable]
    for source in sorted(set(sources)):
        places = [at for at, each in enumerate(sources) if each == source]
        part = evolve(data, questions=[data.answerable[at] for at in places])
        column, measure = (1, "R@10") if data.is_dialogue else (2, "MRR")
        values = [figures(part, [each[at] for at in places])[column] for each in found.values()]
        yield [f"{source} {measure}", len(places), *values]


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--lexical", action="store_true", help="leave out what needs the model")
    parser.add_argument("--ablate", choices=["lexical", "hybrid"], help="drop each signal in turn")
    options = parser.parse_args()
    hybrid = not options.lexical and options.ablate != "lexical"
    header, rows, parts = ["method"], defaultdict(list), []
    for data in read_sets(options.sets):
        async with store_of(data.notes, hybrid=hybrid) as tn:
            found = await (
                ablate(tn, data, options.ablate) if options.ablate else compare(tn, data, hybrid)
            )
        header += [f"{data.name} {measure}" for measure in ("R@5", "R@10", "MRR")]
        for name, rankings in found.items():
            rows[name] += figures(data, rankings)
        parts += by_source(data, found)
    print_table(header, [[name, *values] for name, values in rows.items()])
    if not options.ablate:
        print_table(["source", "questions", *rows], parts)


if __name__ == "__main__":
    trio.run(main)
