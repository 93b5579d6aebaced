"""The `local-ai model switch` command, which asks which model where none is named."""

import click

from threadnote.operations.features.ai.control import LocalAiStatus, current_status
from threadnote.operations.features.ai.install_model import switch as switch_model
from threadnote.surfaces.cli import output
from threadnote.surfaces.cli.entry import run
from threadnote.surfaces.cli.options import examples_text, home_option, json_option
from threadnote.surfaces.presenters.ai import model_rows


@click.command(
    params=[json_option(), home_option()],
    help=switch_model.description,
    epilog=examples_text(["threadnote local-ai model switch", *switch_model.examples]),
)
@click.argument("given", metavar="[MODEL]", required=False)
@click.option("--model", help="An installed model's name. Without one, you are asked.")
def switch(given: str | None, model: str | None, as_json: bool) -> None:
    status = run(current_status)
    if not status.models:
        return output.show("ai", status, as_json)
    name = given or model or _ask(status)
    switched = output.value_of(run(lambda env: switch_model(env, name)), as_json)
    return output.show("ai", switched, as_json)


def _ask(status: LocalAiStatus) -> str:
    names = [each.name for each in status.models]
    for number, row in enumerate(model_rows(status), 1):
        click.echo(f"{number:>2} {row}", err=True)
    current = names.index(status.model or "") + 1
    chosen: int = click.prompt("Model", current, type=click.IntRange(1, len(names)), err=True)
    return names[chosen - 1]
