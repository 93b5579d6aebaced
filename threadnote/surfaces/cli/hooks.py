"""The commands behind an agent's hooks: one answers an event, and one keeps the home loaded."""

from pathlib import Path

import click

from threadnote.surfaces.cli.entry import run
from threadnote.surfaces.cli.options import examples_text, home_option


def _unchecked_home_option() -> click.Option:
    option = home_option()
    option.type = click.Path(readable=False, path_type=Path)
    return option


# It accepts any arguments, because a usage error exits 2, which Claude Code reads as "block".
@click.command(
    params=[_unchecked_home_option()],
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
    epilog=examples_text(["threadnote install claude --with-hooks --apply"]),
)
def hook() -> None:
    """Answer an event of an agent's client, given on stdin.

    `install --with-hooks` writes it, with --client and --event.
    """
    from threadnote import hook

    context = click.get_current_context()
    home = ["--home", str(context.meta["home"])] if "home" in context.meta else []
    hook.main([*context.args, *home])


@click.command(params=[home_option()], epilog=examples_text(["threadnote stop"]))
def resident() -> None:
    """Keep this home loaded for its hooks, which start this by themselves."""
    from threadnote.surfaces.hooks.resident import reside

    run(reside)
