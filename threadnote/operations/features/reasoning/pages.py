"""Updating review pages on disk after each decision, and deleting those with erased text."""

import re
from pathlib import Path

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.in_use import PAGES, ReviewPage
from threadnote.operations.features.reasoning.records import load
from threadnote.pure.outcome import Outcome, Success
from threadnote.pure.reasoning.graph import Graph

_DECISIONS = re.compile(rb'(?<=<script type="application/json" id="decisions">).*?(?=</script>)')
_MOST_PAGE_BYTES = 256 << 20


def decisions_of(graph: Graph) -> str:
    """Serialise a graph's current decisions as the JSON embedded in its review page."""
    from jinja2.utils import htmlsafe_json_dumps

    decisions = {
        atom.id: {
            "decision": verdict.decision,
            "comment": verdict.comment,
            "bulk": verdict.in_bulk,
            "at": verdict.at.timestamp() * 1000,
            "edited": atom.edited,
        }
        for atom in graph.atoms.values()
        if (verdict := atom.verdict)
    }
    return htmlsafe_json_dumps(decisions)


async def show_decisions(env: Env, graph: Graph) -> None:
    """Write the decisions into a graph's pages, so that a reopened page shows them.

    The store is the source of truth, so a page that cannot be rewritten is skipped.
    """
    pages = (await env.store.read(lambda tx: tx.records.scan(PAGES))).value_or({})
    for path in (Path(it) for it, page in pages.items() if page.key == graph.heading.key):
        if old := (await env.files.read_bytes(path, _MOST_PAGE_BYTES)).value_or(b""):
            new = _DECISIONS.sub(lambda _: decisions_of(graph).encode(), old, count=1)
            await env.files.write_bytes(path, new)


def page_of(graph: Graph) -> ReviewPage:
    forgotten = tuple(each.id for each in graph.atoms.values() if each.forgotten)
    return ReviewPage(graph=graph.heading.id, key=graph.heading.key, forgotten=forgotten)


async def remove_outlived_pages(env: Env) -> None:
    """Remove the pages of graphs that were deleted or emptied, or whose text was partly erased."""

    def outlived(tx: Transaction) -> list[str]:
        return [
            path
            for path, page in tx.records.scan(PAGES).items()
            if not ((graph := load(env, tx, page.graph)) and graph.atoms and page_of(graph) == page)
        ]

    paths = (await env.store.read(outlived)).value_or([])
    removed = [each for each in paths if isinstance(await env.files.remove(Path(each)), Success)]

    def delete_records(tx: Transaction) -> Outcome[None, StoreProblem]:
        for each in removed:
            tx.records.delete(PAGES, each)
        return Success(None)

    if removed:
        await env.store.write(delete_records)
