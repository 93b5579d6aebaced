"""Asking an agent, once as its turn ends, to settle the notes it broke and store what it learned.

A turn is tracked in the store, not in memory, since each hook may run in its own process.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_commit
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.flows.cued import from_root
from threadnote.operations.flows.hooks.exchange import HookReply
from threadnote.operations.flows.hooks.sessions import TRANSCRIPTS
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.hooks.lessons import is_correction
from threadnote.pure.hooks.turn import Turn, resumed, with_command, with_edits
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement, judged_fingerprint
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Outcome, Problem, Success

MAX_REQUESTS = 10
_SESSIONS_KEPT, _STATES_KEPT = 200, 8
_NOTE_LENGTH = 400
# If a turn's start was missed, assume that it began this long before its first tool call ended.
_UNSEEN_START = timedelta(minutes=10)

# Keyed by the session's mark: its current turn, and how many end-of-turn requests it has had.
TURNS = Collection("local.hooks.turn", Turn)
REQUESTS = Collection("local.hooks.requests", int)
# By note id: the states of the note and its code that an agent has been asked to settle.
ASKED: Collection[list[str]] = Collection("local.hooks.asked", list[str])
# Holds the key "" while the user has turned end-of-turn requests off.
ASKING_OFF = Collection("local.hooks.asking_off", bool)


@fallible
async def follow_turn(ok: Ok[Problem], exchange: HookReply, now: datetime) -> None:
    """Update the stored turn with an event that was received at `now`."""
    env, call, key = exchange.env, exchange.call, short_hash(exchange.call.session)
    is_prompt = call.moment in ("start", "prompt") and not call.event.agent
    if not is_prompt and call.moment not in ("tool", "failure"):
        return
    turn = ok(await env.store.read(lambda tx: tx.records.get(TURNS, key)))
    after_event = partial(_after_tool, exchange, now)
    if is_prompt:
        after_event = partial(_after_prompt, exchange, now, ok(await _left_over(exchange, turn)))

    def write(tx: Transaction) -> Success[None]:
        # Read again, since hooks can run side by side.
        tx.records.put(TURNS, key, after_event(tx.records.get(TURNS, key)), at=now)
        if call.moment == "start":
            _drop_old_sessions(tx)
        return Success(None)

    if after_event(turn) != turn:
        ok(await env.store.write(write))


async def _left_over(exchange: HookReply, turn: Turn | None) -> Outcome[list[str], Problem]:
    """List the files changed by the commands of a turn that never ended, as after an interrupt."""
    if turn is None or turn.wrote_until is None:
        return Success([])
    from threadnote.operations.flows.hooks.own_changes import files_changed_in

    return await files_changed_in(exchange.env, exchange.project, turn, turn.wrote_until)


def _after_prompt(
    exchange: HookReply, now: datetime, changed: Sequence[str], turn: Turn | None
) -> Turn:
    turn = resumed(turn or Turn(began=now), changed, now)
    was_corrected = turn.was_corrected or is_correction(exchange.call.event.prompt)
    head = turn.head if turn.edited else _head(exchange.env)
    return evolve(turn, head=head, was_corrected=was_corrected)


def _after_tool(exchange: HookReply, now: datetime, turn: Turn | None) -> Turn:
    env, event = exchange.env, exchange.call.event
    turn = turn or Turn(began=now - _UNSEEN_START)
    if event.has_remembered:
        return evolve(turn, was_corrected=False, has_struggled=False)
    if event.may_write_any_file:
        turn = evolve(turn, wrote_until=now)
    turn = with_edits(turn, from_root(env, exchange.call.cwd, event.edited))
    return with_command(turn, event.command, has_failed=event.has_failed)


def _drop_old_sessions(tx: Transaction) -> None:
    kept: tuple[Collection[Any], ...] = (TURNS, REQUESTS, TRANSCRIPTS)
    for collection in kept:
        for key in tx.records.newest(collection, limit=_SESSIONS_KEPT, offset=_SESSIONS_KEPT):
            tx.records.delete(collection, key)


def _head(env: Env) -> str | None:
    return checked_out_commit(env.repository) if env.repository else None


@fallible
async def ask_at_turn_end(ok: Ok[Problem], exchange: HookReply) -> None:
    """Ask the agent, if needed, to settle notes or store a lesson before it ends its turn.

    A request that is not delivered is made again later.
    """
    from threadnote.operations.doubt.shown import remember_shown
    from threadnote.operations.flows.hooks.own_changes import broken_by, files_changed_in
    from threadnote.pure.briefing.brief import mention
    from threadnote.pure.briefing.request import MAX_TO_SETTLE, request_for

    env, event, key = exchange.env, exchange.call.event, short_hash(exchange.call.session)

    def read(tx: Transaction) -> tuple[Turn | None, bool]:
        is_spent = (tx.records.get(REQUESTS, key) or 0) >= MAX_REQUESTS
        return tx.records.get(TURNS, key), not (is_spent or tx.records.get(ASKING_OFF, ""))

    turn, may_ask = ok(await env.store.read(read))
    if turn is None or event.agent:
        return
    now = env.time.now()
    following = Turn(began=now, head=_head(env))
    changed = ok(await files_changed_in(env, exchange.project, turn, now)) if may_ask else []
    if may_ask and event.must_stop:
        following = resumed(turn, changed, now)
    elif may_ask:
        broken = ok(await broken_by(env, exchange.project, changed, turn.head))
        asked = ok(await env.store.read(partial(_asked_before, broken)))
        broken = [(note, it) for note, it in broken if note.id not in asked]
        listed = broken[:MAX_TO_SETTLE]
        mentions = [mention(note, it, _NOTE_LENGTH) for note, it in listed]
        if text := request_for(turn, mentions, len(broken) - len(listed)):
            await remember_shown(env, listed)
            exchange.say(text, {it.id: "the agent changed its code" for it in mentions}, ())
            exchange.on_delivery.append(partial(_record_request, key, broken, now))
    exchange.on_delivery.append(lambda tx: tx.records.put(TURNS, key, following, at=now))


def _asked_before(judged: Sequence[tuple[Note, Judgement]], tx: Transaction) -> set[str]:
    """Return the ids of the notes already put to any agent with the same text and code as now."""
    states = tx.records.get_many(ASKED, [note.id for note, _ in judged])
    return {
        note.id for note, it in judged if judged_fingerprint(note, it) in states.get(note.id, ())
    }


def _record_request(
    session: str, judged: Sequence[tuple[Note, Judgement]], now: datetime, tx: Transaction
) -> None:
    tx.records.put(REQUESTS, session, (tx.records.get(REQUESTS, session) or 0) + 1, at=now)
    existing = tx.notes.get_many(note.id for note, _ in judged)
    for note, judgement in (each for each in judged if each[0].id in existing):
        states = [*(tx.records.get(ASKED, note.id) or ()), judged_fingerprint(note, judgement)]
        tx.records.put(ASKED, note.id, states[-_STATES_KEPT:], about=[note.id])
