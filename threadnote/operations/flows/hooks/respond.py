"""Answering a hook event by running the steps for its moment. Most events get no answer.

To add a moment, name it for each client in `pure/hooks/events.py`, and list its steps in `STEPS`.
A step adds to the `HookReply`, and `respond` delivers the answer and records it.
"""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeAlias

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.flows.hooks.edits import warn_of_edits
from threadnote.operations.flows.hooks.exchange import Call, HookReply, state_of
from threadnote.operations.flows.hooks.gemini import notice_compaction, with_agent_named
from threadnote.operations.flows.hooks.sessions import (
    HookLogEntry,
    add_to_log,
    are_off,
    tell,
    told_in,
)
from threadnote.operations.flows.hooks.steps import (
    give_brief,
    give_cued_notes,
    give_rules_if_due,
    keep_snapshot,
    keep_transcript_path,
    propose_lessons,
)
from threadnote.operations.flows.hooks.turn_end import ask_at_turn_end, follow_turn
from threadnote.operations.project_names import project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.hooks.events import Moment
from threadnote.pure.outcome import Failure, Outcome, Problem, Success

Step: TypeAlias = Callable[[HookReply], Awaitable[Outcome[None, Problem]]]
# Hands a text to the agent's client, and says whether it arrived.
Deliver: TypeAlias = Callable[[str], Awaitable[bool]]

STEPS: Mapping[Moment, Sequence[Step]] = {
    "start": (notice_compaction, give_brief),
    "subagent": (give_rules_if_due,),
    "prompt": (notice_compaction, propose_lessons, give_rules_if_due, give_cued_notes),
    "before": (give_rules_if_due, give_cued_notes),
    "tool": (notice_compaction, give_rules_if_due, warn_of_edits, give_cued_notes),
    "failure": (give_rules_if_due, warn_of_edits, give_cued_notes),
    "stop": (keep_transcript_path, ask_at_turn_end),
    "pause": (keep_snapshot,),
    "compact": (keep_snapshot,),
    "end": (keep_snapshot,),
}


@fallible
async def respond(ok: Ok[Problem], env: Env, call: Call, deliver: Deliver) -> None:
    """Answer an event. `deliver` is called at most once, and only if there is something to say."""
    received = env.time.now()
    env, call = env.at(call.cwd), ok(await with_agent_named(env, call))
    if (exchange := ok(await env.store.read(lambda tx: _begin(env, tx, call)))) is None:
        return
    is_delivered = False
    try:
        # Every step runs even if another fails, so that the agent still gets the rest.
        outcomes = [await step(exchange) for step in STEPS[call.moment]]
        text = exchange.text
        is_delivered = not text or await deliver(text)
    finally:
        if not is_delivered:
            exchange.state.claimed -= exchange.keys
    if is_delivered and (text or exchange.keys or exchange.on_delivery):
        ok(await env.store.write(lambda tx: _record(tx, exchange, text)))
    # This writes on most events, so it comes last: no answer waits for the store's write lock.
    outcomes.append(await follow_turn(exchange, received))
    for failure in (each for each in outcomes if isinstance(each, Failure)):
        ok(failure)


def _begin(env: Env, tx: Transaction, call: Call) -> HookReply | None:
    """Create the exchange for a call, or return None if hooks are off in its project."""
    project = project_of(tx, None, env.repository)
    if are_off(tx, project):
        return None
    return HookReply(env, call, project, state_of(env, call.agent), told_in(tx, call.agent))


def _record(tx: Transaction, exchange: HookReply, text: str) -> Success[None]:
    call, now = exchange.call, exchange.env.time.now()
    tell(tx, call.agent, exchange.keys, now)
    for write in exchange.on_delivery:
        write(tx)
    if text:
        said = HookLogEntry(
            at=now,
            client=call.client,
            session=call.session,
            agent=call.event.agent,
            moment=call.moment,
            text=text,
            reasons=exchange.reasons,
        )
        add_to_log(tx, exchange.project, said)
    return Success(None)
