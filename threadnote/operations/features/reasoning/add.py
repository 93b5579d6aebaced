"""reason add: state one atom."""

import re
from collections.abc import Sequence
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.citations import resolve_cites
from threadnote.operations.features.reasoning.conclusions import Earlier, earlier_findings
from threadnote.operations.features.reasoning.evidence import Findings, gather
from threadnote.operations.features.reasoning.fields import AtomId, invalid_id
from threadnote.operations.features.reasoning.records import load, save
from threadnote.operations.features.reasoning.sessions import blank_graph
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project, project_of
from threadnote.pure.code.citation import MAX_CITES, redacted_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Ref
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Failure, Invalid, invalid
from threadnote.pure.reasoning import graph as limits
from threadnote.pure.reasoning.changes import (
    SUGGESTING_CONFIDENCE,
    stated,
    suggested,
    suggestion_for,
)
from threadnote.pure.reasoning.conclusion import JudgedGraph, Termination, conflicts_of, settled
from threadnote.pure.reasoning.graph import Atom, AtomType, CitedNote, Graph, GraphStatus, Mode
from threadnote.pure.reasoning.problems import AtomsNotFound, Circular, GraphTaken
from threadnote.pure.reasoning.views import AtomShown, shown
from threadnote.pure.scrubbing import scrub
from threadnote.pure.search.terms import digest
from threadnote.pure.shape import Spec

_NOTE = re.compile(r"\btn_[0-9a-f]+\b|\b(?:threadnote|viking)://[^\s\"'<>()]*[\w/]")
_MOST_LISTED = 20


@frozen(kw_only=True)
class AddAtom:
    content: Annotated[
        str, Spec("One step of the argument.", minimum=1, maximum=limits.MAX_CONTENT)
    ] = field(kw_only=False)
    id: AtomId
    type: Annotated[AtomType, Spec("Its part in the argument.")]
    graph: Annotated[
        str | None, Spec("Made if need be; by default a new one.", minimum=1, maximum=limits.MAX_ID)
    ] = None
    dependencies: Annotated[
        Sequence[AtomId], Spec("The atoms that it rests on.", maximum=limits.MAX_DEPENDENCIES)
    ] = ()
    confidence: Annotated[float, Spec("Your own rating.", minimum=0, maximum=1)] = 0.7
    verified: Annotated[bool, Spec("You hold it to be verified.")] = False
    refutes: Annotated[bool, Spec("This verification shows its dependency false.")] = False
    cites: Annotated[
        Sequence[Ref],
        Spec("Evidence: src/a.py::f, test:tests/t.py::test_f, or a note.", maximum=MAX_CITES),
    ] = ()
    depth: Annotated[
        int | None, Spec("By default, from its dependencies.", minimum=0, maximum=limits.MAX_ATOMS)
    ] = None
    mode: Annotated[Mode, Spec("fast suggests conclusions; full joins decompositions.")] = "full"
    max_depth: Annotated[
        int | None, Spec("Unless the graph has its own; else 3 if fast and 5 if full.", minimum=1)
    ] = None
    new_if_completed: Annotated[
        bool, Spec("With no dependencies, begin a new graph if this one is completed.")
    ] = False
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class AtomAdded:
    """The result of adding an atom.

    `replaced` means that it took the place of a different atom with the same id.

    Lists of ids hold the latest twenty. `best` is given once the graph should terminate, and
    `related` with a graph's first atom.
    """

    graph: str
    status: GraphStatus
    atom: AtomShown
    atom_count: int
    replaced: bool
    approval_voided: bool
    suggested: AtomShown | None
    dependents: tuple[str, ...]
    conflicts: tuple[str, ...]
    verified_conclusions: tuple[str, ...]
    doubted: tuple[str, ...]
    refuted: tuple[str, ...]
    decomposition: str | None
    termination: Termination
    best: AtomShown | None
    related: tuple[Earlier, ...] = ()
    warnings: tuple[str, ...] = ()
    redacted: tuple[str, ...] = ()


@operation(AddAtom, "writes")
@fallible
async def add_atom(
    ok: Ok[GraphTaken | AtomsNotFound | Circular | Invalid | StoreProblem],
    env: Env,
    request: AddAtom,
) -> AtomAdded:
    """Add an atom to a reasoning graph, or edit the one with its id.

    Where this client has live testing on, the tests that a verification cites are run for its
    verdict. Otherwise their stored results count.

    $ threadnote reason add "VAT is rounded twice" --id H1 --type hypothesis --graph vat
    """
    if refused := _invalid_field(request):
        return ok(refused)
    repository = env.repository
    content, redacted = scrub(request.content)
    atom, findings, warnings = ok(await _draft(env, request, content, repository))
    before, after = ok(
        await env.store.write(lambda tx: _store(env, tx, request, repository, atom, findings))
    )
    related = () if before.atoms else await earlier_findings(env, after.graph)
    kinds = tuple(dict.fromkeys((*redacted, *redacted_in(it.code or "" for it in atom.cites))))
    result = _result(before, after, atom.id)
    return evolve(result, related=related, warnings=warnings, redacted=kinds)


def _invalid_field(request: AddAtom) -> Failure[Invalid] | None:
    if request.content.isspace():
        return invalid("content", "must not be empty")
    if request.refutes and (request.type != "verification" or not request.dependencies):
        return invalid("refutes", "is for a verification that depends on what it refutes")
    return invalid_id("id", request.id) or invalid_id("graph", request.graph)


@fallible
async def _draft(
    ok: Ok[Invalid | StoreProblem],
    env: Env,
    request: AddAtom,
    content: str,
    repository: Repository | None,
) -> tuple[Atom, Findings, tuple[str, ...]]:
    """Build the atom. Return it with the evidence for its whole graph, and any warnings."""
    of_notes = [each for each in request.cites if _NOTE.match(each)]
    of_code = [each for each in request.cites if each not in of_notes]
    cites = ok(await resolve_cites(env, of_code, repository, request.cwd))

    def look(tx: Transaction) -> tuple[dict[str, CitedNote], Graph | None, str | None]:
        found = {ref: tx.notes.find(ref) for ref in of_notes}
        notes = {ref: CitedNote(it.id, digest(it.text)) for ref, it in found.items() if it}
        graph = _existing_graph(env, tx, request)
        project = project_of(tx, request.project, repository)
        return notes, graph, graph.heading.project if graph else project

    notes, graph, project = ok(await env.store.read(look))
    if unknown := [each for each in of_notes if each not in notes]:
        return ok(invalid("cites", f"there is no note {scrub(unknown[0])[0]}"))
    atom = Atom(
        id=request.id,
        type=request.type,
        content=content,
        dependencies=tuple(dict.fromkeys(request.dependencies)),
        confidence=request.confidence,
        claimed=request.verified,
        refutes=request.refutes,
        cites=cites,
        notes=tuple(dict.fromkeys(notes.values())),
        stated_depth=request.depth,
        edited_at=env.time.now(),
    )
    warnings = await _run_tests(env, atom, repository)
    others = graph.atoms.values() if graph else ()
    return atom, ok(await gather(env, [*others, atom], project)), warnings


async def _run_tests(env: Env, atom: Atom, repository: Repository | None) -> tuple[str, ...]:
    """Run the tests that a verification cites, and return any warnings.

    Tests run only where live testing is on, since that is the user's permission to run them.
    """
    tests = [str(each).removeprefix("test:") for each in atom.cites if each.kind == "test"]
    if atom.type != "verification" or not tests or repository is None:
        return ()
    from threadnote.operations.features.live.cited_runs import is_live, run_cited

    live = [each for each in tests if is_live(env, repository.root, each)]
    if live and isinstance(ran := await run_cited(env, repository.root, live), Failure):
        return (f"The cited tests could not be run. {ran.failure().message}",)
    return ()


def _existing_graph(env: Env, tx: Transaction, request: AddAtom) -> Graph | None:
    graph = load(env, tx, request.graph) if request.graph else None
    if graph is None or not request.new_if_completed or request.dependencies:
        return graph
    return None if graph.heading.status == "completed" else graph


@fallible
def _store(
    ok: Ok[GraphTaken | AtomsNotFound | Circular | Invalid],
    env: Env,
    tx: Transaction,
    request: AddAtom,
    repository: Repository | None,
    atom: Atom,
    findings: Findings,
) -> tuple[Graph, JudgedGraph]:
    project = claim_project(tx, request.project, repository)
    before = _existing_graph(env, tx, request)
    if before is None:
        free = request.graph and load(env, tx, request.graph) is None
        before = blank_graph(env, tx, request.graph if free else None, project)
    heading = before.heading
    if project and heading.project and project != heading.project:
        ok.fail(GraphTaken(heading.id, heading.project))
    whole = heading.open_decomposition if request.mode == "full" else None
    atom = evolve(atom, part_of=whole.id if whole else None, quotes=_quoted(tx, atom))
    usual = evolve(heading, usual_depth=request.max_depth or limits.DEPTHS[request.mode])
    grown = ok(stated(Graph(usual, before.atoms), atom))
    graph = _with_suggestion(grown, atom.id, request.mode)
    after = settled(graph, findings.evidence_for(graph), env.time.now())
    save(env, tx, before, after.graph)
    return before, after


def _quoted(tx: Transaction, atom: Atom) -> tuple[str, ...]:
    """Return the ids of the notes that an atom cites or mentions."""
    refs = [*(each.id for each in atom.notes), *_NOTE.findall(atom.content)[:MAX_CITES]]
    return tuple(dict.fromkeys(note.id for ref in refs if (note := tx.notes.find(ref))))


def _with_suggestion(graph: Graph, name: str, mode: Mode) -> Graph:
    atom = graph.atoms[name]
    if atom.type != "hypothesis":
        return graph
    confident = mode == "fast" and atom.confidence >= SUGGESTING_CONFIDENCE
    if confident or suggestion_for(graph, name):
        return suggested(graph, atom, atom.confidence, atom.edited_at)
    return graph


def _result(before: Graph, after: JudgedGraph, name: str) -> AtomAdded:
    graph, termination = after.graph, after.termination
    atom, old = graph.atoms[name], before.atoms.get(name)
    atoms, states = graph.atoms.values(), after.standings.items()
    suggestions = [it.id for it in atoms if it.suggested and it.sent > before.heading.step]
    best = after.best if termination.should_terminate else None
    whole = graph.heading.open_decomposition
    return AtomAdded(
        graph=graph.heading.id,
        status=graph.heading.status,
        atom=shown(after, name),
        atom_count=len(atoms),
        replaced=bool(old and old.edited != atom.edited),
        approval_voided=bool(old and old.verdict and not atom.verdict),
        suggested=shown(after, suggestions[-1]) if suggestions else None,
        dependents=_latest([each.id for each in atoms if name in each.dependencies]),
        conflicts=_latest(conflicts_of(graph, atom)),
        verified_conclusions=_latest([each.id for each in after.verified_conclusions]),
        doubted=_latest([each for each, it in states if it.state == "doubted"]),
        refuted=_latest([each for each, it in states if it.state == "refuted"]),
        decomposition=whole.id if whole else None,
        termination=termination,
        best=shown(after, best.id) if best else None,
    )


def _latest(ids: list[str]) -> tuple[str, ...]:
    return tuple(ids[-_MOST_LISTED:])
