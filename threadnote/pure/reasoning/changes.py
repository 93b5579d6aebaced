"""Changes to a graph. Each gives a new graph that shares the atoms it left alone."""

from collections.abc import Iterable
from datetime import datetime
from graphlib import CycleError, TopologicalSorter
from itertools import count

from attrs import evolve

from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.reasoning.graph import MAX_ATOMS, Atom, Decomposition, Graph
from threadnote.pure.reasoning.problems import AtomsNotFound, Circular

SUGGESTING_CONFIDENCE = 0.8
_SUGGESTED_SHARE = 0.9


def absent(graph: Graph, ids: Iterable[str]) -> Failure[AtomsNotFound] | None:
    if missing := tuple(each for each in ids if each not in graph.atoms):
        return Failure(AtomsNotFound(graph.heading.id, missing, tuple(graph.atoms)[-8:]))
    return None


def with_atoms(graph: Graph, atoms: Iterable[Atom]) -> Graph:
    return Graph(graph.heading, {**graph.atoms, **{each.id: each for each in atoms}})


def with_decomposition(graph: Graph, changed: Decomposition) -> Graph:
    every = {each.id: each for each in (*graph.heading.decompositions, changed)}
    return Graph(evolve(graph.heading, decompositions=tuple(every.values())), graph.atoms)


def stated(graph: Graph, atom: Atom) -> Outcome[Graph, AtomsNotFound | Circular | Invalid]:
    """Add an atom, or edit the one with its id, which voids that one's approval."""
    if atom.id in atom.dependencies:
        return Failure(Circular((atom.id, atom.id)))
    if refused := absent(graph, atom.dependencies):
        return refused
    old = graph.atoms.get(atom.id)
    if old is None and len(graph.atoms) >= MAX_ATOMS:
        return invalid("graph", f"is full, at {MAX_ATOMS:,} atoms; begin another")
    if old is None:
        return Success(_added(graph, atom))
    step = graph.heading.step + 1
    if _statement(old) == _statement(atom):
        again = evolve(old, sent=step)
        return Success(with_atoms(Graph(evolve(graph.heading, step=step), graph.atoms), [again]))
    return _edited(graph, old, atom)


def _statement(atom: Atom) -> tuple[object, ...]:
    cites = [(str(each), each.fingerprint) for each in atom.cites]
    said = (atom.type, atom.content, atom.dependencies, atom.confidence, atom.stated_depth)
    return (*said, atom.claimed, atom.refutes, atom.suggested, cites, atom.notes)


def _next_step(graph: Graph) -> Graph:
    return Graph(evolve(graph.heading, step=graph.heading.step + 1, sent_back=False), graph.atoms)


def _added(graph: Graph, atom: Atom) -> Graph:
    graph = _next_step(graph)
    step = graph.heading.step
    atom = evolve(atom, added=step, worded=step, edited=step, sent=step)
    return with_atoms(graph, [evolve(atom, depth=_depth(graph, atom))])


def _edited(graph: Graph, old: Atom, new: Atom) -> Outcome[Graph, Circular]:
    graph = _next_step(graph)
    step = graph.heading.step
    same_words = (old.type, old.content) == (new.type, new.content)
    new = evolve(
        new,
        added=old.added,
        worded=old.worded if same_words else step,
        edited=step,
        sent=step,
        part_of=new.part_of if old.suggested else old.part_of,
        quotes=tuple(dict.fromkeys((*new.quotes, *old.quotes))),
    )
    atoms = {**graph.atoms, new.id: new}
    graph = Graph(graph.heading, atoms)
    above = {each.id: [*each.dependencies, *_parent(graph, each)] for each in atoms.values()}
    try:
        order = list(TopologicalSorter(above).static_order())
    except CycleError as cycle:
        return Failure(Circular(tuple(cycle.args[1])))
    for atom in map(atoms.__getitem__, order):
        if (depth := _depth(graph, atom)) != atom.depth:
            atoms[atom.id] = evolve(atom, depth=depth)
    return Success(graph if same_words else _reopened(graph, new.id))


def _reopened(graph: Graph, parent: str) -> Graph:
    """Undo the contractions of a reworded atom, since its parts verified the old wording."""
    for each in graph.heading.decompositions:
        if each.parent == parent and each.contracted:
            graph = with_decomposition(graph, evolve(each, contracted=False))
    return graph


def _parent(graph: Graph, atom: Atom) -> list[str]:
    return [each.parent for each in graph.heading.decompositions if each.id == atom.part_of]


def _depth(graph: Graph, atom: Atom) -> int:
    if atom.stated_depth is not None:
        return atom.stated_depth
    above = _parent(graph, atom) or atom.dependencies
    deepest = max((graph.atoms[each].depth for each in above), default=-1)
    # A suggested conclusion only restates its hypothesis, so it takes the argument no deeper.
    return deepest if atom.suggested else deepest + 1


def suggestion_for(graph: Graph, hypothesis: str) -> Atom | None:
    restating = (each for each in graph.atoms.values() if each.suggested)
    return next((each for each in restating if each.dependencies == (hypothesis,)), None)


def suggested(graph: Graph, hypothesis: Atom, confidence: float, now: datetime) -> Graph:
    """Add or update the suggested conclusion that restates a hypothesis."""
    free = (name for n in count(1) if (name := f"C{n}") not in graph.atoms)
    earlier = suggestion_for(graph, hypothesis.id)
    conclusion = Atom(
        id=earlier.id if earlier else next(free),
        type="conclusion",
        content=hypothesis.content,
        dependencies=(hypothesis.id,),
        confidence=round(confidence * _SUGGESTED_SHARE, 4),
        quotes=hypothesis.quotes,
        suggested=True,
        edited_at=now,
    )
    return stated(graph, conclusion).value_or(graph)


def decomposed(graph: Graph, parent: str) -> Outcome[Graph, AtomsNotFound]:
    """Open a decomposition of an atom. Asking again while it is open changes nothing."""
    if refused := absent(graph, [parent]):
        return refused
    if (current := graph.heading.open_decomposition) and current.parent == parent:
        return Success(graph)
    graph = _next_step(graph)
    begun = Decomposition(id=f"decomp_{graph.heading.step}", parent=parent)
    return Success(with_decomposition(graph, begun))


def completed(graph: Graph, decomposition: str) -> Outcome[Graph, Invalid]:
    known = {each.id: each for each in graph.heading.decompositions}
    if decomposition not in known:
        current = graph.heading.open_decomposition
        hint = f"the open one is {current.id}" if current else "none is open"
        return invalid("decomposition", f"{decomposition!r} is not in this session; {hint}")
    return Success(with_decomposition(graph, evolve(known[decomposition], completed=True)))


def emptied(graph: Graph) -> Graph:
    heading = _next_step(graph).heading
    return Graph(evolve(heading, status="active", decompositions=(), under_review=False))
