"""Saving a graph's conclusion as a note, and finding earlier results relevant to a new graph."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated
from urllib.parse import quote, unquote

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.reasoning.approval import check_approval
from threadnote.operations.features.reasoning.evidence import GraphProblem, judge_now
from threadnote.operations.features.reasoning.fields import GraphId, KeySeen, StepSeen
from threadnote.operations.features.reasoning.records import (
    WORDS,
    claims_scope,
    graph_of_key,
    load,
    save,
)
from threadnote.operations.features.review.closeout import propose
from threadnote.operations.features.review.records import Reviewed
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.code.citation import MAX_CITES
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.limits import MAX_NAME
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.reasoning.belief import State, grounds_of
from threadnote.pure.reasoning.changes import absent, with_atoms
from threadnote.pure.reasoning.conclusion import JudgedGraph
from threadnote.pure.reasoning.graph import MAX_ID, Atom, AtomType, Graph
from threadnote.pure.reasoning.problems import AtomsNotFound, GraphChanged
from threadnote.pure.review.review import Origin, Proposal
from threadnote.pure.search.similarity import resembling
from threadnote.pure.shape import Spec

LINK = "reasoning:"

_CLAIMS_SEARCHED = 1000
_GRAPHS_JUDGED = 4
_MOST_FINDINGS = 5
_MOST_NOTES_LINKED = 20


@frozen(kw_only=True)
class SaveConclusion:
    graph: GraphId = field(kw_only=False)
    atom: Annotated[
        str | None, Spec("Which conclusion; by default the best.", minimum=1, maximum=MAX_ID)
    ] = None
    topic: Annotated[str | None, Spec("A stable name for the note.", maximum=MAX_NAME)] = None
    step: StepSeen = None
    key: KeySeen = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@operation(SaveConclusion, "writes")
@fallible
async def save_conclusion(
    ok: Ok[AtomsNotFound | GraphChanged | Invalid | GraphProblem], env: Env, request: SaveConclusion
) -> Reviewed:
    """Propose a verified conclusion as a note, with the citations of all that it rests on.

    The note is written once `threadnote review approve` accepts it.

    $ threadnote reason save vat --topic vat-rounding
    """
    ok(await check_approval(env, request.graph, cwd=request.cwd))
    judged = ok(await judge_now(env, request.graph))
    graph, conclusion = judged.graph, ok(_chosen(judged, request.atom))
    grounds = grounds_of(graph, conclusion.id)
    edited = max(atom.edited for atom in (conclusion, *grounds))
    is_newer = request.step is not None and edited > request.step
    if is_newer or request.key not in (None, graph.heading.key):
        ok.fail(GraphChanged(graph.heading.id))
    cites = {str(each): each for atom in grounds for each in atom.cites}
    tests_first = sorted(cites.values(), key=lambda each: each.kind != "test")
    notes = list(dict.fromkeys(each.id for atom in grounds for each in atom.notes))
    link = f"{LINK}{quote(graph.heading.id, safe='')}"
    proposal = Proposal(
        text=conclusion.content,
        topic=request.topic,
        cites=tuple(tests_first[:MAX_CITES]),
        references=(link, *notes[:_MOST_NOTES_LINKED]),
    )
    # Include no other atom's text: it may quote a note that is later forgotten.
    origin = Origin(
        task=graph.heading.title or f"Reasoning in {graph.heading.id}",
        outcome=f"{conclusion.id} is {judged.standings[conclusion.id].state}",
        evidence=(link,),
    )
    return ok(await propose(env, [proposal], origin, project=graph.heading.project))


def _chosen(judged: JudgedGraph, name: str | None) -> Outcome[Atom, AtomsNotFound | Invalid]:
    if name is None:
        reason = "has no verified conclusion that still stands; add or verify one first"
        return Success(best) if (best := judged.best) else invalid("graph", reason)
    if refused := absent(judged.graph, [name]):
        return refused
    atom, standing = judged.graph.atoms[name], judged.standings[name]
    if atom.type != "conclusion":
        return invalid("atom", f"{name} is a {atom.type}; only a conclusion can be saved")
    if not standing.is_verified:
        return invalid("atom", f"{name} is {standing.state}; only a verified one can be saved")
    if atom.verdict and atom.verdict.decision == "rejected":
        return invalid("atom", f"{name} was rejected; revise it first")
    return Success(atom)


def graph_id(reference: str) -> str | None:
    """The graph that one of a note's references links to, if any."""
    return unquote(reference.removeprefix(LINK)) if reference.startswith(LINK) else None


def tie_to_graphs(env: Env, tx: Transaction, note: Note, proposed: str) -> None:
    """Link a note to the atoms that it was made from, so that forgetting it erases them."""
    for name in filter(None, map(graph_id, note.references)):
        if (graph := load(env, tx, name)) is not None:
            tied = [
                evolve(atom, quotes=(*atom.quotes, note.id))
                for atom in graph.atoms.values()
                if proposed.strip() in atom.content and note.id not in atom.quotes
            ]
            save(env, tx, graph, with_atoms(graph, tied))


@frozen(kw_only=True)
class Earlier:
    """A conclusion or a dead end of an earlier graph, in its present state."""

    graph: str
    atom: str
    type: AtomType
    content: str
    state: State
    doubt: str | None


async def earlier_findings(env: Env, graph: Graph) -> tuple[Earlier, ...]:
    """The conclusions and dead ends of earlier graphs that resemble this one's first atom.

    They are only hints, so a graph that cannot be read is passed over.
    """
    heading, problem = graph.heading, next(iter(graph.atoms.values())).content

    def similar(tx: Transaction) -> list[str]:
        texts = {
            key: words.content
            for scope in dict.fromkeys(map(claims_scope, (heading.project, None)))
            for key, words in tx.records.newest(WORDS, scope, limit=_CLAIMS_SEARCHED).items()
            if graph_of_key(key) != heading.id
        }
        return list(dict.fromkeys(map(graph_of_key, resembling(problem, texts))))

    found: dict[str, Earlier] = {}
    for name in (await env.store.read(similar)).value_or([])[:_GRAPHS_JUDGED]:
        if judged := (await judge_now(env, name)).value_or(None):
            for each in islice(_findings(judged), _MOST_FINDINGS):
                found.setdefault(each.content, each)
    return tuple(found.values())[:_MOST_FINDINGS]


def _findings(judged: JudgedGraph) -> Iterator[Earlier]:
    """Yield a graph's best conclusion, its refuted hypotheses, then conclusions now in doubt."""
    standings, best = judged.standings, judged.best
    fallen = [it for it in judged.graph.atoms.values() if standings[it.id].doubt]
    refuted = [
        it for it in fallen if it.type == "hypothesis" and standings[it.id].state == "refuted"
    ]
    undone = [it for it in fallen if it.type == "conclusion" and not it.suggested]
    for atom in (*([best] if best else []), *refuted, *undone):
        doubt = standings[atom.id].doubt
        if not atom.forgotten:
            yield Earlier(
                graph=judged.graph.heading.id,
                atom=atom.id,
                type=atom.type,
                content=opening(atom.content, 300),
                state=standings[atom.id].state,
                doubt=opening(doubt.reason, 200) if doubt else None,
            )
