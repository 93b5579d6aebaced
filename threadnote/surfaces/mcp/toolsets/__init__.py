"""The toolsets. Each is a module with `async def toolset(connection) -> Toolset`."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadnote.surfaces.mcp.tool import Connection, Toolset

NAMES = ("core", "full", "lemma", "atoms", "live")


async def load_toolsets(names: Sequence[str], connection: "Connection") -> "list[Toolset]":
    """Built once, so that the tool list stays the same for the life of the connection."""
    modules = [import_module(f"{__name__}.{name}") for name in dict.fromkeys(names)]
    return [await module.toolset(connection) for module in modules]
