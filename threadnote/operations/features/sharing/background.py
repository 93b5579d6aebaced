"""Keeping a long-lived server's shared notes fresh. It only ever fetches, and never pushes."""

import math
from contextlib import suppress

from threadnote.effects.env import Env
from threadnote.operations.notes import compare_queue

INTERVAL_VARIABLE = "THREADNOTE_SHARE_INTERVAL"
_SECONDS = 300.0
# The first fetch waits, so that it does not slow a server's first answers.
_FIRST_SECONDS = 2.0


def fetch_in_background(env: Env) -> None:
    """Pull from every team soon, and then every five minutes, until the client closes."""
    interval = _SECONDS
    with suppress(ValueError):
        interval = float(env.settings.variables.get(INTERVAL_VARIABLE, ""))
    if 0 < interval < math.inf:
        env.background(lambda: _keep_pulling(env, interval))


async def _keep_pulling(env: Env, interval: float) -> None:
    await env.time.sleep(min(interval, _FIRST_SECONDS))
    from threadnote.operations.features.sharing.session import Session, in_session
    from threadnote.operations.features.sharing.state import teams_of

    while True:
        for team in (await env.store.read(teams_of)).value_or([]):
            # A failure is stored for `share status` and `doctor`. If the lock is held, another
            # process is already fetching, so do not wait.
            await env.log.around("share_fetch", in_session(env, team.name, Session.pull, wait=0))
            await compare_queue.compare(env, env.time.now())
        await env.time.sleep(interval)
