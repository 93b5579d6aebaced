"""The tree of commands. Only the command that was asked for is ever built."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import click

from threadnote.operations.catalog import LISTED
from threadnote.operations.listing import listed
from threadnote.surfaces.cli import spellings
from threadnote.surfaces.cli.help import FRONT_PAGE, completion, help_command
from threadnote.surfaces.cli.options import home_option, variable_option
from threadnote.version import __version__

# Hand-written commands (those that do more than run one operation), by section of `help all`.
_HAND_WRITTEN = {
    "Notes": ("edit",),
    "Live tests": ("watch",),
    "Optional AI": ("local-ai model switch",),
    "Servers, hooks and shell": (
        "mcp-server",
        "manage",
        "serve",
        "hook",
        "resident",
        "completion",
        "help",
    ),
}


class _Entry(NamedTuple):
    section: str
    build: Callable[[], click.Command]


def _of_operation(entry: listed[..., Any, Any]) -> click.Command:
    from threadnote.surfaces.cli.commands import command_for

    return command_for(entry)


def _hand_written(name: str) -> click.Command:
    """Import one hand-written command, so that the others cost nothing at start-up."""
    match name:
        case "edit":
            from threadnote.surfaces.cli.edit import edit

            return edit
        case "watch":
            from threadnote.surfaces.cli.watch import watch

            return watch
        case "local-ai model switch":
            from threadnote.surfaces.cli.model_switch import switch

            return switch
        case "mcp-server":
            from threadnote.surfaces.cli.mcp_server import mcp_server

            return mcp_server
        case "manage":
            from threadnote.surfaces.cli.manage import manage

            return manage
        case "serve":
            from threadnote.surfaces.cli.team_server import serve

            return serve
        case "hook":
            from threadnote.surfaces.cli.hooks import hook

            return hook
        case "resident":
            from threadnote.surfaces.cli.hooks import resident

            return resident
        case "completion":
            return completion
        case "help":
            return help_command
    raise ValueError(f"No hand-written command {name!r}.")


def _all_commands() -> dict[tuple[str, ...], _Entry]:
    known = {
        tuple(entry.command.split()): _Entry(entry.section, partial(_of_operation, entry))
        for entry in LISTED.values()
        if entry.command != "-"
    }
    for section, names in _HAND_WRITTEN.items():
        for name in names:
            known[tuple(name.split())] = _Entry(section, partial(_hand_written, name))
    return known


_COMMANDS = _all_commands()


class _LazyGroup(click.Group):
    """A group of the commands whose names start with `words`, each built only when needed."""

    def __init__(self, *args: Any, words: tuple[str, ...] = (), **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._words = words

    def _sections(self) -> dict[str, str]:
        depth = len(self._words)
        sections: dict[str, str] = {}
        for words, known in _COMMANDS.items():
            if words[:depth] == self._words and len(words) > depth:
                sections.setdefault(words[depth], known.section)
        return sections

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self._sections(), *(() if self._words else ("search", "show"))]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        words = (*self._words, cmd_name)
        words = spellings.COMMANDS.get(words, words)
        if words in _COMMANDS:
            return _COMMANDS[words].build()
        if cmd_name not in self._sections():
            return None
        group = _LazyGroup(cmd_name, words=words)
        members = group.list_commands(ctx)
        group.help = spellings.GROUPS.get(words, ", ".join(members))
        group.epilog = f"\b\nExample:\n  threadnote {' '.join(words)} {members[0]} --help"
        return group

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # A command that is spelled like an option must be renamed before options are parsed.
        at = 2 if args[:1] == ["--home"] else 0
        if not self._words and (words := spellings.COMMANDS.get(tuple(args[at : at + 1]))):
            args = [*args[:at], *words, *args[at + 1 :]]
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.UsageError:
            from difflib import get_close_matches

            ours = [it for it in self.list_commands(ctx) if (it,) not in spellings.BORROWED]
            if close := get_close_matches(args[0], ours, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        page = self._every_command(ctx) if self._words or "help_all" in ctx.meta else FRONT_PAGE
        for section, rows in page.items():
            with formatter.section(section):
                formatter.write_dl([(name.ljust(15), text) for name, text in rows.items()])

    def _every_command(self, ctx: click.Context) -> dict[str, dict[str, str]]:
        page: dict[str, dict[str, str]] = {}
        for name, section in self._sections().items():
            words = (*self._words, name)
            others = [it[-1] for it, meant in spellings.COMMANDS.items() if meant == words]
            if words not in spellings.BORROWED and (command := self.get_command(ctx, name)):
                # The whole first sentence, wrapped: click would cut it at the margin.
                rows = page.setdefault("Commands" if self._words else section, {})
                rows[", ".join([name, *others])] = command.get_short_help_str(limit=200)
        if not self._words:
            page["Other tools' spellings"] = {
                name: f"From {tool}; see also `{ours}`."
                for (name,), (tool, ours) in spellings.BORROWED.items()
            }
        return page


@click.group(
    cls=_LazyGroup,
    params=[
        home_option(),
        variable_option("--manifest", "THREADNOTE_MANIFEST", "FILE", "The seed manifest."),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Example:
  threadnote remember "Deploys go through helm, never kubectl"
  threadnote recall "how do we deploy?"
""",
)
@click.version_option(__version__, message="threadnote %(version)s")
def root() -> None:
    """Memory for coding agents that knows when it is wrong."""
