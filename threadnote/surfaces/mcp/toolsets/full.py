"""The full toolset: the core, upkeep, sharing, and the names that older set-ups call."""

from attrs import evolve

from threadnote.surfaces.mcp.tool import Connection, Tool, Toolset, also_spelled
from threadnote.surfaces.mcp.tools.folders import ARCHIVE_CONTEXT, FORGET, GLOB, GREP
from threadnote.surfaces.mcp.tools.notes import LIST_CONTEXT, READ_CONTEXT, REMEMBER_CONTEXT
from threadnote.surfaces.mcp.tools.recall import RECALL_CONTEXT
from threadnote.surfaces.mcp.tools.sharing import SHARE_TOOLS
from threadnote.surfaces.mcp.tools.upkeep import (
    ADD_RESOURCE,
    COMPACT_CONTEXT,
    CONTEXT_BRIEF,
    HANDOFF_CONTEXT,
    HEALTH,
    RECALL_FEEDBACK,
)
from threadnote.surfaces.mcp.tools.viking import VIKING_TOOLS
from threadnote.surfaces.mcp.toolsets.core import INSTRUCTIONS
from threadnote.surfaces.mcp.toolsets.core import TOOLS as CORE_TOOLS


def _alias(name: str, tool: Tool) -> Tool:
    return evolve(tool, name=name, description=f"The same as {tool.name}.")


TOOLS = (
    *CORE_TOOLS,
    CONTEXT_BRIEF,
    HANDOFF_CONTEXT,
    RECALL_FEEDBACK,
    COMPACT_CONTEXT,
    ARCHIVE_CONTEXT,
    FORGET,
    also_spelled(GREP, node_limit="nodeLimit", case_insensitive="caseInsensitive"),
    also_spelled(GLOB, node_limit="nodeLimit"),
    also_spelled(
        ADD_RESOURCE,
        sourcePath="path",
        source_path="path",
        tempFileId="path",
        temp_file_id="path",
        watch_interval="watchInterval",
    ),
    HEALTH,
    *SHARE_TOOLS,
    *VIKING_TOOLS,
    _alias("search", RECALL_CONTEXT),
    _alias("read", READ_CONTEXT),
    _alias("list", also_spelled(LIST_CONTEXT, node_limit="nodeLimit")),
    _alias("store", REMEMBER_CONTEXT),
    _alias("archive", ARCHIVE_CONTEXT),
)


async def toolset(connection: Connection) -> Toolset:
    return Toolset(tools=TOOLS, instructions=INSTRUCTIONS)
