"""A reasoning graph as a diagram."""

from collections.abc import Iterator, Sequence

from threadnote.pure.diagram.svg import Edge, Node, draw
from threadnote.pure.reasoning.views import AtomShown

BADGES = {
    "checked": "✓ checked",
    "claimed": "claimed",
    "doubted": "? doubted",
    "refuted": "✕ refuted",
}


def diagram(title: str, atoms: Sequence[AtomShown]) -> str:
    """Draw the atoms as SVG, with a card for each.

    A card has its atom's type, state and approval as classes. The nth links to `#atom-n`, from 1.
    """
    nodes = [
        Node(
            id=atom.id,
            heading=f"{atom.id} {atom.type}",
            text=atom.content,
            badge=BADGES.get(atom.state, ""),
            classes=f"{atom.type} {atom.state} {atom.approval}",
            href=f"#atom-{number}",
        )
        for number, atom in enumerate(atoms, 1)
    ]
    return draw(nodes, list(_edges(atoms)), title)


def _edges(atoms: Sequence[AtomShown]) -> Iterator[Edge]:
    for atom in atoms:
        classes = "refuting" if atom.refutes else ""
        yield from (Edge(each, atom.id, classes=classes) for each in atom.dependencies)
        if atom.parent and not atom.dependencies:
            yield Edge(atom.parent, atom.id, classes="dashed")
