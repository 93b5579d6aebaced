"""Counting reads. They are kept in memory and stored in batches, so reading waits for no write."""

from collections import Counter
from collections.abc import Callable, Sequence

import trio

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.effects.time import move_on_after
from threadnote.operations.notes.standings import store_reads
from threadnote.pure.outcome import Outcome, Success

# Hits further down a recall are seldom looked at.
_HITS_READ = 3
_BATCH = 1000
_BATCH_SECONDS = 30.0
_MOST_PAIRS = 10_000
PATIENCE_SECONDS = 0.5


class _Tally:
    """One client's reads that are not stored yet."""

    def __init__(self, env: Env) -> None:
        self.reads: Counter[str] = Counter()
        self.contexts: set[tuple[str, str]] = set()
        self.together: set[tuple[str, str]] = set()
        self.first_asked: dict[tuple[str, str], int] = {}
        self.due = env.time.monotonic() + _BATCH_SECONDS
        self.room = _BATCH
        self.storing = trio.Lock()
        env.on_close(lambda: flush_reads(env))


def _tally(env: Env) -> _Tally:
    return env.shared(_Tally, lambda: _Tally(env))


def served(env: Env, query: str, ids: Sequence[str]) -> None:
    """Count a recall's top hits as read.

    The first two are linked once they have come top together for two different queries.
    """
    if not ids:
        return
    tally = _tally(env)
    if len(ids) > 1:
        if len(tally.first_asked) > _MOST_PAIRS:
            tally.first_asked.clear()
        pair = (min(ids[:2]), max(ids[:2]))
        if tally.first_asked.setdefault(pair, hash(query)) != hash(query):
            tally.together.add(pair)
    count_reads(env, ids[:_HITS_READ])


def count_reads(
    env: Env, ids: Sequence[str], *, context: str | None = None, together: Sequence[str] = ()
) -> None:
    """Count reads in memory, and store them in the background once a batch is due.

    `context` must have been redacted. The first of `together` is linked with the others.
    """
    tally = _tally(env)
    tally.reads.update(ids)
    if context:
        tally.contexts.update((note_id, context) for note_id in ids)
    if together:
        tally.together.update((together[0], other) for other in together[1:])
    tally.room -= len(ids)
    if tally.room <= 0 or env.time.monotonic() >= tally.due:
        tally.room, tally.due = _BATCH, env.time.monotonic() + _BATCH_SECONDS
        env.background(lambda: _store(env))


async def flush_reads(env: Env) -> None:
    """Store this client's reads now, unless another writer holds the store."""
    if _tally(env).reads:
        with move_on_after(env.time, PATIENCE_SECONDS):
            await _store(env)


async def write_if_free(env: Env, work: Callable[[Transaction], object]) -> None:
    """Make a best-effort bookkeeping write on behalf of a read.

    It ignores failures and gives up quickly on a busy store, so the read neither fails nor stalls.
    """

    def write(tx: Transaction) -> Outcome[None, None]:
        work(tx)
        return Success(None)

    with move_on_after(env.time, PATIENCE_SECONDS):
        await env.store.write(write)


async def _store(env: Env) -> None:
    tally = _tally(env)
    async with tally.storing:
        reads, contexts, together = tally.reads.copy(), set(tally.contexts), set(tally.together)
        now = env.time.now()
        if reads and isinstance(
            await env.store.write(lambda tx: store_reads(tx, reads, contexts, together, now)),
            Success,
        ):
            tally.reads -= reads
            tally.contexts -= contexts
            tally.together -= together
