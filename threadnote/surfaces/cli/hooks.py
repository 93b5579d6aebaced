"""The commands that an agent's hooks run. They end in time and exit 0, whatever happens."""

import json
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import click
import trio

from threadnote.effects.console import printable
from threadnote.effects.env import Env
from threadnote.hook_protocol import MAX_EVENT_BYTES
from threadnote.pure.outcome import Outcome, Problem, Success
from threadnote.surfaces.cli.commands import examples_text, home_option, working_folder
from threadnote.surfaces.cli.entry import run

if TYPE_CHECKING:
    from threadnote.operations.flows.hooks.respond import Call

_Work: TypeAlias = Callable[[Env, "Call"], Awaitable[Outcome[str, Problem]]]

DEADLINE_SECONDS = 10.0

_EVENT_SECONDS = 1.0


def _hook_command(name: str) -> Callable[[Callable[[], None]], click.Command]:
    """A command that refuses no arguments: to Claude Code, exit status 2 means "block"."""
    home = home_option()
    home.type = click.Path(readable=False, path_type=Path)
    return click.command(
        name,
        params=[home],
        context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
        epilog=examples_text(["threadnote install claude --with-hooks --apply"]),
    )


@_hook_command("hook")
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


@_hook_command("session-start-hook")
def session_start_hook() -> None:
    """Print the brief, for an agent that is starting."""
    from threadnote.operations.flows.hooks.respond import at_start

    _run_hook(at_start)


@_hook_command("pre-compact-hook")
def pre_compact_hook() -> None:
    """Save a handoff, for an agent that is about to lose its context."""
    from threadnote.operations.flows.hooks.respond import at_end

    _run_hook(partial(at_end, compacting=True))


def _run_hook(work: _Work) -> None:
    from threadnote.operations.flows.hooks.respond import Call
    from threadnote.pure.hooks.events import read_event

    async def in_time(env: Env) -> tuple[str, str]:
        with trio.move_on_after(DEADLINE_SECONDS):
            event = read_event(await _event())
            folder = Path(event.cwd) if event.cwd else working_folder()
            done = await work(env, Call("claude", event, folder))
            return (done.unwrap(), "") if isinstance(done, Success) else ("", str(done.failure()))
        return "", f"gave up after {DEADLINE_SECONDS:g} s"

    try:
        said, trouble = run(in_time)
        if said:
            click.echo(printable(said))
    except Exception as bug:
        trouble = f"hit a bug ({type(bug).__name__}); try `threadnote doctor`"
    if trouble:
        name = click.get_current_context().info_name
        with suppress(OSError):
            click.echo(printable(f"threadnote {name}: {trouble}"), err=True)


async def _event() -> bytes:
    """The JSON on stdin, if any. It does not wait for stdin to be closed."""
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    # An abandoned read must not hold the buffer's lock, which Python needs in order to exit.
    stream: Any = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    data: bytes = b""
    with trio.move_on_after(_EVENT_SECONDS), suppress(OSError):
        while len(data) < MAX_EVENT_BYTES and (
            chunk := await trio.to_thread.run_sync(stream.read, 65536, abandon_on_cancel=True)
        ):
            data += bytes(chunk)
            with suppress(ValueError, RecursionError):
                json.loads(data)
                return data
    return b""
