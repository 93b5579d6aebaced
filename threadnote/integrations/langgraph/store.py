"""LangGraph's BaseStore, on a client."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, get_args

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from threadnote.client import AsyncioClient, SyncClient, awaited, begin
from threadnote.effects.env import Env
from threadnote.errors import value_of
from threadnote.integrations.langgraph.items import Items, Secrets, Stored, change_of
from threadnote.integrations.langgraph.matching import listed, passes
from threadnote.operations.features.erasing import purge_traces
from threadnote.operations.flows.recall import answer
from threadnote.operations.search.request import MAX_HITS, MAX_QUERY, Recall
from threadnote.pure.decoding import decode
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.outcome import Outcome, Problem, Success

_log = logging.getLogger(__name__)


class ThreadnoteStore(BaseStore):
    """Keeps items as notes of `project`, and ranks a search by `recall`.

    A batch's reads see the state before its puts, and the puts are stored atomically. `secrets`
    says what happens to a value that contains a secret: it is redacted, with a logged warning;
    refused; or kept as it is, though never indexed. A failure raises ThreadnoteError.
    """

    def __init__(
        self,
        tn: SyncClient | AsyncioClient,
        *,
        project: str = "langgraph",
        secrets: Secrets = "redact",
    ) -> None:
        if secrets not in get_args(Secrets):
            raise ValueError(f"secrets must be one of {', '.join(get_args(Secrets))}")
        self._secrets = secrets
        if not tidy_name(project):
            raise ValueError("project must not be empty")
        self._tn, self._project = tn, tidy_name(project)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return begin(self._tn, partial(self._run, list(ops))).wait()

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await awaited(begin(self._tn, partial(self._run, list(ops))))

    async def _run(self, ops: Sequence[Op], env: Env) -> list[Result]:
        """Run a batch as one operation, so that it is logged and cancelled as a whole."""
        return value_of(await env.log.around("langgraph_batch", self._batch(env, ops)))

    async def _batch(self, env: Env, ops: Sequence[Op]) -> Outcome[list[Result], Problem]:
        results = [await self._answer(env, op) for op in ops]
        last_puts = {(tuple(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}
        changes = [
            value_of(change_of(self._project, it, self._secrets)) for it in last_puts.values()
        ]
        if kinds := sorted({kind for change in changes for kind in change.redacted}):
            _log.warning("A value was stored redacted (%s); see `secrets`.", ", ".join(kinds))
        if changes:
            erased = await env.store.write(lambda tx: Items(tx, self._project).apply(env, changes))
            if value_of(erased):
                await purge_traces(env)
        return Success(results)

    async def _answer(self, env: Env, op: Op) -> Result:
        match op:
            case PutOp():
                return None
            case GetOp(namespace, key):
                read = await env.store.read(lambda tx: Items(tx, self._project).get(namespace, key))
                return Item(**_fields(item)) if (item := value_of(read)) else None
            case SearchOp():
                return await self._search(env, op)
            case ListNamespacesOp():
                return listed((item.namespace for item in await self._under(env, ())), op)
        raise ValueError(f"{type(op).__name__} is not an operation of a store")

    async def _search(self, env: Env, op: SearchOp) -> list[SearchItem]:
        """Search items. A query ranks them but filters none out, as in LangGraph's own stores."""
        items = await self._under(env, op.namespace_prefix)
        items = [item for item in items if passes(item.value, op.filter)]
        scores = await self._scores(env, op, items)
        ranks = {note: rank for rank, note in enumerate(scores)}
        items.sort(key=lambda item: ranks.get(item.note, len(ranks)))
        page = items[op.offset : op.offset + op.limit]
        return [SearchItem(**_fields(item), score=scores.get(item.note)) for item in page]

    async def _scores(self, env: Env, op: SearchOp, items: list[Stored]) -> dict[str | None, float]:
        """Return the recall score of each matching item's note, by note id, best first."""
        notes = frozenset(item.note for item in items if item.note)
        if not (notes and op.query and op.query.strip()):
            return {}
        limit = max(1, min(op.offset + op.limit, MAX_HITS))
        asked = {"query": op.query[:MAX_QUERY], "project": self._project, "limit": limit}
        request = value_of(decode(Recall, {**asked, "threshold": 0}))
        _, found = value_of(await answer(env, request, among=notes, alone=True))
        return {hit.id: hit.score for hit in found.results}

    async def _under(self, env: Env, prefix: Sequence[str]) -> list[Stored]:
        return value_of(await env.store.read(lambda tx: Items(tx, self._project).under(prefix)))


def _fields(item: Stored) -> dict[str, Any]:
    return {
        "namespace": item.namespace,
        "key": item.key,
        "value": dict(item.value),
        "created_at": item.created_at,
        "updated_at": item.updated_at,
    }
