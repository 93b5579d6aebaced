import socket
import subprocess
import sys

import pytest

from threadnote.effects.http import BadStatus, BodyTooLarge, Unreachable
from threadnote.effects.http_live import LiveHttp
from threadnote.pure.outcome import Failure, Success
from threadnote.testing.contracts import HttpContract
from threadnote.testing.contracts.http import serving
from threadnote.testing.http import FakeHttp

http = LiveHttp()


@pytest.fixture
def deaf():
    """An address of our own at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(scope="module")
def base():
    with serving() as url:
        yield url


class TestContract(HttpContract):
    @pytest.fixture
    def http(self):
        return LiveHttp()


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
        "import sys; from threadnote.effects import console, http_live as http;"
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
