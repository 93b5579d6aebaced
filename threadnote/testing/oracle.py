"""A minimal reference model of how a client's calls should change its notes.

Each function takes the notes before a call, and returns the notes after it together with the
expected answer: a status, "done", or a failure's code. It shares no code with the product.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from attrs import evolve, frozen


@frozen(kw_only=True)
class Known:
    """The model of a note. `texts` is its history, oldest first, without consecutive repeats."""

    texts: tuple[str, ...]
    project: str | None = None
    topic: str | None = None
    external_id: str | None = None
    kind: str = "durable"
    status: str = "active"
    tags: frozenset[str] = frozenset()


Notes: TypeAlias = Mapping[str, Known]
Prediction: TypeAlias = tuple[Notes, str]


def folded(project: str | None) -> str | None:
    """Case-fold a project name, since names that differ only in case are the same project."""
    return project and project.casefold()


def remember(notes: Notes, note_id: str, memory: Mapping[str, Any]) -> Prediction:
    """Predict the effect of `remember`.

    `note_id` is the id that the client chose: a new one, or one of several equally valid matches.
    """
    said = dict(memory)
    text = said.pop("text")
    if "project" in said:
        said["project"] = folded(said["project"])
    if "tags" in said:
        said["tags"] = frozenset(said["tags"])
    draft = Known(texts=(text,), **said)
    twins = [] if draft.external_id else [it for it in notes if _are_twins(notes[it], draft)]
    claimants = twins or [it for it in notes if _is_replaced_by(notes[it], draft)]
    if not claimants:
        assert note_id not in notes, f"{note_id} was changed, where a new note was due"
        return {**notes, note_id: draft}, "created"
    assert note_id in claimants, f"{note_id} was written, where one of {claimants} was due"
    old = notes[note_id]
    if twins:
        return {**notes, note_id: evolve(old, tags=old.tags | draft.tags)}, "duplicate"
    new = evolve(old, texts=old.texts if old.texts[-1] == text else (*old.texts, text), **said)
    return {**notes, note_id: new}, "duplicate" if new == old else "replaced"


def archive(notes: Notes, note_id: str) -> Prediction:
    if note_id not in notes:
        return notes, "note_not_found"
    return {**notes, note_id: evolve(notes[note_id], status="archived")}, "done"


def restore(notes: Notes, note_id: str) -> Prediction:
    if note_id not in notes:
        return notes, "note_not_found"
    note = notes[note_id]
    if note.status != "active" and any(_holds_topic_of(other, note) for other in notes.values()):
        return notes, "topic_taken"
    return {**notes, note_id: evolve(note, status="active")}, "done"


def forget(notes: Notes, note_id: str) -> Prediction:
    if note_id not in notes:
        return notes, "note_not_found"
    return {each: note for each, note in notes.items() if each != note_id}, "done"


def listed(notes: Notes, project: str | None) -> Notes:
    return {each: note for each, note in notes.items() if folded(project) in (None, note.project)}


def recallable(notes: Notes, project: str | None) -> Notes:
    """The active notes of a project and the global ones; without a project, all active ones."""
    return {
        each: note
        for each, note in notes.items()
        if note.status == "active" and (project is None or note.project in (folded(project), None))
    }


def _are_twins(note: Known, draft: Known) -> bool:
    same_place = (note.project, note.topic) == (draft.project, draft.topic)
    same_text = note.texts[-1].strip() == draft.texts[-1].strip()
    return same_place and same_text and note.status == "active"


def _is_replaced_by(note: Known, draft: Known) -> bool:
    if draft.external_id:
        return (note.project, note.external_id) == (draft.project, draft.external_id)
    return _holds_topic_of(note, draft)


def _holds_topic_of(note: Known, other: Known) -> bool:
    same = (note.project, note.kind, note.topic) == (other.project, other.kind, other.topic)
    return same and note.topic is not None and note.status == "active" and note.kind != "smoke"
