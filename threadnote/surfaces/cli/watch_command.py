"""`watch` in a project that states its own test command: all of it runs after each edit."""

from pathlib import Path

from threadnote.effects.env import Env
from threadnote.operations.features.live.command_watch import follow_command
from threadnote.operations.features.live.import_reports import ReportsImported
from threadnote.operations.features.live.own_command import OwnCommand, run_own
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Problem
from threadnote.surfaces.cli import output
from threadnote.surfaces.presenters import lines_of


@fallible
async def watch_own(
    ok: Ok[Problem], env: Env, root: Path, stated: OwnCommand, *, once: bool, as_json: bool
) -> bool:
    """Run the project's test command after each edit, or just `once`.

    Returns True only if it was run `once` and every test passed.
    """

    def show(done: ReportsImported | None) -> None:
        if done:
            _show(done, as_json)

    if once:
        return _show(ok(await run_own(env, root, stated)), as_json) == "all_passed"
    ok(await follow_command(env, root, stated, show))
    return False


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
