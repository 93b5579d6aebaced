"""Which folder the agent works in. Some clients start a server in the user's home."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mcp_types as types
from mcp.shared.exceptions import MCPError

from threadnote.effects.time import move_on_after
from threadnote.pure.outcome import Success
from threadnote.surfaces.mcp.tool import Connection

_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR")
_ROOTS_SECONDS = 2.0


class Workspace:
    """A client's roots are asked for at each call, since the user may open another folder."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._answers = True

    async def folder(self, session: Any) -> Path | None:
        env, started_in = self._connection.env, self._connection.cwd
        # A client may pass on `${workspaceFolder}` unexpanded.
        named = [Path(env.settings.variables.get(name, "")) for name in _VARIABLES]
        paths = [path for path in (*await self._roots(session), *named) if path.is_absolute()]
        stats = await env.files.stat_many(paths) if paths else ()
        folders = [path for path, it in zip(paths, stats, strict=True) if isinstance(it, Success)]
        if not folders or (started_in and any(map(started_in.is_relative_to, folders))):
            return started_in
        return next((folder for folder in folders if env.repositories.find(folder)), folders[0])

    async def _roots(self, session: Any) -> Sequence[Path]:
        client = session.client_params
        if not (self._answers and client and client.capabilities.roots is not None):
            return ()
        self._answers = False
        with move_on_after(self._connection.env.time, _ROOTS_SECONDS):
            try:
                listed = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            except (MCPError, ValueError):
                return ()
            self._answers = True
            urls = (urlsplit(str(root.uri)) for root in listed.roots)
            return [Path(url2pathname(url.path)) for url in urls if url.scheme == "file"]
        return ()
