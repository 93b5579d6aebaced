"""A cache for the slow results that pages need, valid while their inputs are unchanged.

A page waits for a new answer only if the last one came quickly, so a large store makes no page
slower. Otherwise it shows the last answer and says so. The browser then asks again, and since
nobody is waiting for that refresh, it can be more patient.
"""

from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Generic, Protocol, TypeVar

import trio
from attrs import define, frozen

from threadnote.effects.env import Env

T = TypeVar("T")

_SHORT_WAIT_SECONDS = 0.1
_LONG_WAIT_SECONDS = 1.5
# A mark cannot cover everything: a note can expire, and an ignored file can change.
_LIFETIME_SECONDS = 60.0
# Work that takes longer than this is not rerun until three times its duration has passed.
_TIRING_SECONDS = 5.0


class Asker(Protocol):
    """A request for a page. `drawn` is set once its answer is ready."""

    @property
    def env(self) -> Env: ...
    @property
    def is_refresh(self) -> bool: ...
    @property
    def drawn(self) -> trio.Event: ...


@frozen
class Kept(Generic[T]):
    """A cached result, or None before the first. Unless `is_current`, a newer one is on its way."""

    value: T | None
    is_current: bool


@define
class _Slot:
    value: Any = None
    bug: Exception | None = None
    mark: Hashable = None
    ended: float | None = None
    took: float = 0.0
    running: trio.Event | None = None

    async def idle(self) -> None:
        if self.running is not None:
            await self.running.wait()

    def is_due(self, mark: Hashable) -> bool:
        """Whether to begin the work now."""
        if self.running is not None:
            return False
        if self.ended is None:
            return True
        age = trio.current_time() - self.ended
        if self.mark == mark:
            return age > max(_LIFETIME_SECONDS, 20 * self.took)
        return self.took < _TIRING_SECONDS or age > 3 * self.took


async def kept(
    asker: Asker, name: Hashable, mark: Hashable, work: Callable[[], Awaitable[T]]
) -> Kept[T]:
    """Return the cached result of `work`, rerunning it if `mark` has changed or it has expired."""
    slot: _Slot = asker.env.shared((_Slot, name), _Slot)
    is_first = slot.ended is None and slot.running is None
    patience = _LONG_WAIT_SECONDS if asker.is_refresh or is_first else _SHORT_WAIT_SECONDS
    if slot.mark != mark and slot.took <= patience:
        with trio.move_on_after(patience):
            # Work that is under way may have begun before the change.
            await slot.idle()
            if slot.is_due(mark):
                _start(asker.env, slot, mark, work, after=None)
            await slot.idle()
    elif slot.is_due(mark):
        # Start after the page is rendered, since running alongside would slow the page down.
        _start(asker.env, slot, mark, work, after=asker.drawn)
    if bug := slot.bug:
        slot.bug = slot.mark = slot.ended = None
        raise bug
    return Kept(slot.value, slot.mark == mark)


def _start(
    env: Env,
    slot: _Slot,
    mark: Hashable,
    work: Callable[[], Awaitable[object]],
    after: trio.Event | None,
) -> None:
    done = slot.running = trio.Event()

    async def run() -> None:
        if after is not None:
            await after.wait()
        began = trio.current_time()
        try:
            slot.value = await work()
        except Exception as bug:
            # Saved for the next page that asks. Raised here, it would end the server.
            slot.bug = bug
        slot.mark, slot.ended, slot.running = mark, trio.current_time(), None
        slot.took = slot.ended - began
        done.set()

    env.background(run)
