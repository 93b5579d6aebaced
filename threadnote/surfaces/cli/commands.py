"""An operation as a command: its options come from its request class."""

import sys
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal, get_args, get_origin

import click
from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.store.rehearsal import DryRunStore
from threadnote.operations.catalog import LISTED
from threadnote.operations.listing import listed
from threadnote.pure.loosening import loosen
from threadnote.pure.memory.limits import MAX_TEXT_BYTES
from threadnote.pure.outcome import Failure, Invalid, Outcome, Success, invalid
from threadnote.pure.shape import Field, Shape, fields_of, shape_of
from threadnote.surfaces.cli import output, spellings
from threadnote.surfaces.cli.entry import run
from threadnote.surfaces.cli.options import examples_text, home_option, json_option, working_folder
from threadnote.surfaces.presenters import lines_of
from threadnote.surfaces.presenters.lines import NOT_APPLIED, plain

Entry = listed[..., Any, Any]

_METAVARS = {datetime: "DATE", str: "TEXT"}


class _Command(click.Command):
    """A command that explains extra arguments, which usually mean forgotten quotes."""

    allow_extra_args = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if (extra := super().parse_args(ctx, args)) and not ctx.resilient_parsing:
            takes_any = any(isinstance(param, click.Argument) for param in self.params)
            advice = "Put quotes around a text of several words." if takes_any else "It takes none."
            ctx.fail(f"Too many arguments: {' '.join(extra)}. {advice}")
        return extra


def command_for(entry: Entry) -> click.Command:
    fields = fields_of(entry.operation.request)
    params: list[click.Parameter] = [_argument(field) for field in fields if field.positional]
    params += [_option(entry, field) for field in fields]
    return _Command(
        entry.command.split()[-1],
        params=[*params, *_switches(entry.name), json_option(), home_option()],
        callback=partial(_invoke, entry),
        help=entry.operation.description,
        epilog=examples_text(entry.operation.examples),
    )


def _switches(operation: str) -> list[click.Option]:
    """Build the flags that exist only on the command line, and are not fields of the request."""
    flag = partial(click.Option, is_flag=True)
    found = []
    if name := spellings.STDIN.get(operation):
        found.append(flag(["--stdin"], help=f"Read the {name} from stdin."))
    if operation in spellings.DRY_RUN:
        found.append(flag(["--dry-run", "roll_back"], help="Show the result, but change nothing."))
    if operation in spellings.SIMPLE:
        found.append(flag(["--simple", "-s"], help="Print only URIs, one a line."))
    if operation == "export":
        kept = "Keep pinned and approved notes in a block of AGENTS.md, or of PATH."
        found.append(flag(["--agents-md"], help=kept))
    if implied := spellings.IMPLIED.get(operation):
        found.append(flag(implied, hidden=True, expose_value=False))
    return found


def _without_writes(env: Env) -> Env:
    return evolve(env, store=DryRunStore(env.store))


def _click_type(shape: Shape) -> Any:
    if shape.item is not None:
        return _click_type(shape_of(shape.item))
    if get_origin(shape.type) is Literal:
        return click.Choice(get_args(shape.type), case_sensitive=False)
    if shape.type is Path:
        return click.Path(readable=False)
    return shape.type if shape.type in (int, float) else str


def _argument(field: Field) -> click.Argument:
    many = field.shape.item is not None
    name = field.name.rstrip("_").upper()
    return click.Argument(
        [f"given_{field.name}"],
        required=False,
        nargs=-1 if many else 1,
        type=_click_type(field.shape),
        metavar=(name if field.required else f"[{name}]") + ("..." if many else ""),
    )


def _option(entry: Entry, field: Field) -> click.Option:
    flag = _flag(field)
    others = spellings.OPTIONS.get(entry.name, {}).get(field.name, ())
    text = field.shape.spec.help
    if field.shape.type is bool:
        both = field.default is not False
        flags = [f"{flag}/--no-{flag[2:]}" if both else flag, *others, field.name]
        return click.Option(flags, is_flag=True, default=None, help=text)
    many = field.shape.item is not None
    if many:
        text += " May be repeated."
    elif not field.required and field.default not in (None, "", {}):
        text += f" [default: {field.default}]"
    return click.Option(
        [*dict.fromkeys([_singular(flag) if many else flag, flag, *others]), field.name],
        type=_click_type(field.shape),
        multiple=many,
        metavar=_METAVARS.get(field.shape.type),
        help=text,
    )


def _flag(field: Field) -> str:
    return "--" + field.name.rstrip("_").replace("_", "-")


def _singular(flag: str) -> str:
    # `--projects` must not take the name of `--project`.
    if flag == "--projects":
        return flag
    return flag[:-3] + "y" if flag.endswith("ies") else flag.removesuffix("s")


def _invoke(
    entry: Entry,
    /,
    as_json: bool,
    stdin: bool = False,
    roll_back: bool = False,
    simple: bool = False,
    **given: Any,
) -> None:
    if given.pop("agents_md", False):
        entry, given["cwd"] = LISTED["export_agents_md"], None
    fields = fields_of(entry.operation.request)
    values = {field.name: _value_of(field, given) for field in fields}
    if stdin:
        name = spellings.STDIN[entry.name]
        if values[name] is not None:
            raise click.UsageError(f"Give the {name} once: as an argument, or with --stdin.")
        values[name] = output.value_of(read_text(sys.stdin.buffer, name), as_json)
    if "by_user" in values:
        # An agent can type any flag, but its shell is not a terminal.
        if values["by_user"] and not _is_at_a_terminal():
            raise click.UsageError("--by-user is for a person at a terminal. Leave it out.")
        is_approval = entry.name == "approve_candidate"
        values["by_user"] = _is_at_a_terminal() if is_approval else values["by_user"]
    cwd = working_folder()
    if "cwd" in values:
        values["cwd"] = values["cwd"] or cwd
    for field in fields:
        if field.required and values[field.name] is None:
            name = field.name.upper() if field.positional else _flag(field)
            raise click.UsageError(f"Missing {name}: {field.shape.spec.help}")
    arguments = {name: value for name, value in values.items() if value is not None}
    work = partial(entry.operation.run, arguments=arguments, cwd=cwd)
    result = output.value_of(
        run(lambda env: work(_without_writes(env) if roll_back else env)), as_json
    )
    if entry.name in spellings.ASKS and not (as_json or values["apply"]) and _is_at_a_terminal():
        output.echo_lines(it for it in lines_of(entry.subject, result) if NOT_APPLIED not in it)
        if not click.confirm("Go ahead?"):
            return
        arguments |= {"apply": True, **_offers_taken(result)}
        agreed = partial(entry.operation.run, arguments=arguments, cwd=cwd)
        result = output.value_of(run(agreed), as_json)
    if roll_back:
        click.echo("Dry run: nothing was changed. Without --dry-run:", err=True)
    if simple and not as_json:
        output.echo_lines(plain(it.uri) for it in getattr(result, spellings.SIMPLE[entry.name]))
    else:
        output.show(entry.subject, result, as_json)


def _offers_taken(plan: Any) -> dict[str, bool]:
    """Ask separately about the permissions and the download that `init` offers."""
    from threadnote.effects.embedder import DEFAULT_MODEL_SIZE

    taken = {}
    question = f"Let {' and '.join(plan.asking)} read, remember and settle notes without asking?"
    if plan.asking and click.confirm(question, default=True):
        taken["allow_tools"] = True
    question = f"Turn on recall by meaning too? It downloads {DEFAULT_MODEL_SIZE}, once."
    if plan.by_meaning == "offered" and click.confirm(question, default=True):
        taken["embeddings"] = True
    return taken


def _is_at_a_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _value_of(field: Field, given: dict[str, Any]) -> Any:
    values = [given.get(f"given_{field.name}"), given[field.name]]
    match [value for value in values if value is not None and value != ()]:
        case []:
            return None
        case [value]:
            return loosen(field.shape, value)
    raise click.UsageError(f"Give {field.name} once: as an argument, or with {_flag(field)}.")


def read_text(stream: BinaryIO, name: str) -> Outcome[str, Invalid]:
    from threadnote.pure.formats.text import decode_text

    # UTF-16, which PowerShell pipes, takes up to twice the bytes. No more is read than can matter.
    most = 2 * MAX_TEXT_BYTES + 4
    if len(data := stream.read(most + 1)) > most:
        return invalid(name, "is over the limit of 1 MiB; split it up")
    if isinstance(text := decode_text(data), Failure):
        return invalid(name, text.failure().message)
    return Success(text.unwrap().removesuffix("\n"))
