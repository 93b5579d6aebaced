"""One project's live testing: it feeds messages to `update`, and carries out the effects."""

from collections.abc import Iterator, Sequence
from contextlib import aclosing, contextmanager
from pathlib import Path

import trio

from threadnote.effects.env import Env
from threadnote.effects.live.interpreter import PythonNotFound, find_python
from threadnote.effects.live.process import Workers, open_workers
from threadnote.effects.live.scanning import own_output_files, scan
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.test_results.storage import load_policies, load_suite, save_suite
from threadnote.operations.features.live.runner import RunDriver
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live import events
from threadnote.pure.live import machine as m
from threadnote.pure.live.policy import CATEGORIES
from threadnote.pure.live.query import Query
from threadnote.pure.live.suite import Suite
from threadnote.pure.live.tree import FOLDER, Tree
from threadnote.pure.live.update import update
from threadnote.pure.outcome import Failure, Success

_MOST_EVENTS_BEHIND = 100_000
# Notifications miss what lies outside the root, and on some file systems everything.
_RESCAN_SECONDS = 1.0
_LONGEST_REST_SECONDS = 30.0
_MOST_SCANNING_SHARE = 0.02
# Beside a shorter run, starting one more worker would delay the verdict noticeably.
_LONG_RUN_SECONDS = 3.0


class Watcher:
    """Runs one project's live tests once enabled. It stops, with its workers, at client close."""

    def __init__(self, env: Env, root: Path) -> None:
        self.root = root
        self.state = m.State()
        self.timeout: float | None = None
        self.unsaved: StoreProblem | None = None
        self._env = env
        self._saved: tuple[Suite, str | None] = (Suite(), None)
        self._tree = Tree()
        self._without = {str(env.settings.home.resolve()), *own_output_files(root)}
        self._subscribers: set[trio.MemorySendChannel[m.Event]] = set()
        self._updating, self._scanning, self._running = trio.Lock(), trio.Lock(), trio.Lock()
        self._switching = trio.Lock()
        self._moved = trio.Event()
        self._life, self._run = trio.CancelScope(), trio.CancelScope()
        self._stopped = trio.Event()
        self._stopped.set()
        self._tasks: tuple[trio.Nursery, Workers] | None = None

    @property
    def enabled(self) -> bool:
        return self.state.enabled

    @contextmanager
    def subscribe(self) -> Iterator[trio.MemoryReceiveChannel[m.Event]]:
        """Subscribe to all later events. A subscriber that falls far behind is disconnected."""
        send, receive = trio.open_memory_channel[m.Event](_MOST_EVENTS_BEHIND)
        self._subscribers.add(send)
        try:
            yield receive
        finally:
            self._subscribers.discard(send)

    @fallible
    async def enable(
        self,
        ok: Ok[PythonNotFound | StoreProblem],
        python: str | None = None,
        timeout: float | None = None,
        only: Query | None = None,
    ) -> None:
        """Turn live testing on, or restart it if `python` differs. `only` limits what runs."""
        async with self._switching:
            saved, policies = ok(
                await self._env.store.read(
                    lambda tx: (load_suite(tx, self.root), load_policies(tx, self.root))
                )
            )
            worked_before = saved[0].python if saved[0].cases else None
            last = self.state.suite.python if self.enabled else worked_before
            found = ok(find_python(self.root, python, self._env.settings.variables, last))
            self.timeout = timeout or self.timeout
            if not self.enabled or found != last:
                await self._stop()
                self._saved, self._tree = saved, saved[0].tree
                await self.tell(
                    m.Enabled(suite=saved[0], python=found, policies=policies, only=only)
                )
            return

    async def disable(self) -> None:
        """Turn live testing off, and wait until every worker process has ended."""
        async with self._switching:
            await self._stop()

    async def _stop(self) -> None:
        await self.tell(m.Disabled())
        await self._stopped.wait()

    async def settle(self) -> None:
        """Wait until the verdict on the files as they are now has been given."""
        await self.look()
        while self.state.busy or self._updating.locked():
            await self._moved.wait()

    async def look(self, only: Sequence[str] = ()) -> None:
        """Scan for edits now, without waiting for a notification."""
        async with self._scanning:
            if self.enabled and self._tasks is not None:
                await self.tell(m.Scanned(await self._scan(only)))

    async def tell(self, message: m.Message) -> Sequence[m.Effect]:
        """Update the state and carry out the effects. Cancellation waits until that is done."""
        with trio.CancelScope(shield=True):
            async with self._updating:
                self.state, effects = update(self.state, message)
                for effect in effects:
                    await self._carry_out(effect)
            self._moved.set()
            self._moved = trio.Event()
        return effects

    async def _carry_out(self, effect: m.Effect) -> None:
        match effect:
            case m.Announce(event):
                self._publish(event)
            case m.Save():
                await self._save()
            case m.Watch(True):
                self._life, self._stopped = trio.CancelScope(), trio.Event()
                self._env.background(self._live)
            case m.Watch(False):
                self._life.cancel()
            case m.Start() if self._tasks is not None:
                nursery, workers = self._tasks
                self._run.cancel()
                self._run = trio.CancelScope()
                nursery.start_soon(self._perform, effect, self.state.suite, workers, self._run)
            case m.Execute(node_ids) if self._tasks is not None and not self.state.only_wanted:
                await self._prepare_during_run(self._tasks[1], node_ids)

    def _publish(self, event: m.Event) -> None:
        for subscriber in list(self._subscribers):
            try:
                subscriber.send_nowait(event)
            except (trio.WouldBlock, trio.BrokenResourceError):
                self._subscribers.discard(subscriber)
                subscriber.close()

    async def _save(self) -> None:
        suite, mark = self.state.suite, self._env.ids.hex(12)

        def work(tx: Transaction) -> Success[None]:
            save_suite(tx, self.root, suite, mark, self._saved)
            return Success(None)

        match await self._env.store.write(work):
            case Failure(problem):
                self.unsaved = problem
                self._publish(events.notice(f"Results were not stored. {problem.message}").event)
            case _:
                self.unsaved, self._saved = None, (suite, mark)

    async def _scan(self, only: Sequence[str] = ()) -> Tree:
        outside = self.state.suite.outside
        self._tree = await scan(
            self.root, self._tree, outside=outside, without=self._without, only=only
        )
        return self._tree

    async def _live(self) -> None:
        python, variables = self.state.suite.python or "", self._env.settings.variables
        try:
            with self._life:
                async with (
                    open_workers(self.root, python, variables) as workers,
                    trio.open_nursery() as nursery,
                ):
                    self._tasks = nursery, workers
                    await self.look()
                    await (trio.sleep_forever if self.state.only_wanted else self._follow_saves)()
        finally:
            self._tasks = None
            self._stopped.set()

    async def _follow_saves(self) -> None:
        from threadnote.effects.live.notifications import saves

        while True:
            folders, tree, next_scan = _folders_of(self._tree), self._tree, 0.0
            async with aclosing(saves(self.root, folders)) as batches:
                async for paths in batches:
                    if saved := [p for p in paths if str(self.root / p) not in self._without]:
                        await self.look(saved)
                    if self._env.time.monotonic() >= next_scan:
                        next_scan = await self._look_everywhere()
                    # A folder that was replaced has lost its watch, and a new one has none yet.
                    moved = tree is not (tree := self._tree) and _folders_of(tree) != folders
                    if moved or paths & folders:
                        break

    async def _look_everywhere(self) -> float:
        """Pick up changes that notifications miss, and return the time of the next full scan."""
        started = self._env.time.monotonic()
        await self.look()
        rest = (self._env.time.monotonic() - started) / _MOST_SCANNING_SHARE
        # Another process may have set a policy.
        stored = await self._env.store.read(lambda tx: load_policies(tx, self.root))
        for category in CATEGORIES:
            policy = stored.value_or(self.state.policies).get(category)
            if policy is not None and policy != self.state.policies.get(category):
                await self.tell(m.PolicySet(category, policy))
        return started + min(max(_RESCAN_SECONDS, rest), _LONGEST_REST_SECONDS)

    async def _perform(
        self, start: m.Start, suite: Suite, workers: Workers, scope: trio.CancelScope
    ) -> None:
        """Carry out one run, under a lock so that a cancelled run ends before the next begins."""
        with scope:
            async with self._running:
                run = RunDriver(
                    self._env.time,
                    self.root,
                    workers,
                    suite,
                    start.generation,
                    self.timeout,
                    self.tell,
                )
                errors = await run.session(start.first)
                async with self._scanning:
                    await self.tell(m.Ended(start.generation, await self._scan(), errors))
                if not self.state.only_wanted:
                    await self._prepare(workers)

    async def _prepare_during_run(self, workers: Workers, node_ids: Sequence[str]) -> None:
        """Start the next save's workers while these tests run, if that takes long enough."""
        suite = self.state.suite
        await workers.prepare("scout", suite.tree, suite.libraries)
        if sum(suite.cases[each].seconds for each in node_ids) > _LONG_RUN_SECONDS:
            await workers.prepare("fresh", suite.tree)

    async def _prepare(self, workers: Workers) -> None:
        suite = self.state.suite
        await workers.prepare("scout", suite.tree, suite.libraries)
        await workers.prepare("fresh", suite.tree)
        if workers.can_wait and suite.collected and not (suite.errors or self.state.busy):
            await workers.prepare("collected", suite.tree)


def _folders_of(tree: Tree) -> set[str]:
    return {path for path, version in tree.files.items() if version.digest == FOLDER}
