"""Notes that were written in bulk, and wait to be compared with their neighbours."""

from collections.abc import Container, Sequence
from datetime import datetime
from functools import partial

from threadnote.effects.needs import HasStore
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.operations.notes import links
from threadnote.pure.outcome import Success

# Ids, separated by spaces, under keys that count up: a record for each note would slow an import.
QUEUE = Collection("knowledge.uncompared", str)

MOST_COMPARED = 1000
# The ids per record, and so per transaction. It is small because other writers must wait.
_BATCH = 100


def add(tx: Transaction, ids: Sequence[str]) -> None:
    last = tx.records.last_number(QUEUE)
    for start in range(0, len(ids), _BATCH):
        key, batch = f"{last + 1 + start:012}", " ".join(ids[start : start + _BATCH])
        tx.records.put(QUEUE, key, batch)


def compare_or_add(tx: Transaction, ids: Sequence[str], now: datetime) -> None:
    """Compare the last 1,000 of these new notes in this transaction, and queue the rest."""
    add(tx, ids[:-MOST_COMPARED])
    _find_conflicts(tx, ids[-MOST_COMPARED:][::-1], now)


def length(tx: Transaction, most_records: int | None = None) -> int:
    return sum(ids.count(" ") + 1 for ids in tx.records.scan(QUEUE, limit=most_records).values())


def is_short(tx: Transaction) -> bool:
    """Whether the queue is not empty, and is short enough for one call of `compare`."""
    # The first few records are enough to show that a queue is long, without reading it all.
    is_long = length(tx, MOST_COMPARED // _BATCH + 1) > MOST_COMPARED
    return not is_long and 0 < length(tx) <= MOST_COMPARED


def discard(compared: Container[str], tx: Transaction) -> Success[None]:
    for key, ids in tx.records.scan(QUEUE).items():
        if left := [each for each in ids.split() if each not in compared]:
            tx.records.put(QUEUE, key, " ".join(left))
        else:
            tx.records.delete(QUEUE, key)
    return Success(None)


async def compare(env: HasStore, now: datetime, most: int = MOST_COMPARED) -> bool:
    """Compare up to `most` of the newest queued notes. Returns False if the store failed."""
    while most > 0 and await env.store.read(lambda tx: tx.records.count(QUEUE)) != Success(0):
        taken = await env.store.write(partial(_compare_batch, min(most, _BATCH), now))
        if not isinstance(taken, Success):
            return False
        most -= taken.unwrap() or most
    return True


def _compare_batch(most: int, now: datetime, tx: Transaction) -> Success[int]:
    """Take a batch from the queue and record its conflicts. Returns the number of notes taken.

    It goes latest first, so that of two notes with one date, the one written later is the newer.
    """
    ids: list[str] = []
    for key, batch in tx.records.scan(QUEUE, limit=most, descending=True).items():
        ids += reversed(batch.split())
        tx.records.delete(QUEUE, key)
        if len(ids) >= most:
            break
    _find_conflicts(tx, ids, now)
    return Success(len(ids))


def _find_conflicts(tx: Transaction, ids: Sequence[str], now: datetime) -> None:
    notes = tx.notes.get_many(ids)
    for note in filter(None, map(notes.get, ids)):
        links.find_conflicts(tx, note, now)
