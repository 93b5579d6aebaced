"""Beginning, steering, emptying and deleting graphs."""

from typing import Annotated, Protocol

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.needs import HasIds, HasTime
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.reasoning.evidence import GraphProblem, amend
from threadnote.operations.features.reasoning.fields import AtomId, GraphId, Title, invalid_id
from threadnote.operations.features.reasoning.pages import remove_outlived_pages
from threadnote.operations.features.reasoning.records import (
    GRAPHS,
    erase,
    free_name,
    save,
    summary_of,
)
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, mapped
from threadnote.pure.reasoning.changes import completed, decomposed, emptied, suggestion_for
from threadnote.pure.reasoning.conclusion import JudgedGraph, Termination
from threadnote.pure.reasoning.graph import MAX_ATOMS, MAX_ID, Graph, GraphStatus, Heading
from threadnote.pure.reasoning.problems import AtomsNotFound, GraphNotFound, GraphTaken
from threadnote.pure.reasoning.views import AtomShown, GraphSummary, shown
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec


class _TimeAndIds(HasTime, HasIds, Protocol): ...


def blank_graph(
    env: _TimeAndIds,
    tx: Transaction,
    name: str | None,
    project: str | None,
    title: str | None = None,
) -> Graph:
    now = env.time.now()
    heading = Heading(
        id=name or free_name(tx),
        key=env.ids.hex(16),
        project=project,
        title=scrub(title)[0],
        created_at=now,
        updated_at=now,
    )
    return Graph(heading)


@frozen(kw_only=True)
class NewGraph:
    graph: Annotated[
        str | None, Spec("Its id; by default the next default-N.", minimum=1, maximum=MAX_ID)
    ] = field(default=None, kw_only=False)
    title: Title = None
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(NewGraph, "writes")
async def new_graph(
    env: Env, request: NewGraph
) -> Outcome[GraphSummary, GraphTaken | Invalid | StoreProblem]:
    """Begin an empty reasoning graph.

    $ threadnote reason new vat --title "Why are totals a cent off?"
    """
    if refused := invalid_id("graph", request.graph):
        return refused
    repository = env.repository

    def store(tx: Transaction) -> Outcome[GraphSummary, GraphTaken]:
        if request.graph and tx.records.get(GRAPHS, request.graph):
            return Failure(GraphTaken(request.graph))
        project = claim_project(tx, request.project, repository)
        graph = blank_graph(env, tx, request.graph, project, request.title)
        return Success(summary_of(tx, save(env, tx, None, graph)))

    return await env.store.write(store)


@frozen(kw_only=True)
class GraphChanged:
    graph: str
    status: GraphStatus
    atom_count: int
    max_depth: int
    termination: Termination


def _changed(it: JudgedGraph) -> GraphChanged:
    return GraphChanged(
        graph=it.graph.heading.id,
        status=it.graph.heading.status,
        atom_count=len(it.graph.atoms),
        max_depth=it.graph.heading.depth_limit,
        termination=it.termination,
    )


@frozen
class Named:
    graph: GraphId


@operation(Named, "writes")
async def reset_graph(env: Env, request: Named) -> Outcome[GraphChanged, GraphProblem]:
    """Empty a reasoning graph of its atoms and their approvals.

    $ threadnote reason reset vat
    """
    reset = await amend(env, request.graph, lambda it: Success(emptied(it)))
    await remove_outlived_pages(env)
    return mapped(reset, _changed)


@frozen
class GraphDeleted:
    graph: str


@operation(Named, "writes")
async def delete_graph(env: Env, request: Named) -> Outcome[GraphDeleted, GraphProblem]:
    """Delete a reasoning graph. Notes that were saved from it stay.

    $ threadnote reason delete vat
    """

    def store(tx: Transaction) -> Outcome[GraphDeleted, GraphNotFound]:
        if tx.records.get(GRAPHS, request.graph) is None:
            return Failure(GraphNotFound(request.graph))
        erase(tx, request.graph)
        return Success(GraphDeleted(request.graph))

    deleted = await env.store.write(store)
    await remove_outlived_pages(env)
    return deleted


@frozen
class LimitDepth:
    graph: GraphId
    max_depth: Annotated[int, Spec("The depth at which to stop.", minimum=1, maximum=MAX_ATOMS)]
    cwd: Cwd = field(default=None, kw_only=True, converter=as_optional_path)


@operation(LimitDepth, "writes")
async def limit_depth(env: Env, request: LimitDepth) -> Outcome[GraphChanged, GraphProblem]:
    """Set how deep a reasoning graph may go before it should terminate.

    $ threadnote reason limit vat 8
    """

    def limited(graph: Graph) -> Outcome[Graph, GraphProblem]:
        return Success(Graph(evolve(graph.heading, max_depth=request.max_depth), graph.atoms))

    return mapped(await amend(env, request.graph, limited), _changed)


@frozen(kw_only=True)
class Decomposed:
    """The state of a decomposition.

    Once it is `contracted`, the parent atom is verified and may have a `suggested` conclusion.
    """

    graph: str
    decomposition: str
    parent: AtomShown
    completed: bool
    contracted: bool
    unverified: tuple[str, ...]
    suggested: str | None


def _decomposition(it: JudgedGraph, name: str | None) -> Decomposed:
    heading = it.graph.heading
    whole = next(
        each
        for each in reversed(heading.decompositions)
        if (each.id == name if name else not each.completed)
    )
    parts = (each.id for each in it.graph.atoms.values() if each.part_of == whole.id)
    suggestion = suggestion_for(it.graph, whole.parent) if whole.contracted else None
    return Decomposed(
        graph=heading.id,
        decomposition=whole.id,
        parent=shown(it, whole.parent),
        completed=whole.completed,
        contracted=whole.contracted,
        unverified=tuple(each for each in parts if not it.standings[each].is_verified)[:20],
        suggested=suggestion.id if suggestion else None,
    )


@frozen
class Decompose:
    graph: GraphId
    atom: AtomId
    cwd: Cwd = field(default=None, kw_only=True, converter=as_optional_path)


@operation(Decompose, "writes")
async def decompose(
    env: Env, request: Decompose
) -> Outcome[Decomposed, AtomsNotFound | GraphProblem]:
    """Break an atom down: the atoms added next are its parts.

    $ threadnote reason decompose vat H1
    """
    done = await amend(env, request.graph, lambda it: decomposed(it, request.atom))
    return mapped(done, lambda it: _decomposition(it, None))


@frozen
class Complete:
    graph: GraphId
    decomposition: Annotated[str, Spec("As decompose gave it.", minimum=1, maximum=MAX_ID)]
    cwd: Cwd = field(default=None, kw_only=True, converter=as_optional_path)


@operation(Complete, "writes")
async def complete(env: Env, request: Complete) -> Outcome[Decomposed, Invalid | GraphProblem]:
    """End a decomposition. When all its parts are verified, so is their parent.

    $ threadnote reason complete vat decomp_3
    """
    name = request.decomposition
    done = await amend(env, request.graph, lambda it: completed(it, name))
    return mapped(done, lambda it: _decomposition(it, name))
