"""The wall clock is set years ahead or back, as a dead battery or a restored machine would."""

from datetime import timedelta

import pytest

from tests.faults.world import WRITES
from threadnote import Failure, Success
from threadnote.operations.catalog import LISTED
from threadnote.pure.shape import fields_of

YEAR = timedelta(days=365)
each_jump = pytest.mark.parametrize("years", [-60, -1, 200])


@each_jump
async def test_every_plain_read_answers_and_destroys_nothing(world, years):
    world.restore()
    sandbox, before = world.sandbox(), world.rows()["notes"]
    sandbox.time.jump(years * YEAR)
    async with world.client(sandbox) as tn:
        for entry in LISTED.values():
            operation = entry.operation
            needs = any(field.required for field in fields_of(operation.request))
            if operation.access != "reads" or operation.local or needs:
                continue
            if isinstance(outcome := await getattr(tn, entry.attribute)(), Failure):
                assert outcome.failure().blame in ("request", "missing"), entry.name
        assert (await tn.recall("helm")).unwrap().results[0].id == world.made.helm
    assert world.rows()["notes"] == before


@each_jump
async def test_no_write_made_under_a_wrong_clock_spoils_a_pack(world, years):
    """A pack is refused if a history runs backwards, so it checks the dates of every note."""
    world.restore()
    sandbox = world.sandbox()
    async with world.client(sandbox) as tn:
        for number, name in enumerate(it for it in WRITES if not LISTED[it].operation.local):
            sandbox.time.jump((-1) ** number * years * YEAR)
            if not name.startswith("forget"):
                await world.write(tn, name)
        (await tn.export_pack(f"{years}.tnpack")).unwrap()
        assert isinstance(await tn.import_pack(f"{years}.tnpack", dry_run=True), Success)


@each_jump
def test_what_was_written_under_a_wrong_clock_gives_way_once_it_is_right(memory, clock, years):
    memory.remember("Deploys use kubectl", topic="deploys")
    clock.jump(years * YEAR)
    note = memory.remember("Deploys use helm", topic="deploys")
    memory.remember("Carts last two hours")
    memory.handoff("Old task", project="shop")
    clock.jump(-years * YEAR + timedelta(minutes=1))
    assert memory.recall("carts").results
    memory.remember("Deploys use argo", topic="deploys")
    memory.handoff("New task", project="shop")
    assert [hit.excerpt for hit in memory.recall("deploys").results] == ["Deploys use argo"]
    times = [revision.at for revision in memory.history(note.id).revisions]
    assert times == sorted(times)
    assert "New task" in repr(memory.brief(project="shop"))
