"""Watching a project that states its own test command: all of it runs after each edit."""

from collections.abc import Callable
from pathlib import Path

import trio
from attrs import define, evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.operations.doubt.test_results.reported import reported_cases
from threadnote.operations.features.live.import_reports import ReportsImported, source_here
from threadnote.operations.features.live.own_command import (
    OwnCommand,
    RunProblem,
    is_allowed,
    own_command,
    run_own,
)
from threadnote.operations.fields import Cwd, as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live import report
from threadnote.pure.live.machine import State
from threadnote.pure.live.report import LiveStatus
from threadnote.pure.live.suite import Fault, Suite
from threadnote.pure.live.verdict import verdict_of
from threadnote.pure.outcome import Failure, Invalid, invalid

_LOOK_SECONDS = 0.4


@fallible
async def follow_command(
    ok: Ok[RunProblem],
    env: Env,
    root: Path,
    stated: OwnCommand,
    show: Callable[[ReportsImported | None], None],
) -> None:
    """Run the command now and after each edit, until it fails to run or is cancelled.

    `show` is given None as each run starts, and then its results.
    """

    async def mark() -> str:
        state = ok(await source_here(env, root))[1]
        return state.mark([it for it in state.blobs if f"{it}/".startswith(f"{stated.report}/")])

    while True:
        ran_on = await mark()
        show(None)
        # An edit to the command itself must be allowed again.
        show(ok(await run_own(env, root, ok(await own_command(env, root)) or stated)))
        while await mark() == ran_on:
            await env.time.sleep(_LOOK_SECONDS)


@define
class _Watch:
    """A client's watch over one project. It is on while it has a `scope`."""

    scope: trio.CancelScope | None = None
    running: bool = False
    errors: tuple[str, ...] = ()

    def show(self, done: ReportsImported | None) -> None:
        self.running, self.errors = done is None, done.errors if done else ()


def _watch_at(env: Env, root: Path) -> _Watch:
    return env.shared((_Watch, root), _Watch)


@frozen(kw_only=True)
class WatchCommand:
    stop: bool = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen
class CommandWatched:
    watching: bool


@operation(WatchCommand, "executes")
@fallible
async def watch_command(ok: Ok[Invalid], env: Env, request: WatchCommand) -> CommandWatched:
    """Run the project's own test command now and after each edit, in the background; or stop.

    $ threadnote watch
    """
    if env.repository is None:
        return ok(invalid("cwd", "is not in a git repository"))
    root = env.repository.root
    watch = _watch_at(env, root)
    if watch.scope:
        watch.scope.cancel()
    watch.scope, watch.running = None, False
    if request.stop:
        return CommandWatched(False)
    if (stated := ok(await own_command(env, root))) is None:
        return ok(invalid("", "The project no longer states a test command"))
    scope = watch.scope = trio.CancelScope()
    watch.show(None)

    async def follow() -> None:
        with scope:
            if isinstance(ended := await follow_command(env, root, stated, watch.show), Failure):
                watch.scope, watch.running = None, False
                watch.errors = (ended.failure().message,)

    env.background(follow)
    return CommandWatched(True)


@frozen(kw_only=True)
class CommandTests:
    """The results of a project's own test command, in the same form as pytest's."""

    stated: OwnCommand
    allowed: bool
    state: State
    status: LiveStatus


@fallible
async def command_tests(ok: Ok[RunProblem], env: Env) -> CommandTests | None:
    """Return the results of the repository's own test command, or None if it has none."""
    if env.repository is None or not (stated := ok(await own_command(env, env.repository.root))):
        return None
    root = env.repository.root
    watch, cases = _watch_at(env, root), ok(await reported_cases(env, root))
    errors = tuple(Fault(message=each) for each in watch.errors)
    state = State(suite=Suite(cases={it.id: it for it in cases}, errors=errors, collected=True))
    verdict, reason = verdict_of(state.suite)
    status = evolve(
        report.status(root, state),
        enabled=watch.scope is not None,
        running=watch.running,
        verdict=verdict,
        reason=reason if cases or errors else "its command has reported no tests yet",
    )
    allowed = ok(await is_allowed(env, root, stated))
    return CommandTests(stated=stated, allowed=allowed, state=state, status=status)
