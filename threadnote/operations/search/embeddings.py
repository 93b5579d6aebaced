"""embeddings install, status and remove: turn recall by meaning on and off for a home."""

from collections.abc import Sequence
from typing import Annotated, TypeAlias

import trio
from attrs import frozen

from threadnote.effects.embedder import DEFAULT_MODEL, ModelUnavailable, ModelUnusable
from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.operation import operation
from threadnote.operations.search.backlog import embed_pending, pending
from threadnote.operations.search.installation import (
    Installation,
    installation_in,
    replace_installation,
)
from threadnote.operations.search.model import models_folder
from threadnote.operations.search.reports import Embeddings
from threadnote.operations.search.semantic import FEW
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.search.meaning import UNRELATED, chance_cosine
from threadnote.pure.setup.reports import Check
from threadnote.pure.shape import Spec

InstallProblem: TypeAlias = ModelUnavailable | ModelUnusable | StoreProblem


@frozen
class InstallEmbeddings:
    model: Annotated[
        str | None,
        Spec(
            f"A Hugging Face name or a folder; by default the one installed, or {DEFAULT_MODEL}.",
            minimum=1,
            maximum=limits.MAX_REF,
        ),
    ] = None


@operation(InstallEmbeddings, "writes", local=True, upkeep=True)
@fallible
async def install(ok: Ok[InstallProblem], env: Env, request: InstallEmbeddings) -> Embeddings:
    """Turn on recall by meaning: fetch a model, and embed the stored notes.

    It can be interrupted; running it again goes on from there, and mends a damaged model. The
    model runs on this machine, and no note leaves it.

    $ threadnote embeddings install
    $ threadnote embeddings install ~/models/bge-small
    """
    current = ok(await env.store.read(installation_in))
    if request.model or current is None or await _fault(env, current):
        model = request.model or (current.model if current else DEFAULT_MODEL)
        ok(await _change_model(env, model))
    ok(await embed_pending(env))
    return ok(await _report(env))


@frozen
class EmbeddingsStatus:
    pass


@operation(EmbeddingsStatus, "reads")
async def status(env: Env, request: EmbeddingsStatus) -> Outcome[Embeddings, StoreProblem]:
    """Show the embedding model, whether it works, and how many notes it has embedded.

    $ threadnote embeddings status
    """
    return await _report(env)


@frozen
class RemoveEmbeddings:
    pass


@operation(RemoveEmbeddings, "writes", local=True, upkeep=True)
async def remove(env: Env, request: RemoveEmbeddings) -> Outcome[Embeddings, StoreProblem]:
    """Go back to recall by words alone, deleting the model and its vectors. The notes stay.

    $ threadnote embeddings remove
    """

    def uninstall(tx: Transaction) -> Outcome[Embeddings, StoreProblem]:
        replace_installation(tx, None)
        return Success(Embeddings(mode="lexical"))

    removed = await env.store.write(uninstall)
    if isinstance(removed, Success):
        await env.embedder.discard(models_folder(env))
    return removed


async def check_embeddings(env: Env) -> Sequence[Check]:
    """Check the embedding model for `doctor`.

    Having no model is not a fault. An unreadable store is left to another check.
    """
    if (found := (await _report(env)).value_or(None)) is None:
        return ()
    if found.problem:
        return [Check("embeddings", "failed", found.problem)]
    if found.model is None:
        return [Check("embeddings", "ok", "none installed: recall is by words alone")]
    detail = f"{found.model}: {found.embedded:,} embedded, {found.pending:,} pending"
    if found.pending > FEW:
        return [Check("embeddings", "warning", detail, "Run `threadnote embeddings install`.")]
    return [Check("embeddings", "ok", detail)]


@fallible
async def _change_model(ok: Ok[InstallProblem], env: Env, model: str) -> None:
    """Fetch and install a model. The old one and its vectors stay until the new one has run."""
    fetched = ok(await env.embedder.fetch(model, models_folder(env), env.console))
    tried = ok(await trio.to_thread.run_sync(_try_out, env, model, fetched))

    def record(tx: Transaction) -> Outcome[None, StoreProblem]:
        current = installation_in(tx)
        if current is None or current.fingerprint != fetched:
            replace_installation(tx, tried)
        return Success(None)

    recorded = await env.store.write(record)
    if isinstance(recorded, Success):
        await env.embedder.discard(models_folder(env), keep=fetched)
    return ok(recorded)


@fallible
def _try_out(ok: Ok[ModelUnusable], env: Env, model: str, fingerprint: str) -> Installation:
    loaded = env.embedder.load(models_folder(env), fingerprint)
    texts = [text for pair in UNRELATED for text in pair]
    vectors = ok(loaded if isinstance(loaded, Failure) else loaded.unwrap().embed(texts))
    return Installation(
        model=model,
        fingerprint=fingerprint,
        dimensions=vectors.shape[1],
        chance=chance_cosine(vectors),
        installed_at=env.time.now(),
    )


async def _fault(env: Env, installation: Installation) -> ModelUnusable | None:
    """Test the model's files on disk, bypassing this client's cache, and return any failure."""
    tried = await trio.to_thread.run_sync(
        _try_out, env, installation.model, installation.fingerprint
    )
    return tried.failure() if isinstance(tried, Failure) else None


@fallible
async def _report(ok: Ok[StoreProblem], env: Env) -> Embeddings:
    def count(tx: Transaction) -> tuple[Installation, int, int] | None:
        if installation := installation_in(tx):
            return installation, tx.notes.count(Selection()), len(pending(tx, installation))
        return None

    read = ok(await env.store.read(count))
    if (counted := read) is None:
        return Embeddings(mode="lexical")
    installation, notes, waiting = counted
    fault = await _fault(env, installation)
    return Embeddings(
        mode="lexical" if fault else "hybrid",
        model=installation.model,
        dimensions=installation.dimensions,
        embedded=notes - waiting,
        pending=waiting,
        problem=fault.message if fault else None,
    )
