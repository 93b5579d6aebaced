"""A layered layout for any directed graph, after Sugiyama.

Edges that close a cycle are turned round, and nodes are put in layers so that every edge points
onward. An edge that crosses layers gets a lane in each, which it shares with the others from its
source. Layers are then sorted to reduce crossings, and each node is drawn towards its neighbours.

No library is suitable: Graphviz adds over 100 MB to an install, igraph and grandalf are copyleft,
and fast-sugiyama needs a Rust compiler on older glibc and musl, and is not always deterministic.
"""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

from attrs import frozen

Direction: TypeAlias = Literal["down", "right"]
Link: TypeAlias = tuple[str, str]

_MARGIN = 32.0
_BETWEEN_LAYERS = 52.0
_BETWEEN_NODES = 18.0
_LANE = 4.0
# An edge that crosses more layers than this gets no lanes, which keeps huge graphs quick.
_LONGEST_ROUTED = 24
_SWEEPS = 8


class Point(NamedTuple):
    x: float
    y: float


class _Slot(NamedTuple):
    """A position in a layer: the node itself in its own layer, or its edges' lane in later ones."""

    node: str
    layer: int


_Neighbours: TypeAlias = Mapping[_Slot, Sequence[_Slot]]


@frozen(kw_only=True)
class Layout:
    """The positions of a graph's nodes and edges.

    `corners` has the top left corner of each node. `routes` run from a source's side to its
    target's, through the two ends of each lane. An edge from a node to itself has no route.
    """

    width: float
    height: float
    corners: Mapping[str, Point]
    routes: Mapping[Link, tuple[Point, ...]]


def lay_out(
    nodes: Sequence[str], links: Iterable[Link], size: Point, direction: Direction = "down"
) -> Layout:
    """Place nodes of one size, without overlap. Links to unknown nodes are left out.

    >>> lay_out(["a", "b"], [("a", "b")], Point(100, 40)).corners
    {'a': Point(x=32.0, y=32.0), 'b': Point(x=32.0, y=124.0)}
    """
    known = set(nodes)
    edges = [(a, b) for a, b in dict.fromkeys(links) if a != b and a in known and b in known]
    layer_of = _layer_of(nodes, edges)
    chains = {edge: _chain(edge, layer_of) for edge in edges}
    before, after = _neighbours(chains.values())
    layers: list[list[_Slot]] = [[] for _ in range(max(layer_of.values(), default=0) + 1)]
    for slot in dict.fromkeys([*(_Slot(each, layer_of[each]) for each in nodes), *before]):
        layers[slot.layer].append(slot)
    breadth, length = size if direction == "down" else size[::-1]
    widths = {
        slot: breadth if slot.layer == layer_of[slot.node] else _LANE
        for layer in layers
        for slot in layer
    }
    centres = _centres(_untangled(layers, before, after), before, after, widths)
    shift = _MARGIN - min((centres[it] - widths[it] / 2 for it in centres), default=0)

    def point(across: float, layer: int, along: float = 0) -> Point:
        x, y = across + shift, _MARGIN + layer * (length + _BETWEEN_LAYERS) + along
        return Point(x, y) if direction == "down" else Point(y, x)

    def route(edge: Link) -> tuple[Point, ...]:
        ends = [point(centres[it], it.layer, end) for it in chains[edge] for end in (0, length)]
        return tuple(ends[1:-1] if chains[edge][0].node == edge[0] else ends[-2:0:-1])

    far = max((centres[it] + widths[it] / 2 for it in centres), default=0)
    extent = point(far + _MARGIN, len(layers) - 1, length + _MARGIN)
    slots = (_Slot(each, layer_of[each]) for each in nodes)
    corners = {it.node: point(centres[it] - breadth / 2, it.layer) for it in slots}
    routes = {edge: route(edge) for edge in edges}
    return Layout(width=extent.x, height=extent.y, corners=corners, routes=routes)


def _onward_order(nodes: Sequence[str], edges: Sequence[Link]) -> list[str]:
    """An order in which only edges that close a cycle point backward."""
    targets = defaultdict(list)
    for source, target in edges:
        targets[source].append(target)
    finished: list[str] = []
    seen: set[str] = set()
    path = [("", iter(nodes))]
    while path:
        step = next((each for each in path[-1][1] if each not in seen), None)
        if step is None:
            finished.append(path.pop()[0])
        else:
            seen.add(step)
            path.append((step, iter(targets[step])))
    return finished[-2::-1]


def _layer_of(nodes: Sequence[str], edges: Sequence[Link]) -> dict[str, int]:
    order = _onward_order(nodes, edges)
    place = {node: number for number, node in enumerate(order)}
    later = defaultdict(list)
    for a, b in edges:
        first, second = (a, b) if place[a] < place[b] else (b, a)
        later[first].append(second)
    layer = dict.fromkeys(order, 0)
    for node in order:
        for each in later[node]:
            layer[each] = max(layer[each], layer[node] + 1)
    # Move a node with no incoming edges to the layer just before its nearest target.
    for node in order:
        if layer[node] == 0 and later[node]:
            layer[node] = min(layer[each] for each in later[node]) - 1
    return layer


def _chain(edge: Link, layer_of: Mapping[str, int]) -> list[_Slot]:
    first, last = sorted(edge, key=layer_of.__getitem__)
    crossed = range(layer_of[first], layer_of[last])
    kept = crossed if len(crossed) <= _LONGEST_ROUTED else crossed[:1]
    return [*(_Slot(first, each) for each in kept), _Slot(last, layer_of[last])]


def _neighbours(chains: Iterable[Sequence[_Slot]]) -> tuple[_Neighbours, _Neighbours]:
    before, after = defaultdict(list), defaultdict(list)
    for a, b in dict.fromkeys(pair for chain in chains for pair in pairwise(chain)):
        if b.layer == a.layer + 1:
            after[a].append(b)
            before[b].append(a)
    return dict(before), dict(after)


def _wanted(slot: _Slot, neighbours: Sequence[_Slot], places: Mapping[_Slot, float]) -> float:
    return fmean(places[each] for each in neighbours) if neighbours else places[slot]


def _untangled(
    layers: list[list[_Slot]], before: _Neighbours, after: _Neighbours
) -> list[list[_Slot]]:
    """Sort each layer by its neighbours' mean place, down and up, and keep the best attempt."""
    places = {it: (n + 0.5) / len(layer) for layer in layers for n, it in enumerate(layer)}
    attempts = []
    for sweep in range(_SWEEPS):
        neighbours = after if sweep % 2 else before
        for layer in reversed(layers) if sweep % 2 else layers:
            layer.sort(key=lambda it: _wanted(it, neighbours.get(it, ()), places))
            places |= {it: (n + 0.5) / len(layer) for n, it in enumerate(layer)}
        crossings = sum(_crossings(layer, after, places) for layer in layers)
        attempts.append((crossings, sweep, [list(layer) for layer in layers]))
        if not crossings:
            break
    return min(attempts)[2]


def _crossings(layer: Sequence[_Slot], after: _Neighbours, places: Mapping[_Slot, float]) -> int:
    ends: list[float] = []
    total = 0
    for slot in layer:
        for end in sorted(places[each] for each in after.get(slot, ())):
            total += len(ends) - bisect_right(ends, end)
            insort(ends, end)
    return total


def _centres(
    layers: Sequence[Sequence[_Slot]],
    before: _Neighbours,
    after: _Neighbours,
    widths: Mapping[_Slot, float],
) -> dict[_Slot, float]:
    centres: dict[_Slot, float] = {}
    for layer in layers:
        centres |= _packed(layer, [0.0] * len(layer), widths)
    for sweep in range(_SWEEPS + 1):
        for layer in reversed(layers) if sweep % 2 else layers:
            near = ([*before.get(it, ()), *after.get(it, ())] for it in layer)
            wanted = [_wanted(it, others, centres) for it, others in zip(layer, near, strict=True)]
            centres |= _packed(layer, wanted, widths)
    return centres


def _packed(
    layer: Sequence[_Slot], wanted: Sequence[float], widths: Mapping[_Slot, float]
) -> dict[_Slot, float]:
    """Place a layer's slots as near their wanted centres as their order and spacing allow.

    Slots that would collide move as one block, to the mean of their wanted positions.
    """
    offsets = [0.0]
    for a, b in pairwise(layer):
        offsets.append(offsets[-1] + (widths[a] + widths[b]) / 2 + _BETWEEN_NODES)
    blocks: list[tuple[float, int]] = []
    for wish, offset in zip(wanted, offsets, strict=False):
        mean, count = wish - offset, 1
        while blocks and blocks[-1][0] > mean:
            other, others = blocks.pop()
            mean, count = (mean * count + other * others) / (count + others), count + others
        blocks.append((mean, count))
    starts = [mean for mean, count in blocks for _ in range(count)]
    return {it: start + offset for it, start, offset in zip(layer, starts, offsets, strict=False)}
