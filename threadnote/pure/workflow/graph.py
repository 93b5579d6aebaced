"""A workflow's shape: nodes, guarded edges and plugins, and the check that it can run."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, Unpack

from attrs import evolve, field, frozen

from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.schedule import Schedule, exponential
from threadnote.pure.workflow.context import Context
from threadnote.pure.workflow.problems import GraphInvalid, NodeFailed
from threadnote.pure.workflow.run import is_name
from threadnote.pure.workflow.values import Event

if TYPE_CHECKING:
    from threadnote.pure.workflow.snapshot import Snapshot

Action: TypeAlias = Callable[[Context], Any]
Kind: TypeAlias = Literal["action", "subgraph", "parallel", "map"]


class Policy(TypedDict, total=False):
    """How a node is attempted.

    `retry` is a Schedule, or the total number of attempts. `retry_on` limits retries to exceptions
    and failures of these types. `timeout` is the seconds that one attempt may take.
    """

    retry: Schedule | int | None
    retry_on: type | tuple[type, ...]
    timeout: float | None


def _schedule(retry: Schedule | int | None) -> Schedule | None:
    return exponential(0.5, attempts=retry, jitter=0.25) if isinstance(retry, int) else retry


@frozen
class Node:
    """One node of a graph.

    An action or subgraph node runs its `body`. A parallel or map node runs its `branches`; a map
    has a single branch, which is run for every item.
    """

    name: str
    kind: Kind
    body: Any = None
    branches: tuple["Node", ...] = ()
    over: str | Action | None = None
    limit: int | None = None
    takes_item: bool = False
    retry: Schedule | None = field(default=None, converter=_schedule)
    retry_on: type | tuple[type, ...] = object
    timeout: float | None = None


@frozen
class Edge:
    source: str
    target: str
    when: Action | None = None
    label: str | None = None


@frozen
class Plugin:
    """Services for the nodes, and hooks that observe a run.

    Hooks may be async. An exception in a hook stops the run.
    """

    name: str
    services: Mapping[str, Any] = field(factory=dict, kw_only=True)
    before_node: Callable[[Context], Any] | None = field(default=None, kw_only=True)
    on_error: Callable[[NodeFailed], Any] | None = field(default=None, kw_only=True)
    on_event: Callable[[Event], Any] | None = field(default=None, kw_only=True)
    on_step: Callable[["Snapshot"], Any] | None = field(default=None, kw_only=True)
    on_end: Callable[["Snapshot"], Any] | None = field(default=None, kw_only=True)


def _single(name: str, body: object, policy: Policy) -> Node:
    return Node(name, "subgraph" if isinstance(body, Graph) else "action", body, **policy)


@frozen
class Graph:
    """An immutable workflow graph. Each builder method returns a new graph.

    A run starts at the first node and ends where no edge applies.

    >>> graph = Graph("count").node("tick", print).edge("tick", "tock")
    >>> print(graph.check().failure())
    The graph 'count' cannot run: the edge tick -> tock names 'tock', which is not a node.
    """

    name: str
    global_: Mapping[str, Any] = field(factory=dict, kw_only=True)
    nodes: tuple[Node, ...] = field(default=(), kw_only=True)
    edges: tuple[Edge, ...] = field(default=(), kw_only=True)
    plugins: tuple[Plugin, ...] = field(default=(), kw_only=True)

    def node(self, name: str, action: "Action | Graph", **policy: Unpack[Policy]) -> "Graph":
        """Add a function of the context, or a subgraph, which shares this graph's state."""
        return self._with(_single(name, action, policy))

    def parallel(
        self,
        name: str,
        branches: Mapping[str, "Action | Graph"],
        *,
        limit: int | None = None,
        **policy: Unpack[Policy],
    ) -> "Graph":
        """Add a node that runs branches side by side, `limit` at a time, each under the policy."""
        each = tuple(_single(key, body, policy) for key, body in branches.items())
        return self._with(Node(name, "parallel", branches=each, limit=limit))

    def map(
        self,
        name: str,
        action: "Callable[[Context, Any], Any] | Graph",
        *,
        over: str | Action,
        limit: int | None = 16,
        **policy: Unpack[Policy],
    ) -> "Graph":
        """As `parallel`, with a branch `action(ctx, item)` for each item of the list `over`.

        `over` is a path, or a function of the context. A subgraph finds its item in `ctx.item`.
        """
        each = evolve(_single("each", action, policy), takes_item=True)
        return self._with(Node(name, "map", branches=(each,), over=over, limit=limit))

    def edge(
        self, source: str, target: str, *, when: Action | None = None, label: str | None = None
    ) -> "Graph":
        """Add an edge, optionally guarded by `when`.

        After `source` commits, the first of its edges whose guard holds is followed.
        """
        return evolve(self, edges=(*self.edges, Edge(source, target, when, label)))

    def use(self, plugin: Plugin) -> "Graph":
        return evolve(self, plugins=(*self.plugins, plugin))

    def check(self) -> Outcome["Graph", GraphInvalid]:
        """Find every fault that can be known without running. A Manager does this first."""
        faults = tuple(_faults(self))
        return Failure(GraphInvalid(str(self.name), faults)) if faults else Success(self)

    def _with(self, node: Node) -> "Graph":
        return evolve(self, nodes=(*self.nodes, node))


def plugins_of(graph: Graph) -> list[Plugin]:
    """A graph's plugins and its subgraphs', one of each name. The outermost wins."""
    found = {plugin.name: plugin for plugin in graph.plugins}
    for node in graph.nodes:
        for each in (node, *node.branches):
            for plugin in plugins_of(each.body) if each.kind == "subgraph" else ():
                found.setdefault(plugin.name, plugin)
    return list(found.values())


def _faults(graph: Graph) -> Iterator[str]:
    if not is_name(graph.name):
        yield "its name must be 1 to 200 printable characters"
    if not graph.nodes:
        yield "it has no nodes (`node` gives a new graph, so keep its result)"
        return
    names = Counter(node.name for node in graph.nodes)
    yield from (f"{count} nodes are named {name!r}" for name, count in names.items() if count > 1)
    for node in graph.nodes:
        yield from (f"{node.name!r}: {fault}" for fault in _node_faults(node))
    always: dict[str, str] = {}
    for edge in graph.edges:
        spelled = f"the edge {edge.source} -> {edge.target}"
        for end in dict.fromkeys((edge.source, edge.target)):
            if end not in names:
                yield f"{spelled} names {end!r}, which is not a node"
        if edge.source in always:
            yield (
                f"{spelled} is never taken, since the one to {always[edge.source]!r} always is "
                "(to run both, use `parallel`)"
            )
        if edge.when is None:
            always.setdefault(edge.source, edge.target)
        elif not callable(edge.when):
            yield f"the guard of {spelled} is not a function"
    reached = _reachable(graph)
    yield from (f"no path leads to {name!r}" for name in names if name not in reached)


def _node_faults(node: Node) -> Iterator[str]:
    if not is_name(node.name) or "/" in node.name or "#" in node.name:
        yield "a name is 1 to 200 printable characters, without / or #"
    if node.kind == "action" and not callable(node.body):
        yield f"it needs a function or a graph, not {type(node.body).__name__}"
    if node.kind == "map" and not (isinstance(node.over, str) or callable(node.over)):
        yield "`over` must be a path or a function"
    if node.limit is not None and node.limit < 1:
        yield "its limit must be at least 1"
    if node.timeout is not None and not node.timeout > 0:
        yield "its timeout must be above 0"
    if node.kind == "subgraph":
        yield from _faults(node.body)
    for branch in node.branches:
        yield from (f"{branch.name!r}: {fault}" for fault in _node_faults(branch))


def _reachable(graph: Graph) -> set[str]:
    targets: dict[str, list[str]] = {}
    for edge in graph.edges:
        targets.setdefault(edge.source, []).append(edge.target)
    reached, waiting = set[str](), [graph.nodes[0].name]
    while waiting:
        reached.add(name := waiting.pop())
        waiting += targets.pop(name, ())
    return reached
