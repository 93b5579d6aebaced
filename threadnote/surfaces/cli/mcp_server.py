"""The `mcp-server` command."""

from pathlib import Path
from typing import Any

import click

from threadnote.surfaces.cli.options import examples_text, home_option, working_folder
from threadnote.surfaces.cli.signals import exiting_on_signals
from threadnote.surfaces.mcp.opening import generated_listing, open_on_stdio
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
@click.option(
    "--replies",
    type=click.Choice(["text", "full"]),
    help="text: a few words for a model. full: structured content too, for programs. "
    "[default: text for Claude Code and Codex, else full]",
)
@click.option(
    "--viz",
    type=click.Choice(["auto", "always", "never"]),
    default="auto",
    show_default=True,
    help="atoms: draw a graph when a call asks, on every atom, or never.",
)
@click.option(
    "--mode",
    type=click.Choice(["fast", "full", "both"]),
    default="both",
    show_default=True,
    help="atoms: offer AoT-fast, AoT-full or both.",
)
@click.option(
    "--max-depth",
    type=click.IntRange(min=1),
    help="atoms: the depth at which reasoning should end. [default: 3 fast, 5 full]",
)
@click.option(
    "--output-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="atoms: where review pages go. [default: reasoning/ in the home]",
)
@click.option(
    "--downloads-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="atoms: where to look for a review saved as a file. [default: ~/Downloads]",
)
# Atom of Thoughts' event log options, accepted so that its existing configurations still start.
@click.option("--events-path", hidden=True)
@click.option("--no-tui-events", is_flag=True, hidden=True, expose_value=False)
def mcp_server(toolsets: list[str], events_path: str | None, **options: Any) -> None:
    """Serve an agent over MCP, on stdin and stdout."""
    if events_path:
        click.echo("No event log is written; see graphs with `threadnote reason show`.", err=True)
    with exiting_on_signals():
        # The generated listings have the tools of both modes.
        listing = generated_listing(toolsets) if options["mode"] == "both" else None
        opened = open_on_stdio(listing, options["replies"]) if listing else None
        # Imported only now, so that the client has a generated listing before any of this loads.
        from threadnote.surfaces.cli.entry import run
        from threadnote.surfaces.mcp.launch import serve_agent

    run(lambda env: serve_agent(env, toolsets, working_folder(), options, opened))
