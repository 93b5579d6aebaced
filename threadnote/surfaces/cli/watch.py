"""The `watch` command."""

import sys
from contextlib import suppress
from pathlib import Path

import click

from threadnote.effects.env import Env
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Problem
from threadnote.surfaces.cli import output
from threadnote.surfaces.cli.entry import run
from threadnote.surfaces.cli.options import examples_text, home_option, working_folder


@click.command(
    "watch",
    params=[home_option()],
    epilog=examples_text(["threadnote watch", "threadnote watch --python .venv/bin/python --json"]),
)
@click.argument(
    "folder",
    metavar="[DIR]",
    required=False,
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
)
@click.option("--python", metavar="EXE", help="The project's interpreter. By default it is found.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help="How long one test may take. By default 30, or less for one that is known to be quick.",
)
@click.option("--once", is_flag=True, help="Stop at the first verdict; exit 1 unless all passed.")
@click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each event.")
def watch(
    folder: Path | None, python: str | None, timeout: float | None, once: bool, as_json: bool
) -> None:
    """Run the pytest tests that each save affects, or the project's own test command.

    DIR is where you would run pytest; by default, the project that you are in.
    """
    from threadnote.operations.features.live.own_command import own_command
    from threadnote.operations.features.live.watchers import watcher_at, watcher_for
    from threadnote.surfaces.cli.live_screen import screen_for
    from threadnote.surfaces.cli.watch_command import watch_own

    @fallible
    async def follow(ok: Ok[Problem], env: Env) -> bool:
        repository = None if python else env.at(folder or working_folder()).repository
        if repository and (stated := ok(await own_command(env, repository.root))):
            return ok(await watch_own(env, repository.root, stated, once=once, as_json=as_json))
        found = ok(await watcher_for(env, folder or working_folder()))
        watcher = watcher_at(env, folder) if folder else found
        with watcher.subscribe() as events, suppress(BrokenPipeError):
            ok(await watcher.enable(python, timeout))
            with screen_for(watcher, as_json) as show:
                async for event in events:
                    show(event)
                    if once and event["event"] == "verdict":
                        return bool(event["verdict"] == "all_passed")
        return False

    sys.exit(0 if output.value_of(run(follow), as_json) else 1)
