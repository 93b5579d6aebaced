"""How fast recall, remember and import are, beside FTS5, bm25s and tantivy in the same run.

    python -m benchmarks.recall_speed CORPUS [--notes 8000] [--hybrid]

CORPUS is a folder with notes.jsonl and questions.jsonl. The first run with --hybrid embeds every
note, which takes minutes; it keeps the vectors under .cache/ for later runs.
"""

import json
import os
import pickle
import subprocess
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import trio

import threadnote
from benchmarks.recall_peers import Bm25s, Fts5, Tantivy
from benchmarks.recall_sets import read_set, write_rows
from benchmarks.timing import interleaved, print_table, seconds
from threadnote.client import Client
from threadnote.operations.search.installation import installation_in
from threadnote.pure.outcome import Success
from threadnote.pure.search.terms import digest

VECTORS = Path(__file__).parent.parent / ".cache" / "benchmarks"
IMPORTS = "import trio, attrs, cattrs, returns, numpy, sqlite3, click"
# Notes that are left out of the import, to be remembered one by one.
WRITES = 400

# VmHWM, unlike ru_maxrss, does not start from the size of the process that forked this one.
RECALLING = """
import json, re, sys, threadnote
with threadnote.open_sync(sys.argv[1]) as tn:
    for query in json.load(sys.stdin):
        tn.recall(query)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def compared(what: str, ours: float, peer: str, theirs: float) -> list[str]:
    unit, scale = ("s", 1) if ours > 0.2 else ("ms", 1000)
    ratio = f"{theirs / ours:.1f}x faster" if ours < theirs else f"{ours / theirs:.2f}x as long"
    return [what, f"{ours * scale:.2f} {unit}", peer, f"{theirs * scale:.2f} {unit}", ratio]


def peak_memory(home: Path, queries: Sequence[str], mode: str) -> list[str | None]:
    command = [sys.executable, "-c", RECALLING, home]
    kilobytes = subprocess.check_output(command, input=json.dumps(queries), text=True)
    return [f"peak memory, {mode}", f"{int(kilobytes) / 1000:.0f} MB", None, None, None]


async def one_shot(home: Path, queries: Sequence[str], mode: str) -> list[str]:
    # An installed package has its bytecode, which a checkout may lack. The first runs write it.
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(home.parent / "bytecode")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def run(*words: object) -> None:
        command = [sys.executable, *words]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, cwd=home, env=environment)

    contenders = {
        "ours": lambda query: run("-m", "threadnote", "--home", home, "recall", "--query", query),
        "imports": lambda _: run("-c", IMPORTS),
    }
    times = await interleaved(contenders, queries[:15], turn=1)
    return compared(f"one-shot recall, {mode}", times["ours"], "imports alone", times["imports"])


async def recall(tn: Client, mode: str, query: str) -> None:
    found = (await tn.recall(query)).unwrap()
    assert found.mode == mode and not found.warnings, found.warnings


async def remember(tn: Client, text: str) -> None:
    assert (await tn.remember(text)).unwrap().status == "created"


async def writes(
    tn: Client, fts5: Fts5, texts: Sequence[str], queries: Sequence[str]
) -> list[list]:
    times = await interleaved({"ours": partial(remember, tn), "FTS5": fts5.add}, texts[::2])
    after, before = [], []
    for text, query in zip(texts[1::2], queries, strict=False):
        before.append(await seconds(recall, tn, "lexical", query))
        await remember(tn, text)
        after.append(await seconds(recall, tn, "lexical", query))
    return [
        compared("one durable remember", times["ours"], "FTS5", times["FTS5"]),
        compared("recall just after a remember", median(after), "just before", median(before)),
    ]


class Loaded(NamedTuple):
    """The texts that were imported, those kept for `later`, and how long each import took."""

    texts: list[str]
    later: list[str]
    seconds: float
    fts5_seconds: float


async def load(folder: Path, rows: list[dict]) -> Loaded:
    """Import all but a few of the rows into a new home in `folder`."""
    step = len(rows) // WRITES
    later = [row["text"] for row in rows[::step]]
    rows = [row for at, row in enumerate(rows) if at % step]
    notes, texts = write_rows(folder / "notes.jsonl", rows), [row["text"] for row in rows]

    def import_to_fts5() -> None:
        with notes.open() as lines:
            Fts5((json.loads(line)["text"] for line in lines), folder / "imported.db")

    async def import_to_ours() -> None:
        assert (await tn.import_(notes)).unwrap().imported == len(texts)

    async with threadnote.open(folder / "home") as tn:
        return Loaded(texts, later, await seconds(import_to_ours), await seconds(import_to_fts5))


async def lexical(folder: Path, rows: list[dict], queries: list[str]) -> list[list]:
    texts, later, importing, fts5_importing = await load(folder, rows)
    fts5 = Fts5(texts, folder / "fts5.db")
    peers = {"FTS5": fts5, "bm25s": Bm25s(texts), "tantivy": Tantivy(texts, folder / "tantivy")}
    searches = {name: peer.search for name, peer in peers.items()}
    async with threadnote.open(folder / "home") as tn:
        times = await interleaved({"ours": partial(recall, tn, "lexical"), **searches}, queries)
        return [
            *[compared("lexical recall", times["ours"], name, times[name]) for name in peers],
            *await writes(tn, fts5, later, queries),
            compared("import", importing, "FTS5", fts5_importing),
            await one_shot(folder / "home", queries, "lexical"),
            peak_memory(folder / "home", queries, "lexical"),
        ]


async def hybrid(folder: Path, rows: list[dict], queries: list[str]) -> list[list]:
    notes, texts = write_rows(folder / "notes.jsonl", rows), [row["text"] for row in rows]
    async with threadnote.open(folder / "home") as tn:
        await import_with_kept_vectors(tn, notes)
    fts5 = Fts5(texts, folder / "fts5.db")
    async with threadnote.open(folder / "home") as tn:
        contenders = {"ours": partial(recall, tn, "hybrid"), "FTS5": fts5.search}
        times = await interleaved(contenders, queries)
    return [
        compared("hybrid recall", times["ours"], "FTS5", times["FTS5"]),
        await one_shot(folder / "home", queries[:5], "hybrid"),
        peak_memory(folder / "home", queries, "hybrid"),
    ]


async def import_with_kept_vectors(tn: Client, notes: Path) -> None:
    (await tn.embeddings_install()).unwrap()
    store = tn.env.store
    model = (await store.read(installation_in)).unwrap().fingerprint
    file = VECTORS / f"vectors-{model}.pickle"
    kept = pickle.loads(file.read_bytes()) if file.exists() else {}

    def restore(tx) -> Success:
        rows = map(json.loads, notes.read_text().splitlines())
        # Only this corpus's, or a run on fewer notes would still hold all the vectors in memory.
        wanted = {digest(f"\n{row['text']}") for row in rows}
        return Success(
            tx.index.vectors.put(model, {key: kept[key] for key in wanted & kept.keys()})
        )

    def keep(tx) -> None:
        position = 0
        while page := tx.index.vectors.after(model, position):
            kept.update({content: data for _, content, data in page})
            position = page[-1][0]

    (await store.write(restore)).unwrap()
    (await tn.import_(notes)).unwrap()
    (await store.read(keep)).unwrap()
    VECTORS.mkdir(parents=True, exist_ok=True)
    file.write_bytes(pickle.dumps(kept))


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--notes", type=int, help="use only so many, evenly spread")
    parser.add_argument("--hybrid", action="store_true", help="measure hybrid recall instead")
    options = parser.parse_args()
    data = read_set(options.corpus)
    rows = data.notes[:: max(len(data.notes) // (options.notes or len(data.notes)), 1)][
        : options.notes
    ]
    queries = [each["query"] for each in data.questions]
    with TemporaryDirectory() as folder:
        table = await (hybrid if options.hybrid else lexical)(Path(folder), rows, queries)
    print_table([f"{len(rows):,} notes", "threadnote", "beside", "which takes", "ratio"], table)


if __name__ == "__main__":
    trio.run(main)
