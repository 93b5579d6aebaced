"""Graphs are checked before they run, and drawn."""

import pytest

from threadnote.pure.workflow.outline import mermaid, outline_of
from threadnote.workflow import Graph

ONE = Graph("g").node("a", print)


@pytest.mark.parametrize(
    ("graph", "fault"),
    [
        (Graph("g"), "no nodes"),
        (Graph("").node("a", print), "its name must be"),
        (ONE.node("a", print), "2 nodes are named 'a'"),
        (ONE.node("b", print), "no path leads to 'b'"),
        (ONE.edge("z", "a"), "names 'z', which is not a node"),
        (ONE.node("b", print).edge("a", "a").edge("a", "b"), "use `parallel`"),
        (ONE.edge("a", "a", when=True), "is not a function"),
        (Graph("g").node("a/b", print), "without / or #"),
        (Graph("g").node("a", print, timeout=0), "timeout"),
        (Graph("g").node("a", Graph("inner")), "'a': it has no nodes"),
        (Graph("g").parallel("a", {"b": None}), "'a': 'b': it needs a function"),
        (Graph("g").map("a", print, over=[1]), "`over`"),
        (Graph("g").map("a", print, over="data.x", limit=0), "limit"),
    ],
)
def test_a_fault_is_found(graph, fault):
    assert fault in graph.check().failure().message


def test_a_diagram_nests_and_quotes():
    def again(ctx): ...

    inner = Graph("inner").node("end", print).edge("end", "end", when=again)
    graph = ONE.parallel('say "hi"', {"x": print, "y": inner}).edge("a", 'say "hi"')
    assert mermaid(outline_of(graph)).splitlines() == [
        "flowchart TD",
        "    start((start)) --> n0",
        '    n0["a"]',
        '    subgraph n1 ["say #34;hi#34; (parallel)"]',
        '        n2["x"]',
        '        subgraph n3 ["y (subgraph)"]',
        '            n4["end"]',
        "        end",
        "    end",
        '    n4 -. "again" .-> n4',
        "    n0 --> n1",
    ]
