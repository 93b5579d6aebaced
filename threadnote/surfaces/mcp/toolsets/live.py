"""The live toolset: tests that run as the agent edits."""

from typing import Any

from attrs import evolve

from threadnote.pure.outcome import Outcome, Problem, Success
from threadnote.surfaces.mcp.tool import Connection, Reply, Tool, Toolset
from threadnote.surfaces.mcp.tools.live import TOOLS

INSTRUCTIONS = (
    "In a pytest project, call enable_live_testing once. After each edit, call "
    "get_live_test_status with wait_seconds: the affected tests are already running. Only the "
    "verdict all_passed means that the code as it is now passes."
)


async def toolset(connection: Connection) -> Toolset:
    folder = connection.cwd

    def in_enabled_project(tool: Tool) -> Tool:
        """An agent that names a folder when it enables need not name it again."""

        async def handle(caller: Connection, sent: Any) -> Outcome[Reply, Problem]:
            nonlocal folder
            outcome = await tool.handle(evolve(caller, cwd=folder), sent)
            if tool.name == "enable_live_testing" and isinstance(outcome, Success):
                folder = sent.cwd or folder
            return outcome

        return evolve(tool, handle=handle)

    aliases = {"get_pipeline_trace": "get_test_trace"}
    return Toolset(
        tools=[*map(in_enabled_project, TOOLS)], instructions=INSTRUCTIONS, aliases=aliases
    )
