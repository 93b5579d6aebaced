"""atomcommands: sessions, decomposition, export, approval and saving."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from attrs import frozen

from threadnote.operations.features.reasoning import sessions
from threadnote.operations.features.reasoning.approval import Approval, check_approval
from threadnote.operations.features.reasoning.conclusions import save_conclusion
from threadnote.operations.features.reasoning.reports import GraphShown, list_graphs, show_graph
from threadnote.pure.encoding import to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.instants import format_instant
from threadnote.pure.outcome import Failure, Outcome, Problem, invalid
from threadnote.pure.reasoning.views import exported, node_of
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Connection, Reply, Tool, respelled
from threadnote.surfaces.mcp.tools.atom_state import (
    SPELLED,
    AtomState,
    conclusion_of,
    non_empty,
    reply_of,
)

Command: TypeAlias = Literal[
    "decompose",
    "complete_decomposition",
    "termination_status",
    "best_conclusion",
    "set_max_depth",
    "export",
    "check_approval",
    "save_conclusion",
    "new_session",
    "switch_session",
    "list_sessions",
    "reset_session",
]
_Ok: TypeAlias = Ok[Problem]
_Fields: TypeAlias = dict[str, Any]

_DESCRIPTION = (
    "Steer reasoning sessions. decompose (atomId) makes the next AoT-full atoms its parts, until "
    "complete_decomposition (decompositionId). check_approval gives the user's review. "
    "save_conclusion proposes a verified conclusion as a cited note. Each command acts on "
    "sessionId, or else the active session."
)
_DEFAULT_TITLE = "AoT Plan Visualization"
_MOST_LISTED = 50
_MOST_NODES = 200
_MOST_CHARACTERS = 40_000
_YEAR_3000 = 32_503_680_000_000


@frozen(kw_only=True)
class _Request:
    command: Command
    sessionId: str | None = None
    atomId: str | None = None
    decompositionId: str | None = None
    maxDepth: Annotated[int | None, Spec(minimum=1)] = None
    title: Annotated[str | None, Spec("For export and new_session.", maximum=200)] = None
    topic: Annotated[str | None, Spec("A stable name for the saved note.")] = None
    offset: Annotated[int, Spec("To page export and list_sessions.", minimum=0)] = 0
    downloadsDir: Annotated[Path | None, Spec("Where a review's file was saved.")] = None
    sessionStartTime: Annotated[
        float | None, Spec("Ignore older files; epoch ms.", minimum=0, maximum=_YEAR_3000)
    ] = None


def commands_tool(state: AtomState) -> Tool:
    return Tool(
        name="atomcommands",
        description=_DESCRIPTION,
        arguments=_Request,
        handle=partial(_handle, state),
        outputs={"status": "string", "command": "string", "sessionId": "string"},
        destructive=True,
    )


@fallible
async def _handle(ok: _Ok, state: AtomState, _: Connection, sent: _Request) -> Reply:
    if (needed := _NEEDED.get(sent.command)) and not getattr(sent, needed):
        ok(invalid(needed, f"is required for {sent.command}"))
    async with state.lock:
        fields = ok(respelled(await _dispatch(state, sent), SPELLED))
    return reply_of({"status": "success", "command": sent.command, **fields})


@fallible
async def _dispatch(ok: _Ok, state: AtomState, sent: _Request) -> _Fields:
    if sent.command == "new_session":
        begun = await sessions.new_graph(state.env, sent.sessionId, title=sent.title, cwd=state.cwd)
        state.active = ok(begun).id
        return {"sessionId": state.active, "activeSessionId": state.active}
    session = ok(await state.session(sent.sessionId))
    return {"sessionId": session, **await _COMMANDS[sent.command](ok, state, session, sent)}


async def _switch_session(ok: _Ok, state: AtomState, session: str, _: _Request) -> _Fields:
    found: Outcome[object, Problem] = await _overview(state, session)
    if isinstance(found, Failure) and session == "default":
        # Callers expect this one to be there from the start.
        found = await sessions.new_graph(state.env, session, cwd=state.cwd)
    ok(found)
    state.active = session
    return {"activeSessionId": session}


async def _list_sessions(ok: _Ok, state: AtomState, _: str, sent: _Request) -> _Fields:
    page = ok(await list_graphs(state.env, limit=_MOST_LISTED, offset=sent.offset, cwd=state.cwd))
    listed = [
        {
            "id": each.id,
            "status": each.status,
            "atomCount": each.atom_count,
            "createdAt": int(each.created_at.timestamp() * 1000),
            **non_empty({"title": each.title}),
        }
        for each in page.graphs
    ]
    more = _more(page.offset + len(listed), page.total)
    return {**non_empty({"activeSessionId": state.active}), "sessions": listed, **more}


def _more(reached: int, total: int) -> dict[str, Any]:
    return {"total": total, "nextOffset": reached} if reached < total else {}


async def _reset_session(ok: _Ok, state: AtomState, session: str, _: _Request) -> _Fields:
    ok(await sessions.reset_graph(state.env, session))
    return {}


async def _decompose(ok: _Ok, state: AtomState, session: str, sent: _Request) -> _Fields:
    message = f"AoT-full atoms are now parts of {sent.atomId}, until complete_decomposition."
    begun = ok(await sessions.decompose(state.env, session, sent.atomId or "", cwd=state.cwd))
    return {"decompositionId": begun.decomposition, "message": message}


async def _complete(ok: _Ok, state: AtomState, session: str, sent: _Request) -> _Fields:
    done = ok(
        await sessions.complete(state.env, session, sent.decompositionId or "", cwd=state.cwd)
    )
    parent = done.parent
    message = f"{parent.id} will contract once it has parts and all are verified."
    if done.contracted:
        message = f"{parent.id} is {parent.state}, at confidence {parent.confidence}."
    news = {
        "contracted": done.contracted,
        "unverifiedAtoms": done.unverified,
        "suggestedConclusion": done.suggested and {"atomId": done.suggested},
    }
    return {"completed": True, "message": message, **non_empty(news)}


async def _overview(state: AtomState, session: str) -> Outcome[GraphShown, Problem]:
    return await show_graph(state.env, session, limit=0, cwd=state.cwd)


async def _termination_status(ok: _Ok, state: AtomState, session: str, _: _Request) -> _Fields:
    ending = ok(await _overview(state, session)).termination
    return {"shouldTerminate": ending.should_terminate, "reason": ending.reason}


async def _best_conclusion(ok: _Ok, state: AtomState, session: str, _: _Request) -> _Fields:
    best = ok(await _overview(state, session)).best
    return {"conclusion": best and conclusion_of(best)}


async def _set_max_depth(ok: _Ok, state: AtomState, session: str, sent: _Request) -> _Fields:
    ok(await sessions.limit_depth(state.env, session, sent.maxDepth or 0, cwd=state.cwd))
    if not sent.sessionId:
        state.max_depth = sent.maxDepth
    return {"maxDepth": sent.maxDepth, "message": f"Maximum depth is {sent.maxDepth}."}


async def _export(ok: _Ok, state: AtomState, session: str, sent: _Request) -> _Fields:
    page = await show_graph(
        state.env, session, limit=_MOST_NODES, offset=sent.offset, cwd=state.cwd
    )
    graph = ok(page)
    sizes = accumulate(
        len(to_json(node_of(it))) + sum(len(each + it.id) + 26 for each in it.dependencies)
        for it in graph.atoms
    )
    atoms = graph.atoms[: max(1, sum(size <= _MOST_CHARACTERS for size in sizes))]
    more = _more(graph.offset + len(atoms), graph.atom_count)
    return {"graph": exported(sent.title or _DEFAULT_TITLE, atoms), **more}


async def _check_approval(ok: _Ok, state: AtomState, session: str, sent: _Request) -> _Fields:
    start = sent.sessionStartTime
    checked = await check_approval(
        state.env,
        session,
        downloads=state.folder("downloads_dir", sent.downloadsDir),
        since=None if start is None else datetime.fromtimestamp(start / 1000, UTC),
        cwd=state.cwd,
    )
    return _approval(ok(checked)) | non_empty({"warnings": ok(checked).warnings})


def _approval(it: Approval) -> dict[str, Any]:
    if it.decided_at is None:
        return {"approval": {"status": it.status}}
    approved, rejected = it.approved[:_MOST_NODES], it.rejected[:_MOST_LISTED]
    commented = [each for each in approved if each.comment][:_MOST_LISTED]
    omitted = len(it.approved) + len(it.rejected) - len(approved) - len(rejected)
    extras = {
        "comments": {each.atom: each.comment for each in commented},
        "undecided": it.pending,
        "omitted": omitted and f"{omitted} more decisions; export has each atom's",
    }
    approval = {
        "sessionId": it.graph,
        "status": it.status,
        "title": it.title,
        "timestamp": format_instant(it.decided_at),
        "receivedAt": int(it.decided_at.timestamp() * 1000),
        "phases": dict(it.phases),
        "approvedNodes": [each.atom for each in approved],
        "rejections": [{"nodeId": each.atom, "feedback": each.comment} for each in rejected],
    }
    return {"source": it.source, "approval": {**approval, **non_empty(extras)}}


async def _save_conclusion(ok: _Ok, state: AtomState, session: str, sent: _Request) -> _Fields:
    saved = await save_conclusion(
        state.env, session, atom=sent.atomId, topic=sent.topic, cwd=state.cwd
    )
    review = ok(saved)
    if not review.candidates:
        return {"message": review.message}
    candidate = review.candidates[0]
    return {
        "reviewId": review.review_id,
        "revision": review.revision,
        "candidateId": candidate.candidate_id,
        "recommendation": candidate.recommendation,
        **non_empty({"reason": candidate.reason, "cites": candidate.cites}),
        "message": "No note is stored until the user approves it: apply_memory_candidates, or "
        f"`threadnote review approve {candidate.candidate_id}`.",
    }


_NEEDED = {
    "decompose": "atomId",
    "complete_decomposition": "decompositionId",
    "set_max_depth": "maxDepth",
    "switch_session": "sessionId",
}
_COMMANDS: dict[Command, Callable[[_Ok, AtomState, str, _Request], Awaitable[_Fields]]] = {
    "decompose": _decompose,
    "complete_decomposition": _complete,
    "termination_status": _termination_status,
    "best_conclusion": _best_conclusion,
    "set_max_depth": _set_max_depth,
    "export": _export,
    "check_approval": _check_approval,
    "save_conclusion": _save_conclusion,
    "switch_session": _switch_session,
    "list_sessions": _list_sessions,
    "reset_session": _reset_session,
}
