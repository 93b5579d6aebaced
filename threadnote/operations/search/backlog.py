"""Embed the notes that have no vector yet, in batches that commit separately."""

from collections.abc import Sequence
from functools import partial
from os import cpu_count

import numpy as np
import trio

from threadnote.effects.concurrency import gather
from threadnote.effects.console import Console, Progress, SilentConsole
from threadnote.effects.embedder import ModelUnusable
from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.effects.time import move_on_after
from threadnote.operations.search.installation import Installation, installation_in
from threadnote.operations.search.model import Model, Vector, model_for
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome
from threadnote.pure.search.segment import CONTENT
from threadnote.pure.search.view import Scope

_BATCH = 64
_MOST_THREADS = 8
_SECONDS_TO_SAVE = 0.5


def pending(tx: Transaction, installation: Installation) -> list[str]:
    """The ids of the notes whose present text has no vector, newest first."""
    reader = tx.index.reader()
    current = reader.view(Scope(include_archived=True), 0).visible
    done = np.array(tx.index.vectors.contents(installation.fingerprint), np.int64)
    slots = (current & ~np.isin(reader.column(CONTENT), done)).nonzero()[0]
    return [note_id for note_id, _ in reader.rows(slots[::-1].tolist())]


async def embed_pending(env: Env) -> Outcome[int, ModelUnusable | StoreProblem]:
    """Embed every pending note, showing progress, and give their number.

    It does nothing if no model is installed. Cancelling it loses at most one batch per thread.
    """
    return await _embed_pending(env, env.console, min(cpu_count() or 1, _MOST_THREADS))


def keep_up(env: Env, model: Model, *, backlog: bool) -> None:
    """In the background, store the vectors that a recall made, and embed any backlog."""
    env.shared(_Upkeep, lambda: _Upkeep(env)).start(model, backlog)


class _Upkeep:
    """Saves vectors and embeds the backlog, in at most one background task per client."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._model: Model | None = None
        self._running = False
        env.on_close(self._last_save)

    def start(self, model: Model, backlog: bool) -> None:
        self._model = model
        if not self._running:
            self._running = True
            self._env.background(partial(self._work, backlog))

    async def _work(self, backlog: bool) -> None:
        # A failure here loses nothing: the notes stay pending, and the next recall tries again.
        try:
            await self._save()
            if backlog:
                await _embed_pending(self._env, SilentConsole(), threads=1)
        finally:
            self._running = False

    async def _save(self) -> None:
        model = self._model
        while model and (vectors := list(model.unsaved.values())):
            saved = await self._env.store.write(partial(model.save, vectors=vectors))
            if isinstance(saved, Failure):
                return
            for each in vectors:
                model.unsaved.pop(each.content, None)

    async def _last_save(self) -> None:
        # A one-shot recall should keep its vectors, but not wait long for a writer to do so.
        with move_on_after(self._env.time, _SECONDS_TO_SAVE):
            await self._save()


@fallible
async def _embed_pending(
    ok: Ok[ModelUnusable | StoreProblem], env: Env, console: Console, threads: int
) -> int:
    def survey(tx: Transaction) -> tuple[Installation | None, list[str]]:
        installation = installation_in(tx)
        return installation, pending(tx, installation) if installation else []

    installation, ids = ok(await env.store.read(survey))
    if installation is None or not ids:
        return 0
    loaded = ok(await trio.to_thread.run_sync(model_for, env, installation))
    with console.progress("Embedding", len(ids), "notes") as progress:
        batches = [ids[start : start + _BATCH] for start in range(0, len(ids), _BATCH)]
        works = [partial(_embed_batch, env, loaded, each, progress) for each in batches]
        done = await gather(works, limit=threads)
    return ok(done) if isinstance(done, Failure) else len(ids)


@fallible
async def _embed_batch(
    ok: Ok[ModelUnusable | StoreProblem],
    env: Env,
    model: Model,
    ids: Sequence[str],
    progress: Progress,
) -> None:
    notes = ok(await env.store.read(lambda tx: tx.notes.get_many(ids)))
    vectors: list[Vector] = []
    # One thread call per note, so that a cancellation can take effect between notes.
    for note in notes.values():
        made = ok(await trio.to_thread.run_sync(model.embed, [note]))
        vectors += made
        progress.advance()
    return ok(await env.store.write(partial(model.save, vectors=vectors)))
