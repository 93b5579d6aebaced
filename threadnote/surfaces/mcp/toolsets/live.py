"""The live toolset: tests that run as the agent edits."""

from threadnote.surfaces.mcp.tool import Connection, Toolset
from threadnote.surfaces.mcp.tools.live import TOOLS

INSTRUCTIONS = (
    "In a pytest project, call enable_live_testing once. After each edit, call "
    "get_live_test_status with wait_seconds: the affected tests are already running. Only the "
    "verdict all_passed means that the code as it is now passes."
)


async def toolset(connection: Connection) -> Toolset:
    aliases = {"get_pipeline_trace": "get_test_trace"}
    return Toolset(tools=TOOLS, instructions=INSTRUCTIONS, aliases=aliases)
