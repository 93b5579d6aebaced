"""What each conversation has been told, so that no note is told twice."""

from collections.abc import Iterable
from datetime import datetime

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.uri import mark_of
from threadnote.pure.outcome import Success

# Under "session's mark/what was told". They are dropped oldest first.
TOLD = Collection("local.hooks.told", bool)
_MOST_KEPT = 5000


def _prefix(session: str) -> str:
    return f"{mark_of(session)}/"


def told_in(tx: Transaction, session: str) -> set[str]:
    return {key.removeprefix(_prefix(session)) for key in tx.records.scan(TOLD, _prefix(session))}


def tell(tx: Transaction, session: str, keys: Iterable[str], now: datetime) -> Success[set[str]]:
    """Gives those that are new. Hooks of one conversation can run side by side."""
    new = set(keys) - told_in(tx, session)
    for key in new:
        tx.records.put(TOLD, _prefix(session) + key, True, at=now)
    return Success(new)


def start_again(tx: Transaction, session: str) -> Success[None]:
    """After a compaction the agent has lost what it was told."""
    tx.records.delete_under(TOLD, _prefix(session))
    for key in tx.records.newest(TOLD, limit=_MOST_KEPT, offset=_MOST_KEPT):
        tx.records.delete(TOLD, key)
    return Success(None)
