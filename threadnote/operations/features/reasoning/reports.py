"""reason list, show and export."""

import json
from itertools import islice
from typing import Annotated, Literal

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.reasoning.evidence import GraphProblem, judge_now
from threadnote.operations.features.reasoning.fields import GraphId, Title
from threadnote.operations.features.reasoning.records import AWAITING, GRAPHS, summary_of
from threadnote.operations.fields import AllProjects, Cwd, Limit, Offset, Project, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_asked
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Invalid, Outcome, mapped
from threadnote.pure.reasoning.approval import ApprovalStatus, status_of
from threadnote.pure.reasoning.conclusion import JudgedGraph, Termination
from threadnote.pure.reasoning.graph import MAX_ATOMS, GraphStatus
from threadnote.pure.reasoning.views import AtomShown, GraphSummary, exported, mermaid, shown
from threadnote.pure.shape import Spec


@frozen(kw_only=True)
class ListGraphs:
    awaiting: Annotated[bool, Spec("Only those that wait for a person's approval.")] = False
    project: Project = None
    all_projects: AllProjects = False
    limit: Limit = 20
    offset: Offset = 0
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Graphs:
    """A page of graphs. `project` is None if all projects are listed."""

    graphs: tuple[GraphSummary, ...]
    total: int
    offset: int
    project: str | None


@operation(ListGraphs, "reads")
async def list_graphs(env: Env, request: ListGraphs) -> Outcome[Graphs, StoreProblem]:
    """List reasoning graphs, the latest first.

    $ threadnote reason list --awaiting
    """

    def read(tx: Transaction) -> Graphs:
        project = project_asked(tx, env, request)
        page = {"limit": request.limit, "offset": request.offset}
        if request.awaiting:
            names = tx.records.newest(AWAITING, project, **page)
            found = tx.records.get_many(GRAPHS, names)
            filed = [found[each] for each in names if each in found]
            total = tx.records.count(AWAITING, scope=project)
        else:
            filed = list(tx.records.newest(GRAPHS, project, **page).values())
            total = tx.records.count(GRAPHS, scope=project)
        graphs = tuple(summary_of(tx, each) for each in filed)
        return Graphs(graphs=graphs, total=total, offset=request.offset, project=project)

    return await env.store.read(read)


@frozen(kw_only=True)
class ShowGraph:
    graph: GraphId = field(kw_only=False)
    limit: Annotated[int, Spec("How many atoms at most.", minimum=0, maximum=MAX_ATOMS)] = 200
    offset: Offset = 0
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class GraphShown:
    """A graph with one page of its atoms. Pass `step` back with any decision about them.

    `key` distinguishes the graph from any other that has had the same id. `undermined` lists the
    atoms that depend on a rejected atom.
    """

    id: str
    key: str
    title: str
    project: str | None
    status: GraphStatus
    step: int
    max_depth: int
    approval: ApprovalStatus
    termination: Termination
    best: AtomShown | None
    atom_count: int
    offset: int
    atoms: tuple[AtomShown, ...]
    undermined: tuple[str, ...] = ()


@operation(ShowGraph, "reads")
async def show_graph(env: Env, request: ShowGraph) -> Outcome[GraphShown, GraphProblem]:
    """Show a reasoning graph, judged by the code, tests and notes as they are now.

    $ threadnote reason show vat
    """
    return mapped(await judge_now(env, request.graph), lambda it: _shown(it, request))


def _shown(judged: JudgedGraph, request: ShowGraph) -> GraphShown:
    graph, heading, best = judged.graph, judged.graph.heading, judged.best
    page = islice(graph.atoms, request.offset, request.offset + request.limit)
    return GraphShown(
        id=heading.id,
        key=heading.key,
        undermined=tuple(sorted(judged.undermined)),
        title=graph.title,
        project=heading.project,
        status=heading.status,
        step=heading.step,
        max_depth=heading.depth_limit,
        approval=status_of(graph),
        termination=judged.termination,
        best=shown(judged, best.id) if best else None,
        atom_count=len(graph.atoms),
        offset=request.offset,
        atoms=tuple(shown(judged, each) for each in page),
    )


@frozen(kw_only=True)
class ExportGraph:
    graph: GraphId = field(kw_only=False)
    format: Annotated[Literal["json", "mermaid"], Spec("Nodes and links, or a flowchart.")] = "json"
    title: Title = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class GraphExported:
    graph: str
    format: str
    text: str


@operation(ExportGraph, "reads")
@fallible
async def export_graph(
    ok: Ok[Invalid | GraphProblem], env: Env, request: ExportGraph
) -> GraphExported:
    """Give a whole reasoning graph as JSON or Mermaid.

    $ threadnote reason export vat --format mermaid
    """
    graph = ok(await show_graph(env, request.graph, limit=MAX_ATOMS, cwd=request.cwd))
    if request.format == "mermaid":
        text = mermaid(graph.atoms)
    else:
        document = exported(request.title or graph.title, graph.atoms)
        text = json.dumps(document, indent=2, ensure_ascii=False)
    return GraphExported(graph=graph.id, format=request.format, text=text)
