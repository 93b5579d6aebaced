"""reason view: write a graph's review page and open it."""

from pathlib import Path
from typing import Annotated, TypeAlias

import trio
from attrs import evolve, field, frozen

from threadnote.effects.browser import open_in_browser
from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.in_use import PAGES
from threadnote.operations.features.reasoning.approval import check_approval
from threadnote.operations.features.reasoning.evidence import GraphProblem, read_graph
from threadnote.operations.features.reasoning.fields import GraphId
from threadnote.operations.features.reasoning.pages import decisions_of, page_of
from threadnote.operations.features.reasoning.records import load, save
from threadnote.operations.features.reasoning.reports import show_graph
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success
from threadnote.pure.reasoning.graph import MAX_ATOMS, Graph
from threadnote.pure.reasoning.problems import GraphNotFound
from threadnote.pure.shape import Spec

ViewProblem: TypeAlias = FileProblem | Invalid | GraphProblem


@frozen(kw_only=True)
class ViewGraph:
    graph: GraphId = field(kw_only=False)
    output_dir: Annotated[
        Path | None, Spec("Where the page goes; by default reasoning/ in the home.")
    ] = field(default=None, converter=as_optional_path)
    browser: Annotated[bool, Spec("Open it in your browser.")] = True
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Viewed:
    graph: str
    path: Path
    url: str
    atom_count: int
    opened: bool


@operation(ViewGraph, "writes", local=True)
async def view_graph(env: Env, request: ViewGraph) -> Outcome[Viewed, ViewProblem]:
    """Draw a reasoning graph on a page where each atom can be approved or rejected.

    The page saves your review as a download, which `threadnote reason approval` takes in.

    $ threadnote reason view vat
    """
    return await present(env, request, None)


@fallible
async def present(
    ok: Ok[ViewProblem], env: Env, request: ViewGraph, callback: str | None
) -> Viewed:
    """Write the graph's one page, which posts to `callback`, and mark it as under review."""
    from threadnote.operations.features.reasoning.review_page import review_page

    ok(await check_approval(env, request.graph, cwd=request.cwd))
    decisions = decisions_of(ok(await read_graph(env, request.graph)))
    graph = ok(await show_graph(env, request.graph, limit=MAX_ATOMS, cwd=request.cwd))
    folder = ok(await env.files.resolve(request.output_dir or env.settings.home / "reasoning"))
    ok(await env.files.make_folder(folder))
    path = folder / f"aot-review-{graph.key}.html"
    page = await trio.to_thread.run_sync(review_page, graph, decisions, callback, env.time.now())
    ok(await env.files.write_bytes(path, page.encode()))

    def mark(tx: Transaction) -> Outcome[None, GraphNotFound]:
        if (stored := load(env, tx, graph.id)) is None:
            return Failure(GraphNotFound(graph.id))
        save(env, tx, stored, Graph(evolve(stored.heading, under_review=True), stored.atoms))
        tx.records.put(PAGES, str(path), page_of(stored), scope=stored.heading.project)
        return Success(None)

    ok(await env.store.write(mark))
    url = path.as_uri()
    opened = request.browser and await open_in_browser(url, env.settings.variables)
    return Viewed(graph=graph.id, path=path, url=url, atom_count=graph.atom_count, opened=opened)
