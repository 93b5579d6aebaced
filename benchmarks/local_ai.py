"""Recall with and without a local language model, on a sample of one set's questions.

    python -m benchmarks.local_ai SET GGUF [--llama-server PROGRAM] [--sample N] [--patient]

SET is a folder with notes.jsonl and questions.jsonl. Recalls are a user's: lexical, with no
threshold. --patient lifts the five-second limit, to judge the model apart from the machine.
"""

import hashlib
import random
import socket
from argparse import ArgumentParser, Namespace
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median
from time import perf_counter

import trio

from benchmarks.recall_sets import read_set, store_of
from benchmarks.timing import print_table
from threadnote.client import Client
from threadnote.operations.features.ai import answers
from threadnote.operations.search.request import Recalled
from threadnote.pure.search.measures import mean, recall_at, reciprocal_rank

HEADER = ("", "recall@5", "MRR", "silent if unanswerable", "hits", "weak", "gave up", "weak, ms")


async def row(name: str, tn: Client, questions: Sequence[dict]) -> list[object]:
    """`weak` counts the recalls that were not confident, and `gave up` those with a warning."""
    results: list[Recalled] = []
    weak_seconds = []
    for each in questions:
        start = perf_counter()
        results.append((await tn.recall(each["query"], project=each["project"])).unwrap())
        if results[-1].confidence.level != "high":
            weak_seconds.append(perf_counter() - start)
    pairs = [
        ([hit.external_id for hit in found.results], each["relevant"])
        for found, each in zip(results, questions, strict=True)
    ]
    return [
        name,
        mean([recall_at(5, *pair) for pair in pairs if pair[1]]),
        mean([reciprocal_rank(*pair) for pair in pairs if pair[1]]),
        mean([not ranking for ranking, relevant in pairs if not relevant]),
        f"{mean([len(ranking) for ranking, _ in pairs]):.1f}",
        len(weak_seconds),
        sum(bool(found.warnings) for found in results),
        f"{median(weak_seconds or [0]) * 1000:,.0f}",
    ]


@asynccontextmanager
async def local_ai(tn: Client, options: Namespace) -> AsyncIterator[None]:
    with options.gguf.open("rb") as file, socket.create_server(("127.0.0.1", 0)) as spare:
        sha256, port = hashlib.file_digest(file, "sha256").hexdigest(), spare.getsockname()[1]
    given = {"model_path": options.gguf, "llama_server": options.llama_server}
    try:
        (await tn.local_ai_install(model="measured", sha256=sha256, port=port, **given)).unwrap()
        yield
    finally:
        with trio.CancelScope(shield=True):
            await tn.local_ai_disable()


async def main(options: Namespace) -> None:
    data = read_set(options.set)
    asked = random.Random(0).sample(data.questions, min(options.sample, len(data.questions)))
    print(f"{len(asked)} questions, {sum(bool(it['relevant']) for it in asked)} answerable\n")
    # Otherwise a few late answers would excuse the model from the questions that follow.
    answers.REST_SECONDS = 0
    if options.patient:
        answers.STAGE_SECONDS = 600
    # Each has a store of its own, since a recall counts as a use of its hits.
    async with store_of(data.notes, hybrid=False) as tn:
        without = await row("no model", tn, asked)
    async with store_of(data.notes, hybrid=False) as tn, local_ai(tn, options):
        print_table(HEADER, [without, await row(options.gguf.stem, tn, asked)])


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("gguf", type=Path)
    parser.add_argument("--llama-server", type=Path)
    parser.add_argument("--sample", type=int, default=30)
    parser.add_argument("--patient", action="store_true")
    trio.run(main, parser.parse_args())
