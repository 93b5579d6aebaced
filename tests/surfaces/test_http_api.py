import json
import signal
import socket

import httpx2
import jsonschema
import pytest
import trio

from tests.support.web import served
from threadnote.effects.http_server import listening
from threadnote.operations.catalog import LISTED
from threadnote.surfaces.web.guard import MAX_BODY_BYTES


async def test_an_operation_is_a_route_whose_reply_fits_its_document(tn):
    async with served(tn) as http:
        paths = (await http.get("/api/openapi.json")).json()["paths"]
        assert set(paths) == {f"/api/{name}" for name in LISTED}
        for path, body in [("/api/remember", {"text": "helm"}), ("/api/recall", {"query": "helm"})]:
            reply = (await http.post(path, json=body)).raise_for_status().json()
            described = paths[path]["post"]["responses"]["200"]["content"]["application/json"]
            jsonschema.validate(reply, described["schema"])
        assert reply["results"][0]["excerpt"] == "helm"
        assert (await http.post("/api/list")).json()["total"] == 1


@pytest.mark.parametrize(
    ("path", "body", "status", "code"),
    [
        ("/api/remember", b'{"text": 5}', 400, "invalid"),
        ("/api/remember", b'{"text": "\\ud800"}', 400, "invalid"),
        ("/api/remember", b"[1]", 400, "invalid"),
        ("/api/remember", b"\xff{", 400, "invalid"),
        ("/api/remember", b"[" * 100_000, 400, "invalid"),
        ("/api/read", b'{"ref": "nothing"}', 404, "note_not_found"),
        ("/api/unheard_of", b"{}", 404, "unknown_method"),
        ("/api/remember", b" " * (MAX_BODY_BYTES + 1), 413, "too_large"),
    ],
    ids=lambda value: str(value)[:24],
)
async def test_a_failure_has_its_status_and_code(tn, path, body, status, code):
    async with served(tn) as http:
        reply = await http.post(path, content=body)
        assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)


async def test_a_body_that_states_no_length_is_bounded_too(tn):
    async def chunks():
        for _ in range(9):
            yield b" " * 1024 * 1024

    async with served(tn) as http:
        assert (await http.post("/api/list", content=chunks())).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer the-tokem"}, 401),
        ({"Authorization": "Basic the-token"}, 401),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.rebound.example"}, 403),
        ({"Origin": "https://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
    ids=str,
)
async def test_a_request_from_anyone_else_does_nothing(tn, headers, status):
    async with served(tn) as http:
        reply = await http.post("/api/remember", json={"text": "planted"}, headers=headers)
        assert reply.status_code == status
        assert (await http.get("/api/openapi.json", headers=headers)).status_code == status
    assert (await tn.list()).unwrap().total == 0


async def test_shutdown_cancels_requests_in_flight():
    started, cancelled = trio.Event(), trio.Event()

    async def hang(scope, receive, send):
        if scope["type"] == "lifespan":
            await receive()
            await send({"type": "lifespan.startup.complete"})
            await trio.sleep_forever()
        started.set()
        try:
            await trio.sleep_forever()
        finally:
            cancelled.set()

    async with listening(hang) as port:
        stream = await trio.open_tcp_stream("127.0.0.1", port.unwrap())
        await stream.send_all(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
        await started.wait()
    await stream.aclose()
    assert cancelled.is_set()


def test_manage_prints_its_address_serves_and_stops_on_ctrl_c(cli):
    with cli.spawn("manage", "--port", "0", "--no-browser", "--json") as server:
        try:
            address = json.loads(server.stdout.readline())
            assert address["url"].startswith("http://127.0.0.1:")
            headers = {"Authorization": f"Bearer {address['token']}"}
            reply = httpx2.post(f"{address['url']}/api/list", headers=headers, trust_env=False)
            assert reply.json()["total"] == 0
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.wait(timeout=60), server.stderr.read()) == (130, b"")


def test_a_port_in_use_is_reported(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("manage", "--no-browser", "--port", taken.getsockname()[1])
    assert (result.exit_code, "Choose another port" in result.stderr) == (1, True)
