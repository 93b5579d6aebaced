"""The `manage` command."""

import click

from threadnote.effects.env import Env
from threadnote.operations.features.sharing.background import fetch_in_background
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Problem
from threadnote.surfaces.cli import output
from threadnote.surfaces.cli.entry import run, until_interrupted
from threadnote.surfaces.cli.options import examples_text, home_option, json_option, working_folder

USUAL_PORT = 8737


@click.command(
    params=[json_option(), home_option()],
    epilog=examples_text(["threadnote manage", "threadnote manage --port 0 --no-browser --json"]),
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    help=f"0 is any free port. By default {USUAL_PORT} if it is free, so that bookmarks last.",
)
@click.option("--browser/--no-browser", default=True, help="Open it in your browser.")
def manage(port: int | None, browser: bool, as_json: bool) -> None:
    """See and correct what your agents believe, in your browser.

    It also serves every operation over HTTP, to this machine only, until Ctrl-C.
    """
    ended = run(lambda env: _serve(env, USUAL_PORT if port is None else port, browser, as_json))
    if port is None and ended.failure().code == "port_unavailable":
        ended = run(lambda env: _serve(env, 0, browser, as_json))
    output.fail(ended.failure(), as_json)


@fallible
async def _serve(ok: Ok[Problem], env: Env, port: int, browser: bool, as_json: bool) -> None:
    """Serve the manager until interrupted. Returns only if it cannot serve."""
    from threadnote.effects.browser import open_in_browser
    from threadnote.effects.http_server import LOOPBACK, listening
    from threadnote.operations.notes.projects import list_projects
    from threadnote.surfaces.web.addresses import address
    from threadnote.surfaces.web.app import build_app

    cwd = working_folder()
    here = ok(await list_projects(env, limit=1, cwd=cwd)).here
    token = env.ids.hex(48)
    async with listening(build_app(env, token, cwd), port) as bound:
        url = f"http://{LOOPBACK}:{ok(bound)}"
        fetch_in_background(env)
        link = url + address("/", project=here, token=token)
        if as_json:
            output.print_json({"url": url, "token": token}, indent=None)
        else:
            click.echo(f"The manager is at {link}\nStop with Ctrl-C.")
        if browser and not await open_in_browser(link, env.settings.variables):
            click.echo("No browser could be opened, so open the address yourself.", err=True)
        await until_interrupted()
