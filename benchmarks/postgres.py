"""Recall on PostgreSQL, beside SQLite and full-text ranking, and under many clients.

    python -m benchmarks.postgres CORPUS [--notes 8000] [--vectors]

CORPUS is a folder with notes.jsonl and questions.jsonl. It starts a server of its own on loopback,
with fsync on; CONTRIBUTING.md says where it looks for one. --vectors measures pgvector instead,
with the default embedding model. Embedding takes minutes, so the vectors are kept under .cache/.
"""

import multiprocessing
import re
from argparse import ArgumentParser
from functools import partial
from itertools import count
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import numpy as np
import trio

import threadnote
from benchmarks.recall_sets import read_set, write_rows
from benchmarks.recall_speed import compared, import_with_kept_vectors, recall
from benchmarks.timing import interleaved, print_table, seconds
from tests.support.postgres import new_server
from threadnote.effects.store import postgres_vectors
from threadnote.operations.search.installation import installation_in
from threadnote.operations.search.model import model_for
from threadnote.pure.search import meaning
from threadnote.pure.search.view import Scope

CLIENTS = (1, 4, 16)
SECONDS_EACH = 3
QUERIES = 200
# The notes are cut into projects of these shares, in the order of the corpus.
PROJECTS = {"half": 0.5, "fifth": 0.2, "twentieth": 0.05, "rest": 0.25}


class FullText:
    """A stored tsvector under a GIN index, ranked by ts_rank. The query's words are ORed."""

    def __init__(self, connection, texts) -> None:
        self._connection = connection
        connection.execute(
            "CREATE TABLE full_text (text text, "
            "words tsvector GENERATED ALWAYS AS (to_tsvector('english', text)) STORED)"
        )
        with connection.cursor().copy("COPY full_text (text) FROM STDIN") as copy:
            for text in texts:
                copy.write_row([text.replace("\0", "")])
        connection.execute("CREATE INDEX ON full_text USING gin (words)")

    def search(self, query: str) -> list:
        return self._connection.execute(
            "SELECT text FROM full_text, to_tsquery('english', %s) AS query WHERE words @@ query "
            "ORDER BY ts_rank(words, query) DESC LIMIT 10",
            [" | ".join(re.findall(r"\w+", query))],
        ).fetchall()


async def latency(server, url: str, folder: Path, texts: list[str], queries: list[str]) -> list:
    async def hits(tn, query: str) -> list:
        return [(hit.id, hit.score) for hit in (await tn.recall(query)).unwrap().results]

    async with threadnote.open(folder / "home", store="") as file:
        (await file.import_(folder / "notes.jsonl")).unwrap()
        copying = await seconds(file.copy_store, str(folder / "home"), url)
        with server.connect() as connection:
            full_text = FullText(connection, texts)
            connection.execute("VACUUM ANALYZE")
            async with threadnote.open(folder / "home", store=url) as ours:
                same = [await hits(ours, each) == await hits(file, each) for each in queries]
                searches = {
                    "PostgreSQL": partial(recall, ours, "lexical"),
                    "SQLite": partial(recall, file, "lexical"),
                    "ts_rank": full_text.search,
                }
                reads = await interleaved(searches, queries)
                fresh = [f"{text} (again)" for text in texts[:: max(1, len(texts) // QUERIES)]]
                writes = await interleaved({"ours": ours.remember, "SQLite": file.remember}, fresh)
    return [
        compared("lexical recall", reads["PostgreSQL"], "SQLite", reads["SQLite"]),
        compared("lexical recall", reads["PostgreSQL"], "ts_rank", reads["ts_rank"]),
        compared("one durable remember", writes["ours"], "SQLite", writes["SQLite"]),
        ["same hits and scores as SQLite", f"{sum(same)} of {len(same)}", None, None, None],
        ["copy-store, verified", f"{copying:.1f} s", None, None, None],
    ]


def client(home: Path, url: str, queries: list[str], together, results) -> None:
    """One process: recalls for a while, then remembers, then does nine recalls to a remember."""

    async def run() -> None:
        async with threadnote.open(home, store=url) as tn:
            for query in queries[:30]:
                await tn.recall(query)
            rates, numbers = [], count()
            for writes_in_ten in (0, 10, 1):
                together.wait(120)
                start, done = perf_counter(), 0
                while perf_counter() - start < SECONDS_EACH:
                    query = queries[(number := next(numbers)) % len(queries)]
                    if number % 10 < writes_in_ten:
                        (await tn.remember(f"{query} {home.name} {number}")).unwrap()
                    else:
                        (await tn.recall(query)).unwrap()
                    done += 1
                rates.append(done / (perf_counter() - start))
            results.put(rates)

    trio.run(run)


def throughput(url: str, folder: Path, queries: list[str], clients: int) -> list:
    context = multiprocessing.get_context("spawn")
    together, results = context.Barrier(clients), context.Queue()
    homes = [folder / f"client-{number}-of-{clients}" for number in range(clients)]
    processes = [
        context.Process(target=client, args=(home, url, queries, together, results), daemon=True)
        for home in homes
    ]
    for process in processes:
        process.start()
    rates = np.sum([results.get(timeout=300) for _ in processes], axis=0)
    for process in processes:
        process.join()
    return [clients, *(f"{rate:,.0f}" for rate in rates)]


async def vectors(url: str, folder: Path, queries: list[str]) -> list:
    """The share of the exact top ten by meaning that pgvector finds, and a whole recall's time."""

    def share_found(project: str | None, tx) -> float:
        model = model_for(ours.env, installation_in(tx)).unwrap()
        reader, found = tx.index.reader(), []
        visible = reader.view(Scope(projects=project and frozenset([project])), 0).visible
        slots, no_words = visible.nonzero()[0], np.zeros(len(visible), np.float32)
        for query in model.encoder.embed(queries).unwrap():
            asked = meaning.Meaning(model.memory(tx).embedded(tx.index.vectors, reader), query, -1)
            best = np.argsort(-meaning.similarities(asked, visible, no_words))[:10]
            exact = np.full(len(visible), -1.0)
            exact[slots] = meaning._cosines(whole, slots, query)
            # By score, since texts that repeat are ties.
            found.append(np.mean(exact[best] >= np.sort(exact)[-10] - 1e-6))
        return float(np.mean(found))

    async def timed(project: str | None, *clients) -> list[str]:
        recalls = {n: partial(tn.recall, project=project) for n, tn in enumerate(clients)}
        return [f"{it * 1e3:.1f} ms" for it in (await interleaved(recalls, queries)).values()]

    def all_vectors(tx):
        model = model_for(file.env, installation_in(tx)).unwrap()
        return model.memory(tx).embedded(tx.index.vectors, tx.index.reader())

    async with threadnote.open(folder / "home", store="") as file:
        await import_with_kept_vectors(file, folder / "notes.jsonl")
        (await file.copy_store(str(folder / "home"), url)).unwrap()
        whole, table = (await file.env.store.read(all_vectors)).unwrap(), []
        async with threadnote.open(folder / "home", store=url) as ours:
            for project in (None, *list(PROJECTS)[:-1]):
                with patch.object(postgres_vectors, "SEARCHES_ON_SERVER", inf):
                    share = (await ours.env.store.read(partial(share_found, project))).unwrap()
                    table.append([project or "none", share, *await timed(project, ours)])
            for row, project in zip(table, (None, *PROJECTS), strict=False):
                row += await timed(project, ours, file)
    return table


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--notes", type=int, help="use only so many, evenly spread")
    parser.add_argument("--vectors", action="store_true", help="measure pgvector instead")
    options = parser.parse_args()
    data = read_set(options.corpus)
    wanted = options.notes or len(data.notes)
    rows = data.notes[:: max(len(data.notes) // wanted, 1)][:wanted]
    queries, size = [each["query"] for each in data.questions][:QUERIES], f"{len(rows):,} notes"
    with TemporaryDirectory() as name, new_server(durable=True) as server:
        folder, url = Path(name), server.url()
        if options.vectors:
            ends = np.cumsum(list(PROJECTS.values())) * len(rows)
            names = [list(PROJECTS)[at] for at in ends.searchsorted(range(len(rows)), "right")]
            rows = [row | {"project": name} for row, name in zip(rows, names, strict=True)]
            write_rows(folder / "notes.jsonl", rows)
            header = [f"{size}, project", "exact top ten found", "by pgvector", "held", "on SQLite"]
            print_table(header, trio.run(vectors, url, folder, queries[:50]))
            return
        write_rows(folder / "notes.jsonl", rows)
        table = trio.run(latency, server, url, folder, [row["text"] for row in rows], queries)
        print_table([size, "on PostgreSQL", "beside", "which takes", "ratio"], table)
        print_table(
            ["clients", "recalls a second", "remembers a second", "nine to one, a second"],
            (throughput(url, folder, queries, clients) for clients in CLIENTS),
        )


if __name__ == "__main__":
    main()
