"""A server's Prometheus metrics. Labels are names from our own code, so none reveals a project."""

from collections.abc import Awaitable
from typing import Any, TypeVar

import trio
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from starlette.types import Message, Send

from threadnote.effects.env import Env
from threadnote.pure.outcome import Failure

T = TypeVar("T")

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0)


class Meter:
    """A `Log` that keeps figures, and passes each operation on to the server's own log."""

    def __init__(self, env: Env) -> None:
        self._env, self._registry = env, CollectorRegistry()
        ours: dict[str, Any] = {"namespace": "threadnote", "registry": self._registry}
        self._store_up = Gauge("store_up", "Whether the store answers.", **ours)
        self._responses = Counter("responses", "Responses to the API and MCP.", ["status"], **ours)
        self._outcomes = Counter(
            "operations", "Operations, by how they ended.", ["operation", "outcome"], **ours
        )
        self._durations = Histogram(
            "operation_seconds", "How long they took.", ["operation"], buckets=_BUCKETS, **ours
        )

    async def around(self, operation: str, work: Awaitable[T]) -> T:
        started, ending = self._env.time.monotonic(), "bug"
        try:
            result = await self._env.log.around(operation, work)
            ending = result.failure().code if isinstance(result, Failure) else "ok"
            return result
        except trio.Cancelled:
            ending = "cancelled"
            raise
        finally:
            self._outcomes.labels(operation, ending).inc()
            self._durations.labels(operation).observe(self._env.time.monotonic() - started)

    def counting(self, send: Send) -> Send:
        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._responses.labels(message["status"]).inc()
            await send(message)

        return counted

    def report(self, *, store_is_up: bool) -> bytes:
        self._store_up.set(store_is_up)
        return generate_latest(self._registry)
