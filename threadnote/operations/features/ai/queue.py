"""Queueing new notes for keywords. It is loaded only when AI is on, and imports little even then.

A note joins the queue in the transaction that writes it. A client that stays open works through
the queue in the background; one that closes first leaves that to a detached process.
"""

import sys
from collections.abc import Callable
from typing import TypeVar

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.notes.shared import is_shared
from threadnote.pure.ai.provider import provider_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.handoff.text import is_snapshot
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome
from threadnote.pure.urls import is_loopback

T = TypeVar("T")
E = TypeVar("E")

# The notes that are waiting for keywords, keyed by note id.
QUEUE = Collection("local.ai.unenriched", bool)

# Long enough for a one-shot command to have ended, and for the write's reply to have gone out.
_PAUSE_SECONDS = 1.0


def can_have_keywords(note: Note) -> bool:
    """Whether a note is eligible for keywords.

    Personal notes and a team's durable notes are. Smoke notes and copies of files, such as seeded
    guidance, are not.
    """
    return (
        note.kind == "durable" if is_shared(note) else not note.fixed_uri and note.kind != "smoke"
    )


def wants_keywords(note: Note) -> bool:
    """Whether a note should get keywords automatically.

    Snapshots should not: they are taken in a hurry and soon replaced.
    """
    personal = can_have_keywords(note) and not is_shared(note)
    fresh = note.status == "active" and not note.keywords
    return personal and fresh and not is_snapshot(note)


@fallible
async def write_and_queue(
    ok: Ok[E | StoreProblem],
    env: Env,
    work: Callable[[Transaction], Outcome[T, E]],
    note_id: Callable[[T], str | None],
) -> T:
    if not _model_is_local(env):
        return ok(await env.store.write(work))

    @fallible
    def write(ok: Ok[E], tx: Transaction) -> tuple[T, bool]:
        done = ok(work(tx))
        note = tx.notes.get(note_id(done) or "")
        if queued := note is not None and wants_keywords(note):
            tx.records.put(QUEUE, note.id, True, about=[note.id])
        return (done, queued)

    result, queued = ok(await env.store.write(write))
    if queued:
        env.shared(_Worker, lambda: _Worker(env)).wake()
    return result


def _model_is_local(env: Env) -> bool:
    if env.given_model is not None:
        return env.given_model.is_local
    named = provider_in(env.settings.variables)
    if isinstance(named, Failure):
        return False
    return (provider := named.unwrap()) is None or is_loopback(provider.url)


class _Worker:
    """Drains the queue in the background, with at most one task for each client."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._running = self._woken = False
        env.on_close(self._hand_over)

    def wake(self) -> None:
        self._woken = True
        if not self._running:
            self._running = True
            self._env.background(self._work)

    async def _work(self) -> None:
        while self._woken:
            await self._env.time.sleep(_PAUSE_SECONDS)
            self._woken = False
            from threadnote.operations.features.ai.worker import drain

            # After a failure the notes stay queued, and the next write tries again.
            await drain(self._env)
        self._running = False

    async def _hand_over(self) -> None:
        env = self._env
        # Another process could not use a model that the program itself supplied.
        if not self._running or env.given_model is not None:
            return
        if (await env.store.read(lambda tx: tx.records.count(QUEUE))).value_or(0):
            from threadnote.operations.features.ai.local_servers import detached, log_of

            argv = [sys.executable, "-m", "threadnote.surfaces.ai.enricher", str(env.settings.home)]
            await detached(env).start(argv, env.settings.variables, log_of(env, "enricher"))
