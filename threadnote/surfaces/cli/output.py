"""Where results and failures go, and which exit status they give."""

import json
import sys
from collections.abc import Iterable
from typing import Any, NoReturn, TypeVar

import click

from threadnote.effects.console import printable
from threadnote.pure.encoding import encode, encode_problem
from threadnote.pure.outcome import Blame, Failure, Outcome, Problem
from threadnote.surfaces.presenters import lines_of

T = TypeVar("T")


def print_json(document: Any, *, indent: int | None = 2) -> None:
    """Print JSON. Non-ASCII is escaped unless stdout is UTF-8, so it is valid in any encoding."""
    narrow = (sys.stdout.encoding or "").lower().replace("-", "") != "utf8"
    click.echo(json.dumps(document, indent=indent, ensure_ascii=narrow))


def show(subject: str, result: Any, as_json: bool) -> None:
    if as_json:
        print_json(encode(result))
    else:
        echo_lines(lines_of(subject, result))
    if not getattr(result, "ok", True):
        raise SystemExit(2 if getattr(result, "inconclusive", False) else 1)


def echo_lines(lines: Iterable[str]) -> None:
    click.echo("".join(f"{line}\n" for line in lines), nl=False)


def value_of(outcome: Outcome[T, Problem], as_json: bool) -> T:
    """The value of a Success. A Failure is printed, and ends the command."""
    return fail(outcome.failure(), as_json) if isinstance(outcome, Failure) else outcome.unwrap()


def fail(problem: Problem, as_json: bool = False) -> NoReturn:
    if as_json:
        print_json({"error": encode_problem(problem)})
    click.echo(f"{click.style('Error:', fg='red')} {printable(problem.message)}", err=True)
    raise SystemExit(2 if problem.blame is Blame.REQUEST else 1)
