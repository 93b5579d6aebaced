"""From a hook's request to the bytes that it prints."""

import os
import sys
from pathlib import Path
from typing import cast, get_args

from threadnote.effects.console import printable
from threadnote.effects.env import Env
from threadnote.effects.time import move_on_after
from threadnote.operations.flows.hooks.respond import Call, respond
from threadnote.pure.hooks.events import NAMES, Moment, hears, read_event, reply
from threadnote.pure.outcome import Failure

DEADLINE_SECONDS = 10.0


async def answer(env: Env, request: bytes) -> bytes:
    """Answer a hook's request, with the bytes to print. Trouble goes to stderr.

    A request is the installation, client, moment, folder and event, separated by NUL.
    """
    _, *header, data = request.split(b"\0", 4)
    client, name, folder = map(os.fsdecode, header)
    if client not in NAMES or name not in get_args(Moment):
        return b""
    moment, event = cast(Moment, name), read_event(data)
    cwd = Path(place) if (place := event.cwd or folder) else None
    with move_on_after(env.time, DEADLINE_SECONDS):
        said = await respond(env, moment, Call(client, event, cwd, hears(client, moment)))
        if not isinstance(said, Failure):
            return reply(client, moment, event, printable(said.unwrap()))
        print(printable(f"threadnote hook: {said.failure()}"), file=sys.stderr)
        return b""
    print(f"threadnote hook: gave up after {DEADLINE_SECONDS:g} s", file=sys.stderr)
    return b""


def answer_alone(home: str, request: bytes) -> bytes:
    """Answer a request in this process, for when no resident is running."""
    from threadnote.surfaces.cli.entry import run

    return run(lambda env: answer(env, request), home=Path(home))
