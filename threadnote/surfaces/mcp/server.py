"""Serving toolsets through the official MCP SDK."""

import logging
from collections.abc import Sequence
from typing import Any

import mcp_types as types
from attrs import evolve
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from threadnote.pure.encoding import encode_problem
from threadnote.pure.outcome import Failure
from threadnote.surfaces.mcp.asking import AnswersNeeded, Asker
from threadnote.surfaces.mcp.opening import tools_for, wants_text
from threadnote.surfaces.mcp.tool import Connection, Resources, Tool, Toolset, combined, listing_of
from threadnote.surfaces.mcp.workspace import Workspace
from threadnote.version import __version__

_log = logging.getLogger(__name__)

_RESOURCE_NOT_FOUND = -32002
_MARKDOWN = "text/markdown"
_PLACING = ("project", "allProjects", "callerCwd", "cwd", "uri", "replaceUri")

_NO_PROJECT = (
    "Warning: no project is known here, so this is global. Pass callerCwd: the folder you work in."
)


def build_server(connection: Connection, toolsets: Sequence[Toolset]) -> Server[Any]:
    offered, workspace = combined(toolsets), Workspace(connection)

    def in_text(ctx: Any) -> bool:
        client = ctx.session.client_params
        name = client.client_info.name if client else ""
        return wants_text(connection.options.get("replies"), name)

    async def list_tools(ctx: Any, _: object) -> types.ListToolsResult:
        tools = tools_for(listing_of(toolsets), in_text=in_text(ctx))
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools])

    async def call_tool(
        ctx: Any, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        if isinstance(tool := offered.find(params.name), Failure):
            raise MCPError(types.INVALID_PARAMS, tool.failure().message)
        asker = Asker(connection.env.time, ctx, params.input_responses)
        try:
            cwd = await workspace.folder(asker)
            here = evolve(connection, cwd=cwd, in_text=in_text(ctx), ask_user=asker.agrees)
            result = await _call(here, tool.unwrap(), params.arguments or {})
        except AnswersNeeded as needed:
            return needed.result
        return result.model_copy(update={"structured_content": None}) if here.in_text else result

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
    except AnswersNeeded:
        raise
    except Exception as bug:
        # One call's bug must not end the agent's whole conversation with us.
        _log.exception("%s failed", tool.name)
        message = f"{tool.name} hit a bug in threadnote ({type(bug).__name__}); see its stderr."
        return _error({"code": "internal", "message": message})
    if isinstance(outcome, Failure):
        return _error(encode_problem(outcome.failure()))
    reply = outcome.unwrap()
    text = reply.short if connection.in_text and reply.short else reply.text
    if tool.by_project and _is_nowhere(connection, tool.meant(sent)):
        text += f"\n{_NO_PROJECT}"
    return types.CallToolResult(
        content=[types.TextContent(type="text", text=text)], structured_content=dict(reply.data)
    )


def _is_nowhere(connection: Connection, sent: dict[str, Any]) -> bool:
    """Whether neither the call nor the client says where the agent works."""
    if any(sent.get(name) not in (None, False) for name in _PLACING):
        return False
    return connection.env.at(connection.cwd).repository is None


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

    async def read(ctx: Any, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        is_modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
        not_found = types.INVALID_PARAMS if is_modern else _RESOURCE_NOT_FOUND
        asked = {"uri": params.uri}
        for source in sources:
            outcome = await source.read(params.uri)
            if isinstance(outcome, Failure):
                raise MCPError(not_found, outcome.failure().message, asked)
            if (text := outcome.unwrap()) is not None:
                content = types.TextResourceContents(uri=params.uri, text=text, mime_type=_MARKDOWN)
                return types.ReadResourceResult(contents=[content])
        raise MCPError(not_found, f"No resource {params.uri!r:.200}.", asked)

    handlers = {
        "on_list_resources": list_resources,
        "on_list_resource_templates": list_templates,
        "on_read_resource": read,
    }
    return handlers if sources else {}
