"""The two tools by which an agent proposes notes, and passes on the user's decision."""

from typing import Annotated, Any, Literal

from attrs import frozen

from threadnote.operations.features.review.closeout import closeout
from threadnote.operations.features.review.records import CANDIDATES, Proposed, Reviewed
from threadnote.operations.flows.review_decisions import (
    Decided,
    approve_candidate,
    defer_candidate,
    reject_candidate,
)
from threadnote.pure.encoding import encode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Outcome, Problem, invalid
from threadnote.pure.review.approval import How
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import (
    Argument,
    Connection,
    Reply,
    Tool,
    forwarding,
    presented,
    respelled,
    same,
)
from threadnote.surfaces.presenters import text_for_agent
from threadnote.surfaces.presenters.review import shortened_text

_SPELLED = {"candidate": "candidateId", "text": "editedText", "replace": "replaceUri"}


def _entry(each: Proposed) -> dict[str, Any]:
    fields = encode(each)
    del fields["candidate_id"], fields["text"], fields["target"]
    return {
        "candidateId": each.candidate_id,
        "proposedText": shortened_text(each),
        "targetUri": each.target.uri if each.target else None,
        "targetExcerpt": each.target.excerpt if each.target else None,
        **fields,
    }


def _review_fields(result: Reviewed) -> dict[str, Any]:
    return {
        "reviewId": result.review_id,
        "revision": result.revision,
        "project": result.project,
        "candidates": [*map(_entry, result.candidates)],
        "message": result.message,
        "redacted": list(result.redacted),
    }


REVIEW_SESSION_CONTEXT = forwarding(
    "review_session_context",
    closeout,
    "When a task ends, propose notes for the user to approve. Stores none. "
    "Needs evidence, cites, sourceCommit or sourceSessionId.",
    {
        **same("task", "outcome", "decisions", "invariants", "preferences"),
        "handoff": Argument("handoff", "What is left to do"),
        **same("evidence", "cites", "project", "topic"),
        "callerCwd": "cwd",
        "sourceAgentClient": "source",
        "sourceCommit": "commit",
        "sourceSessionId": "session",
    },
    reply=presented("review", _review_fields),
    outputs={"reviewId": ["string", "null"], "revision": "integer", "candidates": "array"},
)


@frozen(kw_only=True)
class _Apply:
    reviewId: str
    candidateId: str
    revision: Annotated[int, Spec("From the latest reply", minimum=1)]
    action: Literal["approve", "defer", "reject"]
    approved: Annotated[bool, Spec("True only if the user said yes")] = False
    editedText: str | None = None
    operation: How | None = None
    replaceUri: str | None = None


async def _ask(connection: Connection, sent: _Apply) -> bool | None:
    """Ask the user directly to approve the text, since `approved` is only the agent's claim."""
    key = sent.candidateId.strip()
    read = await connection.env.store.read(lambda tx: tx.records.get(CANDIDATES, key))
    candidate = read.value_or(None)
    if not (connection.ask_user and candidate and candidate.is_open):
        return None
    text = sent.editedText or candidate.proposal.text
    return await connection.ask_user(f"Store this as a note that you have approved?\n\n{text}")


@fallible
async def _apply(ok: Ok[Problem], connection: Connection, sent: _Apply) -> Reply:
    if sent.candidateId.strip().rpartition("-")[0] != sent.reviewId.strip():
        return ok(invalid("candidateId", "is not a candidate of that reviewId"))
    done: Outcome[Decided, Problem]
    if sent.action != "approve":
        set_aside = defer_candidate if sent.action == "defer" else reject_candidate
        done = await set_aside(connection.env, sent.candidateId, revision=sent.revision)
    elif not sent.approved:
        return ok(invalid("approved", "must be true to approve. Ask the user first"))
    elif (agreed := await _ask(connection, sent)) is False:
        return ok(invalid("approved", "was declined by the user, so nothing was stored"))
    else:
        done = await approve_candidate(
            connection.env,
            sent.candidateId,
            revision=sent.revision,
            text=sent.editedText or None,
            operation=sent.operation,
            replace=sent.replaceUri or None,
            by_user=bool(agreed),
        )
    result = ok(respelled(done, _SPELLED))
    fields = encode(result)
    ids = {"reviewId": fields.pop("review_id"), "candidateId": fields.pop("candidate_id")}
    return Reply(text_for_agent("review", result), {**ids, "memoryUri": result.uri, **fields})


APPLY_MEMORY_CANDIDATES = Tool(
    name="apply_memory_candidates",
    description="Record the user's decision on one candidate. manual_review needs an operation.",
    arguments=_Apply,
    handle=_apply,
    outputs={"state": "string", "revision": "integer", "memoryUri": ["string", "null"]},
)
