"""A graph's outcome: contraction, its best conclusion, its conflicts, and whether it is done."""

from collections.abc import Mapping
from datetime import datetime
from itertools import islice

from attrs import evolve, frozen

from threadnote.pure.links.contradiction import contradiction
from threadnote.pure.reasoning.belief import Evidence, Standing, judge, ready_to_contract
from threadnote.pure.reasoning.changes import SUGGESTING_CONFIDENCE, suggested, with_decomposition
from threadnote.pure.reasoning.graph import CLAIMS, Atom, Graph, GraphStatus

_STRONG_CONFIDENCE = 0.9
_SIBLINGS_COMPARED = 20
_REASONS = {
    (True, True): "Maximum depth reached and strong conclusion found",
    (True, False): "Maximum depth reached",
    (False, True): "Strong conclusion found",
    (False, False): "Continue reasoning",
}


@frozen
class Termination:
    should_terminate: bool
    reason: str


@frozen
class JudgedGraph:
    """A graph with the evidence of one moment, and the standings that follow from it."""

    graph: Graph
    evidence: Evidence
    standings: Mapping[str, Standing]

    @property
    def undermined(self) -> set[str]:
        """The atoms that depend, directly or indirectly, on a rejected atom."""
        atoms = self.graph.atoms.values()
        edge = {it.id for it in atoms if it.verdict and it.verdict.decision == "rejected"}
        found: set[str] = set()
        while edge:
            edge = {it.id for it in atoms if not it.refutes and edge & {*it.dependencies}} - found
            found |= edge
        return found

    @property
    def verified_conclusions(self) -> list[Atom]:
        undermined = self.undermined
        conclusions = (each for each in self.graph.atoms.values() if each.type == "conclusion")
        standing = (each for each in conclusions if each.id not in undermined)
        return [each for each in standing if self.standings[each.id].is_verified]

    @property
    def best(self) -> Atom | None:
        """The most confident verified conclusion that nobody rejected. Checked beats claimed."""

        def merit(atom: Atom) -> tuple[bool, bool, float, float]:
            it = self.standings[atom.id]
            return it.state == "checked", not atom.suggested, it.confidence, it.supported

        return max(filter(_is_usable, self.verified_conclusions), key=merit, default=None)

    @property
    def termination(self) -> Termination:
        limit = self.graph.heading.depth_limit
        deep = any(each.depth >= limit for each in self.graph.atoms.values())
        strong = any(
            self.standings[each.id].confidence >= _STRONG_CONFIDENCE and _is_usable(each)
            for each in self.verified_conclusions
        )
        return Termination(deep or strong, _REASONS[deep, strong])


def _is_usable(atom: Atom) -> bool:
    return not atom.forgotten and not (atom.verdict and atom.verdict.decision == "rejected")


def judged(graph: Graph, evidence: Evidence) -> JudgedGraph:
    return JudgedGraph(graph, evidence, judge(graph, evidence))


def settled(graph: Graph, evidence: Evidence, now: datetime) -> JudgedGraph:
    """Contract the ready decompositions, and mark the graph completed if it has its answer.

    This runs after every change. Reaching the depth limit with no answer does not complete the
    graph.
    """
    it = judged(graph, evidence)
    for whole in ready_to_contract(graph, it.standings):
        it = judged(with_decomposition(it.graph, evolve(whole, contracted=True)), evidence)
        parent, confidence = graph.atoms[whole.parent], it.standings[whole.parent].confidence
        if parent.type == "hypothesis" and confidence >= SUGGESTING_CONFIDENCE:
            it = judged(suggested(it.graph, parent, confidence, now), evidence)
    status: GraphStatus = "completed" if it.best and it.termination.should_terminate else "active"
    heading = evolve(it.graph.heading, status=status, updated_at=now)
    return evolve(it, graph=Graph(heading, it.graph.atoms))


def conflicts_of(graph: Graph, atom: Atom) -> list[str]:
    """The latest claims that share a dependency with this one, and contradict it."""
    if atom.type not in CLAIMS:
        return []
    shared = set(atom.dependencies)
    siblings = (
        each
        for each in reversed(list(graph.atoms.values()))
        if each.type in CLAIMS and each.id != atom.id and not shared.isdisjoint(each.dependencies)
    )
    compared = islice(siblings, _SIBLINGS_COMPARED)
    return [each.id for each in compared if contradiction(each.content, atom.content)][::-1]
