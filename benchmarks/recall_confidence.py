"""Whether confidence tells a right first hit from a wrong one, and the weights that would fit best.

    python -m benchmarks.recall_confidence SETS

Each set's store is asked its own questions, and the other sets', which it cannot answer. Stores of
one and of ten notes are drawn from the sets that are not dialogue. For cross-validation the weights
are fitted without one whole set, and judged on that one.
"""

import random
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trio

from benchmarks.recall_sets import DataSet, read_sets, store_of, write_rows
from benchmarks.timing import print_table
from threadnote.client import Client
from threadnote.operations.search.candidates import Search, gather, question_of
from threadnote.operations.search.request import Recall
from threadnote.pure.search.confidence import HIGH, clues
from threadnote.pure.search.hits import Confidence
from threadnote.pure.search.measures import auc, mean
from threadnote.pure.search.tuning import TUNING
from threadnote.pure.search.verdict import rank

MODES = ("lexical", "hybrid")
SMALL_STORES = 60


class Trial(NamedTuple):
    answerable: bool
    right: bool
    confidence: Confidence
    clues: Sequence[float] | None


async def ask(tn: Client, mode: str, question: dict) -> Trial:
    where = {"project": question["project"], "files": question.get("files", ())}
    request = Recall(question["query"], mode=mode, **where)
    search = Search(request, None, tn.env.time.now(), None, TUNING, {})
    read = await tn.env.store.read(
        lambda tx: gather(tn.env, tx, search, question_of(tx, search), nominated=())
    )
    found = read.unwrap()
    verdict = rank(found.shortlist, found.notes, found.query, (), {})
    first = found.notes[verdict.ranked[0].id].external_id if verdict.ranked else None
    return Trial(
        bool(question["relevant"]),
        first in question["relevant"],
        verdict.confidence,
        clues(verdict.ranked) if first else None,
    )


def small_stores(data: DataSet, size: int) -> tuple[list[dict], list[dict]]:
    """Projects of `size` notes, each asked up to two questions it can answer and two it cannot."""
    draw, notes, questions, asked = random.Random(size), [], [], data.questions
    for number in range(SMALL_STORES):
        project, chosen = f"{size}-{number}", draw.sample(data.notes, size)
        ids = {note["external_id"] for note in chosen}
        can = [each for each in asked if ids.intersection(each["relevant"])]
        cannot = [{**each, "relevant": []} for each in asked if each not in can]
        notes += [{**note, "project": project} for note in chosen]
        questions += [{**each, "project": project} for each in can[:2] + draw.sample(cannot, 2)]
    return notes, questions


def stores(sets: Sequence[DataSet]) -> Iterator[tuple[DataSet, list[dict], dict[str, list[dict]]]]:
    """Each set, the copies of its notes that make up small stores, and its groups of questions."""
    for data in sets:
        notes, groups = [], {data.name: data.questions}
        for other in sets:
            if other.is_dialogue != data.is_dialogue:
                groups[f"{other.name} asked of {data.name}"] = [
                    {**each, "project": data.notes[0]["project"], "relevant": []}
                    for each in other.questions
                ]
        for size in () if data.is_dialogue else (1, 10):
            more, groups[f"{size} of {data.name}"] = small_stores(data, size)
            notes += more
        yield data, notes, groups


def discrimination(trials: Sequence[Trial], scores: Sequence[float]) -> list[float | None]:
    pairs = list(zip(trials, scores, strict=True))
    return [
        auc(
            *[[score for trial, score in pairs if trial.right == right] for right in (True, False)]
        ),
        mean([score >= HIGH for score in scores]),
        mean([trial.right for trial, score in pairs if score >= HIGH]),
        mean(scores),
        mean([trial.right for trial in trials]),
    ]


def declined(trials: Sequence[Trial], answerable: bool) -> float | None:
    levels = [each.confidence.level for each in trials if each.answerable == answerable]
    return mean([level == "no_answer" for level in levels])


def fit(groups: dict[str, list[Trial]], without: str | None = None) -> np.ndarray:
    """Logistic regression by Newton's method. Each group counts alike, whatever its size."""
    rows = [
        (*each.clues, each.right, 200 / len(trials))
        for name, trials in groups.items()
        for each in trials
        if each.clues and not (without and without in name)
    ]
    table = np.array(rows)
    given, right, share = table[:, :-2], table[:, -2], table[:, -1]
    weights, ridge = np.zeros(given.shape[1]), 0.02
    for _ in range(20):
        chance = 1 / (1 + np.exp(-given @ weights))
        curvature = given.T * (share * chance * (1 - chance)) @ given + ridge * np.eye(len(weights))
        weights += np.linalg.solve(
            curvature, given.T @ (share * (right - chance)) - ridge * weights
        )
    return weights


def held_out(groups: dict[str, list[Trial]], name: str) -> list[float]:
    weights = fit(groups, without=name)
    return [float(1 / (1 + np.exp(-weights @ it.clues))) if it.clues else 0 for it in groups[name]]


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    sets = read_sets(parser.parse_args().sets)
    results = defaultdict(dict)
    for data, copies, groups in stores(sets):
        async with store_of(data.notes, hybrid=True) as tn:
            # Added afterwards, the copies find their texts' vectors already there.
            (await tn.import_(write_rows(tn.env.settings.home / "copies.jsonl", copies))).unwrap()
            for mode in MODES:
                for name, questions in groups.items():
                    results[mode][name] = [await ask(tn, mode, each) for each in questions]
    header = ["AUC", "high", "high is right", "mean score", "first hit right"]
    for mode, groups in results.items():
        rows = []
        for name, trials in groups.items():
            figures = discrimination(trials, [each.confidence.score for each in trials])
            rows.append(
                [name, len(trials), *figures, declined(trials, True), declined(trials, False)]
            )
        for name in (data.name for data in sets):
            figures = discrimination(groups[name], held_out(groups, name))
            rows.append([f"{name}, left out of the fit", len(groups[name]), *figures, None, None])
        print_table([mode, "questions", *header, "no_answer, answerable", "no_answer, not"], rows)
        print(f"Best weights, {mode}: {fit(groups).round(1).tolist()}\n")


if __name__ == "__main__":
    trio.run(main)
