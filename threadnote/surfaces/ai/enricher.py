"""Enriches what a client left queued: `python -m threadnote.surfaces.ai.enricher HOME`."""

import sys

import trio

from threadnote.effects.env import find_settings, open_env
from threadnote.operations.features.ai.worker import drain
from threadnote.pure.outcome import Failure


async def enrich_queued(home: str) -> str | None:
    """Gives a failure's code. Its message could quote a note, and a log must never."""
    async with open_env(find_settings(home)) as env:
        drained = await drain(env)
    return f"Notes stay queued: {drained.failure().code}" if isinstance(drained, Failure) else None


if __name__ == "__main__":
    sys.exit(trio.run(enrich_queued, sys.argv[1]))
