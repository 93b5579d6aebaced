"""Each page's CPU time at ten times the notes, beside the smaller store in the same run.

    python -m benchmarks.manager NOTES.jsonl

Both homes are the demo's, with a tenth or all of the file's notes added: half to the demo's project
and the rest to three others. One note in a hundred cites a file, ten to a file, and half of those
files have since changed. Home and the inbox count what waits, so they are also measured just after
a write, which outdates their counts.
"""

import json
import runpy
from argparse import ArgumentParser
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from statistics import median
from tempfile import TemporaryDirectory
from uuid import uuid4

import httpx2
import trio
from attrs import frozen

import threadnote
from benchmarks.recall_sets import write_rows
from benchmarks.timing import print_table
from threadnote.surfaces.web.app import build_app

DEMO = Path(__file__).parent.parent / "docs" / "examples" / "demo_home.py"
PROJECTS = ("shop", "shop", "shop", "billing", "search", "mobile")
REPEATS = 15
WRITES = 3
# A server that uses less than this in a second has no work left.
IDLE_SECONDS = 0.01
COUNTING = {
    "home, one project": "/?project=shop",
    "home, all projects": "/",
    "inbox": "/inbox?project=shop",
}
PAGES = {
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


def fill(home: Path, rows: list[dict]) -> dict[str, str]:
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
    return ids


def cpu_seconds() -> float:
    """The CPU time so far of this process and of its children, such as git."""
    return sum(sum(getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))


@frozen
class Site:
    """The manager of one home. It is called in this process, so no socket's time is counted."""

    tn: threadnote.Client
    http: httpx2.AsyncClient
    ids: dict[str, str]

    async def visit(self, address: str) -> float:
        began = cpu_seconds()
        (await self.http.get(address.format(**self.ids))).raise_for_status()
        return cpu_seconds() - began

    async def catch_up(self, address: str) -> float:
        """Refresh a page until it is current, and the server is idle. Gives what that cost."""
        began, is_pending = cpu_seconds(), True
        while is_pending:
            spent = 1.0
            while spent > IDLE_SECONDS:
                before = cpu_seconds()
                await trio.sleep(1)
                spent = cpu_seconds() - before
            reply = await self.http.get(address, headers={"X-Refresh": "1"})
            is_pending = "data-pending" in reply.text
        return cpu_seconds() - began

    async def visit_after_a_write(self, address: str) -> tuple[float, float]:
        """The cost of the page, and that of the new counts which follow it."""
        await self.tn.remember(f"Ticket {uuid4()} is closed", project="shop")
        return await self.visit(address), await self.catch_up(address)


def row(name: str, small: Iterable[float], large: Iterable[float]) -> list[str]:
    times = [median(each) for each in (small, large)]
    return [name, *(f"{each * 1000:,.0f} ms" for each in times), f"{times[1] / times[0]:.1f}x"]


async def compare(small: Site, large: Site) -> list[list[str]]:
    """The two sites take turns, so that a burst of load falls on both."""
    sites, table = (small, large), []
    for name, address in COUNTING.items():
        for site in sites:
            await site.visit(address)
            await site.catch_up(address)
        visits = [[await it.visit(address) for it in sites] for _ in range(REPEATS)]
        table.append(row(name, *zip(*visits, strict=True)))
        writes = [[await it.visit_after_a_write(address) for it in sites] for _ in range(WRITES)]
        for place, what in enumerate(("after a write", "new counts, in the background")):
            costs = ([each[place] for each in site] for site in zip(*writes, strict=True))
            table.append(row(f"{name}: {what}", *costs))
    for name, address in PAGES.items():
        visits = [[await it.visit(address) for it in sites] for _ in range(REPEATS)]
        table.append(row(name, *zip(*visits, strict=True)))
    return table


@asynccontextmanager
async def site_of(home: Path, ids: dict[str, str]) -> AsyncIterator[Site]:
    async with (
        threadnote.open(home) as tn,
        httpx2.AsyncClient(
            transport=httpx2.ASGITransport(build_app(tn.env, "token", home / "shop")),
            base_url="http://localhost",
            headers={"Authorization": "Bearer token"},
        ) as http,
    ):
        yield Site(tn, http, ids)


async def main(rows: list[dict], folder: Path) -> None:
    sizes, sites = (len(rows) // 10, len(rows)), []
    async with AsyncExitStack() as stack:
        for size in sizes:
            home = folder / str(size)
            ids = await trio.to_thread.run_sync(fill, home, rows[:size])
            sites.append(await stack.enter_async_context(site_of(home, ids)))
        print_table(["page", *(f"{it:,} notes" for it in sizes), "ratio"], await compare(*sites))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("notes", type=Path, help="JSON Lines, each with a text")
    lines = parser.parse_args().notes.read_text().splitlines()
    with TemporaryDirectory() as scratch:
        trio.run(main, [json.loads(line) for line in lines], Path(scratch))
