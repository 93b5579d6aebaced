"""Options shared by many commands. No service is imported, so `--help` and servers start fast."""

from contextlib import suppress
from pathlib import Path

import click


def home_option() -> click.Option:
    """`--home`, which may stand before or after the command's name."""

    def keep(ctx: click.Context, _: click.Parameter, home: Path | None) -> None:
        if home is not None:
            ctx.meta["home"] = home

    return click.Option(
        ["--home"],
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        expose_value=False,
        callback=keep,
        help="Where notes are kept. By default THREADNOTE_HOME, else your data folder.",
    )


def variable_option(flag: str, variable: str, metavar: str, text: str) -> click.Option:
    """An option that stands for an environment variable."""

    def keep(ctx: click.Context, _: click.Parameter, value: str | None) -> None:
        if value is not None:
            ctx.meta.setdefault("variables", {})[variable] = value

    described = f"{text} Also {variable}."
    return click.Option([flag], metavar=metavar, expose_value=False, callback=keep, help=described)


def json_option() -> click.Option:
    return click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")


def examples_text(examples: list[str]) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {example}" for example in examples)


def working_folder() -> Path | None:
    """The current directory, or None if it has been deleted."""
    with suppress(OSError):
        return Path.cwd()
    return None
