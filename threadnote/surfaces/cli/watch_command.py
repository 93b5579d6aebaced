"""`watch` in a project that states its own test command: all of it runs after each edit."""

from pathlib import Path

from threadnote.effects.env import Env
from threadnote.operations.features.live.import_reports import ReportsImported, source_here
from threadnote.operations.features.live.own_command import OwnCommand, own_command, run_own
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Problem
from threadnote.surfaces.cli import output
from threadnote.surfaces.presenters import lines_of

_LOOK_SECONDS = 0.4


@fallible
async def follow_command(
    ok: Ok[Problem], env: Env, root: Path, stated: OwnCommand, *, once: bool, as_json: bool
) -> bool:
    """Whether all passed, if it is run `once`."""

    async def mark() -> str:
        state = ok(await source_here(env, root))[1]
        return state.mark([it for it in state.blobs if f"{it}/".startswith(f"{stated.report}/")])

    while True:
        ran_on = await mark()
        # An edit to the command itself must be allowed again.
        done = ok(await run_own(env, root, ok(await own_command(env, root)) or stated))
        verdict = _show(done, as_json)
        if once:
            return verdict == "all_passed"
        while await mark() == ran_on:
            await env.time.sleep(_LOOK_SECONDS)


def _show(done: ReportsImported, as_json: bool) -> str:
    whole = "all_passed" if done.ok and done.passed else "incomplete"
    verdict = "some_failed" if done.failed else whole
    if not as_json:
        output.echo_lines(lines_of("live", done))
        return verdict
    for each in done.failures:
        output.print_json({"event": "test", "id": each, "outcome": "failed"}, indent=None)
    said = {"verdict": verdict, "failed": done.failures, "errors": done.errors}
    output.print_json({"event": "verdict", **said}, indent=None)
    return verdict
