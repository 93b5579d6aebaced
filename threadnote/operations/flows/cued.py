"""cued: the notes that matter at one moment of an agent's work."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.sources import inside
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.baselines import baselines_of
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.doubt.shown import remember_shown
from threadnote.operations.fields import Cwd, Project, as_optional_path
from threadnote.operations.flows.recall import answer
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.operations.search.cue_index import ProjectCues, cues_in, may_be_pushed
from threadnote.operations.search.request import Recall, Recalled
from threadnote.pure.cues.commands import named_files
from threadnote.pure.cues.index import CueIndex, matching, tasks_named
from threadnote.pure.cues.shell import Command, commands_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.hooks.context import MAX_CHARACTERS, MAX_NOTES, CuedNote
from threadnote.pure.hooks.prompts import least_confidence, query_of, sentences_of
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Ref
from threadnote.pure.memory.repository import paths_from_root
from threadnote.pure.memory.summary import DOUBTED, judged_fields, opening
from threadnote.pure.outcome import Invalid, Success
from threadnote.pure.search.confidence import HIGH
from threadnote.pure.search.hits import Hit
from threadnote.pure.seeding.addresses import RESOURCES
from threadnote.pure.shape import Spec

# The fewest words in a bug report. A shorter prompt may name what a commit touched, but cannot
# describe the bug that it fixed.
_WORDS_OF_A_REPORT = 6
# A second note is offered only if it is nearly as good as the first.
_OF_THE_FIRST = 0.9
# Notes that only mention a name from a file are cued by a command if there are at most this many.
_FEW_NAMING = 2
_COMMITS = f"{RESOURCES}commits/"
_MOST_FILES = _MOST_TIED = 50


@frozen(kw_only=True)
class FindCuedNotes:
    prompt: Annotated[str, Spec("What the user has just said.", maximum=limits.MAX_TEXT_BYTES)] = (
        field(default="", kw_only=False)
    )
    command: Annotated[str, Spec("A shell's command line.", maximum=limits.MAX_TEXT_BYTES)] = ""
    error: Annotated[str, Spec("The output of a failure.", maximum=limits.MAX_TEXT_BYTES)] = ""
    files: Annotated[
        Sequence[Ref], Spec("Paths being read or edited.", maximum=limits.MAX_FILES)
    ] = ()
    skip: Annotated[
        Sequence[Ref], Spec("Ids of notes that the agent has had.", maximum=limits.MAX_FILES)
    ] = ()
    limit: Annotated[int, Spec("How many to give at most.", minimum=1, maximum=100)] = MAX_NOTES
    project: Project = None
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class CuedNotes:
    """The notes that matter now, best first. Usually there are none."""

    project: str | None
    results: tuple[CuedNote, ...]


@operation(FindCuedNotes, "reads")
@fallible
async def cued(ok: Ok[Invalid | StoreProblem], env: Env, request: FindCuedNotes) -> CuedNotes:
    """Find the notes that a prompt, a command, an error or a file should bring up.

    It is what the hooks ask at each step of an agent's work. With no project, it looks among the
    global notes only. The command is read, and never run.

    $ threadnote cued --command "cd web && npm ci"
    $ threadnote cued "time to cut a release"
    """

    def read(tx: Transaction) -> tuple[str | None, ProjectCues]:
        project = project_of(tx, request.project, env.repository)
        return project, cues_in(env, tx, project)

    project, cues = ok(await env.store.read(read))
    found = ok(await notes_for(env, request, project, cues))
    return CuedNotes(project=project, results=tuple(found))


@fallible
async def notes_for(
    ok: Ok[Invalid | StoreProblem],
    env: Env,
    request: FindCuedNotes,
    project: str | None,
    cues: ProjectCues,
    at_hand: Sequence[str] = (),
) -> list[CuedNote]:
    """Find the notes whose cues match a request, followed by those that its prompt recalls.

    `at_hand` are the files recently worked on, which recall uses for ranking.
    """
    commands = commands_in(request.command)
    opened = from_root(env, request.cwd, request.files)
    paths = [*opened, *await _files_of(env, request, commands)]
    matched = matching(cues.index, commands, paths, request.error, request.prompt)
    weaker = tasks_named(cues.index, sentences_of(request.prompt))
    if any(path in cues.tied for path in paths):
        weaker |= ok(await env.store.read(lambda tx: _named_in(tx, cues, paths, opened)))
    matched |= {note_id: cue for note_id, cue in weaker.items() if note_id not in matched}
    skip = set(request.skip)
    fresh = [note_id for note_id in matched if note_id not in skip][: request.limit]
    found = ok(await _judged(env, {it: matched[it] for it in fresh}, project)) if fresh else []
    if len(found) < request.limit and (query := query_of(request.prompt)):
        asked = Recall(query, limit=MAX_NOTES, project=project, files=at_hand, cwd=request.cwd)
        found += ok(await _recalled(env, asked, cues.index, skip | matched.keys()))
    return found[: request.limit]


def from_root(env: Env, cwd: Path | None, paths: Sequence[str]) -> list[str]:
    """Make paths relative to the repository's root, dropping those outside it.

    With no repository, the paths are kept as given.
    """
    if cwd is None or (repository := env.repository) is None:
        return list(paths_from_root(paths[:_MOST_FILES], None))
    return [it for path in paths[:_MOST_FILES] if (it := inside(repository.root, cwd / path))]


async def _files_of(env: Env, request: FindCuedNotes, commands: Sequence[Command]) -> list[str]:
    """List the files, folders and globs that commands read, edit, run or are about to create."""
    named = list(dict.fromkeys(it for each in commands for it in named_files(each)))[:_MOST_FILES]
    if named and (cwd := request.cwd):
        # For a glob, only the folder before its first star can be checked for existence.
        stats = await env.files.stat_many(cwd / re.sub(r"[^/]*\*.*", "", it) for it in named)
        named = [path for path, stat in zip(named, stats, strict=True) if isinstance(stat, Success)]
    made = [each.path(output) for each in commands for output in each.outputs]
    return from_root(env, request.cwd, [*named, *(it for it in made if it != "/dev/null")])


def _named_in(
    tx: Transaction, cues: ProjectCues, paths: Sequence[str], opened: Collection[str]
) -> dict[str, str]:
    """Find the notes that name something in these files, and have no `when` or path of their own.

    A file in `opened` cues all such notes. A command may use a file only in passing, so it cues
    them only if they are few: among many, nothing says which one matters.
    """
    found: dict[str, str] = {}
    for path in paths:
        ids = [it for it in sorted(cues.tied.get(path, ())) if cues.index.notes[it].words]
        baselines = baselines_of(tx, tx.notes.get_many(ids[:_MOST_TIED]).values())
        naming = {
            note_id: f"@ {path} (has {anchor.name})"
            for note_id, held in baselines.items()
            if not held[0].cites and all(it.kind != "path" for it in held[0].anchoring.anchors)
            for anchor in held[0].anchoring.anchors
            if anchor.path == path and anchor.kind in ("name", "value", "option")
        }
        if path in opened or len(naming) <= _FEW_NAMING:
            found |= naming
    return found


@fallible
async def _judged(
    ok: Ok[StoreProblem], env: Env, matched: dict[str, str], project: str | None
) -> list[CuedNote]:
    stored = ok(await env.store.read(lambda tx: tx.notes.get_many(matched)))
    notes = [stored[note_id] for note_id in matched if note_id in stored]
    judged = ok(await judge_notes(env, notes, project=project))
    await remember_shown(env, [(note, it) for note, it in judged if it.warnings])
    return [
        CuedNote(
            **judged_fields(note, it, opening(note.text, MAX_CHARACTERS)), cue=matched[note.id]
        )
        for note, it in judged
    ]


@fallible
async def _recalled(
    ok: Ok[Invalid | StoreProblem], env: Env, asked: Recall, index: CueIndex, skip: Collection[str]
) -> list[CuedNote]:
    """Recall written notes for a prompt or, failing that, a commit matched with high confidence.

    Seeded documents are never pushed: the client has loaded some, and the agent can read the rest.
    """
    _, found = ok(await answer(env, asked, alone=True, seeds=False))
    if not _is_sure_enough(found, index):
        if len(asked.query.split()) < _WORDS_OF_A_REPORT:
            return []
        # A bug report shares words with the commit that it needs, so skip the embedding model.
        _, found = ok(await answer(env, evolve(asked, mode="lexical"), alone=True))
        if found.confidence.score < HIGH or not found.results[0].uri.startswith(_COMMITS):
            return []
    hits = [it for it in found.results if it.score >= _OF_THE_FIRST * found.results[0].score]
    hits = [it for it in hits if it.id not in skip and _suits(it, asked.project)]
    notes = ok(await env.store.read(lambda tx: tx.notes.get_many(it.id for it in hits)))
    cue = f"the prompt (confidence {found.confidence.score:.2f})"
    return [
        CuedNote.of(hit, note.text, cue)
        for hit in hits
        if (note := notes.get(hit.id)) and (may_be_pushed(note) or _is_resumed(hit))
    ]


def _is_sure_enough(found: Recalled, index: CueIndex) -> bool:
    """Whether recall's confidence is high enough to offer its hits unasked.

    The threshold depends on how many notes have no task cue, unless the top hit has one.
    """
    first = index.notes.get(found.results[0].id) if found.results else None
    crowd = 0 if first and first.tasks else sum(not it.tasks for it in index.notes.values())
    least = least_confidence(found.query, by_meaning=found.mode == "hybrid", uncued_notes=crowd)
    return found.confidence.score >= least


def _suits(hit: Hit, project: str | None) -> bool:
    # Outside a project, only a global note is surely about the work in hand.
    is_ours = project is not None or hit.project is None
    is_document = hit.uri.startswith(RESOURCES) and not hit.uri.startswith(_COMMITS)
    return is_ours and hit.doubt < DOUBTED and not is_document


def _is_resumed(hit: Hit) -> bool:
    """Whether a hit is a handoff that came up because the prompt asks where work stopped."""
    return any(reason.code == "handoff" for reason in hit.reasons)
