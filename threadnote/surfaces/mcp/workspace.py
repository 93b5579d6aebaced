"""Which folder the agent works in. Some clients start a server in the user's home."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from threadnote.pure.outcome import Success
from threadnote.surfaces.mcp.asking import Asker
from threadnote.surfaces.mcp.tool import Connection

_VARIABLES = ("CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR")


class Workspace:
    """Finds the agent's folder. It asks for roots at each call, as the user may open another."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._answers = True

    async def folder(self, asker: Asker) -> Path | None:
        env, started_in = self._connection.env, self._connection.cwd
        # A client may pass on `${workspaceFolder}` unexpanded.
        named = [Path(env.settings.variables.get(name, "")) for name in _VARIABLES]
        paths = [path for path in (*await self._roots(asker), *named) if path.is_absolute()]
        stats = await env.files.stat_many(paths) if paths else ()
        folders = [path for path, it in zip(paths, stats, strict=True) if isinstance(it, Success)]
        if not folders or (started_in and any(map(started_in.is_relative_to, folders))):
            return started_in
        return next((folder for folder in folders if env.repositories.find(folder)), folders[0])

    async def _roots(self, asker: Asker) -> Sequence[Path]:
        if not self._answers or (asker.repeats_the_call and not self._needs_roots()):
            return ()
        if (uris := await asker.roots()) is None:
            self._answers = False
        urls = map(urlsplit, uris or ())
        return [Path(url2pathname(url.path)) for url in urls if url.scheme == "file"]

    def _needs_roots(self) -> bool:
        """Whether roots are worth making each call twice, on a revision that deprecates them.

        A server with no folder of its own serves a team, whose folders are on other machines.
        """
        cwd = self._connection.cwd
        return cwd is not None and self._connection.env.repositories.find(cwd) is None
