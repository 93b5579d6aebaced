"""Downloads that are cut off, resumed, or not what was expected."""

import hashlib

import pytest
from attrs import evolve

from tests.support.models import serving
from threadnote.effects.download import download
from threadnote.effects.files import LiveFiles
from threadnote.pure.ai.installation import Download
from threadnote.testing import FakeConsole

DATA = bytes(range(256)) * 40
LENGTH = ("content-length", str(len(DATA)))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "models" / "model.gguf"


async def fetch(server, path, console=None, **changes):
    wanted = Download(url=server.url, size=len(DATA), sha256=hashlib.sha256(DATA).hexdigest())
    return await download(LiveFiles(), console or FakeConsole(), evolve(wanted, **changes), path)


@pytest.mark.parametrize("rest", [(206, DATA[4000:]), (200, DATA)], ids=["range", "no range"])
async def test_one_that_breaks_off_is_resumed(path, rest):
    with serving(lambda _: (200, DATA[:4000], LENGTH)) as server:
        assert "resumes" in (await fetch(server, path)).failure().message
        assert not path.exists()
        server.script = lambda _: rest
        (await fetch(server, path, console := FakeConsole())).unwrap()
    assert [each.headers["range"] for each in server.requests] == [None, "bytes=4000-"]
    assert path.read_bytes() == DATA and list(path.parent.iterdir()) == [path]
    assert [(it.label, it.done, it.total) for it in console.progresses] == [
        ("Downloading", len(DATA), len(DATA)),
        ("Verifying", len(DATA), len(DATA)),
    ]


@pytest.mark.parametrize(
    ("sent", "why"), [(DATA[::-1], "SHA-256"), (DATA * 50, "more than")], ids=["changed", "longer"]
)
async def test_a_wrong_file_is_not_kept(path, sent, why):
    with serving(lambda _: (200, sent)) as server:
        assert why in (await fetch(server, path)).failure().message
    assert list(path.parent.iterdir()) == []


async def test_a_hub_may_redirect_to_its_storage(path):
    def script(request):
        return (200, DATA) if request.path == "/blob" else (302, b"", ("location", "/blob"))

    with serving(script) as server:
        (await fetch(server, path)).unwrap()
    assert path.read_bytes() == DATA


async def test_refusals_are_failures(path):
    with serving(lambda _: (404, b"")) as server:
        assert (await fetch(server, path)).failure().status == 404
        assert (await fetch(server, path, size=1 << 60)).failure().code == "disk_full"
        assert "not a valid" in (await fetch(server, path, url="model.gguf")).failure().message
    assert len(server.requests) == 1
