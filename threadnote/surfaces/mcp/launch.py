"""Starting the MCP server: load the toolsets, answer the first requests, then import the SDK."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import trio

from threadnote.effects.env import Env
from threadnote.operations.features.sharing.background import fetch_in_background
from threadnote.surfaces.mcp.opening import PendingInput, open_on_stdio
from threadnote.surfaces.mcp.tool import Connection, listing_of
from threadnote.surfaces.mcp.toolsets import load_toolsets

_SECONDS_BEFORE_SEEDING = 2.0


async def serve_agent(
    env: Env,
    names: Sequence[str],
    cwd: Path | None,
    options: Mapping[str, Any],
    opened: PendingInput | None = None,
) -> None:
    """Serve the named toolsets until stdin ends.

    Pass `opened` if the client's first requests have already been answered.
    """
    fetch_in_background(env)
    env.background(partial(_refresh_seeds, env, cwd))
    env = env.through("agent", env.settings.agent)
    connection = Connection(env=env, id=env.ids.hex(12), cwd=cwd, options=options)
    toolsets = await load_toolsets(names, connection)
    if opened is None:
        opened = await trio.to_thread.run_sync(
            open_on_stdio, listing_of(toolsets), options.get("replies"), abandon_on_cancel=True
        )
    # Imported only now, while the agent's model is still reading its prompt.
    from threadnote.surfaces.mcp.stdio import serve_stdio

    await serve_stdio(connection, toolsets, opened)


async def _refresh_seeds(env: Env, cwd: Path | None) -> None:
    """Refresh the seeds shortly after start-up, for an agent that may have no hooks to do so."""
    await env.time.sleep(_SECONDS_BEFORE_SEEDING)
    from threadnote.operations.features.seeding.refresh import refresh_seeds

    # A bug in seeding must not end the conversation. Recall still marks the seeds that are stale.
    with suppress(Exception):
        await refresh_seeds(env.at(cwd))
