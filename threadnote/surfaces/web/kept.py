"""Slow answers that pages keep between visits, for as long as what they rest on is unchanged.

A page waits a moment for a new answer. If that takes longer, it shows the last one, says so, and
the browser asks again.
"""

from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Generic, TypeVar

import trio
from attrs import define, frozen

from threadnote.effects.env import Env

T = TypeVar("T")

_FIRST_WAIT_SECONDS = 3.0
_WAIT_SECONDS = 1.0
# A mark cannot cover everything: a note can expire, and an ignored file can change.
_LIFETIME_SECONDS = 60.0
# After slow work, this many times as long passes before it is done again.
_REST = 3


@frozen
class Kept(Generic[T]):
    """An answer, or None before the first. Unless it `is_current`, a newer one is on its way."""

    value: T | None
    is_current: bool


@define
class _Slot:
    value: Any = None
    bug: Exception | None = None
    mark: Hashable = None
    ended: float = 0.0
    took: float = 0.0
    running: trio.Event | None = None


async def kept(
    env: Env, name: Hashable, mark: Hashable, work: Callable[[], Awaitable[T]]
) -> Kept[T]:
    """The answer of `work`, which is run again only if `mark` is not the one that it last had."""
    slot: _Slot = env.shared((_Slot, name), _Slot)
    age, is_slow = trio.current_time() - slot.ended, slot.took > _WAIT_SECONDS
    if slot.mark == mark:
        if age > max(_LIFETIME_SECONDS, 20 * slot.took):
            _start(env, slot, mark, work)
    elif is_slow:
        if age > _REST * slot.took:
            _start(env, slot, mark, work)
    else:
        with trio.move_on_after(_WAIT_SECONDS if slot.ended else _FIRST_WAIT_SECONDS):
            # Work that is under way may have begun before the change.
            if slot.running:
                await slot.running.wait()
            if slot.mark != mark:
                await _start(env, slot, mark, work).wait()
    if bug := slot.bug:
        slot.bug = slot.mark = None
        raise bug
    return Kept(slot.value, slot.mark == mark)


def _start(
    env: Env, slot: _Slot, mark: Hashable, work: Callable[[], Awaitable[object]]
) -> trio.Event:
    """Begin the work unless it is under way, and give the event of its end."""
    if slot.running:
        return slot.running
    done = slot.running = trio.Event()

    async def run() -> None:
        began = trio.current_time()
        try:
            slot.value = await work()
        except Exception as bug:
            # It belongs to the page that asks next. Raised here, it would end the server.
            slot.bug = bug
        slot.mark, slot.ended, slot.running = mark, trio.current_time(), None
        slot.took = slot.ended - began
        done.set()

    env.background(run)
    return done
