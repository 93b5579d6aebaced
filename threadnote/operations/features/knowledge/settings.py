"""knowledge settings and traffic: the budgets and time-outs, and the log of tool calls."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

import attrs
from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Offset
from threadnote.operations.notes import scope
from threadnote.operations.notes.standings import SETTINGS, settings_in
from threadnote.operations.operation import operation
from threadnote.pure.encoding import to_json
from threadnote.pure.instants import to_microseconds
from threadnote.pure.knowledge.settings import HALF_LIVES, KnowledgeSettings
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.paging import next_offset
from threadnote.pure.scrubbing import scrub
from threadnote.pure.shape import Spec

_CALLS_KEPT = 1000
_LOGGED_CHARACTERS = 2000


def _upto(help: str, maximum: int, minimum: int = 0) -> Spec:
    return Spec(help, minimum=minimum, maximum=maximum)


@frozen(kw_only=True)
class Configure:
    full_tokens: Annotated[int | None, _upto("Budget for notes given whole.", 100_000)] = None
    index_tokens: Annotated[int | None, _upto("Budget for the index of notes.", 100_000)] = None
    guide_tokens: Annotated[int | None, _upto("Budget for guides.", 100_000)] = None
    instruction_tokens: Annotated[
        int | None, _upto("Budget for titles in the server's instructions.", 100_000)
    ] = None
    continuity_tokens: Annotated[int | None, _upto("Budget for dead ends.", 100_000)] = None
    full_notes: Annotated[int | None, _upto("Most notes given whole.", 500)] = None
    index_notes: Annotated[int | None, _upto("Most notes in the index.", 500)] = None
    guides: Annotated[int | None, _upto("Most guides named.", 500)] = None
    detailed_guides: Annotated[int | None, _upto("Most guides described.", 500)] = None
    idle_seconds: Annotated[
        int | None, _upto("The pause that ends a virtual session.", 86_400, minimum=1)
    ] = None
    session_minutes: Annotated[
        int | None, _upto("The longest virtual session.", 10_080, minimum=1)
    ] = None
    decay: Annotated[
        Literal["linear", "ebbinghaus"] | None, Spec("By 0.002 a day, or by half-lives.")
    ] = None
    half_life_days: Annotated[
        Mapping[str, Annotated[float, Spec(minimum=0.01)]] | None,
        Spec('By type of note, as in {"fact": 60}.'),
    ] = None
    traffic_log: Annotated[bool | None, Spec("Log the lemma toolset's calls, redacted.")] = None


def configured(settings: KnowledgeSettings, request: Configure) -> KnowledgeSettings:
    changes = {name: value for name, value in attrs.asdict(request).items() if value is not None}
    changes["half_life_days"] = {**settings.half_life_days, **(request.half_life_days or {})}
    return evolve(settings, **changes)


@operation(Configure, "writes")
async def configure(
    env: Env, request: Configure
) -> Outcome[KnowledgeSettings, Invalid | StoreProblem]:
    """Show the budgets, time-outs and decay, after changing those that are given.

    $ threadnote knowledge settings --full-tokens 2000 --traffic-log
    """
    if (request.half_life_days or {}).keys() - HALF_LIVES.keys():
        return invalid("half_life_days", f"may have only the keys {', '.join(HALF_LIVES)}")
    if request == Configure():
        return await env.store.read(settings_in)

    def store(tx: Transaction) -> Outcome[KnowledgeSettings, StoreProblem]:
        settings = configured(settings_in(tx), request)
        tx.records.put(SETTINGS, "", settings)
        if not settings.traffic_log:
            tx.records.delete_under(TRAFFIC, "")
        return Success(settings)

    return await env.store.write(store)


@frozen(kw_only=True)
class LoggedCall:
    """One logged tool call. `arguments` and `reply` are redacted, and cut at 2,000 characters."""

    at: datetime
    agent: str
    tool: str
    arguments: str
    reply: str
    failed: bool


# In the store and not in a file, so that forgetting a note erases the calls that named it.
TRAFFIC = Collection("local.knowledge.traffic", LoggedCall)


def logged(value: Any) -> str:
    clean = scrub(value)[0]
    return opening(clean if isinstance(clean, str) else to_json(clean), _LOGGED_CHARACTERS)


def log_call(tx: Transaction, call: LoggedCall, refs: set[str]) -> None:
    """Log a call, if logging is on. `refs` are the strings in the call that may be note ids."""
    if not settings_in(tx).traffic_log:
        return
    about = [note.id for ref in refs if (note := tx.notes.find(ref))]
    moment = f"{to_microseconds(call.at):020}"
    key = f"{moment}-{tx.records.count(TRAFFIC, moment):04}-{call.agent}"
    tx.records.put(TRAFFIC, key, call, about=about)
    for old in tx.records.scan(TRAFFIC, limit=max(tx.records.count(TRAFFIC) - _CALLS_KEPT, 0)):
        tx.records.delete(TRAFFIC, old)


@frozen(kw_only=True)
class ListTraffic:
    limit: scope.PageSize = 20
    offset: Offset = 0


@frozen(kw_only=True)
class Traffic:
    enabled: bool
    calls: tuple[LoggedCall, ...]
    total: int
    next_offset: int | None


@operation(ListTraffic, "reads")
async def traffic(env: Env, request: ListTraffic) -> Outcome[Traffic, StoreProblem]:
    """Show the last calls to the lemma toolset, the latest first, if their log is on.

    $ threadnote knowledge traffic --limit 5
    """

    def page(tx: Transaction) -> Traffic:
        calls = tx.records.newest(TRAFFIC, limit=request.limit, offset=request.offset)
        total = tx.records.count(TRAFFIC)
        return Traffic(
            enabled=settings_in(tx).traffic_log,
            calls=tuple(calls.values()),
            total=total,
            next_offset=next_offset(request.offset, len(calls), total),
        )

    return await env.store.read(page)
