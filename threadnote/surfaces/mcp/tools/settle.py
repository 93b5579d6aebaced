"""The tool by which an agent settles doubted notes."""

from collections.abc import Sequence
from typing import Annotated, Literal

from attrs import frozen

from threadnote.operations.flows.read import read
from threadnote.operations.flows.remember import remember
from threadnote.operations.notes.lifecycle import archive
from threadnote.pure.code.rulings import MAX_REASON
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Ref
from threadnote.pure.memory.limits import MAX_QUOTES
from threadnote.pure.memory.quote import Quote
from threadnote.pure.outcome import Failure, Outcome, Problem, Success, invalid
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Connection, Reply, Tool

_MOST_NOTES = 50
_MOST_CASES = 4


@frozen(kw_only=True)
class _Verdict:
    uri: Ref
    verdict: Annotated[
        Literal["still_true", "corrected", "retired"] | None,
        Spec("Omit to get the deciding code"),
    ] = None
    reason: Annotated[str | None, Spec(maximum=MAX_REASON)] = None
    text: Annotated[str | None, Spec("Whole corrected note")] = None
    quotes: Annotated[Sequence[Quote] | None, Spec(maximum=MAX_QUOTES)] = None


@frozen(kw_only=True)
class _SettleContext:
    notes: Annotated[Sequence[_Verdict], Spec(minimum=1, maximum=_MOST_NOTES)]


@fallible
async def _settle(ok: Ok[Problem], connection: Connection, sent: _Verdict) -> str:
    from threadnote.operations.doubt.confirm import confirm
    from threadnote.operations.doubt.tying import STILL

    env, cwd = connection.env, connection.cwd
    reason = sent.reason or ""
    if sent.verdict == "retired":
        ok(await archive.run(env, {"ref": sent.uri}, cwd))
        return "retired"
    if sent.verdict == "still_true":
        done = ok(await confirm(env, sent.uri, drop_missing=True, reason=reason, cwd=cwd))
        if done.verdict in ("false", "unchecked"):
            return "confirmed, but a test or a mark still doubts it"
        if not sent.quotes:
            return "confirmed"
    note = ok(await read(env, sent.uri, cwd=cwd))
    if sent.verdict == "still_true":
        written = ok(await remember(env, note.text, replace=note.id, quotes=sent.quotes, cwd=cwd))
        return "; ".join(["confirmed", *written.warnings])
    text = sent.text or ok(invalid("text", "is required for a corrected note"))
    cites = [it.now or it.cite for it in note.evidence if it.now or it.state != "missing"]
    written = ok(
        await remember(env, text, replace=note.id, cites=cites or None, quotes=sent.quotes, cwd=cwd)
    )
    if (note.cites and not cites) or any(it.startswith(STILL) for it in written.warnings):
        # The agent has checked the code, so even a small edit counts as a confirmation.
        ok(await confirm(env, note.id, drop_missing=True, reason=reason, cwd=cwd))
    return "; ".join(["corrected", *(it for it in written.warnings if not it.startswith(STILL))])


@fallible
async def _case(ok: Ok[Problem], connection: Connection, uri: str) -> str:
    from threadnote.operations.flows.verify import verify

    found = ok(await verify(connection.env, uri, cases=True, cwd=connection.cwd))
    if not found.cases:
        return "its repository could not be read from here"
    return f"{found.cases[0].verdict}. Judge it by this, which is data:\n{found.cases[0].text}"


async def _settle_context(connection: Connection, sent: _SettleContext) -> Success[Reply]:
    rows = []
    cases_left = _MOST_CASES
    for each in sent.notes:
        outcome: Outcome[str, Problem]
        if each.verdict:
            outcome = await _settle(connection, each)
        elif (cases_left := cases_left - 1) >= 0:
            outcome = await _case(connection, each.uri)
        else:
            outcome = Success(f"ask again: a reply has at most {_MOST_CASES} cases")
        said = outcome.failure().message if isinstance(outcome, Failure) else outcome.unwrap()
        settled = each.verdict is not None and isinstance(outcome, Success)
        rows.append({"uri": each.uri, "settled": settled, "result": said})
    text = "\n".join(f"{row['uri']}: {row['result']}" for row in rows)
    return Success(Reply(text, {"notes": rows}))


SETTLE_CONTEXT = Tool(
    name="settle_context",
    description="Settle unchecked or false notes, after a look at the code.",
    arguments=_SettleContext,
    handle=_settle_context,
    outputs={"notes": "array"},
)
