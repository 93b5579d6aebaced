"""The tool by which an agent settles doubted notes."""

from collections.abc import Sequence
from typing import Annotated, Literal

from attrs import frozen

from threadnote.operations.flows.read import read
from threadnote.operations.flows.remember import remember
from threadnote.operations.notes.lifecycle import archive
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import Ref
from threadnote.pure.outcome import Failure, Problem, Success, invalid
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Connection, Reply, Tool

_MOST_NOTES = 50


@frozen(kw_only=True)
class _Verdict:
    uri: Ref
    verdict: Literal["still_true", "corrected", "retired"]
    text: Annotated[str | None, Spec("The whole corrected note")] = None


@frozen(kw_only=True)
class _SettleContext:
    notes: Annotated[Sequence[_Verdict], Spec(minimum=1, maximum=_MOST_NOTES)]


@fallible
async def _settle(ok: Ok[Problem], connection: Connection, sent: _Verdict) -> str:
    from threadnote.operations.doubt.confirm import confirm

    env, cwd = connection.env, connection.cwd
    if sent.verdict == "retired":
        ok(await archive.run(env, {"ref": sent.uri}, cwd))
        return "retired"
    if sent.verdict == "still_true":
        done = ok(await confirm(env, sent.uri, drop_missing=True, cwd=cwd))
        return (
            "confirmed" if done.doubt < 0.5 else "confirmed, but a test or a mark still doubts it"
        )
    text = sent.text or ok(invalid("text", "is required for a corrected note"))
    note = ok(await read(env, sent.uri, cwd=cwd))
    cites = [it.now or it.cite for it in note.evidence if it.now or it.state != "missing"]
    written = ok(await remember(env, text, replace=note.id, cites=cites or None, cwd=cwd))
    if note.cites and not cites:
        ok(await confirm(env, note.id, drop_missing=True, cwd=cwd))
    return "; ".join(["corrected", *written.warnings])


async def _settle_context(connection: Connection, sent: _SettleContext) -> Success[Reply]:
    rows = []
    for each in sent.notes:
        outcome = await _settle(connection, each)
        said = outcome.failure().message if isinstance(outcome, Failure) else outcome.unwrap()
        rows.append({"uri": each.uri, "settled": isinstance(outcome, Success), "result": said})
    text = "\n".join(f"{row['uri']}: {row['result']}" for row in rows)
    return Success(Reply(text, {"notes": rows}))


SETTLE_CONTEXT = Tool(
    name="settle_context",
    description="Settle notes that have a warning, once you have looked at the code.",
    arguments=_SettleContext,
    handle=_settle_context,
    outputs={"notes": "array"},
)
