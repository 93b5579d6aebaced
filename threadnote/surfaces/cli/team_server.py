"""The `serve` command."""

from collections.abc import Sequence

import click

from threadnote.effects.env import Env
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Problem
from threadnote.surfaces.cli import output
from threadnote.surfaces.cli.entry import run, until_interrupted
from threadnote.surfaces.cli.options import examples_text, home_option, json_option


@click.command(
    params=[json_option(), home_option()],
    epilog=examples_text(
        [
            "threadnote serve --allow-host notes.example.com",
            "threadnote serve --host 0.0.0.0 --port 8750",
        ]
    ),
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8750,
    show_default=True,
    help="With 0, any free one.",
)
@click.option(
    "--allow-host",
    "allowed",
    multiple=True,
    metavar="NAME",
    help="A name that callers reach it by, such as a proxy's. Others are then refused.",
)
def serve(host: str, port: int, allowed: Sequence[str], as_json: bool) -> None:
    """Serve a team over HTTP: MCP and the JSON API.

    Each caller needs a token from `threadnote token create`. The server speaks plain HTTP, so put
    a proxy with TLS in front of it.
    """
    output.fail(run(lambda env: _serve(env, host, port, allowed, as_json)).failure(), as_json)


@fallible
async def _serve(
    ok: Ok[Problem], env: Env, host: str, port: int, allowed: Sequence[str], as_json: bool
) -> None:
    """Run the team server until interrupted. Returns only if it cannot serve."""
    from threadnote.effects.http_server import listening
    from threadnote.operations.features.fleet.tokens import list_tokens
    from threadnote.surfaces.team.app import names_for, team_app

    tokens = ok(await list_tokens(env)).tokens
    async with team_app(env, names_for(host, allowed)) as app, listening(app, port, host) as bound:
        url = f"http://{f'[{host}]' if ':' in host else host}:{ok(bound)}"
        if as_json:
            output.print_json({"url": url, "mcp": f"{url}/mcp"}, indent=None)
        else:
            click.echo(f"Serving MCP at {url}/mcp and the API at {url}/api. Stop with Ctrl-C.")
        if all(token.revoked_at for token in tokens):
            env.console.say("Nobody has a token yet. Make one with `threadnote token create`.")
        await until_interrupted()
