"""atomcommands: sessions, decomposition, export, approval and saving."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from attrs import frozen

from threadnote.operations.reasoning import sessions
from threadnote.operations.reasoning.approval import Approval, check_approval
from threadnote.operations.reasoning.conclusions import save_conclusion
from threadnote.operations.reasoning.reports import Graphs, GraphShown, list_graphs, show_graph
from threadnote.operations.review.records import Reviewed
from threadnote.pure.chaining import mapped
from threadnote.pure.encoding import to_json
from threadnote.pure.instants import format_instant
from threadnote.pure.outcome import Failure, Outcome, Problem, Success, invalid
from threadnote.pure.reasoning.views import exported, node_of
from threadnote.pure.shape import Spec
from threadnote.surfaces.mcp.tool import Connection, Reply, Tool, respelled
from threadnote.surfaces.mcp.tools.atom_state import SPELLED, Desk, conclusion_of, reply_of, telling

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
_Fields: TypeAlias = Outcome[dict[str, Any], Problem]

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
class CommandArguments:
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


def commands_tool(desk: Desk) -> Tool:
    return Tool(
        name="atomcommands",
        description=_DESCRIPTION,
        arguments=CommandArguments,
        handle=partial(_obey, desk),
        outputs={"status": "string", "command": "string", "sessionId": "string"},
        destructive=True,
    )


async def _obey(desk: Desk, _: Connection, sent: CommandArguments) -> Outcome[Reply, Problem]:
    if (needed := _NEEDED.get(sent.command)) and not getattr(sent, needed):
        return invalid(needed, f"is required for {sent.command}")
    async with desk.turn:
        fields = await _fields(desk, sent)
    if isinstance(fields, Failure):
        return Failure(respelled(fields.failure(), SPELLED))
    return Success(reply_of({"status": "success", "command": sent.command, **fields.unwrap()}))


async def _fields(desk: Desk, sent: CommandArguments) -> _Fields:
    if sent.command == "new_session":
        return await _new_session(desk, sent)
    session = await desk.session(sent.sessionId)
    if isinstance(session, Failure):
        return session
    done = await _COMMANDS[sent.command](desk, session.unwrap(), sent)
    return mapped(done, lambda fields: {"sessionId": session.unwrap(), **fields})


async def _new_session(desk: Desk, sent: CommandArguments) -> _Fields:
    begun = await sessions.new_graph(desk.env, sent.sessionId, title=sent.title, cwd=desk.cwd)
    if isinstance(begun, Failure):
        return begun
    desk.active = begun.unwrap().id
    return Success({"sessionId": desk.active, "activeSessionId": desk.active})


async def _switch_session(desk: Desk, session: str, _: CommandArguments) -> _Fields:
    found: Outcome[object, Problem] = await _overview(desk, session)
    if isinstance(found, Failure) and session == "default":
        # Callers expect this one to be there from the start.
        found = await sessions.new_graph(desk.env, session, cwd=desk.cwd)
    if isinstance(found, Failure):
        return found
    desk.active = session
    return Success({"activeSessionId": session})


async def _list_sessions(desk: Desk, _: str, sent: CommandArguments) -> _Fields:
    def fields(page: Graphs) -> dict[str, Any]:
        listed = [
            {
                "id": each.id,
                "status": each.status,
                "atomCount": each.atom_count,
                "createdAt": int(each.created_at.timestamp() * 1000),
                **telling({"title": each.title}),
            }
            for each in page.graphs
        ]
        more = _more(page.offset + len(listed), page.total)
        return {**telling({"activeSessionId": desk.active}), "sessions": listed, **more}

    page = await list_graphs(desk.env, limit=_MOST_LISTED, offset=sent.offset, cwd=desk.cwd)
    return mapped(page, fields)


def _more(reached: int, total: int) -> dict[str, Any]:
    return {"total": total, "nextOffset": reached} if reached < total else {}


async def _reset_session(desk: Desk, session: str, _: CommandArguments) -> _Fields:
    return mapped(await sessions.reset_graph(desk.env, session), lambda _: {})


async def _decompose(desk: Desk, session: str, sent: CommandArguments) -> _Fields:
    message = f"AoT-full atoms are now parts of {sent.atomId}, until complete_decomposition."
    begun = await sessions.decompose(desk.env, session, sent.atomId or "", cwd=desk.cwd)
    return mapped(begun, lambda it: {"decompositionId": it.decomposition, "message": message})


async def _complete(desk: Desk, session: str, sent: CommandArguments) -> _Fields:
    def fields(it: sessions.Decomposed) -> dict[str, Any]:
        parent = it.parent
        message = f"{parent.id} will contract once it has parts and all are verified."
        if it.contracted:
            message = f"{parent.id} is {parent.state}, at confidence {parent.confidence}."
        news = {
            "contracted": it.contracted,
            "unverifiedAtoms": it.unverified,
            "suggestedConclusion": it.suggested and {"atomId": it.suggested},
        }
        return {"completed": True, "message": message, **telling(news)}

    name = sent.decompositionId or ""
    return mapped(await sessions.complete(desk.env, session, name, cwd=desk.cwd), fields)


async def _overview(desk: Desk, session: str) -> Outcome[GraphShown, Problem]:
    return await show_graph(desk.env, session, limit=0, cwd=desk.cwd)


async def _termination_status(desk: Desk, session: str, _: CommandArguments) -> _Fields:
    ending = mapped(await _overview(desk, session), lambda it: it.termination)
    return mapped(ending, lambda it: {"shouldTerminate": it.should_terminate, "reason": it.reason})


async def _best_conclusion(desk: Desk, session: str, _: CommandArguments) -> _Fields:
    graph = await _overview(desk, session)
    return mapped(graph, lambda it: {"conclusion": it.best and conclusion_of(it.best)})


async def _set_max_depth(desk: Desk, session: str, sent: CommandArguments) -> _Fields:
    limited = await sessions.limit_depth(desk.env, session, sent.maxDepth or 0, cwd=desk.cwd)
    if isinstance(limited, Failure):
        return limited
    if not sent.sessionId:
        desk.max_depth = sent.maxDepth
    return Success({"maxDepth": sent.maxDepth, "message": f"Maximum depth is {sent.maxDepth}."})


async def _export(desk: Desk, session: str, sent: CommandArguments) -> _Fields:
    def fields(graph: GraphShown) -> dict[str, Any]:
        sizes = accumulate(
            len(to_json(node_of(it))) + sum(len(each + it.id) + 26 for each in it.dependencies)
            for it in graph.atoms
        )
        atoms = graph.atoms[: max(1, sum(size <= _MOST_CHARACTERS for size in sizes))]
        more = _more(graph.offset + len(atoms), graph.atom_count)
        return {"graph": exported(sent.title or _DEFAULT_TITLE, atoms), **more}

    page = await show_graph(desk.env, session, limit=_MOST_NODES, offset=sent.offset, cwd=desk.cwd)
    return mapped(page, fields)


async def _check_approval(desk: Desk, session: str, sent: CommandArguments) -> _Fields:
    start = sent.sessionStartTime
    checked = await check_approval(
        desk.env,
        session,
        downloads=desk.folder("downloads_dir", sent.downloadsDir),
        since=None if start is None else datetime.fromtimestamp(start / 1000, UTC),
        cwd=desk.cwd,
    )
    return mapped(checked, lambda it: _approval(it) | telling({"warnings": it.warnings}))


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
    return {"source": it.source, "approval": {**approval, **telling(extras)}}


async def _save_conclusion(desk: Desk, session: str, sent: CommandArguments) -> _Fields:
    saved = await save_conclusion(
        desk.env, session, atom=sent.atomId, topic=sent.topic, cwd=desk.cwd
    )
    return mapped(saved, _proposed)


def _proposed(review: Reviewed) -> dict[str, Any]:
    if not review.candidates:
        return {"message": review.message}
    candidate = review.candidates[0]
    return {
        "reviewId": review.review_id,
        "revision": review.revision,
        "candidateId": candidate.candidate_id,
        "recommendation": candidate.recommendation,
        **telling({"reason": candidate.reason, "cites": candidate.cites}),
        "message": "No note is stored until the user approves it: apply_memory_candidates, or "
        f"`threadnote review approve {candidate.candidate_id}`.",
    }


_NEEDED = {
    "decompose": "atomId",
    "complete_decomposition": "decompositionId",
    "set_max_depth": "maxDepth",
    "switch_session": "sessionId",
}
_COMMANDS: dict[Command, Callable[[Desk, str, CommandArguments], Awaitable[_Fields]]] = {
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
