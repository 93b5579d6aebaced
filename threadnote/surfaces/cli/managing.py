"""The `manage` command."""

import click
import trio

from threadnote.effects.env import Env
from threadnote.operations.sharing.background import fetch_in_background
from threadnote.pure.outcome import Failure, Problem, Success
from threadnote.surfaces.cli import output
from threadnote.surfaces.cli.commands import examples_text, home_option, json_option, working_folder
from threadnote.surfaces.cli.entry import run


@click.command(
    params=[json_option(), home_option()],
    epilog=examples_text(["threadnote manage", "threadnote manage --port 0 --no-browser --json"]),
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="By default, any free port on loopback.",
)
@click.option("--browser/--no-browser", default=True, help="Open it in your browser.")
def manage(port: int, browser: bool, as_json: bool) -> None:
    """Serve every operation over HTTP, to this machine only, until Ctrl-C."""
    output.fail(run(lambda env: _serve(env, port, as_json)), as_json)


async def _serve(env: Env, port: int, as_json: bool) -> Problem:
    """Returns only if it cannot serve."""
    from threadnote.effects.http_server import LOOPBACK, listening
    from threadnote.surfaces.web.app import build_app

    if isinstance(opened := await env.store.read(lambda _: None), Failure):
        return opened.failure()
    fetch_in_background(env)
    token = env.ids.hex(48)
    async with listening(build_app(env, token, working_folder()), port) as bound:
        if isinstance(bound, Success):
            url = f"http://{LOOPBACK}:{bound.unwrap()}"
            if as_json:
                output.print_json({"url": url, "token": token}, indent=None)
            else:
                click.echo(f"Serving {url} with the token {token}\nStop with Ctrl-C.")
            await trio.sleep_forever()
    return bound.failure()
