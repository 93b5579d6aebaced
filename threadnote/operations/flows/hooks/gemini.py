"""Inferring what Gemini CLI's events omit: which agent they concern, and real compactions.

A parent waits while its subagent runs. So whatever happens between the start and the end of the
tool that runs one is the subagent's doing. Subagents that run side by side count as the latest.
"""

from pathlib import Path

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.flows.hooks.exchange import Call, HookReply
from threadnote.operations.flows.hooks.sessions import tell
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.hooks.events import GEMINI_SUBAGENT_TOOL
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Problem, Success


@frozen
class Delegation:
    """A session's subagents: how many are `running`, and the name that we gave the `latest`."""

    latest: str
    running: int


# Keyed by the session's mark. A record exists only while the session has a subagent.
DELEGATIONS = Collection("local.hooks.delegations", Delegation)


@fallible
async def with_agent_named(ok: Ok[StoreProblem], env: Env, call: Call) -> Call:
    """Return the call with its subagent's name filled in, if it comes from a Gemini subagent."""
    if call.client != "gemini":
        return call
    key = short_hash(call.session)

    def write(tx: Transaction) -> Success[Delegation | None]:
        if after := _after(env, call, tx.records.get(DELEGATIONS, key)):
            tx.records.put(DELEGATIONS, key, after)
        else:
            tx.records.delete(DELEGATIONS, key)
        return Success(after)

    delegation = ok(await env.store.read(lambda tx: tx.records.get(DELEGATIONS, key)))
    if _after(env, call, delegation) != delegation:
        delegation = ok(await env.store.write(write))
    if delegation is None or _ends_one(call):
        return call
    return call._replace(event=call.event._replace(agent=delegation.latest))


def _after(env: Env, call: Call, before: Delegation | None) -> Delegation | None:
    if call.moment == "subagent":
        return Delegation(env.ids.hex(8), 1 + (before.running if before else 0))
    # Only the parent has these moments, so they also clear a subagent whose end was missed.
    if before is None or call.moment in ("start", "prompt", "stop", "end"):
        return None
    running = before.running - 1 if _ends_one(call) else before.running
    return Delegation(before.latest, running) if running else None


def _ends_one(call: Call) -> bool:
    return call.moment == "tool" and call.event.tool == GEMINI_SUBAGENT_TOOL


@fallible
async def notice_compaction(ok: Ok[Problem], exchange: HookReply) -> None:
    """Reset what the agent was told if Gemini's transcript, the only sign, shows a compaction."""
    env, call, state = exchange.env, exchange.call, exchange.state
    if call.client != "gemini" or call.event.agent or not call.event.transcript:
        return
    from threadnote.operations.flows.hooks.snapshot import tail_of
    from threadnote.pure.handoff.transcript import compactions_in

    added = await tail_of(env, Path(call.event.transcript), state.transcript_read)
    state.transcript_read += added.rfind(b"\n") + 1
    if ids := compactions_in(added):
        known, now = f"compactions {call.session}", env.time.now()
        if ok(await env.store.write(lambda tx: tell(tx, known, ids, now))):
            ok(await exchange.reset_told(rules_due=True))
