"""Computing each atom's state and confidence from the current evidence.

Nothing here is stored, so a graph is never more sure than the code allows today. Three things
spread through it, each by a walk that visits an atom only once or twice:

1. Doubt starts where evidence fails, and at whatever a failing or refuting verification examined.
   It reaches everything that rests on those.
2. Verification starts at atoms beyond doubt: *checked* where cited tests pass, and *claimed* where
   the author says so. A verification hands it to what it depends on, and parts to their parent.
3. Supported confidence is the lowest confidence among an atom and all that it rests on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean
from typing import Literal, NamedTuple, TypeAlias

from threadnote.pure.code.assessment import DOUBTFUL, Assessment
from threadnote.pure.reasoning.graph import Atom, Decomposition, Graph, examined_by, parts_of

State: TypeAlias = Literal["open", "claimed", "checked", "doubted", "refuted"]
# By atom, for those that cite anything.
Evidence: TypeAlias = Mapping[str, Sequence[Assessment]]
_Edges: TypeAlias = Mapping[str, Sequence[str]]

_OPEN, _CLAIMED, _CHECKED = range(3)
_LEVELS: tuple[State, ...] = ("open", "claimed", "checked")
_KEPT: dict[State, float] = {"doubted": 0.5, "refuted": 0.0}


class Doubt(NamedTuple):
    """Why an atom is doubted or refuted. `source` is the atom where the doubt started."""

    state: State
    source: str
    reason: str


class Standing(NamedTuple):
    """The computed state of one atom.

    `confidence` is the author's own rating, or after contraction the mean of its parts'
    confidences.
    """

    state: State
    confidence: float
    supported: float
    doubt: Doubt | None = None

    @property
    def is_verified(self) -> bool:
        return self.state in ("claimed", "checked")


def judge(graph: Graph, evidence: Evidence) -> dict[str, Standing]:
    parts = parts_of(graph)
    resting = _resting_on(graph, parts)
    doubts = _spread(_first_doubts(graph, evidence), resting)
    levels = _levels(graph, evidence, doubts, resting, parts)
    rated = {atom.id: atom.confidence for atom in graph.atoms.values()}
    # Inner decompositions come later, and their means go into the outer ones'.
    for each in reversed(graph.heading.decompositions):
        if each.contracted:
            rated[each.parent] = round(fmean(rated[part] for part in parts[each.id]), 4)
    weakened = {name: rated[name] * _KEPT[doubt.state] for name, doubt in doubts.items()}
    supported = _spread_lowest(rated | weakened, resting)
    return {
        name: Standing(
            doubts[name].state if name in doubts else _LEVELS[levels[name]],
            confidence,
            supported[name],
            doubts.get(name),
        )
        for name, confidence in rated.items()
    }


def _resting_on(graph: Graph, parts: _Edges) -> dict[str, list[str]]:
    """Map each atom to the atoms that rest on it. A refutation does not rest on what it refutes."""
    resting = defaultdict(list)
    for atom in graph.atoms.values():
        refuted = examined_by(graph, atom) if atom.refutes else ()
        for each in atom.dependencies:
            if each not in refuted:
                resting[each].append(atom.id)
    for decomposition in graph.heading.decompositions:
        for part in parts[decomposition.id] if decomposition.contracted else ():
            resting[part].append(decomposition.parent)
    return resting


def _first_doubts(graph: Graph, evidence: Evidence) -> Iterator[tuple[str, Doubt]]:
    overruled: set[str] = set()
    # Latest first, so that a refutation which was itself refuted counts for nothing.
    for atom in reversed(list(graph.atoms.values())):
        doubt = _own_doubt(atom, evidence[atom.id]) if atom.id in evidence else None
        if doubt:
            yield atom.id, doubt
        if atom.type != "verification" or atom.id in overruled:
            continue
        if doubt and not atom.refutes:
            yield from ((each, doubt) for each in examined_by(graph, atom))
        elif atom.refutes and not doubt:
            subjects = examined_by(graph, atom)
            overruled.update(subjects)
            yield from ((each, Doubt("refuted", atom.id, atom.content)) for each in subjects)


def _own_doubt(atom: Atom, assessments: Sequence[Assessment]) -> Doubt | None:
    for state in DOUBTFUL:
        for each in assessments:
            if each.state == state:
                return Doubt("refuted" if state == "refuted" else "doubted", atom.id, each.detail)
    return None


def _reached(start: str, edges: _Edges, seen: Mapping[str, object]) -> Iterator[str]:
    """Yield the atoms reachable from `start`, skipping `seen`. The caller adds each to `seen`."""
    waiting = [start]
    while waiting:
        if (name := waiting.pop()) not in seen:
            yield name
            waiting += edges.get(name, ())


def _spread(first: Iterable[tuple[str, Doubt]], resting: _Edges) -> dict[str, Doubt]:
    doubts: dict[str, Doubt] = {}
    for start, doubt in sorted(first, key=lambda pair: pair[1].state != "refuted"):
        for name in _reached(start, resting, doubts):
            doubts[name] = doubt
    return doubts


def _spread_lowest(own: Mapping[str, float], resting: _Edges) -> dict[str, float]:
    lowest: dict[str, float] = {}
    for start in sorted(own, key=own.__getitem__):
        if start not in lowest:
            for name in _reached(start, resting, lowest):
                lowest[name] = own[start]
    return lowest


def _own_level(atom: Atom, assessments: Sequence[Assessment]) -> int:
    tests = [each.state for each in assessments if each.cite.startswith("test:")]
    if tests and set(tests) == {"verified"}:
        return _CHECKED
    return _CLAIMED if atom.claimed or atom.refutes else _OPEN


def _levels(
    graph: Graph, evidence: Evidence, doubts: Mapping[str, Doubt], resting: _Edges, parts: _Edges
) -> dict[str, int]:
    atoms = graph.atoms
    levels = dict.fromkeys(atoms, _OPEN)
    wholes = {each.id: each for each in graph.heading.decompositions}

    def consequences(atom: Atom, level: int) -> Iterator[tuple[str, int]]:
        if atom.type == "verification" and not atom.refutes:
            yield from ((each, level) for each in examined_by(graph, atom))
            for each in atom.dependencies:
                if atoms[each].worded < atom.sent:
                    yield each, _CLAIMED
        if atom.part_of and _can_contract(graph, whole := wholes[atom.part_of], parts):
            yield whole.parent, min(levels[each] for each in parts[whole.id])
        for name in (atom.id, *resting.get(atom.id, ())):
            if _follows_from_checked(atoms[name], atoms, levels):
                yield name, _CHECKED

    waiting = [
        (atom.id, _own_level(atom, evidence.get(atom.id, ())))
        for atom in atoms.values()
        if atom.claimed or atom.refutes or atom.cites
    ]
    while waiting:
        name, level = waiting.pop()
        if level > levels[name] and name not in doubts:
            levels[name] = level
            waiting += consequences(atoms[name], level)
    return levels


def _can_contract(graph: Graph, whole: Decomposition, parts: _Edges) -> bool:
    own = parts[whole.id]
    if not (whole.completed and own):
        return False
    worded = graph.atoms[whole.parent].worded
    return all(graph.atoms[each].sent > worded for each in own)


def _follows_from_checked(atom: Atom, atoms: Mapping[str, Atom], levels: Mapping[str, int]) -> bool:
    """Whether an atom is a suggested or verified conclusion whose dependencies are all checked."""
    if atom.type != "conclusion" or not atom.dependencies:
        return False
    held = atom.suggested or levels[atom.id] > _OPEN
    return held and all(
        levels[each] == _CHECKED and atoms[each].worded < atom.sent for each in atom.dependencies
    )


def ready_to_contract(graph: Graph, standings: Mapping[str, Standing]) -> list[Decomposition]:
    """List the completed, uncontracted decompositions whose parts are all verified."""
    waiting = [it for it in graph.heading.decompositions if it.completed and not it.contracted]
    parts = parts_of(graph) if waiting else {}
    return [
        each
        for each in waiting
        if _can_contract(graph, each, parts)
        and all(standings[part].is_verified for part in parts[each.id])
    ]


def grounds_of(graph: Graph, conclusion: str) -> list[Atom]:
    """Collect an atom, everything that it rests on, and the verifications of all of those."""
    below = defaultdict(list)
    for name, resting in _resting_on(graph, parts_of(graph)).items():
        for each in resting:
            below[each].append(name)
    for atom in graph.atoms.values():
        if atom.type == "verification" and not atom.refutes:
            for each in examined_by(graph, atom):
                below[each].append(atom.id)
    found: dict[str, Atom] = {}
    for name in _reached(conclusion, below, found):
        found[name] = graph.atoms[name]
    return list(found.values())
