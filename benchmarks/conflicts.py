"""How well conflicts are found, how a scan grows, and whether use changes what recall finds.

    python -m benchmarks.conflicts [--corpus CORPUS] [--sets SETS] [--documents FOLDER...]

CORPUS is a folder with notes.jsonl, as for recall_speed. SETS is a folder of sets, as for
recall_quality.
"""

from argparse import ArgumentParser
from pathlib import Path
from time import process_time

import trio

from benchmarks.conflict_pairs import Pair, lemma_flags, load, precision_and_recall
from benchmarks.recall_sets import DataSet, read_set, read_sets, store_of
from benchmarks.timing import print_table
from threadnote.client import Client

ASKINGS = 10
SCANNED = (2000, 20_000)


async def flagged_on_write(pairs: list[Pair]) -> set[Pair]:
    async with store_of([{"text": "Pairs follow."}], hybrid=False) as tn:
        flagged = set()
        for number, pair in enumerate(pairs):
            await tn.remember(pair.first, project=str(number))
            if (await tn.remember(pair.second, project=str(number))).unwrap().conflicts:
                flagged.add(pair)
        return flagged


async def accuracy() -> None:
    rows = []
    for name in ("tuning", "held out", "later"):
        pairs = load(name)
        ours = precision_and_recall(pairs, (await flagged_on_write(pairs)).__contains__)
        rows.append([name, len(pairs), *ours, *precision_and_recall(pairs, lemma_flags)])
    print_table(["pairs", "number", "precision", "recall", "Lemma's", "Lemma's"], rows)


async def scan(notes: list[dict]) -> tuple[float, int]:
    """Processor time, which other work on the machine stretches least, and the conflicts found."""
    async with store_of(notes, hybrid=False) as tn:
        start = process_time()
        found = (await tn.scan_conflicts()).unwrap().total
        return process_time() - start, found


async def scan_growth(corpus: DataSet) -> None:
    """A thin sample parts each note from its neighbours, so its small store has less to compare."""
    notes = corpus.notes
    samples = {
        "consecutive": [notes[:size] for size in SCANNED],
        "evenly spread": [notes[:: max(len(notes) // size, 1)][:size] for size in SCANNED],
    }
    rows = []
    for name, (few, many) in samples.items():
        (small, _), (large, found) = await scan(few), await scan(many)
        rows.append([name, f"{small:.1f} s", f"{large:.1f} s", f"{large / small:.1f}x", found])
    print_table(["notes scanned", *(f"{size:,}" for size in SCANNED), "growth", "conflicts"], rows)


async def among_documents(folders: list[Path]) -> None:
    rows = []
    for folder in folders:
        async with store_of([], hybrid=False) as tn:
            imported = (await tn.import_(folder)).unwrap().imported
            rows.append([folder.name, imported, (await tn.scan_conflicts()).unwrap().total])
    print_table(["collection", "documents", "conflicts"], rows)


async def quality(tn: Client, questions: list[dict]) -> tuple[float, float]:
    """Recall at ten, and mean reciprocal rank."""
    found = ranks = 0.0
    for question in questions:
        asked = await tn.recall(question["query"], project=question.get("project"), threshold=0)
        right = [hit.external_id in question["relevant"] for hit in asked.unwrap().results]
        found += sum(right) / len(question["relevant"])
        ranks += 1 / (right.index(True) + 1) if any(right) else 0
    return found / len(questions), ranks / len(questions)


async def wear(sets: list[DataSet]) -> None:
    rows = []
    for each in sets:
        async with store_of(each.notes, hybrid=False) as tn:
            figures = [await quality(tn, each.answerable)]
            conflicts = (await tn.scan_conflicts()).unwrap().total
            figures += [await quality(tn, each.answerable) for _ in range(ASKINGS)]
        rows.append([each.name, len(each.notes), conflicts, *figures[0], *figures[-1]])
    after = f"after {ASKINGS} askings"
    print_table(
        ["set", "notes", "conflicts", "recall@10", "MRR", f"recall@10 {after}", "MRR"], rows
    )


async def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--sets", type=Path)
    parser.add_argument("--documents", type=Path, nargs="+", help="folders of Markdown")
    options = parser.parse_args()
    await accuracy()
    if options.documents:
        await among_documents(options.documents)
    if options.corpus:
        await scan_growth(read_set(options.corpus))
    if options.sets:
        await wear(read_sets(options.sets))


if __name__ == "__main__":
    trio.run(main)
