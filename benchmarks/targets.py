"""The speed targets, in groups. `benchmarks.compare` runs each on the package that it imports.

python -m benchmarks.targets GROUP CORPUS
"""

import json
import os
import sys
from collections.abc import Collection
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import trio

import threadnote
from benchmarks import live_saves, recall_speed, start_up, workflow
from benchmarks.recall_peers import Fts5
from benchmarks.recall_sets import read_set
from benchmarks.timing import interleaved

ROOT = Path(__file__).parent.parent


class Figure(NamedTuple):
    """Our seconds and a peer's. We should be `target` times faster, or take at most that many
    times as long if it `is_ceiling`.
    """

    name: str
    ours: float
    peer: str
    theirs: float
    target: float | None
    is_ceiling: bool = False

    @property
    def ratio(self) -> float:
        return self.ours / self.theirs if self.is_ceiling else self.theirs / self.ours

    @property
    def is_met(self) -> bool:
        if self.target is None:
            return True
        return self.ratio <= self.target if self.is_ceiling else self.ratio >= self.target


def starts(folder: Path, corpus: Path) -> list[Figure]:
    served = start_up.server_times(folder)
    reference = served.pop("reference")
    recall = start_up.recall_times(folder, {"bare": "pass"})
    return [
        *(
            Figure(f"MCP's first tool list, {revision}", ours, "server-memory", reference, 1, True)
            for revision, ours in served.items()
        ),
        Figure("one-shot recall", recall["recall"], "a bare interpreter", recall["bare"], 20, True),
    ]


def workflows(folder: Path, corpus: Path) -> list[Figure]:
    os.environ.update(workflow.NO_TRACING)
    (ours, theirs), ((ours_synced, _), (theirs_synced, _)) = workflow.best_times(workflow.ROUNDS)
    name = f"{workflow.STEPS:,} workflow steps"
    return [
        Figure(f"{name}, in memory", ours, "LangGraph", theirs, 10),
        Figure(f"{name}, durable", ours_synced, "LangGraph", theirs_synced, 4),
    ]


def live_tests(folder: Path, corpus: Path) -> list[Figure]:
    first, end = live_saves.first_failure_and_pytest(folder)
    return [Figure("first failure, saving 1 s after a verdict", first, "pytest's end", end, 40)]


async def notes(folder: Path, corpus: Path) -> list[Figure]:
    data = read_set(corpus)
    queries = [each["query"] for each in data.questions]
    loaded = await recall_speed.load(folder, data.notes)
    fts5 = Fts5(loaded.texts, folder / "fts5.db")
    async with threadnote.open(folder / "home") as tn:
        searches = {"ours": partial(recall_speed.recall, tn, "lexical"), "FTS5": fts5.search}
        read = await interleaved(searches, queries)
        additions = {"ours": partial(recall_speed.remember, tn), "FTS5": fts5.add}
        wrote = await interleaved(additions, loaded.later)
    size = f"{len(data.notes):,} notes"
    return [
        Figure(f"lexical recall, {size}", read["ours"], "FTS5", read["FTS5"], 8),
        Figure(f"remember, {size}", wrote["ours"], "FTS5's commit", wrote["FTS5"], 8, True),
        Figure(f"import, {size}", loaded.seconds, "FTS5", loaded.fts5_seconds, None, True),
    ]


GROUPS = {
    "start-up": starts,
    "workflow": workflows,
    "live": live_tests,
    "notes": partial(trio.run, notes),
}


def prepare(groups: Collection[str]) -> None:
    """Fetch and cache what these groups need, so that none of it is done while they are timed."""
    if "start-up" in groups:
        start_up.reference_server()
    if "live" in groups:
        live_saves.breaking_edits()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        figures = GROUPS[sys.argv[1]](Path(scratch), Path(sys.argv[2]))
    print(json.dumps({"package": threadnote.__file__, "figures": figures}))
