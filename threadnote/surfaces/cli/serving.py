"""The `mcp-server` command."""

import click

from threadnote.surfaces.cli.commands import examples_text, home_option, working_folder
from threadnote.surfaces.cli.entry import run
from threadnote.surfaces.mcp.toolsets import NAMES


def _split(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    names = [name for each in given for part in each.split(",") if (name := part.strip().lower())]
    if unknown := [name for name in names if name not in NAMES]:
        raise click.BadParameter(f"{unknown[0]!r} is not one of {', '.join(NAMES)}.")
    return names or ["core"]


@click.command(
    "mcp-server",
    params=[home_option()],
    epilog=examples_text(["claude mcp add threadnote -- threadnote mcp-server"]),
)
@click.option(
    "--toolset",
    "toolsets",
    multiple=True,
    envvar="THREADNOTE_MCP_TOOLSET",
    metavar="A,B",
    callback=_split,
    help=f"Which tools to offer, of {', '.join(NAMES)}. [default: core]",
)
def mcp_server(toolsets: list[str]) -> None:
    """Serve an agent over MCP, on stdin and stdout."""
    from threadnote.surfaces.mcp.stdio import serve_stdio

    run(lambda env: serve_stdio(env, toolsets, working_folder(), {}))
