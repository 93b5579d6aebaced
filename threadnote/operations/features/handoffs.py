"""Finding the handoff to resume work from."""

from collections.abc import Sequence
from pathlib import Path

from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import Transaction
from threadnote.pure.handoff.resume import resumed_subject
from threadnote.pure.handoff.text import (
    branch_of,
    is_snapshot,
    on_another_branch,
    this_branch_first,
    was_taken_in,
)
from threadnote.pure.memory.labels import topic_label
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.search.adjustment import Adjustment, Nomination
from threadnote.pure.search.similarity import subject_terms

_CONSIDERED = 30
_SCORES = (0.92, 0.55, 0.45)
# The score of the latest handoff when it does not match the subject of the query.
_OFF_THE_SUBJECT = 0.35
_IDLE_SNAPSHOT = 0.2


def latest_handoffs(
    tx: Transaction, projects: list[str | None] | None, branch: str | None
) -> list[Note]:
    """List the active handoffs: this branch's first, newest first, then other branches'."""
    selection = Selection(projects=projects, kind="handoff", statuses=["active"])
    notes = tx.notes.newest(selection, _CONSIDERED)
    # Always include this branch's handoff, however old it is and however many newer ones exist.
    for project in projects if projects and branch else ():
        named = tx.notes.labelled(topic_label("handoff", project, branch or ""))
        notes += [note for note in named if note not in notes]
    return this_branch_first(notes, branch)


def from_other_branches(repository: Repository, notes: Sequence[Note]) -> list[Adjustment]:
    """A warning for each of a recall's candidates that is another branch's handoff."""
    here = checked_out_branch(repository)
    warnings = {
        note.id: f"this handoff is from the branch {branch_of(note)}"
        for note in notes
        if note.kind == "handoff" and here and on_another_branch(note, here)
    }
    return [
        Adjustment(note_id=note_id, code="branch", detail=warning, warning=warning)
        for note_id, warning in warnings.items()
    ]


def idle_snapshots(notes: Sequence[Note], nominated: Sequence[Nomination]) -> list[Adjustment]:
    """Lower the score of snapshots that the query is not resuming.

    Snapshots repeat the user's prompts, so they would otherwise match many queries.
    """
    resumed = {each.note_id for each in nominated}
    detail = "an automatic snapshot, which is for resuming its own task"
    return [
        Adjustment(note_id=note.id, code="snapshot", factor=_IDLE_SNAPSHOT, detail=detail)
        for note in notes
        if is_snapshot(note) and note.id not in resumed
    ]


def nominations(
    tx: Transaction,
    query: str,
    project: str | None,
    repository: Repository | None,
    cwd: Path | None,
) -> list[Nomination]:
    """Nominate the latest handoffs if the query asks where work stopped.

    If the query names a subject, the handoffs that match it best are chosen.
    """
    if (subject := resumed_subject(query)) is None:
        return []
    branch = checked_out_branch(repository) if repository else None
    notes = latest_handoffs(tx, [project] if project else None, branch)
    if cwd is not None:
        notes = [it for it in notes if not is_snapshot(it) or was_taken_in(it, repository, cwd)]
    if not notes:
        # A snapshot taken outside any repository is global, but is not about this project.
        notes = [n for n in latest_handoffs(tx, [None], branch) if not is_snapshot(n)]
    scores: tuple[float, ...] = _SCORES
    if branch and notes and on_another_branch(notes[0], branch):
        scores = _SCORES[1:]
    if subject:
        shared = {note.id: len(subject & subject_terms(note.text)) for note in notes}
        if most := max(shared.values(), default=0):
            notes = [note for note in notes if shared[note.id] == most]
        else:
            scores = (_OFF_THE_SUBJECT,)
    return [
        Nomination(note_id=note.id, score=score, code="handoff", detail=_detail(note, rank))
        for rank, (note, score) in enumerate(zip(notes, scores, strict=False))
    ]


def _detail(note: Note, rank: int) -> str:
    branch = branch_of(note)
    return (
        ("another recent" if rank else "the latest")
        + " handoff"
        + (f" on {branch}" if branch else "")
    )
