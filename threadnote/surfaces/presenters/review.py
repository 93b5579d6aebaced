"""Presents reviews of proposed notes, and compaction."""

from collections.abc import Iterator

from threadnote.operations.features.review.compact import Compacted
from threadnote.operations.features.review.records import Proposed, Reviewed
from threadnote.operations.features.review.reviews import AuditLog, Reviews
from threadnote.operations.flows.review_decisions import Decided
from threadnote.pure.memory.summary import opening
from threadnote.pure.review.compaction import CAUSES
from threadnote.surfaces.presenters.lines import (
    NOT_APPLIED,
    Line,
    Wording,
    bad,
    bold,
    counted,
    day,
    dim,
    facts,
    good,
    in_project,
    indented,
    minute,
    plain,
    redactions,
    rivals,
    table,
    view,
    warning,
)

# The most that an agent is shown: characters of a candidate, and lines of a compaction.
_MOST_CHARACTERS = 5000
MOST_ARCHIVED = 50
MOST_PAIRS = 10

_ADVICE = {
    "create": good("new"),
    "replace": warning("replaces a note"),
    "manual_review": warning("needs a choice"),
    "no_action": dim("already known"),
}


_STORED = {"created": "Stored as", "replaced": "Replaced", "duplicate": "Already stored as"}


def _state(each: Proposed) -> str:
    if each.state == "pending":
        return _ADVICE[each.recommendation]
    return {"applied": good, "conflict": bad}.get(each.state, dim)(each.state)


def shortened_text(candidate: Proposed) -> str:
    """A candidate's text, cut to the length that an agent is shown."""
    if len(candidate.text) <= _MOST_CHARACTERS:
        return candidate.text
    whole = f"threadnote review show {candidate.candidate_id}"
    cut = f"[Cut at {_MOST_CHARACTERS} characters; `{whole}` has it all.]"
    return f"{candidate.text[:_MOST_CHARACTERS]}\n{cut}"


def _candidate(each: Proposed) -> Iterator[Line]:
    advice = f"{each.recommendation}; {plain(each.reason)}"
    yield Wording(
        terminal=f"{bold(each.candidate_id)}  {_state(each)}  {facts(each.kind, each.topic)}",
        agent=f"{each.candidate_id} ({each.kind}, {each.state}): {advice}.",
    )
    yield Wording("\n".join(indented([plain(each.text)], 4)), plain(shortened_text(each)))
    yield from (f"  {dim('Cites')} {plain(cite)}" for cite in each.cites)
    yield from (f"  {dim('See')} {plain(reference)}" for reference in each.references)
    if each.uri:
        yield f"  {dim(each.uri)}"
    elif each.state == "conflict":
        yield f"  {bad(each.reason.capitalize())}."
        yield f"  To compare it afresh: threadnote review refresh {each.candidate_id}"
    elif each.target:
        yield f"  {warning(f'{each.reason.capitalize()} ({each.target.id}):')}"
        yield f"    {dim(each.target.excerpt)}"


@view.register
def _reviewed(result: Reviewed) -> Iterator[Line]:
    if result.review_id:
        yield f"{bold(opening(result.task, 100))}: {plain(opening(result.outcome, 200))}"
        revision = f"revision {result.revision}"
        yield facts(result.review_id, revision, result.project, minute(result.created_at))
        yield from (
            Wording(terminal=f"{dim('Evidence:')} {plain(each)}") for each in result.evidence
        )
    for each in result.candidates:
        yield ""
        yield from _candidate(each)
    if any(each.state in ("pending", "deferred") for each in result.candidates):
        yield ""
        yield Wording(
            terminal="Nothing is stored until approved: threadnote review approve|defer|reject ID",
            agent="Nothing is stored yet.",
        )
    if any(each.recommendation != "no_action" for each in result.candidates):
        ask = "Show these to the user, and send each answer to apply_memory_candidates."
        yield Wording(agent=ask)
    if result.message:
        yield plain(result.message)
    yield from redactions(result.redacted)


@view.register
def _reviews(result: Reviews) -> Iterator[str]:
    if not result.total:
        yield f"No reviews are waiting{in_project(result.project)}."
        return
    for review in result.reviews:
        about = facts(review.project, day(review.created_at), f"revision {review.revision}")
        yield f"{bold(opening(review.task, 70))}  {about}"
        rows = [
            (each.candidate_id, dim(each.kind), _state(each), plain(opening(each.text, 50)))
            for each in review.candidates
        ]
        yield from indented(table(rows))
    more = f" For more: --offset {result.next_offset}." if result.next_offset else ""
    yield dim(f"{counted(result.total, 'review')}.{more} Read one with: threadnote review show ID")


@view.register
def _decided(result: Decided) -> Iterator[Line]:
    if result.status:
        yield f"{good(_STORED[result.status])} {result.id}"
        yield dim(result.uri)
    else:
        yield f"{result.candidate_id}: {result.state}."
    yield Wording(agent=f"The revision is now {result.revision}.")
    yield from rivals(result.conflicts)
    yield from redactions(result.redacted)


@view.register
def _audit_log(result: AuditLog) -> Iterator[str]:
    yield from table(
        [
            (
                dim(minute(each.at)),
                plain(each.by),
                each.action + (" (edited)" if each.edited else ""),
                each.candidate_id or each.review_id,
                dim(f"revision {each.revision}"),
                dim(each.uri or ""),
            )
            for each in result.entries
        ]
    )
    more = f" For more: --offset {result.next_offset}" if result.next_offset else ""
    yield dim(
        f"{len(result.entries):,} of {counted(result.total, 'step')}"
        f"{in_project(result.project)}.{more}"
    )


@view.register
def _compacted(result: Compacted) -> Iterator[Line]:
    of = f"{counted(result.examined, 'note')}{in_project(result.project)}"
    if not result.archived:
        yield f"Nothing to archive among {of}."
    else:
        done = good("Archived") if result.applied else "Would archive"
        yield f"{done} {len(result.archived):,} of {of}:"
    rows = [
        (
            e.note.id,
            plain(opening(e.note.title, 50)),
            dim(f"{CAUSES[e.cause]} {e.kept or ''}".strip()),
        )
        for e in result.archived
    ]
    for number, row in enumerate(indented(table(rows))):
        yield row if number < MOST_ARCHIVED else Wording(terminal=row)
    for number, pair in enumerate(result.to_review):
        lines = ["", warning(f"Left for you to judge, a {pair.relation.replace('_', ' ')}:")]
        lines += [f"  {n.id}  {plain(opening(n.excerpt, 78))}" for n in (pair.one, pair.other)]
        yield from (line if number < MOST_PAIRS else Wording(terminal=line) for line in lines)
    if cut := len(result.archived[MOST_ARCHIVED:]) + len(result.to_review[MOST_PAIRS:]):
        yield Wording(agent=f"{cut} more lines were cut. Narrow by topic or kind.")
    if result.archived and result.applied:
        yield Wording(terminal="")
        yield Wording(terminal=dim("Undo one with: threadnote restore ID"))
    elif result.archived:
        yield ""
        yield Wording(dim(NOT_APPLIED), "This was a dry run. To archive them, send apply=true.")
