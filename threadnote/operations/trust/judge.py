"""How every reader judges notes: `look_up` in its transaction, then `judge_all` after it.

Notes with nothing recorded and no citations cost one query between them, and import nothing more.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.links.hooks import CONFLICTS, SUCCESSIONS
from threadnote.operations.memory.project_names import project_of, repository_at
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.summary import SOUND, Judgement
from threadnote.pure.trust.judgement import (
    NO_GROUNDS,
    CodeEvidence,
    Grounds,
    from_citations,
    judge,
)

FEEDBACK = "daily.feedback"
# Apart from the standings, which most notes have, so that one look-up shows there is none to read.
DOUBTS = Collection("knowledge.doubt", float)
_BEARING = frozenset({FEEDBACK, DOUBTS.name, CONFLICTS, SUCCESSIONS})
_BATCH = 500


class Recorded(NamedTuple):
    """Some notes, and by id the grounds that the store had for any of them at `at`."""

    notes: Sequence[Note]
    grounds: Mapping[str, Grounds]
    at: datetime


def look_up(
    tx: Transaction,
    notes: Sequence[Note],
    project: str | None,
    at: datetime,
    *,
    past: bool = False,
    held: set[str] | None = None,
) -> Recorded:
    """What is stored about notes, as seen from a project; None sees every project's feedback.

    `past` leaves out what came after `at`. `held` is `collections_about` them, if that is known.
    """
    if held is None:
        held = tx.records.collections_about([note.id for note in notes])
    if _BEARING.isdisjoint(held):
        return Recorded(notes, {}, at)
    from threadnote.operations.trust.grounds import stored_grounds

    return Recorded(notes, stored_grounds(tx, notes, held, project, at, past), at)


def suspects(tx: Transaction, selection: Selection, project: str | None, at: datetime) -> Recorded:
    """Those of a selection that could be in doubt, the latest change first. It reads them all."""
    notes: list[Note] = []
    grounds: dict[str, Grounds] = {}
    every = tx.notes.each(selection)
    while batch := list(islice(every, _BATCH)):
        grounds |= look_up(tx, batch, project, at).grounds
        for note in batch:
            if note.cites or judge(note, grounds.get(note.id, NO_GROUNDS), at) is not SOUND:
                notes.append(note)
    return Recorded(sorted(notes, key=lambda note: note.updated_at)[::-1], grounds, at)


async def judge_all(
    env: Env, recorded: Recorded, repository: Repository | None, *, diffs: bool = False
) -> dict[str, Judgement]:
    """Each note's judgement, by id. `repository` is where the reader is, if anywhere."""
    notes, stored, at = recorded
    code = await _code_evidence(env, notes, repository, diffs)
    judgements = {}
    for note in notes:
        grounds = stored.get(note.id, NO_GROUNDS)
        if note.id in code:
            grounds = grounds._replace(code=code[note.id])
        judgements[note.id] = judge(note, grounds, at)
    return judgements


@fallible
async def judge_notes(
    ok: Ok[StoreProblem],
    env: Env,
    notes: Sequence[Note],
    *,
    project: str | None = None,
    cwd: Path | None = None,
    diffs: bool = False,
) -> dict[str, Judgement]:
    """Both steps, for a reader with no transaction open. The project defaults to that of `cwd`."""
    repository, now = repository_at(env, cwd), env.time.now()

    def stored(tx: Transaction) -> Recorded:
        return look_up(tx, notes, project_of(tx, project, repository), now)

    return await judge_all(env, ok(await env.store.read(stored)), repository, diffs=diffs)


async def _code_evidence(
    env: Env, notes: Sequence[Note], repository: Repository | None, diffs: bool
) -> dict[str, CodeEvidence]:
    """The code's part in the doubt, for the notes of which it has something to say."""
    if not (citing := [note for note in notes if note.cites]):
        return {}
    from threadnote.operations.code.checkouts import Checkouts
    from threadnote.operations.code.evidence import assess_all

    claims = [(note.cites, note.project) for note in citing]
    assessed = await assess_all(Checkouts(env, repository), claims, diffs=diffs)
    return {note.id: from_citations(each) for note, each in zip(citing, assessed, strict=True)}
