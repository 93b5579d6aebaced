"""What all of Lemma's tools have in common: projects, formats, tracking and the traffic log."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import attrs
import trio
from attrs import evolve, frozen

from threadnote.effects.store.service import Transaction
from threadnote.operations.features.knowledge.session_log import track_call
from threadnote.operations.features.knowledge.settings import LoggedCall, log_call, logged
from threadnote.operations.notes.standings import settings_in
from threadnote.operations.notes.usage import PATIENCE_SECONDS, write_if_free
from threadnote.operations.project_names import project_of, spelling_of
from threadnote.pure.encoding import to_json
from threadnote.pure.knowledge.lemma_rows import project_name
from threadnote.pure.knowledge.sessions import NoteRole
from threadnote.pure.outcome import Failure, Outcome, Problem, Success
from threadnote.pure.shape import fields_of
from threadnote.surfaces.mcp.tool import Connection, Reply, Tool

Format: TypeAlias = Literal["markdown", "json"]

GLOBAL = "global"
FORMAT: Mapping[str, Any] = {"response_format": Format}

_POSSIBLE_ID = re.compile(r"\btn_\w+|\bm[0-9a-f]{6,}\b|\blemma_\w+")
_MOST_TRACKED = 100


@frozen(kw_only=True)
class LemmaTool(Tool):
    """A tool with Lemma's defaults, whose calls are tracked and logged.

    `unscoped` is the scope of a call that names no project: the project `here`, or `all`. `ceiling`
    caps the page size, since Lemma refuses none. `role` is what a call does with its reply's notes.
    """

    unscoped: Literal["here", "all"] | None = None
    ceiling: int | None = None
    role: NoteRole | None = None

    async def call(
        self, connection: Connection, sent: Mapping[str, Any]
    ) -> Outcome[Reply, Problem]:
        outcome = await Tool.call(self, connection, await self._with_defaults(connection, sent))
        await self._record(connection, sent, outcome)
        if isinstance(outcome, Success) and sent.get("response_format") == "json":
            return Success(evolve(outcome.unwrap(), text=to_json(outcome.unwrap().data)))
        return outcome

    async def _with_defaults(
        self, connection: Connection, sent: Mapping[str, Any]
    ) -> dict[str, Any]:
        names = {each.name for each in fields_of(self.arguments)}
        completed = dict(sent)
        if "agent" in names:
            completed["agent"] = agent_of(connection)
        for name in names & {"limit", "topK", "count"}:
            if self.ceiling and isinstance(size := sent.get(name), int | float):
                completed[name] = min(max(size, 1), self.ceiling)
        given = sent.get("project")
        if "project" not in names or not isinstance(given, str | None):
            return completed
        if given is None and "project" in sent and not self.read_only:
            completed["project"] = GLOBAL
        elif given or self.unscoped == "here":
            completed["project"] = await resolve_project(connection, given)
        elif self.unscoped == "all":
            completed["all_projects"] = True
        return completed

    async def _record(
        self, connection: Connection, sent: Mapping[str, Any], outcome: Outcome[Reply, Problem]
    ) -> None:
        env, agent = connection.env, agent_of(connection)
        data = outcome.unwrap().data if isinstance(outcome, Success) else {}
        touched = [each["id"] for each in data.get("fragments", [data]) if "id" in each]
        with trio.move_on_after(PATIENCE_SECONDS):
            await track_call(
                env,
                self.name,
                notes=touched[:_MOST_TRACKED] if self.role else (),
                role=self.role or "read",
                project=connection_project(connection),
                agent=agent,
                cwd=connection.cwd,
            )
        settings = await env.store.read(settings_in)
        if isinstance(settings, Success) and settings.unwrap().traffic_log:
            failed = isinstance(outcome, Failure)
            reply = outcome.failure().message if failed else outcome.unwrap().text
            call = LoggedCall(
                at=env.time.now(),
                agent=agent,
                tool=self.name,
                arguments=logged(dict(sent)),
                reply=logged(reply),
                failed=failed,
            )
            refs = set(_POSSIBLE_ID.findall(f"{call.arguments} {reply} {to_json(data)}"))
            await write_if_free(env, lambda tx: log_call(tx, call, refs))


def as_lemma(tool: Tool, **options: Any) -> LemmaTool:
    return LemmaTool(**attrs.asdict(tool, recurse=False), **options)


def agent_of(connection: Connection) -> str:
    return f"mcp-{connection.id}"


def connection_project(connection: Connection) -> str | None:
    """Name the project outside a repository as Lemma does: after the folder, unless it is home."""
    env, cwd = connection.env, connection.cwd
    if cwd is None or cwd == env.settings.user_home or env.at(cwd).repository:
        return None
    return project_name(cwd.name)


async def resolve_project(connection: Connection, given: str | None) -> str | None:
    """Map a Lemma project name, which ignores case, to ours. None means the repository's."""
    wanted = project_name(given) if given else connection_project(connection)
    if given and wanted is None:
        return GLOBAL
    repository = connection.env.at(connection.cwd).repository

    def resolve(tx: Transaction) -> str | None:
        if tx.default_project is not None and not given:
            return None
        here = project_of(tx, None, repository)
        name = here if here and wanted in (None, here.lower()) else wanted
        if name is None:
            return None
        name = spelling_of(tx, name)
        return None if name == here and not given else name

    return (await connection.env.store.read(resolve)).value_or(wanted)


def written(text: str, redacted: Sequence[str] = (), advice: Sequence[str] = ()) -> str:
    """A reply's text, with what was redacted and what is worth doing next."""
    secrets = [f"Secrets were redacted: {', '.join(redacted)}."] if redacted else []
    actions = ["", "SUGGESTED ACTIONS:", *(f"- {each}" for each in advice)] if advice else []
    return "\n".join([text, *secrets, *actions])


def paged(lines: Sequence[str], next_offset: int | None, empty: str) -> str:
    more = [] if next_offset is None else [f"There are more: call again with offset={next_offset}."]
    return "\n".join([*lines, *more]) or empty


def paging(next_offset: int | None) -> dict[str, Any]:
    return {"has_more": next_offset is not None, "next_offset": next_offset}


PAGING = {"has_more": "boolean", "next_offset": ["number", "null"]}
