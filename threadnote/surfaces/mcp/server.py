"""Toolsets as a server of the official MCP SDK."""

import logging
from collections.abc import Sequence
from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from threadnote.pure.encoding import encode_problem
from threadnote.pure.outcome import Failure
from threadnote.surfaces.mcp.tool import Connection, Resources, Tool, Toolset, combined
from threadnote.version import __version__

_log = logging.getLogger(__name__)

_RESOURCE_NOT_FOUND = -32002
_MARKDOWN = "text/markdown"


def describe(tool: Tool) -> types.Tool:
    hints: dict[str, Any] = (
        {"read_only_hint": True} if tool.read_only else {"destructive_hint": tool.destructive}
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.input_schema,
        output_schema=tool.output_schema,
        annotations=types.ToolAnnotations(**hints),
    )


def build_server(connection: Connection, toolsets: Sequence[Toolset]) -> Server[Any]:
    offered = combined(toolsets)
    listing = [describe(tool) for tool in offered.tools]

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(_: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if isinstance(tool := offered.find(params.name), Failure):
            raise MCPError(types.INVALID_PARAMS, tool.failure().message)
        return await _call(connection, tool.unwrap(), params.arguments or {})

    return Server(
        "threadnote",
        version=__version__,
        instructions=offered.instructions or None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        **_resource_handlers([each.resources for each in toolsets if each.resources]),
    )


async def _call(connection: Connection, tool: Tool, sent: dict[str, Any]) -> types.CallToolResult:
    try:
        outcome = await tool.call(connection, sent)
    except Exception as bug:
        # One call's bug must not end the agent's whole conversation with us.
        _log.exception("%s failed", tool.name)
        message = f"{tool.name} hit a bug in threadnote ({type(bug).__name__}); see its stderr."
        return _error({"code": "internal", "message": message})
    if isinstance(outcome, Failure):
        return _error(encode_problem(outcome.failure()))
    reply = outcome.unwrap()
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=reply.text)],
        structured_content=dict(reply.data),
    )


def _error(error: dict[str, Any]) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=error["message"])],
        structured_content={"error": error},
        is_error=True,
    )


def _resource_handlers(sources: Sequence[Resources]) -> dict[str, Any]:
    async def list_resources(_: object, __: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(uri=r.uri, name=r.name, description=r.description)
                for source in sources
                for r in source.fixed
            ]
        )

    async def list_templates(_: object, __: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(uri_template=r.uri, name=r.name, description=r.description)
                for source in sources
                for r in source.templates
            ]
        )

    async def read(_: object, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        for source in sources:
            outcome = await source.read(params.uri)
            if isinstance(outcome, Failure):
                raise MCPError(_RESOURCE_NOT_FOUND, outcome.failure().message)
            if (text := outcome.unwrap()) is not None:
                content = types.TextResourceContents(uri=params.uri, text=text, mime_type=_MARKDOWN)
                return types.ReadResourceResult(contents=[content])
        raise MCPError(_RESOURCE_NOT_FOUND, f"No resource {params.uri!r:.200}.")

    handlers = {
        "on_list_resources": list_resources,
        "on_list_resource_templates": list_templates,
        "on_read_resource": read,
    }
    return handlers if sources else {}
