"""The present evidence for a graph's atoms. Nothing here runs any of the user's code."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.evidence import assess_all
from threadnote.operations.features.reasoning.records import load, save
from threadnote.operations.repository.checkouts import Checkouts
from threadnote.pure.code.assessment import DOUBTFUL, Assessment, overall
from threadnote.pure.code.citation import Citation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.evidence import evidence_of
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Outcome, Problem
from threadnote.pure.reasoning.belief import Evidence
from threadnote.pure.reasoning.conclusion import JudgedGraph, judged, settled
from threadnote.pure.reasoning.graph import Atom, CitedNote, Graph
from threadnote.pure.reasoning.problems import GraphNotFound
from threadnote.pure.search.terms import digest

E = TypeVar("E", bound=Problem)
GraphProblem: TypeAlias = GraphNotFound | StoreProblem

_NEVER_RUN = evidence_of("", (), ()).detail
_ERASED = Assessment(cite="note", state="missing", detail="a note that it quoted was forgotten")


@frozen
class Findings:
    """The assessment of each cited piece of code and note.

    The assessments are gathered before a transaction and used inside it, by which time the graph
    may have grown. Citations added in between count as unchecked.
    """

    found: Mapping[Citation | CitedNote, Assessment]

    def evidence_for(self, graph: Graph) -> Evidence:
        citing = (it for it in graph.atoms.values() if it.cites or it.notes or it.forgotten)
        return {atom.id: self._of(atom) for atom in citing}

    def _of(self, atom: Atom) -> list[Assessment]:
        cited: list[Citation | CitedNote] = [*atom.cites, *atom.notes]
        found = [self.found.get(each) or _unchecked(each) for each in cited]
        return [*found, _ERASED] if atom.forgotten else found


def _unchecked(cited: Citation | CitedNote) -> Assessment:
    return Assessment(cite=cited.id if isinstance(cited, CitedNote) else str(cited), state="none")


@fallible
async def gather(
    ok: Ok[StoreProblem], env: Env, atoms: Iterable[Atom], project: str | None
) -> Findings:
    citing = [each for each in atoms if each.cites or each.notes]
    if not citing:
        return Findings({})
    cites = list(dict.fromkeys(each for atom in citing for each in atom.cites))
    cited = list(dict.fromkeys(each for atom in citing for each in atom.notes))
    notes: dict[str, Note] = {}
    if cited:
        notes = ok(await env.store.read(lambda tx: tx.notes.get_many(each.id for each in cited)))
    claims = [(cites, project), *((note.cites, note.project) for note in notes.values())]
    own, *theirs = await assess_all(Checkouts(env, env.repository), claims)
    beneath = dict(zip(notes, theirs, strict=True))
    found: dict[Citation | CitedNote, Assessment] = dict(
        zip(cites, map(_of_code, own), strict=True)
    )
    for each in cited:
        if each.id in notes:
            found[each] = _of_note(each, notes[each.id], beneath[each.id])
    return Findings(found)


def _of_code(found: Assessment) -> Assessment:
    """Adjust the assessment of a code citation so that a test that never ran is neutral.

    A test that has never been run proves nothing, but is no reason for doubt either.
    """
    return evolve(found, state="none") if found.detail.endswith(_NEVER_RUN) else found


def _of_note(cited: CitedNote, note: Note, its_own: Sequence[Assessment]) -> Assessment:
    if (state := overall(its_own)) in DOUBTFUL:
        why = next(each.detail for each in its_own if each.state == state)
        return Assessment(cite=note.id, state=state, detail=f"note {note.id} is {state}: {why}")
    if note.status != "active":
        return Assessment(cite=note.id, state="stale", detail=f"note {note.id} is {note.status}")
    if digest(note.text) != cited.digest:
        return Assessment(cite=note.id, state="stale", detail=f"note {note.id} has been rewritten")
    return Assessment(cite=note.id, state="fresh")


@fallible
async def read_graph(ok: Ok[GraphProblem], env: Env, name: str) -> Graph:
    graph = ok(await env.store.read(lambda tx: load(env, tx, name)))
    return graph if graph else ok.fail(GraphNotFound(name))


@fallible
async def judge_now(ok: Ok[GraphProblem], env: Env, name: str) -> JudgedGraph:
    """A stored graph, with the evidence as it is now."""
    graph = ok(await read_graph(env, name))
    findings = ok(await gather(env, graph.atoms.values(), graph.heading.project))
    return judged(graph, findings.evidence_for(graph))


@fallible
async def amend(
    ok: Ok[E | GraphProblem],
    env: Env,
    name: str,
    change: Callable[[Graph], Outcome[Graph, E]],
) -> JudgedGraph:
    """Change a stored graph, and update the states that depend on the change."""
    graph = ok(await read_graph(env, name))
    findings = ok(await gather(env, graph.atoms.values(), graph.heading.project))

    @fallible
    def store(ok: Ok[E | GraphNotFound], tx: Transaction) -> JudgedGraph:
        if (before := load(env, tx, name)) is None:
            ok.fail(GraphNotFound(name))
        changed = ok(change(before))
        after = settled(changed, findings.evidence_for(changed), env.time.now())
        save(env, tx, before, after.graph)
        return after

    return ok(await env.store.write(store))
