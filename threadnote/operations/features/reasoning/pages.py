"""The review pages that have been written, so that they go when their text is erased."""

from pathlib import Path

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.reasoning.records import load
from threadnote.pure.outcome import Outcome, Success
from threadnote.pure.reasoning.graph import Graph


@frozen(kw_only=True)
class Page:
    """`forgotten` are the atoms whose words had already been erased when it was written."""

    graph: str
    key: str
    forgotten: tuple[str, ...] = ()


# By path.
PAGES = Collection("local.reasoning.pages", Page)


def page_of(graph: Graph) -> Page:
    forgotten = tuple(each.id for each in graph.atoms.values() if each.forgotten)
    return Page(graph=graph.heading.id, key=graph.heading.key, forgotten=forgotten)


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
