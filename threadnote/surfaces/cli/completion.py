"""The `completion` command."""

import click
from click.shell_completion import get_completion_class

from threadnote.surfaces.cli.commands import examples_text

_EXAMPLES = [
    'eval "$(threadnote completion bash)"',
    "threadnote completion fish > ~/.config/fish/completions/threadnote.fish",
]


@click.command(epilog=examples_text(_EXAMPLES))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that turns on tab completion."""
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(
        completer(ctx.find_root().command, {}, "threadnote", "_THREADNOTE_COMPLETE").source()
    )
