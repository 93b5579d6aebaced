"""The one path by which notes are written, whichever operation wants them written."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import groupby
from operator import itemgetter
from typing import Literal, TypeAlias

from attrs import evolve, frozen

from threadnote.effects.needs import WritesNotes
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes import compare_queue, links, shared
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.links.rival import RelatedNotes
from threadnote.pure.memory import revision
from threadnote.pure.memory.draft import Draft, Vetted
from threadnote.pure.memory.labels import alias_label, digest_of, topic_label
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import ExternalIdTaken, NoteNotFound, TopicTaken
from threadnote.pure.memory.uri import folder_of, holds_topic, uris_for
from threadnote.pure.outcome import Failure, Outcome, Success

WriteStatus: TypeAlias = Literal["created", "replaced", "duplicate"]
Clash: TypeAlias = TopicTaken | ExternalIdTaken
WriteProblem: TypeAlias = NoteNotFound | Clash

_UNRELATED = RelatedNotes()


@frozen
class WriteResult:
    """The result of a write, with the note as it now stands.

    `changed` is false if the draft added nothing. `compared` holds its conflicts and similar notes,
    unless it was written in bulk. `before` is the note that it replaced.
    """

    note: Note
    status: WriteStatus
    changed: bool = True
    compared: RelatedNotes = _UNRELATED
    before: Note | None = None


def write_drafts(
    env: WritesNotes, tx: Transaction, drafts: Iterable[Vetted], source: str | None = None
) -> list[Outcome[WriteResult, WriteProblem]]:
    """Write a batch. A draft that fails has written nothing, so the others can be committed.

    `source` is the default source for new notes that do not come from an export.
    """
    results: list[Outcome[WriteResult, WriteProblem]] = []
    for plain, group in groupby(drafts, key=_is_plain):
        run = list(group)
        novelty = _novelty(tx, [each.draft for each in run]) if plain else [False] * len(run)
        for new, pairs in groupby(zip(novelty, run, strict=True), key=itemgetter(0)):
            if new:
                results += map(
                    Success, _create_many(env, tx, [each.draft for _, each in pairs], source)
                )
            else:
                results += [_write(env, tx, each.draft, source) for _, each in pairs]
    stored = (each.unwrap() for each in results if isinstance(each, Success))
    compare_queue.add(tx, [each.note.id for each in stored if each.status == "created"])
    return results


def _is_plain(vetted: Vetted) -> bool:
    """Whether a draft can match an existing note only by its external id or its text."""
    draft = vetted.draft
    return not (draft.replace or draft.id or draft.fixed_uri or draft.topic)


def _novelty(tx: Transaction, drafts: list[Draft]) -> list[bool]:
    """Which plain drafts are surely new notes, found with a few queries instead of one each."""
    named = [(each.project or "", each.external_id or "") for each in drafts]
    if all(external_id for _, external_id in named):
        digests = [0] * len(drafts)
    else:
        digests = [digest_of(each.project, None, each.text) for each in drafts]
    taken: set[object] = {
        *tx.notes.external_ids_among({external_id for _, external_id in named if external_id}),
        *tx.notes.digests_among(set(digests)),
    }
    novelty = []
    for name, digest in zip(named, digests, strict=True):
        novelty.append((name if name[1] else digest) not in taken)
        taken.update((name, digest))
    return novelty


def _create_many(
    env: WritesNotes, tx: Transaction, drafts: list[Draft], source: str | None
) -> list[WriteResult]:
    # A shared id prefix keeps the batch's inserts on the same few pages of each index.
    start, now, user = f"tn_{env.ids.hex(4)}", env.time.now(), env.settings.user
    notes = [
        revision.created(draft, start + env.ids.hex(12), now, user, source) for draft in drafts
    ]
    tx.notes.add_many(notes, by=env.settings.author)
    return [WriteResult(note, "created") for note in notes]


@fallible
def write_draft(
    ok: Ok[WriteProblem], env: WritesNotes, tx: Transaction, vetted: Vetted, *, bulk: bool = False
) -> WriteResult:
    """Write a note and compare it with the others: at once, or later if it is one of a `bulk`."""
    done = ok(_write(env, tx, vetted.draft))
    if not bulk:
        repeat = done.status == "duplicate"
        compared = links.compare(tx, done.note, env.time.now(), repeat=repeat)
        return WriteResult(done.note, done.status, done.changed, compared, done.before)
    if done.status == "created":
        compare_queue.add(tx, [done.note.id])
    return done


@fallible
def _write(
    ok: Ok[WriteProblem], env: WritesNotes, tx: Transaction, draft: Draft, source: str | None = None
) -> WriteResult:
    """Replace the note that the draft names, by `replace`, id, external id or topic; else add one.

    A draft that names no note and repeats one's text, project and topic is a duplicate of it.
    """
    is_named = draft.replace is not None or draft.id or draft.external_id or draft.fixed_uri
    if not is_named and (twin := _twin(tx, draft)):
        repeated = ok(revise(env, tx, twin, revision.repeated(twin, draft), "repeated"))
        return WriteResult(repeated, "duplicate", repeated is not twin)
    if target := replaced_by(env, tx, draft):
        return ok(_replace(env, tx, target, draft))
    if draft.replace is not None:
        ok.fail(NoteNotFound(draft.replace))
    return _create(env, tx, draft, source)


def replaced_by(env: WritesNotes, tx: Transaction, draft: Draft) -> Note | None:
    """The note that a draft names, by `replace`, id, external id or topic."""
    if draft.replace is not None:
        return tx.notes.find(draft.replace)
    if draft.id or draft.external_id or draft.fixed_uri:
        return identified(tx, draft)
    if draft.topic:
        return _topic_holder(tx, revision.created(draft, "", env.time.now(), env.settings.user))
    return None


def revise(
    env: WritesNotes,
    tx: Transaction,
    before: Note,
    after: Note,
    action: str,
    at: datetime | None = None,
) -> Outcome[Note, Clash]:
    """Journal an edited copy of a note as its next version, moving its URI if it must move.

    Returns `before` itself if nothing differs. New text must have been redacted already.
    """
    moved = _address(before) != _address(after)
    after = revision.placed(after, _free_uri(env, tx, after) if moved else before.uri)
    if after == before:
        return Success(before)
    if clash := _clash(tx, before, after):
        return Failure(clash)
    after = revision.as_next_version(before, after, at or env.time.now())
    tx.notes.save(before, after, action=action, by=env.settings.author)
    _after_revision(tx, before, after)
    return Success(after)


def write_history(
    tx: Transaction, before: Note | None, steps: Sequence[tuple[Note, str, str]]
) -> None:
    """Write versions of a note that another home made, each with its action and its author.

    `before` is the note as it stands here, if it is here. The caller passes new notes to
    `compare_queue.compare_or_add`, once it has also stored that home's answers to their conflicts.
    """
    tx.notes.save_history(before, steps)
    if before:
        _after_revision(tx, before, steps[-1][0])


def _after_revision(tx: Transaction, before: Note, after: Note) -> None:
    shared.note_revised(tx, after)
    links.review_conflicts(tx, before, after)


def _create(env: WritesNotes, tx: Transaction, draft: Draft, source: str | None) -> WriteResult:
    note_id = draft.id or f"tn_{env.ids.hex(16)}"
    note = revision.created(draft, note_id, env.time.now(), env.settings.user, source)
    if note.topic or note.fixed_uri or note.aliases or draft.id:
        note = revision.placed(evolve(note, uri=""), _free_uri(env, tx, note))
    tx.notes.add_many([note], by=env.settings.author)
    return WriteResult(note, "created")


@fallible
def _replace(
    ok: Ok[Clash], env: WritesNotes, tx: Transaction, target: Note, draft: Draft
) -> WriteResult:
    at = draft.updated_at or draft.created_at
    # A stated time that is no later than the last change cannot be when this one happened.
    at = at if at and at > target.updated_at else None
    revised = ok(revise(env, tx, target, revision.replaced(target, draft), "replaced", at))
    changed = revised is not target
    return WriteResult(revised, "replaced" if changed else "duplicate", changed, before=target)


def identified(tx: Transaction, draft: Draft) -> Note | None:
    """The note that a draft names by `replace`, its id, its fixed URI or its external id."""
    if draft.replace is not None:
        return tx.notes.find(draft.replace)
    if draft.id and (note := tx.notes.get(draft.id)):
        return note
    if draft.fixed_uri and (note := tx.notes.at_uri(draft.fixed_uri)):
        return note
    return (
        tx.notes.with_external_id(draft.project, draft.external_id) if draft.external_id else None
    )


def _twin(tx: Transaction, draft: Draft) -> Note | None:
    twins = tx.notes.with_text(draft.project or None, draft.topic or None, draft.text)
    return next((note for note in twins if note.status == (draft.status or "active")), None)


def _topic_holder(tx: Transaction, note: Note) -> Note | None:
    if note.topic is None or not holds_topic(note):
        return None
    holders = tx.notes.labelled(topic_label(note.kind, note.project, note.topic))
    return next((holder for holder in holders if holder.id != note.id), None)


def _address(note: Note) -> tuple[object, ...]:
    if note.fixed_uri:
        return (note.fixed_uri,)
    return folder_of(note), holds_topic(note) and (note.project, note.topic)


def _clash(tx: Transaction, before: Note, after: Note) -> Clash | None:
    if after.external_id:
        holder = tx.notes.with_external_id(after.project, after.external_id)
        if holder and holder.id != after.id:
            return ExternalIdTaken(after.external_id, holder.uri)
    elif after.topic and _address(before) != _address(after):
        holder = _topic_holder(tx, after)
        return TopicTaken(after.topic, holder.uri) if holder else None
    return None


def _free_uri(env: WritesNotes, tx: Transaction, note: Note) -> str:
    *by_topic, by_id = uris_for(env.settings.user, note)
    # An exported note keeps its earlier URI, if that is one of the URIs that it could take.
    by_topic.sort(key=lambda uri: uri not in note.aliases)
    if by_topic and by_id in note.aliases and not set(by_topic) & set(note.aliases):
        by_topic = []
    for uri in by_topic:
        if _is_free(tx, uri, note):
            return uri
    if _is_free(tx, by_id, note):
        return by_id
    return by_id.removesuffix(".md") + f"-{env.ids.hex(8)}.md"


def _is_free(tx: Transaction, uri: str, note: Note) -> bool:
    """Whether a note may take a URI.

    A URI that another note once had is reused only for the same project and topic.
    """
    if tx.notes.is_hidden(uri):
        return False
    if holder := tx.notes.at_uri(uri):
        return holder.id == note.id
    return uri in (note.fixed_uri, *note.aliases) or all(
        (other.project, other.topic) == (note.project, note.topic)
        for other in tx.notes.labelled(alias_label(uri))
    )
