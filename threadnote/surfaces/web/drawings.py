"""Relations and workflows as diagrams."""

from collections.abc import Callable

from markupsafe import Markup

from threadnote.operations.features.links.relations import Relation, Relations
from threadnote.operations.features.workflow.reports import Diagram, RunShown
from threadnote.pure.diagram.svg import Edge, Node, draw
from threadnote.pure.memory.summary import Summary
from threadnote.surfaces.web import wording
from threadnote.surfaces.web.wording import tone, words


def relation_drawing(related: Relations, address_of: Callable[[str], str]) -> Markup:
    def card(note: Summary) -> Node:
        focus = note.id == related.note.id
        return Node(
            id=note.id,
            heading=note.topic or note.project or "global",
            text=note.title,
            badge="" if note.status == "active" else note.status,
            classes="current" if focus else "" if note.status == "active" else "faded",
            href=address_of(note.id),
        )

    notes = {each.id: each for each in (related.note, *(it.note for it in related.relations))}
    # Two links between one pair would be drawn on top of each other; the first says most.
    links = {frozenset((it.source, it.note.id)): it for it in reversed(related.relations)}
    edges = [_link(each) for each in reversed(links.values())]
    return Markup(draw([*map(card, notes.values())], edges, "Related notes"))


def _link(relation: Relation) -> Edge:
    ends = relation.source, relation.note.id
    if relation.type in ("supersedes", "superseded_by"):
        return Edge(*ends, words(relation.type))
    if relation.type == "related_to":
        return Edge(*ends, classes="mutual" if relation.origin == "stated" else "mutual dashed")
    return Edge(*ends, wording.relation(relation.type).lower(), f"mutual {tone(relation.type)}")


def workflow_drawing(diagram: Diagram, shown: RunShown) -> Markup:
    """Draw a workflow, marking the step that made this version and the step that comes next."""
    last = shown.journal[-1].node if shown.journal else None
    marks = {last: "ran", shown.next: "next"}
    visits = shown.metrics.by_node
    nodes = [
        Node(
            id=each.path,
            heading=each.name,
            text=_times(visits.get(each.path, 0)) if each.kind == "action" else each.kind,
            badge=marks.get(each.path, ""),
            classes={"ran": "good", "next": "current"}.get(marks.get(each.path, ""), ""),
        )
        for each in diagram.nodes
    ]
    edges = [
        Edge(each.source, each.target, words(each.label or ""), "dashed" if each.guarded else "")
        for each in diagram.edges
    ]
    led_to = {each.target for each in diagram.edges if each.source != each.target}
    firsts = {each.parent: each.path for each in reversed(diagram.nodes)}
    edges += [
        Edge(each.parent, each.path, classes="within")
        for each in diagram.nodes
        if each.parent and (each.path not in led_to or each.path == firsts[each.parent])
    ]
    return Markup(draw(nodes, edges, f"The graph of {diagram.name}", "down"))


def _times(count: int) -> str:
    return {0: "not run yet", 1: "ran once"}.get(count, f"ran {count:,} times")
