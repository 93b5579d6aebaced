"""brief: what to know at the start of a conversation."""

from collections.abc import Sequence
from datetime import datetime

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.time import move_on_after
from threadnote.operations.fields import Cwd, Project
from threadnote.operations.handoff.latest import latest_handoffs
from threadnote.operations.memory.project_names import project_of, repository_at
from threadnote.operations.operation import operation
from threadnote.operations.review.records import count_waiting
from threadnote.operations.trust.feedback import MARKS, pinned_notes
from threadnote.pure.briefing.brief import Briefing, Mention, last_handoff, mention
from threadnote.pure.code.citation import CITING
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.handoff.text import SNAPSHOT_TOPIC
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.trust.feedback import Marks, is_called_wrong

_MOST_PINNED = 8
_MOST_DOUBTFUL = 5
_MOST_CHECKED = 2000
_CHECKED_AT_ONCE = 100
_CHECKING_SECONDS = 3.0


@frozen(kw_only=True)
class Brief:
    project: Project = None
    cwd: Cwd = None


@operation(Brief, "reads")
@fallible
async def brief(ok: Ok[StoreProblem], env: Env, request: Brief) -> Briefing:
    """Show the last handoff, the pinned notes, and the notes gone stale.

    It is what session-start-hook gives an agent.

    $ threadnote brief
    """
    repository, now = repository_at(env, request.cwd), env.time.now()
    branch = checked_out_branch(repository) if repository else None

    def read(tx: Transaction) -> tuple[Briefing, list[Note], int]:
        project = project_of(tx, request.project, repository)
        here = project == project_of(tx, None, repository)
        citing = Selection(projects=[project, None], statuses=["active"], labels=[CITING])
        stored = _stored(tx, project, branch if here else None, now)
        return stored, tx.notes.newest(citing, _MOST_CHECKED), tx.notes.count(citing)

    briefing, citing, total = ok(await env.store.read(read))
    doubts, checked = await _doubts(env, repository, citing)
    unchecked = (
        f"{total - checked:,} notes with citations were not checked; run `threadnote check`."
    )
    return evolve(
        briefing,
        pinned=tuple(doubts.pop(each.id, each) for each in briefing.pinned),
        doubtful=tuple(doubts.values())[:_MOST_DOUBTFUL],
        doubtful_total=len(doubts),
        warnings=(unchecked,) if checked < total else (),
    )


def _stored(tx: Transaction, project: str | None, branch: str | None, now: datetime) -> Briefing:
    handoffs = latest_handoffs(tx, [project], branch)
    handoff = next((note for note in handoffs if note.topic != SNAPSHOT_TOPIC), None)
    snapshot = handoffs[0] if handoffs and handoffs[0] is not handoff else None
    pinned = pinned_notes(tx, project)
    return Briefing(
        project=project,
        branch=branch,
        at=now,
        notes=tx.notes.count(Selection(projects=[project, None], statuses=["active"])),
        handoff=last_handoff(handoff) if handoff else None,
        snapshot=last_handoff(snapshot) if snapshot else None,
        pinned=tuple(_pin(tx, note, project, now) for note in pinned[:_MOST_PINNED]),
        pinned_total=len(pinned),
        waiting=count_waiting(tx, project),
    )


def _pin(tx: Transaction, note: Note, project: str | None, now: datetime) -> Mention:
    wrong = is_called_wrong(tx.records.get(MARKS, note.id) or Marks(), note, project, now)
    return mention(note, warning="this note was marked wrong" if wrong else None)


async def _doubts(
    env: Env, repository: Repository | None, notes: Sequence[Note]
) -> tuple[dict[str, Mention], int]:
    """The doubtful notes by id, and how many there was time to check: an agent is waiting."""
    doubts: dict[str, Mention] = {}
    checked = 0
    if not notes:
        return doubts, checked
    from threadnote.operations.code.signals import weigh_evidence

    with move_on_after(env.time, _CHECKING_SECONDS):
        while batch := {note.id: note for note in notes[checked : checked + _CHECKED_AT_ONCE]}:
            for each in await weigh_evidence(env, repository, list(batch.values())):
                if each.doubtful:
                    note = batch[each.note_id]
                    doubts[note.id] = mention(note, each.evidence_state or "none", each.warning)
            checked += len(batch)
    return doubts, checked
