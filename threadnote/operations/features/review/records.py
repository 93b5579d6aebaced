"""Reviews and their audit log in the store, and how they are shown to callers."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from attrs import evolve, frozen

from threadnote.effects.needs import WritesNotes
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.in_use import CANDIDATES_NAME, REVIEWS_NAME
from threadnote.operations.notes.links import neighbours_of
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.labels import topic_label
from threadnote.pure.memory.note import Kind, Note
from threadnote.pure.memory.revision import created
from threadnote.pure.review.comparison import Recommendation, Relation, compare
from threadnote.pure.review.review import (
    AuditAction,
    AuditEntry,
    Candidate,
    Proposal,
    Review,
    State,
    Target,
    compared,
    without_target,
)

REVIEWS = Collection(REVIEWS_NAME, Review)
CANDIDATES = Collection(CANDIDATES_NAME, Candidate)
AUDIT = Collection("daily.audit", AuditEntry)

MOST_REVIEWS = 500
MOST_AUDIT_ENTRIES = 5000

_NEIGHBOURS = 20


@frozen(kw_only=True)
class Proposed:
    """A candidate note, as shown to callers.

    `target` is the note that it was compared with, and `uri` is the note that it became.
    """

    candidate_id: str
    state: State
    kind: Kind
    topic: str | None
    title: str | None
    text: str
    cites: tuple[str, ...]
    references: tuple[str, ...]
    comparison: Relation
    recommendation: Recommendation
    reason: str
    target: Target | None
    uri: str | None


@frozen(kw_only=True)
class Reviewed:
    """A review, as shown to callers.

    If nothing was proposed, `review_id` is None and `message` says why.
    """

    review_id: str | None
    revision: int
    project: str | None
    created_at: datetime
    task: str
    outcome: str
    evidence: tuple[str, ...]
    candidates: tuple[Proposed, ...]
    message: str | None = None
    redacted: tuple[str, ...] = ()


def shown(review: Review, candidates: Sequence[Candidate]) -> Reviewed:
    """Convert a review to the form shown to callers. `candidates` must not be empty."""
    origin = candidates[0].origin
    return Reviewed(
        review_id=review.id,
        revision=review.revision,
        project=review.project,
        created_at=review.created_at,
        task=origin.task,
        outcome=origin.outcome,
        evidence=origin.evidence,
        candidates=tuple(map(_proposed, candidates)),
    )


def _proposed(candidate: Candidate) -> Proposed:
    proposal = candidate.proposal
    return Proposed(
        candidate_id=candidate.id,
        state=candidate.state,
        kind=proposal.kind,
        topic=proposal.topic,
        title=proposal.title,
        text=proposal.text,
        cites=tuple(map(str, proposal.cites)),
        references=proposal.references,
        comparison=candidate.comparison,
        recommendation=candidate.recommendation,
        reason=candidate.reason,
        target=candidate.target,
        uri=candidate.uri,
    )


def find_review(tx: Transaction, review_or_candidate_id: str) -> Review | None:
    given = review_or_candidate_id.strip().replace("\0", " ")
    review = tx.records.get(REVIEWS, "-".join(given.split("-")[:2]))
    return review if review and given in (review.id, *review.candidate_ids) else None


def candidates_of(tx: Transaction, review: Review) -> list[Candidate]:
    found = tx.records.get_many(CANDIDATES, review.candidate_ids)
    return [found[each] for each in review.candidate_ids if each in found]


def count_waiting(tx: Transaction, project: str | None) -> int:
    return tx.records.count(CANDIDATES, scope=_waiting_in(project))


def typed_by_user(tx: Transaction, project: str | None) -> list[Candidate]:
    """The waiting candidates that are the user's own words, latest first."""
    waiting = tx.records.newest(CANDIDATES, _waiting_in(project)).values()
    return [each for each in waiting if each.origin.is_typed]


def topic_holder(tx: Transaction, project: str | None, proposal: Proposal) -> Note | None:
    if proposal.topic is None:
        return None
    return next(iter(tx.notes.labelled(topic_label(proposal.kind, project, proposal.topic))), None)


def compared_now(tx: Transaction, review: Review, candidate: Candidate) -> Candidate:
    """Return the candidate with a fresh comparison against the notes in this transaction."""
    proposal, project = candidate.proposal, review.project
    draft = Draft(text=proposal.text, project=project, kind=proposal.kind, topic=proposal.topic)
    note = created(draft, "", review.created_at, user="")
    holder = topic_holder(tx, project, proposal)
    return compared(candidate, compare(note, holder, neighbours_of(tx, note, _NEIGHBOURS)))


def refreshed(env: WritesNotes, tx: Transaction, review: Review) -> Review:
    """Compare the open candidates again. The revision rises only if that changes one."""
    before = [each for each in candidates_of(tx, review) if each.is_open]
    changed = [new for old in before if (new := compared_now(tx, review, old)) != old]
    if not changed:
        return review
    review = evolve(review, revision=review.revision + 1)
    save(tx, review, changed)
    audit(env, tx, "refresh", review)
    return review


def save(tx: Transaction, review: Review, candidates: Iterable[Candidate]) -> None:
    tx.records.put(REVIEWS, review.id, review, scope=review.project, at=review.created_at)
    for each in candidates:
        scope = _waiting_in(review.project) if each.is_waiting else None
        about = filter(None, [each.target.id if each.target else None, each.note_id])
        tx.records.put(CANDIDATES, each.id, each, scope=scope, at=review.created_at, about=about)


def detach_candidates(tx: Transaction, erased: Sequence[Note]) -> None:
    """Before notes are erased, take them out of the candidates that were only compared with them.

    A candidate's record is filed under its target, so it would otherwise be erased with that note.
    """
    ids = {note.id for note in erased}
    for candidate in tx.records.about(CANDIDATES, ids).values():
        if candidate.note_id not in ids and (review := find_review(tx, candidate.id)):
            save(tx, evolve(review, revision=review.revision + 1), [without_target(candidate)])


def audit(
    env: WritesNotes,
    tx: Transaction,
    action: AuditAction,
    review: Review,
    candidate: Candidate | None = None,
    *,
    edited: bool = False,
) -> None:
    entry = AuditEntry(
        action=action,
        at=env.time.now(),
        by=env.settings.author,
        project=review.project,
        review_id=review.id,
        revision=review.revision,
        candidate_id=candidate.id if candidate else None,
        uri=candidate.uri if candidate else None,
        edited=edited,
    )
    number = 1 + tx.records.last_number(AUDIT)
    about = [candidate.note_id] if candidate and candidate.note_id else []
    tx.records.put(AUDIT, f"{number:012}", entry, scope=review.project, about=about)
    tx.records.delete(AUDIT, f"{number - MOST_AUDIT_ENTRIES:012}")


def make_room(tx: Transaction) -> None:
    """Delete one review if the limit is reached: the oldest settled one, or else the oldest."""
    if tx.records.count(REVIEWS) < MOST_REVIEWS:
        return
    oldest_first = [*tx.records.newest(REVIEWS).values()][::-1]
    settled = (r for r in oldest_first if not any(c.is_waiting for c in candidates_of(tx, r)))
    dropped = next(settled, oldest_first[0])
    tx.records.delete(REVIEWS, dropped.id)
    tx.records.delete_under(CANDIDATES, f"{dropped.id}-")


def _waiting_in(project: str | None) -> str:
    return f"waiting:{project or ''}"
