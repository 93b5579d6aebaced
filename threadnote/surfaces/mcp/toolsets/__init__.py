"""The toolsets. Each is a module with `async def toolset(connection) -> Toolset`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadnote.surfaces.mcp.tool import Connection, Toolset

NAMES = ("core", "full", "lemma", "atoms", "live")


async def load_toolsets(names: Sequence[str], connection: "Connection") -> "list[Toolset]":
    """Build the named toolsets. Call it once, so that a connection's tools do not change."""
    return [await _load(name, connection) for name in dict.fromkeys(names)]


async def _load(name: str, connection: "Connection") -> "Toolset":
    """Import and build one toolset, so that a server loads only the operations that it offers."""
    match name:
        case "core":
            from threadnote.surfaces.mcp.toolsets import core

            return await core.toolset(connection)
        case "full":
            from threadnote.surfaces.mcp.toolsets import full

            return await full.toolset(connection)
        case "lemma":
            from threadnote.surfaces.mcp.toolsets import lemma

            return await lemma.toolset(connection)
        case "atoms":
            from threadnote.surfaces.mcp.toolsets import atoms

            return await atoms.toolset(connection)
        case "live":
            from threadnote.surfaces.mcp.toolsets import live

            return await live.toolset(connection)
    raise ValueError(f"No toolset {name!r}; there are {', '.join(NAMES)}.")
