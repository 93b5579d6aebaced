"""check: compare every note's citations with the present code."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.command import CommandProblem
from threadnote.effects.env import Env
from threadnote.effects.live.interpreter import PythonNotFound
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import Store, StoreProblem, Transaction
from threadnote.operations import signals
from threadnote.operations.code.about import only_about, only_changed
from threadnote.operations.code.checkouts import Checkouts
from threadnote.operations.code.citations import NO_REPOSITORY
from threadnote.operations.code.evidence import assess_all
from threadnote.operations.fields import AllProjects, Cwd, Project, as_optional_path
from threadnote.operations.memory.project_names import project_of, repository_at
from threadnote.operations.memory.refs import whole_ref
from threadnote.operations.operation import operation
from threadnote.pure.code.assessment import DOUBTFUL, Assessment, overall
from threadnote.pure.code.citation import CITING, Citation, fault_of, parse_citation
from threadnote.pure.code.source import Source, find
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import EvidenceState, Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.problems import TeamNotFound
from threadnote.pure.sharing.sarif import Finding, sarif_of
from threadnote.version import __version__

CheckProblem: TypeAlias = (
    NoteNotFound | TeamNotFound | PythonNotFound | CommandProblem | Invalid | StoreProblem
)


@frozen(kw_only=True)
class Check:
    ref: Annotated[
        str | None,
        Spec(
            "Only this note, by id, topic or URI; with team, only this team.",
            minimum=1,
            maximum=limits.MAX_REF,
        ),
    ] = field(default=None, kw_only=False)
    project: Project = None
    all_projects: AllProjects = False
    about: Annotated[
        str | None,
        Spec("Only notes that cite this file, folder or symbol.", maximum=limits.MAX_REF),
    ] = None
    team: Annotated[bool, Spec("Only notes that are shared with a team.")] = False
    base: Annotated[
        str | None,
        Spec(
            "Only notes that cite what has changed since this branch.",
            minimum=1,
            maximum=limits.MAX_REF,
        ),
    ] = None
    format: Annotated[Literal["text", "sarif"], Spec("SARIF is for a code host.")] = "text"
    run: Annotated[bool, Spec("First run the tests that the notes cite.")] = False
    python: Annotated[Path | None, Spec("With run: the interpreter to run them in.")] = field(
        default=None, converter=as_optional_path
    )
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class CheckedNote:
    """`evidence_state` is the worst of its citations' states."""

    id: str
    uri: str
    external_id: str | None
    title: str
    project: str | None
    evidence_state: EvidenceState
    evidence: tuple[Assessment, ...]


@frozen(kw_only=True)
class Checked:
    """Each active note with citations, the doubtful first. `unchecked` ones have the state none."""

    project: str | None
    memories: tuple[CheckedNote, ...]
    doubtful: int
    unchecked: int
    sarif: Mapping[str, Any] | None = None

    @property
    def ok(self) -> bool:
        return not self.doubtful


@operation(Check, "executes")
@fallible
async def check(ok: Ok[CheckProblem], env: Env, request: Check) -> Checked:
    """List the notes whose cited code has changed or gone, with the diff.

    It exits 1 if any note is stale, missing or refuted, so it can guard a build. In a git
    repository it checks that project's notes, and any others that cite the repository.

    $ threadnote check
    $ threadnote check --about src/billing --json
    $ threadnote check --team --base origin/main --format sarif > notes.sarif
    """
    checkouts = Checkouts(env, repository_at(env, request.cwd))
    if request.ref and not request.team:
        ref = ok(await whole_ref(env, request, "ref", request.ref, reads=True))
        request = evolve(request, ref=ref)
    project, notes = ok(
        await _selected(
            env.store, evolve(request, ref=None) if request.team else request, checkouts
        )
    )
    if request.team or request.base:
        notes = ok(await _shared_or_changed(env, request, checkouts, notes))
    if request.run:
        ok(await _run_cited_tests(checkouts, notes, request.python))
    checked = await check_notes(checkouts, notes)
    states = [each.evidence_state for each in checked]
    return Checked(
        project=project,
        memories=tuple(checked),
        doubtful=sum(state in DOUBTFUL for state in states),
        unchecked=states.count("none"),
        sarif=await _sarif(checkouts, notes, checked) if request.format == "sarif" else None,
    )


async def check_notes(
    checkouts: Checkouts, notes: Sequence[Note], *, diffs: bool = True
) -> list[CheckedNote]:
    """The doubtful come first, and the rest keep their order. The notes need not be stored."""
    found = await assess_all(checkouts, [(it.cites, it.project) for it in notes], diffs=diffs)
    checked = [
        CheckedNote(
            id=note.id,
            uri=note.uri,
            external_id=note.external_id,
            title=note.title,
            project=note.project,
            evidence_state=overall(evidence),
            evidence=tuple(evidence),
        )
        for note, evidence in zip(notes, found, strict=True)
    ]
    return sorted(checked, key=lambda each: each.evidence_state not in DOUBTFUL)


@fallible
async def _selected(
    ok: Ok[NoteNotFound | Invalid | StoreProblem],
    store: Store,
    request: Check,
    checkouts: Checkouts,
) -> tuple[str | None, list[Note]]:
    ref = None if request.team else request.ref
    here = None if request.all_projects or ref else checkouts.here

    def citing(tx: Transaction) -> tuple[str | None, list[Note]]:
        if ref:
            return None, [note] if (note := tx.notes.find(ref)) else []
        named = None if request.all_projects else project_of(tx, request.project, None)
        selection = Selection(
            projects=[named] if named else None, statuses=["active"], labels=[CITING]
        )
        project = named or project_of(tx, None, here.repository if here else None)
        return project, list(tx.notes.each(selection))

    project, notes = ok(await store.read(citing))
    if ref and not notes:
        ok.fail(NoteNotFound(ref))
    notes = [note for note in notes if note.cites]
    if here:
        await checkouts.expect(each for note in notes for each in note.cites)
        notes = [it for it in notes if it.project == project or await _cites_here(checkouts, it)]
    if request.about:
        notes = ok(await only_about(checkouts, notes, request.about, request.cwd))
    return project, notes


async def _shared_or_changed(
    env: Env, request: Check, checkouts: Checkouts, notes: list[Note]
) -> Outcome[list[Note], CheckProblem]:
    shared = await signals.shared_with(env, notes, request.ref) if request.team else Success(notes)
    if isinstance(shared, Failure) or request.base is None:
        return shared
    if checkouts.here is None:
        return invalid("base", NO_REPOSITORY)
    return await only_changed(env, shared.unwrap(), checkouts.here.repository.root, request.base)


async def _sarif(
    checkouts: Checkouts, notes: Sequence[Note], checked: Sequence[CheckedNote]
) -> dict[str, Any]:
    cites = {note.id: note.cites for note in notes}
    findings = [
        Finding(note.uri, note.title, found, *await _place_now(checkouts, cited, found))
        for note in checked
        for cited, found in zip(cites[note.id], note.evidence, strict=True)
        if found.state in DOUBTFUL
    ]
    return sarif_of(findings, __version__)


async def _place_now(
    checkouts: Checkouts, cited: Citation, found: Assessment
) -> tuple[str, tuple[int, int]]:
    """The file and lines of cited code as it is now; the first line, where it is gone."""
    if found.now and cited.kind != "test":
        now = parse_citation(found.now)
        cited = evolve(cited, path=now.path, symbol=now.symbol or cited.symbol)
    readable = cited.kind != "test" and not fault_of(cited)
    source = await checkouts.here.read(cited.path) if checkouts.here and readable else None
    spans = find(cited, source).spans if isinstance(source, Source) else ()
    return cited.path, spans[0] if spans else (1, 1)


async def _cites_here(checkouts: Checkouts, note: Note) -> bool:
    return any([await checkouts.of(each) is checkouts.here for each in note.cites])


async def _run_cited_tests(
    checkouts: Checkouts, notes: Sequence[Note], python: Path | None
) -> Outcome[None, PythonNotFound | Invalid | StoreProblem]:
    """Only those in the caller's checkout: the request permits running no other's code."""
    from threadnote.operations.code.cited_tests import run_tests

    if checkouts.here is None:
        return invalid("run", NO_REPOSITORY)
    tests = [
        each
        for note in notes
        for each in note.cites
        if each.kind == "test"
        and not fault_of(each)
        and await checkouts.of(each, note.project) is checkouts.here
    ]
    return await run_tests(checkouts.here, tests, python) if tests else Success(None)
