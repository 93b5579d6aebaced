"""A directed graph as an SVG of cards, for a page to style.

Every text is escaped, and there is no inline style or script, so it passes a strict content
security policy. `STYLE` draws it with the page's colours: --ink, --muted, --card and --line, and
on any node --accent for its stripe and --tone for its border and badge.
"""

from collections.abc import Iterator, Sequence
from html import escape
from itertools import accumulate, pairwise, takewhile
from string import ascii_uppercase
from unicodedata import east_asian_width

from attrs import frozen

from threadnote.pure.diagram.layout import Direction, Layout, Point, lay_out

STYLE = """
.diagram { font: 13px system-ui, sans-serif; }
.diagram .edge { fill: none; stroke: var(--line); stroke-width: 1.5; }
.diagram .edge.dashed { stroke-dasharray: 5 4; }
.diagram marker path { fill: var(--line); fill: context-stroke; }
.diagram .box { fill: var(--card); stroke: var(--tone, var(--line)); stroke-width: 1.5; }
.diagram .stripe { fill: var(--accent, var(--muted)); }
.diagram text { fill: var(--ink); }
.diagram .heading { font-size: 11.5px; font-weight: 700; fill: var(--accent, var(--ink)); }
.diagram .badge { font-size: 11.5px; font-weight: 600; fill: var(--tone, var(--muted)); }
.diagram .label {
  font-size: 11.5px; fill: var(--muted); stroke: var(--card); stroke-width: 4; paint-order: stroke;
}
"""

_WIDTH = 208
_ROOM = _WIDTH - 22
_PIXELS = {
    **dict.fromkeys(ascii_uppercase, 9.2),
    **dict.fromkeys("Iijl .,:;'!|", 4.0),
    **dict.fromkeys("frt()-/", 5.0),
    **dict.fromkeys("mwMW%@", 12.0),
}
_LINE = 16
_MOST_LINES = 3
_ARROW = (
    '<defs><marker id="arrow" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8"'
    ' markerUnits="userSpaceOnUse" orient="auto"><path d="M0 0L8 4L0 8z"/></marker></defs>'
)


@frozen(kw_only=True)
class Node:
    """One card of a diagram.

    `classes` are for the page's style sheet. `href` must point within the page.
    """

    id: str
    heading: str
    text: str = ""
    badge: str = ""
    classes: str = ""
    href: str | None = None


@frozen
class Edge:
    source: str
    target: str
    label: str = ""
    classes: str = ""


def draw(
    nodes: Sequence[Node], edges: Sequence[Edge], title: str, direction: Direction | None = None
) -> str:
    """Draw a graph, which may have cycles, as SVG.

    Without a `direction`, the one that fits a screen better is used.
    """
    texts = {node.id: wrapped(node.text) for node in nodes}
    size = Point(_WIDTH, 34 + _LINE * max(map(len, texts.values()), default=0))
    links = [(edge.source, edge.target) for edge in edges]
    choices: Sequence[Direction] = [direction] if direction else ["down", "right"]
    layouts = {each: lay_out(list(texts), links, size, each) for each in choices}
    # Scrolling down is easy, so height counts for less than width.
    direction = min(layouts, key=lambda it: max(layouts[it].width, layouts[it].height * 0.6))
    layout = layouts[direction]
    width, height = round(layout.width), round(layout.height)
    return "".join(
        [
            f'<svg class="diagram" xmlns="http://www.w3.org/2000/svg" role="group" '
            f'aria-label="{escape(title)}" viewBox="0 0 {width} {height}" '
            f'width="{width}" height="{height}">{_ARROW}',
            *(part for edge in edges for part in _edge(edge, layout, size, direction)),
            *(_card(node, texts[node.id], layout.corners[node.id], size) for node in nodes),
            "</svg>",
        ]
    )


def _pixels(text: str) -> float:
    """Estimate a text's width in the widest common sans-serif font, since we cannot measure it."""
    return sum(13 if east_asian_width(c) in "WF" else _PIXELS.get(c, 8) for c in text)


def _fitting(text: str, room: float) -> str:
    ends = takewhile(lambda end: end <= room, accumulate(map(_pixels, text)))
    return text[: sum(1 for _ in ends)]


def _clipped(text: str, room: float) -> str:
    return text if _fitting(text, room) == text else _fitting(text, room - 12).rstrip() + "…"


def wrapped(text: str) -> list[str]:
    """The lines of a card, broken at spaces where there are any.

    >>> wrapped("Totals are rounded twice, once for each line and once more for the whole invoice")
    ['Totals are rounded twice,', 'once for each line and once', 'more for the whole invoice']
    """
    rest = " ".join(text[:1000].split())
    lines: list[str] = []
    while rest and len(lines) < _MOST_LINES - 1:
        line = _fitting(rest, _ROOM)
        if rest[len(line) :][:1].strip() and " " in line[8:]:
            line = line.rpartition(" ")[0]
        lines.append(line.rstrip())
        rest = rest[len(line) :].lstrip()
    return [*lines, _clipped(rest, _ROOM)] if rest else lines


def _card(node: Node, lines: Sequence[str], corner: Point, size: Point) -> str:
    heading = _clipped(node.heading, _ROOM - _pixels(node.badge))
    body = "".join(
        f'<text x="14" y="{38 + _LINE * number}">{escape(line)}</text>'
        for number, line in enumerate(lines)
    )
    tag, link = ("a", f' href="{escape(node.href)}"') if node.href else ("g", "")
    # The inner svg clips text that a wide font would carry over the border.
    return (
        f'<{tag} class="node {escape(node.classes)}" data-node="{escape(node.id)}"{link} '
        f'transform="translate({corner.x:.0f} {corner.y:.0f})">'
        f"<title>{escape(node.heading)}\n{escape(node.text[:500])}</title>"
        f'<rect class="box" width="{size.x}" height="{size.y}" rx="8"/>'
        f'<rect class="stripe" x="5" y="9" width="3" height="{size.y - 18}" rx="1.5"/>'
        f'<svg width="{size.x - 3}" height="{size.y}">'
        f'<text class="heading" x="14" y="21">{escape(heading)}</text>'
        f'<text class="badge" x="{size.x - 10}" y="21" text-anchor="end">{escape(node.badge)}'
        f"</text>{body}</svg></{tag}>"
    )


def _edge(edge: Edge, layout: Layout, size: Point, direction: Direction) -> Iterator[str]:
    if route := layout.routes.get((edge.source, edge.target)):
        route = _apart_if_backward(route, direction)
        path = _curve(route, direction)
        middle = Point((route[-2].x + route[-1].x) / 2, (route[-2].y + route[-1].y) / 2)
    elif edge.source == edge.target and edge.source in layout.corners:
        x, y = layout.corners[edge.source]
        path = f"M{x + size.x:.0f} {y + 16:.0f}c30 -4 4 -44 -20 -16"
        middle = Point(x + size.x - 20, y - 18)
    else:
        return
    yield (
        f'<path class="edge {escape(edge.classes)}" data-source="{escape(edge.source)}" '
        f'data-target="{escape(edge.target)}" d="{path}" marker-end="url(#arrow)"/>'
    )
    if edge.label:
        place = f'x="{middle.x:.0f}" y="{middle.y + 4:.0f}" text-anchor="middle"'
        yield f'<text class="label" {place}>{escape(_clipped(edge.label, _ROOM))}</text>'


def _apart_if_backward(route: tuple[Point, ...], direction: Direction) -> tuple[Point, ...]:
    """Shift a backward edge's ends off centre, so that it does not overlap the forward edges."""
    first, last = route[0], route[-1]
    if (last.y > first.y) if direction == "down" else (last.x > first.x):
        return route
    x, y = (-48, 0) if direction == "down" else (0, -14)
    return (Point(first.x + x, first.y + y), *route[1:-1], Point(last.x + x, last.y + y))


def _curve(route: Sequence[Point], direction: Direction) -> str:
    """Build an edge's SVG path. It meets each layer at a right angle, so it avoids the cards."""
    parts = [f"M{route[0].x:.0f} {route[0].y:.0f}"]
    for a, b in pairwise(route):
        x, y = (a.x + b.x) / 2, (a.y + b.y) / 2
        handles = (a.x, y, b.x, y) if direction == "down" else (x, a.y, x, b.y)
        parts.append("C" + " ".join(f"{each:.0f}" for each in (*handles, *b)))
    return "".join(parts)
