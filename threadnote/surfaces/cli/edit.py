"""The `edit` command."""

import tempfile
from pathlib import Path

import click

from threadnote.operations.flows.read import read
from threadnote.operations.flows.remember import remember
from threadnote.surfaces.cli import output
from threadnote.surfaces.cli.commands import read_text
from threadnote.surfaces.cli.entry import run
from threadnote.surfaces.cli.options import examples_text, home_option, json_option, working_folder


@click.command(
    params=[json_option(), home_option()], epilog=examples_text(["threadnote edit deploys"])
)
@click.argument("ref")
def edit(ref: str, as_json: bool) -> None:
    """Change a note's text in $VISUAL or $EDITOR.

    The old text stays in its history. If the new one cannot be stored, as when someone changed the
    note meanwhile, it is kept in a file.
    """
    note = output.value_of(run(lambda env: read(env, ref, cwd=working_folder())), as_json)
    shown = f"{note.text}\n".encode()
    # click.edit(text) would delete its file before we know that the store has the text.
    with tempfile.NamedTemporaryFile(prefix="threadnote-", suffix=".md", delete=False) as file:
        file.write(shown)
    draft, stored = Path(file.name), False
    try:
        click.edit(filename=file.name)
        with draft.open("rb") as saved:
            text = output.value_of(read_text(saved, "text"), as_json)
        if text.rstrip() == note.text.rstrip():
            stored = True
            return click.echo("Nothing was changed.", err=True)
        done = run(
            lambda env: remember(env, text, replace=note.id, if_version=note.version, by_user=True)
        )
        result, stored = output.value_of(done, as_json), True
    except OSError as error:
        raise click.FileError(file.name, error.strerror) from None
    finally:
        if stored or not draft.exists() or draft.read_bytes() == shown:
            draft.unlink(missing_ok=True)
        else:
            click.echo(f"Nothing was stored. Your text is kept in {draft}", err=True)
    output.show("memory", result, as_json)
