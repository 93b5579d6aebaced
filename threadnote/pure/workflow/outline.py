"""The structure of a graph without its code, for storing with a run and for drawing."""

from collections.abc import Iterator

from attrs import frozen

from threadnote.pure.diagram.mermaid import quoted
from threadnote.pure.workflow.graph import Edge, Graph, Kind, Node


@frozen
class OutlineNode:
    """One node of an outline.

    `path` is the node's name in the journal and the metrics. A map's branches are all named `each`.
    """

    path: str
    name: str
    kind: Kind
    parent: str | None = None


@frozen
class OutlineEdge:
    source: str
    target: str
    guarded: bool = False
    label: str | None = None


@frozen
class Outline:
    """A graph's nodes and edges, without their functions. The first node is the start."""

    name: str
    nodes: tuple[OutlineNode, ...]
    edges: tuple[OutlineEdge, ...]


def outline_of(graph: Graph) -> Outline:
    parts = list(_parts(graph.nodes, graph.edges, None))
    return Outline(
        graph.name,
        tuple(part for part in parts if isinstance(part, OutlineNode)),
        tuple(part for part in parts if isinstance(part, OutlineEdge)),
    )


def _parts(
    nodes: tuple[Node, ...], edges: tuple[Edge, ...], parent: str | None
) -> Iterator[OutlineNode | OutlineEdge]:
    prefix = f"{parent}/" if parent else ""
    for node in nodes:
        yield OutlineNode(prefix + node.name, node.name, node.kind, parent)
        if node.kind == "subgraph":
            yield from _parts(node.body.nodes, node.body.edges, prefix + node.name)
        yield from _parts(node.branches, (), prefix + node.name)
    for edge in edges:
        guard = getattr(edge.when, "__name__", "")
        label = edge.label or (guard if guard.isidentifier() else None)
        yield OutlineEdge(prefix + edge.source, prefix + edge.target, edge.when is not None, label)


def mermaid(outline: Outline) -> str:
    """A flowchart, in which guarded edges are dotted.

    >>> graph = Graph("count").node("tick", print).edge("tick", "tick", when=bool, label="n < 3")
    >>> print(mermaid(outline_of(graph)))
    flowchart TD
        start((start)) --> n0
        n0["tick"]
        n0 -. "n #60; 3" .-> n0
    """
    # Names are never used as ids, since Mermaid has keywords such as `end`.
    ids = {node.path: f"n{number}" for number, node in enumerate(outline.nodes)}
    lines = ["start((start)) --> n0", *_boxes(outline, None, ids)]
    for edge in outline.edges:
        if edge.label:
            arrow = ("-. {} .->" if edge.guarded else "-- {} -->").format(quoted(edge.label))
        else:
            arrow = "-.->" if edge.guarded else "-->"
        lines.append(f"{ids[edge.source]} {arrow} {ids[edge.target]}")
    return "\n    ".join(["flowchart TD", *lines])


def _boxes(outline: Outline, parent: str | None, ids: dict[str, str]) -> Iterator[str]:
    for node in (node for node in outline.nodes if node.parent == parent):
        if node.kind == "action":
            yield f"{ids[node.path]}[{quoted(node.name)}]"
        else:
            yield f"subgraph {ids[node.path]} [{quoted(f'{node.name} ({node.kind})')}]"
            yield from (f"    {line}" for line in _boxes(outline, node.path, ids))
            yield "end"
