import re
from itertools import combinations
from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.diagram.layout import Point, lay_out
from threadnote.pure.diagram.svg import Edge, Node, draw, wrapped

SIZE = Point(100, 40)
NAMES = [str(number) for number in range(12)]
links = st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES)), max_size=30)


def touches(corner, point):
    return all(-1e-6 <= point[i] - corner[i] <= SIZE[i] + 1e-6 for i in (0, 1))


@given(links, st.sampled_from(["down", "right"]))
def test_any_graph_is_laid_out_without_overlap(edges, direction):
    layout = lay_out(NAMES, edges, SIZE, direction)
    for a, b in combinations(layout.corners.values(), 2):
        assert abs(a.x - b.x) >= SIZE.x or abs(a.y - b.y) >= SIZE.y
    for x, y in layout.corners.values():
        assert 0 <= x <= layout.width - SIZE.x and 0 <= y <= layout.height - SIZE.y
    assert set(layout.routes) == {(a, b) for a, b in edges if a != b}
    for (source, target), route in layout.routes.items():
        assert touches(layout.corners[source], route[0])
        assert touches(layout.corners[target], route[-1])
        assert not any(touches(it, lane) for it in layout.corners.values() for lane in route[1:-1])


@given(links)
def test_without_cycles_every_edge_points_down(edges):
    onward = [(a, b) for a, b in edges if a > b]
    corners = lay_out(NAMES, onward, SIZE).corners
    assert all(corners[a].y < corners[b].y for a, b in onward)


def test_a_needless_crossing_is_undone():
    corners = lay_out(list("abxy"), [("a", "y"), ("b", "x")], SIZE).corners
    assert (corners["a"].x, corners["b"].x) == (corners["y"].x, corners["x"].x)


def test_a_long_chain_and_an_empty_graph():
    names = [str(number) for number in range(1500)]
    layout = lay_out(names, zip(names, names[1:], strict=False), SIZE)  # noqa: RUF007
    assert len({corner.y for corner in layout.corners.values()}) == 1500
    assert lay_out([], [], SIZE).corners == {}


def test_text_stays_text_and_loops_are_drawn():
    odd = '"><script>&'
    node = Node(id=odd, heading=odd, text=odd, classes=odd)
    svg = ElementTree.fromstring(draw([node], [Edge(odd, odd, odd), Edge(odd, "gone")], odd))
    assert not svg.findall(".//{*}script")
    assert [each.text for each in svg.findall(".//{*}text") if each.text] == [odd] * 3
    assert [each.get("data-target") for each in svg.findall("{*}path")] == [odd]


def test_the_two_edges_of_a_cycle_are_drawn_apart():
    nodes = [Node(id=each, heading=each) for each in "ab"]
    for direction in ("down", "right"):
        svg = ElementTree.fromstring(draw(nodes, [Edge("a", "b"), Edge("b", "a")], "", direction))
        there, back = (re.findall(r"\d+", each.get("d")) for each in svg.findall("{*}path"))
        assert there[:2] != back[-2:] and there[-2:] != back[:2]


def test_text_without_spaces_is_wrapped_and_cut():
    assert wrapped("缓" * 100) == ["缓" * 14, "缓" * 14, "缓" * 13 + "…"]
