"""What every Http service that makes real requests promises."""

import gzip
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from threadnote.effects.http import (
    BadStatus,
    BodyTooLarge,
    Http,
    HttpTimedOut,
    NotJson,
    RequestOptions,
    Unreachable,
)
from threadnote.pure.outcome import Failure, Success


@pytest.mark.trio
class HttpContract:
    """Needs a fixture `http`, which it points at a server of its own on loopback."""

    @pytest.fixture
    def base(self) -> Iterator[str]:
        with serving() as url:
            yield url

    async def test_status_text_and_json(self, http: Http, base: str) -> None:
        assert await http.status(f"{base}/no") == Success(404)
        assert await http.text(f"{base}/latin") == Success("café")
        assert await http.json(base, {"a": "缓存"}) == Success(["application/json", {"a": "缓存"}])

    async def test_unwelcome_answers_are_told_from_missing_ones(
        self, http: Http, base: str
    ) -> None:
        assert await http.json(f"{base}/no") == Failure(
            BadStatus(f"{base}/no", 404, "no such page")
        )
        assert await http.json(f"{base}/latin") == Failure(NotJson(f"{base}/latin"))
        assert isinstance((await http.text(f"{base}/cut")).failure(), Unreachable)
        silent = f"{base}/silent"
        assert await http.text(silent, timeout=0.05) == Failure(HttpTimedOut(silent, 0.05))

    @pytest.mark.filterwarnings("error")
    @pytest.mark.parametrize("route", ["endless", "bomb"])
    async def test_bodies_are_bounded(self, http: Http, base: str, route: str) -> None:
        url = f"{base}/{route}"
        assert await http.text(url, max_body=100_000) == Failure(BodyTooLarge(url, 100_000))

    async def test_redirects_are_followed_only_when_asked_and_keys_stay_behind(
        self, http: Http, base: str
    ) -> None:
        follow: RequestOptions = {"follow_redirects": True, "headers": {"X-Key": "secret"}}
        assert await http.status(f"{base}/moved?/key") == Success(302)
        assert await http.text(f"{base}/moved?/key", **follow) == Success("secret")
        assert "too many" in (await http.text(f"{base}/moved", **follow)).failure().message
        with serving() as other:
            assert await http.text(f"{base}/moved?{other}/key", **follow) == Success("none")

    async def test_a_stream_delivers_each_piece_before_the_next_is_sent(
        self, http: Http, base: str
    ) -> None:
        pieces: list[bytes] = []

        async def receive(piece: bytes) -> None:
            pieces.append(piece)
            await http.status(f"{base}/go-on")

        answer = (await http.stream(f"{base}/trickle", receive, timeout=10)).unwrap()
        assert (answer.status, answer.body, pieces) == (200, b"", [b"first", b"second"])

    @pytest.mark.filterwarnings("error")
    async def test_a_stream_fails_as_any_request_does(self, http: Http, base: str) -> None:
        pieces: list[bytes] = []
        refused = await http.stream(f"{base}/no", pieces.append)
        assert (refused, pieces) == (Failure(BadStatus(f"{base}/no", 404, "no such page")), [])
        assert isinstance((await http.stream(f"{base}/cut", pieces.append)).failure(), Unreachable)
        assert pieces == [b"short"]
        endless = await http.stream(f"{base}/endless", pieces.append, max_body=100_000)
        assert endless == Failure(BodyTooLarge(f"{base}/endless", 100_000))
        assert sum(map(len, pieces[1:])) <= 100_000

    @pytest.mark.filterwarnings("error")
    async def test_a_bug_in_a_receiver_is_raised(self, http: Http, base: str) -> None:
        def receive(_: bytes) -> None:
            raise ValueError("the receiver's own")

        with pytest.raises(ValueError, match="the receiver's own"):
            await http.stream(f"{base}/endless", receive)

    async def test_retry_after_is_kept(self, http: Http, base: str) -> None:
        async def asked(header: str) -> object:
            problem = (await http.text(f"{base}/busy?{header}")).failure()
            return isinstance(problem, BadStatus) and problem.retry_after

        assert await asked("120") == 120
        assert await asked("Fri,_31_Dec_2027_23:59:00_GMT") == datetime(
            2027, 12, 31, 23, 59, 0, 0, UTC
        )
        assert await asked("soon") is None


class _Server(ThreadingHTTPServer):
    """`go_on` lets the trickle route send its second piece."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.go_on = threading.Event()


@contextmanager
def serving() -> Iterator[str]:
    """Serve the contract's routes on loopback, and give their address."""
    with _Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def answer(self, status: int, body: bytes = b"", **headers: str) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        route, _, query = self.path.partition("?")
        match route:
            case "/latin":
                self.answer(200, b"caf\xe9", content_type="text/plain; charset=ISO-8859-1")
            case "/moved":
                self.answer(302, location=query or "/moved")
            case "/key":
                self.answer(200, self.headers.get("x-key", "none").encode())
            case "/bomb":
                self.answer(200, gzip.compress(bytes(5_000_000)), content_encoding="gzip")
            case "/cut":
                self.answer(200, b"short", content_length="99")
            case "/busy":
                self.answer(429, retry_after=query.replace("_", " "))
            case "/trickle":
                self.answer(200, b"first")
                self.server.go_on.wait(10)
                self.wfile.write(b"second")
            case "/go-on":
                self.server.go_on.set()
                self.answer(200)
            case "/silent":
                self.rfile.read()
            case "/endless":
                self.answer(200)
                with suppress(OSError):
                    while True:
                        self.wfile.write(bytes(1 << 16))
            case _:
                self.answer(404, b"no such\npage")

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.answer(200, json.dumps([self.headers["content-type"], body]).encode())

    def log_message(self, *_: object, **__: object) -> None:
        """Tests need no access log."""
