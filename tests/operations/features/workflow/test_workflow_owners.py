"""One owner at a time: locks, leases, fencing, and writes whose outcome is unknown."""

from contextlib import asynccontextmanager

import pytest
import trio

import threadnote
from threadnote import Failure, Success
from threadnote.effects.store.service import StoreUnavailable
from threadnote.workflow import Graph, LeaseLost, Manager, Patch, Plugin, RunBusy, Secret


class Relay:
    """Another machine's way to the same store. `fault` may spoil a write after it has committed."""

    def __init__(self, store, fault=lambda: False):
        self.read, self.reserve = store.read, store.reserve
        self._write, self._fault = store.write, fault

    async def write(self, work):
        outcome = await self._write(work)
        if isinstance(outcome, Success) and self._fault():
            return Failure(StoreUnavailable("the server", "connection lost"))
        return outcome

    def close(self):
        pass


@asynccontextmanager
async def elsewhere(tn, tmp_path, **options):
    relay = Relay(tn.env.store, **options)
    async with threadnote.open(tmp_path / "other", store=relay, time=tn.env.time) as other:
        yield other


def signing(name, meanwhile=None):
    """A graph of one node, which signs its name after whatever happens in the meantime."""

    async def sign(ctx):
        if meanwhile:
            await meanwhile()
        return Patch("append", "data.by", name)

    return Graph("g").node("sign", sign)


async def test_a_run_in_hand_is_refused_to_everybody_else(tn, home, tmp_path, clock):
    async def rivals():
        async with threadnote.open(home, time=clock) as near, elsewhere(tn, tmp_path) as far:
            for client in (tn, near, far):
                assert await Manager(signing("rival"), client).resume("r") == Failure(RunBusy("r"))

    end = await Manager(signing("owner", rivals), tn).start(run_id="r")
    assert end.unwrap().ctx.data == {"by": ["owner"]}


@pytest.mark.parametrize("same_machine", [False, True])
async def test_an_owner_that_lost_its_lease_cannot_commit(tn, home, tmp_path, clock, same_machine):
    opened = threadnote.open(home, time=clock) if same_machine else elsewhere(tn, tmp_path)

    async def take_over():
        # A jump ends the lease without waking its owner, who may still win a round in real time.
        while isinstance(await Manager(signing("heir"), other).resume("r"), Failure):
            clock.jump(31)

    async with opened as other:
        assert await Manager(signing("old", take_over), tn).start(run_id="r") == Failure(
            LeaseLost("r")
        )
    end = (await Manager(signing("any"), tn).snapshot("r")).unwrap()
    assert (end.status, end.ctx.data) == ("completed", {"by": ["heir"]})


async def test_a_lease_is_renewed_while_a_node_runs(tn, clock):
    async def long_work():
        clock.advance(100)
        while (await tn.workflow_list()).unwrap().runs[0].lease_until <= clock.now():
            await trio.lowlevel.checkpoint()

    with trio.fail_after(30):
        end = await Manager(signing("owner", long_work), tn, lease=0.1).start()
    assert end.unwrap().status == "completed"


@pytest.mark.parametrize("node_returns", [True, False])
async def test_a_cancel_from_elsewhere_stops_the_owner(tn, tmp_path, node_returns):
    async def cancel():
        assert (await other.workflow_cancel("r")).unwrap().status == "cancelled"
        if not node_returns:
            await trio.sleep_forever()

    async with elsewhere(tn, tmp_path) as other:
        end = (await Manager(signing("owner", cancel), tn, lease=0.1).start(run_id="r")).unwrap()
    assert (end.status, end.version) == ("cancelled", 0)


async def test_no_write_is_doubled_when_every_one_is_retried_after_it_committed(tn, tmp_path):
    writes, effects = [], []

    def every_other():
        writes.append(1)
        return len(writes) % 2

    async def act(ctx):
        await ctx.once(f"effect {ctx.version}", lambda: effects.append(ctx.version))
        return Patch("append", "data.answers", await ctx.ask("?"))

    graph = Graph("g").parallel("p", {"a": act}).edge("p", "p", when=lambda ctx: ctx.version < 2)
    async with elsewhere(tn, tmp_path, fault=every_other) as shaky:
        manager = Manager(graph, shaky)
        assert (await manager.start(run_id="r")).unwrap().status == "paused"
        assert (await manager.resume("r", answer="one")).unwrap().status == "paused"
        assert (await shaky.workflow_answer("r", "two")).unwrap().status == "queued"
        assert (await manager.work(until_idle=True)).unwrap() == {"completed": 1}
        fork = (await manager.fork("r", patches=[Patch("append", "data.answers", 3)])).unwrap()
    assert (fork.version, fork.ctx.data, effects) == (3, {"answers": ["one", "two", 3]}, [0, 1])


async def test_a_store_that_is_down_does_not_fail_the_run(tn, tmp_path):
    down = []

    async def unplug():
        down.append(True)

    async with elsewhere(tn, tmp_path, fault=lambda: down) as shaky:
        outcome = await Manager(signing("first", unplug), shaky).start(run_id="r")
    assert isinstance(outcome.failure(), StoreUnavailable)
    assert (await tn.workflow_list()).unwrap().runs[0].status == "stopped"
    assert (await Manager(signing("second"), tn).resume("r")).unwrap().ctx.data == {"by": ["first"]}


async def test_a_worker_takes_its_own_graph_oldest_first_if_it_has_the_secrets(tn, clock):
    order = []

    async def note(ctx):
        order.append(ctx.run_id)
        assert ctx.run_id != "bad"

    manager, secrets = Manager(Graph("g").node("a", note), tn), {"key": Secret("k")}
    await Manager(Graph("foreign").node("a", note), tn).enqueue(run_id="foreign")
    for run_id in ["z", "locked", "bad", "a"]:
        clock.advance(1)
        await manager.enqueue(run_id=run_id, injected=secrets if run_id == "locked" else None)
    tally = await manager.work(concurrency=1, until_idle=True)
    assert (tally.unwrap(), order) == ({"completed": 2, "failed": 1}, ["z", "bad", "a"])
    assert (await manager.work(until_idle=True, injected=secrets)).unwrap() == {"completed": 1}
    assert "is a run of 'foreign'" in (await manager.resume("foreign")).failure().message


async def test_a_worker_that_is_stopped_puts_its_run_back(tn):
    async def stop():
        scope.cancel()
        await trio.sleep_forever()

    manager = Manager(signing("worker", stop), tn)
    await manager.enqueue(run_id="r")
    for _ in range(7):
        with trio.CancelScope() as scope:
            await manager.work()
        assert (await manager.snapshot("r")).unwrap().status == "queued"


async def test_a_run_at_a_node_that_is_gone_says_so(tn):
    await Manager(signing("old"), tn).enqueue(run_id="r")
    problem = (await Manager(Graph("g").node("new", print), tn).resume("r")).failure()
    assert "'sign', which is no longer a node" in problem.message


async def test_a_run_that_kills_worker_after_worker_is_failed_until_resumed(tn):
    async def leave():
        raise SystemExit

    manager = Manager(signing("worker", leave), tn)
    await manager.enqueue(run_id="r")
    for _ in range(5):
        with pytest.raises(SystemExit):
            await manager.work()
    assert (await manager.work(until_idle=True)).unwrap() == {"failed": 1}
    assert (await manager.snapshot("r")).unwrap().error.code == "workers_lost"
    assert (await Manager(signing("mended"), tn).resume("r")).unwrap().status == "completed"


async def test_deaths_do_not_add_up_while_a_run_gets_further(tn):
    async def branch(ctx, item):
        if item not in seen:
            seen.add(item)
            raise SystemExit

    seen = set()
    manager = Manager(Graph("g").map("m", branch, over="data.items", limit=1), tn)
    await manager.enqueue({"items": list(range(7))})
    for _ in range(7):
        with pytest.raises(SystemExit):
            await manager.work()
    assert (await manager.work(until_idle=True)).unwrap() == {"completed": 1}


async def test_an_exception_in_a_hook_reaches_the_caller_as_itself(tn):
    def before_node(ctx):
        if ctx.running == "p/a":
            raise KeyError("hook")

    graph = Graph("g").parallel("p", {"a": print}).use(Plugin("bad", before_node=before_node))
    with pytest.raises(KeyError, match="hook"):
        await Manager(graph, tn).start(run_id="r")
    assert (await Manager(graph, tn).snapshot("r")).unwrap().status == "stopped"


async def test_a_worker_that_may_not_write_stops_and_says_so(tn, home):
    await Manager(signing("a"), tn).enqueue(run_id="r")
    async with threadnote.open(home, read_only=True) as reader:
        with trio.fail_after(10):
            refused = await Manager(signing("a"), reader).work(until_idle=True)
    assert refused.failure().code == "forbidden"
