"""check: compare every note with the current code, and fail for those in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeAlias, cast

from attrs import evolve, field, frozen

from threadnote.effects.command import CommandProblem
from threadnote.effects.env import Env
from threadnote.effects.live.interpreter import PythonNotFound
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.about import only_about, only_changed
from threadnote.operations.doubt.checked import CheckedNote, most_doubted_first
from threadnote.operations.doubt.citations import NO_REPOSITORY
from threadnote.operations.doubt.judge import NoteRecords, look_up
from threadnote.operations.doubt.shown import remember_shown
from threadnote.operations.doubt.since import doubted_after
from threadnote.operations.doubt.survey import find_suspects, judge_suspects
from threadnote.operations.fields import AllProjects, Cwd, Format, Project, Since, as_optional_path
from threadnote.operations.notes.scope import scope_of
from threadnote.operations.operation import operation
from threadnote.operations.refs import whole_ref
from threadnote.operations.repository.branches import versions_here, versions_in_force
from threadnote.operations.repository.checkouts import Checkouts
from threadnote.pure.code.assessment import DOUBTFUL, NO_EVIDENCE, Assessment
from threadnote.pure.code.baseline import is_anchorable
from threadnote.pure.code.citation import Citation, fault_of, parse_citation
from threadnote.pure.code.gaps import not_judged
from threadnote.pure.code.sarif import Annotation, Rule, github_lines, sarif_of
from threadnote.pure.doubt.anchors import TOO_LONG, is_watched_in_full
from threadnote.pure.doubt.source import Source, find
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.problems import CommandNotAllowed
from threadnote.pure.memory import limits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.memory.summary import DOUBTED, Judgement
from threadnote.pure.outcome import Invalid, Problem, invalid
from threadnote.pure.shape import Spec
from threadnote.pure.sharing.layout import place_of
from threadnote.pure.sharing.problems import TeamNotFound
from threadnote.version import __version__

# Doubt is rounded to four places.
_ANY_DOUBT = 0.0001

CheckProblem: TypeAlias = (
    NoteNotFound
    | TeamNotFound
    | PythonNotFound
    | CommandProblem
    | CommandNotAllowed
    | Invalid
    | StoreProblem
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
        Spec("Only notes tied to this file, folder or symbol.", maximum=limits.MAX_REF),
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
    min_doubt: Annotated[
        float | None,
        Spec(
            "List, and exit 1 for, only notes with this much doubt. At 0, any doubt fails.",
            minimum=0,
            maximum=1,
        ),
    ] = None
    since: Since = None
    format: Format = "text"
    run: Annotated[bool, Spec("First run the tests that the notes cite.")] = False
    python: Annotated[Path | None, Spec("With run: the interpreter to run them in.")] = field(
        default=None, converter=as_optional_path
    )
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Checked:
    """The result of `check`: each active note that is tied to code or doubted, most doubted first.

    `doubtful` counts the notes that are stale, missing or refuted; with `min_doubt` or `since`, it
    counts the listed notes that have any doubt. `doubted` counts those with a doubt of 0.5 or more.
    `unchecked` counts those whose citations could not be checked.
    `failing` counts those that fail the check: the doubtful and the doubted.
    `not_judged` says what could not be examined, and why; with any, the check has not passed.
    `on_other_branches` counts the notes left out because their work is not merged here.
    """

    project: str | None
    memories: tuple[CheckedNote, ...]
    doubtful: int
    unchecked: int
    doubted: int = 0
    examined: int = 0
    not_judged: tuple[str, ...] = ()
    failing: int = 0
    on_other_branches: int = 0
    sarif: Mapping[str, Any] | None = None
    github: tuple[str, ...] | None = None

    @property
    def ok(self) -> bool:
        return not (self.failing or self.not_judged)

    @property
    def inconclusive(self) -> bool:
        """Whether nothing failed the check, but something could not be examined."""
        return bool(self.not_judged) and not self.failing


@operation(Check, "executes")
@fallible
async def check(ok: Ok[CheckProblem], env: Env, request: Check) -> Checked:
    """List the notes that are doubted or unchecked, with the evidence.

    It exits 1 if a note is doubted, or a citation is stale, missing or refuted; otherwise 2 if
    something could not be examined. With --min-doubt it goes by doubt alone, which is what a build
    should ask. In a git repository it checks that project's notes, the global ones, and others
    that cite it.

    $ threadnote check
    $ threadnote check --min-doubt 0.5 --since origin/main --format github
    $ threadnote check --about src/billing --json
    $ threadnote check --team --base origin/main --format sarif > notes.sarif
    """
    gaps: list[Problem] = []
    env, repository = evolve(env, gaps=gaps), env.repository
    checkouts = Checkouts(env, repository)
    if request.ref and not request.team:
        ref = ok(await whole_ref(env, request, "ref", request.ref, reads=True))
        request = evolve(request, ref=ref)
    project, recorded = ok(await _selected(env, request))
    if request.team:
        from threadnote.operations.features.sharing.affected import only_shared

        shared = ok(await only_shared(env, recorded.notes, request.ref))
        recorded = recorded._replace(notes=shared)
    if request.run:
        from threadnote.operations.features.live.note_tests import run_tests_of

        ok(await run_tests_of(checkouts, recorded.notes, request.python))
    surveyed = await judge_suspects(env, recorded, diffs=True)
    judged = surveyed.judged
    least = DOUBTED if request.since and request.min_doubt is None else request.min_doubt
    alarm = DOUBTED if least is None else max(least, _ANY_DOUBT)
    # A note that is asked for by name is shown, whichever branch it belongs to.
    notes = list(recorded.notes if request.ref else surveyed.notes)
    notes = [it for it in notes if _needs_listing(judged[it.id], min(alarm, DOUBTED))]
    notes = ok(await _narrowed(checkouts, request, notes))
    elsewhere = [] if request.ref else list(surveyed.on_other_branches)
    elsewhere = elsewhere and ok(await _narrowed(checkouts, request, elsewhere))
    listed = [note for note in notes if judged[note.id].doubt >= (least or 0)]
    if request.since:
        listed = ok(await doubted_after(checkouts, listed, judged, request.since, alarm))
    await remember_shown(env, [(note, judged[note.id]) for note in listed])
    checked = most_doubted_first((note, judged[note.id]) for note in listed)
    if least is None:
        doubtful = [it for it in checked if it.evidence_state in DOUBTFUL]
    else:
        doubtful = [it for it in checked if it.doubt >= alarm]
    doubted = [it for it in checked if it.doubt >= DOUBTED]
    failing = {it.id: it for it in (*doubtful, *doubted)}
    marked = [it for it in checked if it.id in failing and request.format != "text"]
    marks = await _annotations(checkouts, listed, marked, least)
    unexamined = [*_unexamined(notes, judged), *_too_long(notes)]
    skipped = not_judged([*(it.message for it in gaps), *unexamined])
    return Checked(
        project=project,
        memories=tuple(checked),
        doubtful=len(doubtful),
        unchecked=sum(it.evidence_state == "none" for it in checked if it.evidence),
        doubted=len(doubted),
        failing=len(failing),
        not_judged=skipped,
        examined=len(notes),
        on_other_branches=len(elsewhere),
        sarif=sarif_of(marks, __version__, skipped) if request.format == "sarif" else None,
        github=github_lines(marks, skipped) if request.format == "github" else None,
    )


def _needs_listing(judgement: Judgement, alarm: float) -> bool:
    return judgement.code is not NO_EVIDENCE or judgement.doubt >= alarm


def _unexamined(notes: Sequence[Note], judged: Mapping[str, Judgement]) -> Iterator[str]:
    """Yield the reasons why notes' files were not compared. Tests not yet run are not reported."""
    for note in notes:
        if reason := judged[note.id].code.unexamined:
            yield f"Note {note.id}: {reason}"
        for citation in judged[note.id].evidence:
            if citation.state == "none" and not citation.cite.startswith("test:"):
                yield f"Note {note.id}: {citation.detail}"


def _too_long(notes: Sequence[Note]) -> Iterator[str]:
    cut = (note for note in notes if is_anchorable(note) and not is_watched_in_full(note.text))
    return (f"Note {note.id}: {TOO_LONG}" for note in cut)


@fallible
async def _selected(
    ok: Ok[NoteNotFound | StoreProblem], env: Env, request: Check
) -> tuple[str | None, NoteRecords]:
    """Read the one note that was named, or else all that could be in doubt, with their project."""
    scope = ok(await env.store.read(lambda tx: scope_of(tx, env, request)))
    if request.team or not (ref := request.ref):
        return scope.project, ok(await find_suspects(env, scope))
    note = ok(await env.store.read(lambda tx: tx.notes.find(ref))) or ok.fail(NoteNotFound(ref))
    versions, now = await versions_here(env, env.repository), env.time.now()

    def read(tx: Transaction) -> NoteRecords:
        notes = versions_in_force(tx, [note], versions)
        return look_up(tx, notes, scope.here, now, here=scope.here)

    return None, ok(await env.store.read(read))


@fallible
async def _narrowed(
    ok: Ok[CheckProblem], checkouts: Checkouts, request: Check, notes: list[Note]
) -> list[Note]:
    if request.about:
        notes = ok(await only_about(checkouts, notes, request.about, request.cwd))
    if request.base:
        here = checkouts.here or ok(invalid("base", NO_REPOSITORY))
        notes = ok(await only_changed(here, notes, request.base))
    return notes


async def _annotations(
    checkouts: Checkouts, notes: Sequence[Note], checked: Sequence[CheckedNote], least: float | None
) -> list[Annotation]:
    """Build CI annotations: one per failing citation or, when going by doubt, one per note."""
    cites = {note.id: {str(each): each for each in note.cites} for note in notes}
    found = []
    for note in checked:
        # A shared note's path is the same in every home, unlike its id and URI.
        name = (place_of(note.uri) or ("", note.uri))[1]
        relies = f'The note "{note.title}" ({name}) relies on it.'
        failing = [it for it in note.evidence if it.state in DOUBTFUL and it.cite in cites[note.id]]
        for each in failing if least is None else ():
            place = await _place_now(checkouts, cites[note.id][each.cite], each)
            text = f"{(each.detail or each.cite).rstrip('.')}. {relies}"
            found.append(
                Annotation(cast(Rule, f"note-{each.state}"), text, *place, f"{name} {each.cite}")
            )
        if note.changes and (least is not None or (not failing and note.doubt >= DOUBTED)):
            change = note.changes[0]
            text, lines = f"{change.reason}. {relies}", (change.line, change.line)
            found.append(Annotation("note-doubted", text, change.path, lines, name))
    return found


async def _place_now(
    checkouts: Checkouts, cited: Citation, found: Assessment
) -> tuple[str, tuple[int, int]]:
    """Find the current file and lines of cited code. Falls back to line 1 if the code is gone."""
    if found.now and cited.kind != "test":
        now = parse_citation(found.now)
        cited = evolve(cited, path=now.path, symbol=now.symbol or cited.symbol)
    readable = cited.kind != "test" and not fault_of(cited)
    source = await checkouts.here.read(cited.path) if checkouts.here and readable else None
    spans = find(cited, source).spans if isinstance(source, Source) else ()
    return cited.path, spans[0] if spans else (1, 1)
