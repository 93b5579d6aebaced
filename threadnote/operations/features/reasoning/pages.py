"""The review pages that have been written, so that they go when their text is erased."""

from pathlib import Path

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.in_use import PAGES, ReviewPage
from threadnote.operations.features.reasoning.records import load
from threadnote.pure.outcome import Outcome, Success
from threadnote.pure.reasoning.graph import Graph


def page_of(graph: Graph) -> ReviewPage:
    forgotten = tuple(each.id for each in graph.atoms.values() if each.forgotten)
    return ReviewPage(graph=graph.heading.id, key=graph.heading.key, forgotten=forgotten)


async def remove_outlived_pages(env: Env) -> None:
    """Remove the pages of graphs that have since been deleted or emptied, or have lost words."""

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
