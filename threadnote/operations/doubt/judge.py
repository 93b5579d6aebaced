"""Judging notes in two steps: `look_up` inside the caller's transaction, then `judge_all`.

Notes with nothing recorded and no citations cost one query between them, and import nothing more.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.baselines import BASELINES, baselines_of
from threadnote.operations.notes.links import CONFLICTS, SUCCESSIONS
from threadnote.operations.notes.scope import Scoped, scope_of
from threadnote.operations.notes.standings import DOUBTS
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.branches import versions_here, versions_in_force
from threadnote.pure.code.assessment import CodeEvidence
from threadnote.pure.code.baseline import Baseline, is_anchorable
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.summary import SOUND, Judgement
from threadnote.pure.trust.judgement import NO_GROUNDS, Grounds, judge

FEEDBACK, RULED = "daily.feedback", "code.rulings"
_BEARING = frozenset({FEEDBACK, RULED, DOUBTS.name, CONFLICTS.name, SUCCESSIONS.name})
_BATCH = 500
# An ordinary read anchors at most this many of the notes that have no anchors. `check` anchors them
# all.
_ANCHORED_AT_ONCE = 25


class NoteRecords(NamedTuple):
    """A batch of notes, with the feedback, conflicts and baselines stored for each at `at`.

    `here` is the project of the reader's repository, if the caller has resolved it.
    """

    notes: Sequence[Note]
    grounds: Mapping[str, Grounds]
    baselines: Mapping[str, Sequence[Baseline]]
    at: datetime
    here: str | None = None

    def is_tied(self, note: Note) -> bool:
        """Whether a change to some file could put a note in doubt."""
        anchored = any(each.anchoring.anchors for each in self.baselines.get(note.id, ()))
        quoted = any(each.quotes or each.lacks_quotes for each in self.baselines.get(note.id, ()))
        return bool(note.cites or note.quotes) or anchored or quoted or note.source == "seed"


def look_up(
    tx: Transaction,
    notes: Sequence[Note],
    project: str | None,
    at: datetime,
    *,
    past: bool = False,
    held: set[str] | None = None,
    here: str | None = None,
) -> NoteRecords:
    """Load the stored records about notes, as seen from a project, or from all projects if None.

    `past` leaves out the records made after `at`. `held` is the result of `collections_about` for
    these notes, if the caller already has it.
    """
    if held is None:
        held = tx.records.collections_about([note.id for note in notes])
    baselines = baselines_of(tx, notes) if BASELINES.name in held else {}
    if _BEARING.isdisjoint(held):
        return NoteRecords(notes, {}, baselines, at, here)
    from threadnote.operations.doubt.grounds import stored_grounds

    return NoteRecords(
        notes, stored_grounds(tx, notes, held, project, at, past), baselines, at, here
    )


def suspects(
    tx: Transaction,
    selection: Selection,
    project: str | None,
    at: datetime,
    here: str | None,
    versions: Mapping[str, int],
) -> list[Note]:
    """Read every note of a selection and return those that could be in doubt."""
    notes: list[Note] = []
    every = tx.notes.each(selection)
    while batch := versions_in_force(tx, list(islice(every, _BATCH)), versions):
        found = look_up(tx, batch, project, at)
        notes += (
            note
            for note in batch
            if found.is_tied(note)
            or _lacks_anchors(found, note, here)
            or judge(note, found.grounds.get(note.id, NO_GROUNDS), at) is not SOUND
        )
    return notes


def unanchored_in(recorded: NoteRecords, here: str | None) -> list[Note]:
    """List the notes that have no baseline but could be given one from the project `here`."""
    return [note for note in recorded.notes if _lacks_anchors(recorded, note, here)]


def _lacks_anchors(recorded: NoteRecords, note: Note, here: str | None) -> bool:
    is_ours = note.cites or (here is not None and note.project == here)
    return bool(is_ours) and note.id not in recorded.baselines and is_anchorable(note)


async def judge_all(
    env: Env,
    recorded: NoteRecords,
    repository: Repository | None,
    *,
    diffs: bool = False,
    anchor_all: bool = False,
) -> dict[str, Judgement]:
    """Each note's judgement, by id. `repository` is where the reader is, if anywhere."""
    code = await _code_evidence(env, recorded, repository, diffs, anchor_all)
    if changed := {key: it for key, it in code.items() if it.doubt or it.has_changed}:
        from threadnote.operations.doubt.own_branch import of_other_branches
        from threadnote.operations.repository.checkouts import Checkouts

        checkouts = Checkouts(env, repository)
        code |= await of_other_branches(checkouts, recorded.notes, recorded.baselines, changed)
    return _judged(recorded, code)


def judge_unexamined(recorded: NoteRecords) -> dict[str, Judgement]:
    """Judge notes when there is no time to check their code. None is reported as holding."""
    unexamined = CodeEvidence(unexamined="there was no time; run `threadnote check`")
    return _judged(recorded, {it.id: unexamined for it in recorded.notes if recorded.is_tied(it)})


def _judged(recorded: NoteRecords, code: Mapping[str, CodeEvidence]) -> dict[str, Judgement]:
    judgements = {}
    for note in recorded.notes:
        grounds = recorded.grounds.get(note.id, NO_GROUNDS)
        if note.id in code:
            grounds = grounds._replace(code=code[note.id])
        judgements[note.id] = judge(note, grounds, recorded.at)
    return judgements


@fallible
async def judge_notes(
    ok: Ok[StoreProblem],
    env: Env,
    notes: Sequence[Note],
    *,
    project: str | None = None,
    all_projects: bool = False,
    diffs: bool = False,
) -> list[tuple[Note, Judgement]]:
    """Look notes up and judge them, each as it reads on the request's branch."""
    repository, now = env.repository, env.time.now()
    versions = await versions_here(env, repository)

    def stored(tx: Transaction) -> NoteRecords:
        seen_from, here, _ = scope_of(tx, env, Scoped(project=project, all_projects=all_projects))
        return look_up(tx, versions_in_force(tx, notes, versions), seen_from, now, here=here)

    recorded = ok(await env.store.read(stored))
    judged = await judge_all(env, recorded, repository, diffs=diffs)
    return [(note, judged[note.id]) for note in recorded.notes]


async def _code_evidence(
    env: Env, recorded: NoteRecords, repository: Repository | None, diffs: bool, anchor_all: bool
) -> dict[str, CodeEvidence]:
    """Compare the notes that are tied to files with those files. Other notes are left out."""
    notes, here = recorded.notes, recorded.here
    names_code = (it.cites or it.quotes or it.source == "seed" for it in notes)
    if not (repository or recorded.baselines or any(names_code)):
        return {}
    if repository and not here and any(note.id not in recorded.baselines for note in notes):
        here = (await env.store.read(lambda tx: project_of(tx, None, repository))).value_or(None)
    seeded = [note for note in notes if note.source == "seed" and note.status == "active"]
    found: dict[str, CodeEvidence] = {}
    if seeded:
        from threadnote.operations.doubt.seeded import outdated

        found = await outdated(env, seeded, repository, here)
    unanchored = [note for note in notes if _lacks_anchors(recorded, note, here)]
    if unanchored or any(recorded.is_tied(note) for note in notes if note.source != "seed"):
        from threadnote.operations.doubt.changes import weigh_code
        from threadnote.operations.repository.checkouts import Checkouts

        found |= await weigh_code(
            Checkouts(env, repository),
            notes,
            recorded.baselines,
            unanchored=unanchored if anchor_all else unanchored[:_ANCHORED_AT_ONCE],
            diffs=diffs,
        )
    postponed = CodeEvidence(unexamined="it has yet to be tied to code; run `threadnote check`")
    return {it.id: postponed for it in unanchored[_ANCHORED_AT_ONCE:] if not anchor_all} | found
