"""The official MCP client, connected to our server."""

import os
import sys
from contextlib import asynccontextmanager

import jsonschema
from mcp import Client, StdioServerParameters

from threadnote.surfaces.mcp.server import build_server
from threadnote.surfaces.mcp.tool import Connection
from threadnote.surfaces.mcp.toolsets import load_toolsets


class Agent:
    """Calls tools, and holds every reply to its tool's own output schema."""

    def __init__(self, client, tools):
        self.client = client
        self.tools = {tool.name: tool for tool in tools}

    async def reply(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        if tool in self.tools and self.tools[tool].output_schema:
            jsonschema.validate(result.structured_content, self.tools[tool].output_schema)
        return result

    async def call(self, tool, /, **arguments):
        """The structured content of a call that must succeed."""
        result = await self.reply(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content

    async def text(self, tool, /, **arguments):
        result = await self.reply(tool, **arguments)
        assert not result.is_error, result.content[0].text
        return result.content[0].text

    async def error(self, tool, /, **arguments):
        """The message of a call that must fail."""
        result = await self.reply(tool, **arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@asynccontextmanager
async def _agent(server, **settings):
    async with Client(server, **settings) as client:
        yield Agent(client, (await client.list_tools()).tools)


def spawned_agent(home, *options, cwd, **settings):
    """Over stdio, to a real `threadnote mcp-server` process."""
    arguments = ["-m", "threadnote", "--home", str(home), "mcp-server", *options]
    return _agent(
        StdioServerParameters(
            command=sys.executable, args=arguments, env=dict(os.environ), cwd=cwd
        ),
        **settings,
    )


@asynccontextmanager
async def embedded_agent(tn, *toolsets, cwd=None, **options):
    """To a server in this process, on a trio client's services: quick, and on its fake clock."""
    connection = Connection(env=tn.env, id=tn.env.ids.hex(12), cwd=cwd, options=options)
    server = build_server(connection, await load_toolsets(toolsets or ["core"], connection))
    async with _agent(server) as agent:
        yield agent
