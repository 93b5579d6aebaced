"""Counting and timing what a server does."""

from collections import Counter, defaultdict
from collections.abc import Awaitable
from typing import TypeVar

import trio
from starlette.types import Message, Send

from threadnote.effects.env import Env
from threadnote.pure.fleet.metrics import Histogram, exposition
from threadnote.pure.outcome import Failure

T = TypeVar("T")


class Meter:
    """A `Log` that keeps figures, and passes each operation on to the server's own log."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._responses: Counter[int] = Counter()
        self._outcomes: Counter[tuple[str, str]] = Counter()
        self._durations: dict[str, Histogram] = defaultdict(Histogram)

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
            seconds = self._env.time.monotonic() - started
            self._outcomes[operation, ending] += 1
            self._durations[operation] = self._durations[operation].including(seconds)

    def counting(self, send: Send) -> Send:
        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                self._responses[message["status"]] += 1
            await send(message)

        return counted

    def report(self, *, store_is_up: bool) -> str:
        return exposition(
            store_is_up=store_is_up,
            responses=self._responses,
            outcomes=self._outcomes,
            durations=self._durations,
        )
