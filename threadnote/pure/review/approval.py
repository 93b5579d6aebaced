"""Building the note that is stored when a candidate is approved."""

from typing import Literal, TypeAlias

from attrs import evolve

from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.review.review import Candidate, Review

How: TypeAlias = Literal["create", "replace"]


def draft_of(
    review: Review, candidate: Candidate, target: Note | None, how: How | None, *, by_user: bool
) -> Draft:
    """Build the draft to store for an approved candidate.

    `target` is the current version of the note that the candidate was compared with.
    """
    proposal, origin = candidate.proposal, candidate.origin
    additions = Draft(
        text=proposal.text,
        project=review.project,
        kind=proposal.kind,
        tags=proposal.tags or None,
        cites=proposal.cites or None,
        references=proposal.references or None,
    )
    if target and how is None:
        # Write the existing note's own text again, so that it gains the citations and references
        # that it lacks.
        return evolve(additions, text=target.text, topic=target.topic)
    replaced = target if how == "replace" else None
    # To keep both, the new note goes without the topic, which only one of them can have.
    topic = None if target and target.topic == proposal.topic else proposal.topic
    provenance = {
        "candidate_id": candidate.id,
        "source_commit": origin.commit,
        "evidence": list(origin.evidence),
    }
    kept = {k: v for k, v in replaced.extra.items() if k not in provenance} if replaced else {}
    return evolve(
        additions,
        # A global note, or one of another kind, is corrected where it is.
        project=(replaced.project or "") if replaced else review.project,
        kind=replaced.kind if replaced else proposal.kind,
        title=proposal.title,
        topic=(replaced.topic if replaced else None) or topic,
        source=origin.source,
        session=origin.session,
        authority="user_approved" if by_user else "agent_generated",
        trust="approved" if by_user else "inferred",
        extra=kept | {key: value for key, value in provenance.items() if value},
        replace=replaced.id if replaced else None,
    )
