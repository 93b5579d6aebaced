"""The `help` and `completion` commands, and the front page of `--help`."""

from collections.abc import Mapping

import click

from threadnote.surfaces.cli.options import examples_text

# Each command's summary is repeated here in one line, so that
# the front page fits a screen and loads no operation.
FRONT_PAGE: Mapping[str, Mapping[str, str]] = {
    "Notes (name one by its id, the start of its id, its topic or its URI)": {
        "remember": "Store a note.",
        "search, recall": "Find the notes that answer a question.",
        "show, read": "Show one note, whole.",
        "list": "List notes.",
        "edit": "Change a note in your editor.",
        "archive": "Take a note out of recall, and keep it.",
        "forget": "Erase a note for good.",
    },
    "Keeping them true": {
        "lint": "Find what has become false in CLAUDE.md and AGENTS.md.",
        "status": "Show what needs your attention here.",
        "check": "List the notes that changes to the code put in doubt.",
        "verify": "Have a reader settle the notes that need a look.",
        "confirm": "Say that notes still hold.",
        "feedback": "Say that a note helped, or is wrong.",
        "conflicts": "Find and settle notes that contradict each other.",
    },
    "With your agents": {
        "init": "Set up this repository: agents, docs and their memory so far.",
        "install": "Connect every agent that you have.",
        "handoff": "Record where the work stands.",
        "brief": "Show what an agent is told when it starts.",
        "manage": "See and correct their notes, in your browser.",
        "doctor": "Find what is wrong with the set-up.",
        "help all": "List every command: teams, live tests, import and more.",
    },
}


@click.command("help", epilog=examples_text(["threadnote help all", "threadnote help share sync"]))
@click.argument("words", metavar="[all | COMMAND...]", nargs=-1)
@click.pass_context
def help_command(ctx: click.Context, words: tuple[str, ...]) -> None:
    """Explain one command, or list them all."""
    root = ctx.find_root()
    if words == ("all",):
        ctx.meta["help_all"] = True
        click.echo(root.get_help())
    else:
        root.command.main([*words, "--help"], root.info_name)


_COMPLETION_EXAMPLES = [
    'eval "$(threadnote completion bash)"',
    "threadnote completion fish > ~/.config/fish/completions/threadnote.fish",
]


@click.command(epilog=examples_text(_COMPLETION_EXAMPLES))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that turns on tab completion."""
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(
        completer(ctx.find_root().command, {}, "threadnote", "_THREADNOTE_COMPLETE").source()
    )
