"""The official MCP conformance suite, against our servers on loopback.

    python -m tests.conformance PROGRAM

PROGRAM is the `conformance` command of the npm package @modelcontextprotocol/conformance. Most of
its scenarios call for tools, prompts and resources that only its own example server has, or for
features that we do not announce. Those that hold for any server are run here.
"""

import json
import sys
from collections import Counter
from contextlib import asynccontextmanager
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import trio
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.applications import Starlette
from starlette.routing import Mount

import threadnote
from threadnote.effects.http_server import listening
from threadnote.surfaces.mcp.server import build_server
from threadnote.surfaces.mcp.tool import Connection
from threadnote.surfaces.mcp.toolsets import NAMES, load_toolsets
from threadnote.surfaces.team.app import names_for, team_app

OLD, NEW = "2025-11-25", "2026-07-28"
FOR_ANY_SERVER = (
    *[(OLD, each) for each in ("server-initialize", "ping", "tools-list")],
    *[(NEW, each) for each in ("tools-list", "http-header-validation", "server-stateless")],
)


@asynccontextmanager
async def team_server(tn):
    """The suite cannot send a token, so one is added to each request, as a proxy might."""
    secret = (await tn.token_create("suite", all_projects=True)).unwrap().secret

    async def with_token(scope, receive, send):
        headers = [*scope.get("headers", ()), (b"authorization", f"Bearer {secret}".encode())]
        await app(scope | {"headers": headers}, receive, send)

    async with team_app(tn.env, names_for("127.0.0.1", ())) as app:
        yield with_token


@asynccontextmanager
async def every_toolset(tn):
    """What `mcp-server` offers on stdio, put on HTTP, which is all that the suite speaks."""
    connection = Connection(env=tn.env, id="suite")
    server = build_server(connection, await load_toolsets(NAMES, connection))
    manager = StreamableHTTPSessionManager(server)
    async with manager.run():
        yield Starlette(routes=[Mount("", manager.handle_request)])


SERVERS = {
    team_server: (*FOR_ANY_SERVER, *product((OLD, NEW), ["dns-rebinding-protection"])),
    every_toolset: (
        *FOR_ANY_SERVER,
        *product((OLD, NEW), ("resources-list", "server-sse-multiple-streams")),
        (NEW, "sep-2164-resource-not-found"),
    ),
}


async def passes(program: str, port: int, revision: str, scenario: str) -> bool:
    with TemporaryDirectory() as folder:
        options = ["--url", f"http://127.0.0.1:{port}/mcp", "--scenario", scenario, "-o", folder]
        options += ["--spec-version", revision]
        await trio.run_process([program, "server", *options], capture_stdout=True, check=False)
        reports = [json.loads(file.read_text()) for file in Path(folder).rglob("checks.json")]
    checks = [check for report in reports for check in report]
    statuses = Counter(map(status_of, checks))
    print(f"  {revision} {scenario}: {dict(statuses)}")
    for check in checks:
        if "errorMessage" in check and status_of(check) != "NOT RUN":
            print(f"    {check['id']}: {check['errorMessage']}")
    return "SUCCESS" in statuses and "FAILURE" not in statuses


def status_of(check: dict) -> str:
    """The suite calls it a failure when a check needs one of its example server's own tools."""
    is_for_example = check.get("errorMessage", "").startswith("Not testable: server does not list")
    return "NOT RUN" if is_for_example else check["status"]


async def main(program: str) -> bool:
    results = []
    with TemporaryDirectory() as home:
        async with threadnote.open(home, store="") as tn:
            for serving, scenarios in SERVERS.items():
                print(serving.__name__)
                async with serving(tn) as app, listening(app) as port:
                    results += [await passes(program, port.unwrap(), *each) for each in scenarios]
    return all(results)


if __name__ == "__main__":
    sys.exit(0 if trio.run(main, sys.argv[1]) else 1)
