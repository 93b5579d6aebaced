"""Each page's server time at ten times the notes, beside the smaller store in the same run.

    python -m benchmarks.manager NOTES.jsonl

Both homes are the demo's, with a tenth or all of the file's notes added: half to the demo's project
and the rest to three others. One note in a hundred cites a file, ten to a file, and half of those
files have since changed.
"""

import json
import runpy
from argparse import ArgumentParser
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import trio

import threadnote
from benchmarks.recall_sets import write_rows
from benchmarks.timing import interleaved, print_table
from threadnote.surfaces.web.app import build_app

DEMO = Path(__file__).parent.parent / "docs" / "examples" / "demo_home.py"
PROJECTS = ("shop", "shop", "shop", "billing", "search", "mobile")
REPEATS = 15
PAGES = {
    "home, one project": "/?project=shop",
    "home, all projects": "/",
    "inbox": "/inbox?project=shop",
    "search": "/search?q=how+does+the+driver+handle+an+interrupt",
    "search as of a date": "/search?q=memory+barrier&as_of=2100-01-01",
    "search, a half-typed word": "/search?q=zqxj",
    "search about a file": "/search?q=retry&about=payments.py",
    "notes": "/notes",
    "notes of a project, page 100": "/notes?project=shop&offset=2970",
    "notes of a kind": "/notes?show=incidents",
    "notes with a tag": "/notes?tag=ops",
    "note": "/notes/{retries}",
    "edit": "/notes/{retries}/edit",
    "history": "/notes/{deploys}/history",
    "relations": "/notes/{deploys}/graph",
    "merge": "/merge?ref={deploys}&ref={rollback}",
    "guides": "/guides",
    "guide": "/guide?name=migrations",
    "sessions": "/sessions",
    "reasoning graphs": "/reasoning",
    "reasoning graph": "/reasoning/graph?id=double-charges",
    "live tests": "/tests",
    "workflow runs": "/workflows",
    "workflow run": "/workflows/run?id=release-2.14",
    "doctor": "/doctor",
}


def fill(home: Path, rows: list[dict]) -> tuple[Path, dict[str, str]]:
    shop, ids = runpy.run_path(str(DEMO))["fill"](home, run_tests=False)
    citing = rows[::100]
    plain = [
        row | {"project": PROJECTS[place % len(PROJECTS)]}
        for place, row in enumerate(rows)
        if place % 100
    ]
    files = [shop / f"part{number}.py" for number in range(len(citing) // 10 + 1)]
    for file in files:
        file.write_text(f"name = {file.stem!r}\n")
    with threadnote.open_sync(home) as tn:
        tn.import_(write_rows(home / "notes.jsonl", plain))
        for place, row in enumerate(citing):
            tn.remember(row["text"], cites=[files[place // 10].name], cwd=shop)
    for file in files[::2]:
        file.write_text(f"{file.read_text()}changed = True\n")
    return shop, ids


async def get(http: httpx2.AsyncClient, ids: dict[str, str], address: str) -> None:
    (await http.get(address.format(**ids))).raise_for_status()


async def main(rows: list[dict], folder: Path) -> None:
    async with AsyncExitStack() as stack:
        homes = {}
        for size in (len(rows) // 10, len(rows)):
            home = folder / str(size)
            shop, ids = await trio.to_thread.run_sync(fill, home, rows[:size])
            tn = await stack.enter_async_context(threadnote.open(home))
            # Called in this process, so that no socket's time is counted.
            http = httpx2.AsyncClient(
                transport=httpx2.ASGITransport(build_app(tn.env, "token", shop)),
                base_url="http://localhost",
                headers={"Authorization": "Bearer token"},
            )
            homes[f"{size:,} notes"] = partial(get, await stack.enter_async_context(http), ids)
        table = []
        for name, address in PAGES.items():
            small, large = (await interleaved(homes, [address] * REPEATS, turn=1)).values()
            times = [f"{each * 1000:.1f} ms" for each in (small, large)]
            table.append([name, *times, f"{large / small:.1f}x"])
        print_table(["page", *homes, "ratio"], table)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="JSON Lines, each with a text")
    lines = parser.parse_args().notes.read_text().splitlines()
    with TemporaryDirectory() as scratch:
        trio.run(main, [json.loads(line) for line in lines], Path(scratch))
