"""Enriches what a client left queued: `python -m threadnote.surfaces.ai.enricher HOME`."""

import sys

import trio

from threadnote.effects.env import find_settings, open_env
from threadnote.operations.features.ai.worker import drain
from threadnote.pure.outcome import Failure


async def enrich_queued(home: str) -> str | None:
    """Add keywords to the queued notes. Returns an error line on failure, else None.

    The line has only the failure's code: its message could quote a note, which a log must never do.
    """
    async with open_env(find_settings(home)) as env:
        drained = await drain(env)
    return f"Notes stay queued: {drained.failure().code}" if isinstance(drained, Failure) else None


if __name__ == "__main__":
    sys.exit(trio.run(enrich_queued, sys.argv[1]))
