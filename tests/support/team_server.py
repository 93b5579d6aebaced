"""A team server on loopback, and callers that bear its tokens."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.mcp import Agent
from threadnote.effects.http_server import listening
from threadnote.surfaces.team.app import team_app


class Caller:
    def __init__(self, http, token, secret):
        self.http, self.token = http, token
        self.headers = {"Authorization": f"Bearer {secret}"}

    async def post(self, method, /, **arguments):
        return await self.http.post(f"/api/{method}", json=arguments, headers=self.headers)

    async def call(self, method, /, **arguments):
        response = await self.post(method, **arguments)
        assert response.status_code == 200, response.text
        return response.json()

    @asynccontextmanager
    async def agent(self, **options):
        """The official MCP client, over streamable HTTP."""
        async with httpx2.AsyncClient(headers=self.headers, trust_env=False, timeout=60) as http:
            transport = streamable_http_client(f"{self.http.base_url}/mcp", http_client=http)
            async with Client(transport, **options) as client:
                yield Agent(client, (await client.list_tools()).tools)


class Team:
    def __init__(self, tn, http):
        self.tn, self.http = tn, http

    async def caller(self, name, *projects, **options):
        made = await self.tn.token_create(
            name, projects=projects, all_projects=not projects, **options
        )
        return Caller(self.http, made.unwrap().token, made.unwrap().secret)


@asynccontextmanager
async def team_server(tn, hosts=None):
    async with (
        team_app(tn.env, hosts) as app,
        listening(app) as port,
        httpx2.AsyncClient(
            base_url=f"http://127.0.0.1:{port.unwrap()}", trust_env=False, timeout=60
        ) as http,
    ):
        yield Team(tn, http)
