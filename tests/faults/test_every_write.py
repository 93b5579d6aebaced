"""Every operation that writes: cancelled at each checkpoint, and failed at each call it makes.

A write must leave the store as it was or as it would have, unless it is one of those that work in
steps. Then sending it again must finish the job.
"""

import os
from collections import Counter
from functools import partial
from itertools import count

import pytest

from tests.faults.world import WRITES
from threadnote import Failure, Success
from threadnote.operations.catalog import LISTED
from threadnote.operations.flows.setup.store_checks import check_store
from threadnote.testing import cancelled_at

THOROUGH = os.environ.get("HYPOTHESIS_PROFILE") == "thorough"
# It needs an installed language model.
LEFT_OUT = {"local_ai_enable"}
IN_STEPS = {"viking_push", "viking_pull"}
each_write = pytest.mark.parametrize("name", WRITES)


def test_no_write_is_forgotten_here():
    writes = {name for name, entry in LISTED.items() if entry.operation.access == "writes"}
    # lint counts as executing, for its reader, but it also writes files.
    assert (writes | {"lint"}) - LEFT_OUT == WRITES.keys()


class Trials:
    """Runs one write again and again from the same start, and judges what each attempt left."""

    def __init__(self, world, name):
        self.world, self.name = world, name
        self.local = LISTED[name].operation.local
        # Each trial of these starts dozens of git processes, so the quick profile samples them.
        self.sampled = name.startswith("share_") and not THOROUGH

    async def undisturbed(self):
        """Learn the end to aim for. Gives the calls that the write makes."""
        self.world.restore()
        self.before, sandbox = self.world.rows(), self.world.sandbox()
        async with self.world.client(sandbox) as tn:
            sandbox.faults.calls.clear()
            outcome = await self.world.write(tn, self.name)
            calls = list(sandbox.faults.calls)
            await self.follow_up(tn)
        assert isinstance(outcome, Success), outcome.failure().message
        self.done, self.outline = self.world.rows(), self.world.outline()
        return calls

    async def follow_up(self, tn):
        # A conflict can be settled only once. If its push was cut short, the next sync sends it.
        if self.name == "share_conflict_resolve":
            (await tn.share_sync()).unwrap()

    async def disturbed(self, attempt):
        """`attempt(tn, faults)` gives the write's outcome, or None if it was cancelled."""
        self.world.restore()
        sandbox = self.world.sandbox()
        async with self.world.client(sandbox) as tn:
            outcome = await attempt(tn, sandbox.faults)
        if isinstance(outcome, Failure):
            assert outcome.failure().message
        if not self.local and self.name not in IN_STEPS:
            acknowledged = isinstance(outcome, Success)
            assert self.world.rows() in [self.done, *([] if acknowledged else [self.before])]
            return
        sandbox.faults.clear()
        async with self.world.client(sandbox) as tn:
            again = await self.world.write(tn, self.name)
            await self.follow_up(tn)
            assert self.world.outline() == self.outline, again
            assert [it for it in await check_store(tn.env) if it.state != "ok"] == []
        assert not list(self.world.home.glob(".threadnote-*"))


@each_write
async def test_cancelled_at_each_checkpoint(world, name):
    trials, cancelled = Trials(world, name), True
    await trials.undisturbed()

    async def attempt(tn, _):
        nonlocal cancelled
        outcomes = [None]

        async def write():
            outcomes.append(await world.write(tn, name))

        cancelled = await cancelled_at(checkpoint, write)
        return outcomes[-1]

    for checkpoint in (8**n for n in count(2)) if trials.sampled else count():  # noqa: B007
        await trials.disturbed(attempt)
        if not cancelled:
            break


@each_write
@pytest.mark.parametrize("after", [False, True], ids=["refused", "answer lost"])
async def test_failed_at_each_call(world, name, after):
    trials = Trials(world, name)
    if trials.sampled:
        pytest.skip(
            "in `make thorough`; tests/operations/features/sharing fails the main ones at each step"
        )
    calls = await trials.undisturbed()

    async def attempt(call, nth, tn, faults):
        faults.fail(call, nth=nth, after=after)
        return await world.write(tn, name)

    for call, times in Counter(calls).items():
        if THOROUGH or call == "store.write" or not (trials.local or after):
            for nth in range(1, times + 1):
                await trials.disturbed(partial(attempt, call, nth))
