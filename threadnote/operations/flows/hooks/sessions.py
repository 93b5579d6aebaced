"""Records of what each agent has been told, so that no note is repeated, and the hooks' log."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from attrs import field, frozen

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Success

MAX_LOGGED = 2000
_MOST_KEPT = 5000


@frozen(kw_only=True)
class HookLogEntry:
    """One answer of a hook that was delivered. `reasons` says, by id, why each note is in it.

    `agent` is the subagent that it went to, if it was not the session's main one.
    """

    at: datetime
    client: str
    session: str
    moment: str
    text: str
    agent: str | None = None
    reasons: Mapping[str, str] = field(factory=dict, hash=False)


# Keyed by "agent's mark/what was told". The oldest records are dropped first.
TOLD = Collection("local.hooks.told", bool)
# Keyed by "session's mark/time", and scoped by project.
LOG = Collection("local.hooks.log", HookLogEntry)
# Where a session's transcript is, by the session's mark.
TRANSCRIPTS = Collection("local.hooks.transcripts", str)
# The projects in which hooks do nothing.
SWITCHED_OFF = Collection("local.hooks.off", bool)


def are_off(tx: Transaction, project: str | None) -> bool:
    """Whether `hooks off` has silenced the hooks in a project."""
    return bool(project and tx.records.get(SWITCHED_OFF, project))


def _prefix(agent: str) -> str:
    return f"{short_hash(agent)}/"


def told_in(tx: Transaction, agent: str) -> set[str]:
    """The keys of what an agent has been told: mostly the ids of notes."""
    return {key.removeprefix(_prefix(agent)) for key in tx.records.scan(TOLD, _prefix(agent))}


def tell(tx: Transaction, agent: str, keys: Iterable[str], now: datetime) -> Success[set[str]]:
    """Record that an agent has been told `keys`, and return the ones that were new to it."""
    new = set(keys) - told_in(tx, agent)
    for key in new:
        tx.records.put(TOLD, _prefix(agent) + key, True, at=now)
    return Success(new)


def reset_told(tx: Transaction, agent: str) -> Success[None]:
    """Forget what an agent was told, as the agent itself does in a compaction."""
    tx.records.delete_under(TOLD, _prefix(agent))
    for key in tx.records.newest(TOLD, limit=_MOST_KEPT, offset=_MOST_KEPT):
        tx.records.delete(TOLD, key)
    return Success(None)


def add_to_log(tx: Transaction, project: str | None, said: HookLogEntry) -> None:
    """Log an answer. The entry quotes notes, so it is erased when any of them is forgotten."""
    if len(tx.notes.get_many(said.reasons)) < len(said.reasons):
        return
    key = f"{_prefix(said.session)}{said.at.isoformat()} {short_hash(repr(said))}"
    tx.records.put(LOG, key, said, scope=project or "", at=said.at, about=said.reasons)
    for old in tx.records.newest(LOG, limit=MAX_LOGGED, offset=MAX_LOGGED):
        tx.records.delete(LOG, old)


def log_of(tx: Transaction, session: str) -> list[HookLogEntry]:
    """What the hooks said in a session, oldest first."""
    return sorted(tx.records.scan(LOG, _prefix(session)).values(), key=lambda said: said.at)
