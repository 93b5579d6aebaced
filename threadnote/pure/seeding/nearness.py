"""Ranking by the dependency graph: a factor near 1, which settles close matches."""

import re
from collections.abc import Mapping, Sequence

from threadnote.pure.memory.note import Note
from threadnote.pure.search.adjustment import Adjustment

# A project's own notes get the largest boost, or its neighbours' notes would overtake them.
_OWN, _DEPENDENCY, _DEPENDENT = 1.12, 1.08, 1.04


def adjustments(
    edges: Mapping[str, Sequence[str]], here: str | None, query: str, notes: Sequence[Note]
) -> list[Adjustment]:
    """Raise the notes of the project in question, and of the projects next to it in the graph.

    `edges` gives what each project depends on, and `here` is the caller's project.
    """
    words = {word.rstrip(".") for word in re.findall(r"[\w.-]+", query.casefold())}
    linked = {name for source, targets in edges.items() if targets for name in (source, *targets)}
    near: dict[str | None, tuple[float, str]] = {}

    def offer(project: str, factor: float, detail: str) -> None:
        near[project] = max((factor, detail), near.get(project, (0, "")))

    for anchor in linked:
        if anchor == here or anchor.casefold() in words:
            offer(anchor, _OWN, f"the question is about {anchor}")
            for target in edges.get(anchor, ()):
                offer(target, _DEPENDENCY, f"{anchor} depends on {target}")
            for source, targets in edges.items():
                if anchor in targets:
                    offer(source, _DEPENDENT, f"{source} depends on {anchor}")
    return [
        Adjustment(note_id=note.id, code="graph", factor=found[0], detail=found[1])
        for note in notes
        if (found := near.get(note.project))
    ]
