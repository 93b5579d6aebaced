import gzip
import json
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from threadnote.effects.http import (
    BadStatus,
    BodyTooLarge,
    HttpTimedOut,
    LiveHttp,
    NotJson,
    Unreachable,
)
from threadnote.pure.outcome import Failure, Success
from threadnote.testing.http import FakeHttp

http = LiveHttp()


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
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
            case "/silent":
                self.rfile.read()
            case "/endless":
                self.answer(200)
                with suppress(OSError):
                    while True:
                        self.wfile.write(bytes(1 << 16))
            case _:
                self.answer(404, b"no such\npage")

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.answer(200, json.dumps([self.headers["content-type"], body]).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def base():
    with serving() as url:
        yield url


@pytest.fixture
def deaf():
    """An address of our own at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


async def test_status_text_and_json(base):
    assert await http.status(f"{base}/no") == Success(404)
    assert await http.text(f"{base}/latin") == Success("café")
    assert await http.json(base, {"a": "缓存"}) == Success(["application/json", {"a": "缓存"}])


async def test_unwelcome_answers_are_told_from_missing_ones(base):
    assert await http.json(f"{base}/no") == Failure(BadStatus(f"{base}/no", 404, "no such page"))
    assert await http.json(f"{base}/latin") == Failure(NotJson(f"{base}/latin"))
    assert isinstance((await http.text(f"{base}/cut")).failure(), Unreachable)
    silent = f"{base}/silent"
    assert await http.text(silent, timeout=0.05) == Failure(HttpTimedOut(silent, 0.05))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("route", ["endless", "bomb"])
async def test_bodies_are_bounded(base, route):
    url = f"{base}/{route}"
    assert await http.text(url, max_body=100_000) == Failure(BodyTooLarge(url, 100_000))


async def test_redirects_are_followed_only_when_asked_and_keys_stay_behind(base):
    follow = {"follow_redirects": True, "headers": {"X-Key": "secret"}}
    assert await http.status(f"{base}/moved?/key") == Success(302)
    assert await http.text(f"{base}/moved?/key", **follow) == Success("secret")
    assert "too many" in (await http.text(f"{base}/moved", **follow)).failure().message
    with serving() as other:
        assert await http.text(f"{base}/moved?{other}/key", **follow) == Success("none")


@pytest.mark.parametrize(
    "url",
    [
        "http://me:hunter2@{}/v1?key=hunter2",
        "http://hunter2@{}/#hunter2",
        "http://me:hunter2/x@{}/",
        "me:hunter2@{}",
        "ftp://me:hunter2@{}",
        "http://me:hunter2@{}99999",
    ],
)
async def test_failures_hold_no_credentials(deaf, url):
    problem = (await http.text(url.format(deaf))).failure()
    assert isinstance(problem, Unreachable)
    assert deaf in problem.message
    assert "hunter2" not in problem.message + repr(problem)


async def test_a_malformed_header_is_refused_unquoted(base):
    problem = (await http.text(base, headers={"x-key": "hunter2\r\nx: y"})).failure()
    assert problem == Unreachable(base, "the URL or a header is malformed")


async def test_loopback_bypasses_a_proxy(base, deaf, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://{deaf}")
    assert await http.status(f"{base}/latin") == Success(200)


def test_heavy_libraries_wait_until_they_are_needed():
    script = (
        "import sys; from threadnote.effects import console, http;"
        "http.LiveHttp(); console.LiveConsole().say('hi');"
        "print({'httpx2', 'rich'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


async def test_the_fake_follows_its_script_and_records_bytes():
    fake, url = FakeHttp(), "https://example.org/v1"
    fake.on(url, status=503, text="busy")
    fake.on(url, json={"ok": True})
    assert await fake.json(url, {"q": 1}) == Failure(BadStatus(url, 503, "busy"))
    assert await fake.json(url) == Success({"ok": True})
    assert await fake.json(url, max_body=2) == Failure(BodyTooLarge(url, 2))
    assert isinstance((await fake.status("https://example.org/v2")).failure(), Unreachable)
    assert [(r.method, r.body) for r in fake.requests[:2]] == [("POST", b'{"q": 1}'), ("GET", b"")]
