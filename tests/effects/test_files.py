import errno
import os
import socket
from pathlib import Path

import pytest
import trio

from threadnote.effects.files import (
    DiskFull,
    FileDenied,
    FileFailed,
    FileTooLarge,
    LiveFiles,
)
from threadnote.pure.outcome import Failure, Success
from threadnote.testing.contracts import FilesContract
from threadnote.testing.files import FakeFiles

DONE = Success(None)
live = LiveFiles()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "note.md"


def mode(path):
    return path.stat().st_mode & 0o777


class TestContract(FilesContract):
    @pytest.fixture(params=[LiveFiles, FakeFiles])
    def files(self, request):
        return request.param()


async def test_the_fake_stages_faults(path):
    files = FakeFiles({str(path): "old"})
    async with files.open_writer(path) as opened:
        files.fail(DiskFull(path))
        assert await opened.unwrap().write(b"new") == Failure(DiskFull(path))
        assert await opened.unwrap().publish() == Failure(DiskFull(path))
    assert files.contents == {path: b"old"}


async def test_new_files_and_every_new_folder_are_private(tmp_path):
    path = tmp_path / "a" / "b" / "c"
    await live.make_folder(path.parent)
    await live.write_bytes(path, b"")
    assert [mode(path), mode(path.parent), mode(path.parent.parent)] == [0o600, 0o700, 0o700]


async def test_only_in_place_keeps_the_link_and_the_mode(path, tmp_path):
    path.touch()
    path.chmod(0o644)
    (link := tmp_path / "link").symlink_to(path.name)
    await live.write_bytes(link, b"through", in_place=True)
    assert (link.is_symlink(), mode(path)) == (True, 0o644)
    await live.write_bytes(link, b"over")
    assert (link.is_symlink(), mode(link), path.read_bytes()) == (False, 0o600, b"through")


@pytest.mark.parametrize(("code", "cause"), [(errno.ENOSPC, DiskFull), (errno.EACCES, FileDenied)])
async def test_a_draft_with_a_failed_write_is_never_published(path, monkeypatch, code, cause):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    path.write_bytes(b"old")
    async with live.open_writer(path) as opened:
        with monkeypatch.context() as patched:
            patched.setattr(os, "write", refuse)
            assert await opened.unwrap().write(b"new") == Failure(cause(path))
        assert await opened.unwrap().publish() == Failure(cause(path))
    assert [found.read_bytes() for found in path.parent.iterdir()] == [b"old"]


async def test_walk_skips_linked_folders_broken_links_and_pipes(path, tmp_path):
    path.touch()
    os.mkfifo(tmp_path / "pipe")
    for name, target in {"up": ".", "broken": "no", "loop": "loop", "alias": path.name}.items():
        (tmp_path / name).symlink_to(target)
    assert await live.walk(tmp_path) == Success((tmp_path / "alias", path))


async def test_a_named_pipe_is_waited_for_cancellably_and_written_directly(path):
    os.mkfifo(path)
    with trio.move_on_after(0.02) as scope:
        await live.read_bytes(path, 9)
    assert scope.cancelled_caught
    async with trio.open_nursery() as nursery:
        nursery.start_soon(live.write_bytes, path, b"x" * 200_000)
        assert await live.read_bytes(path, 200_000) == Success(b"x" * 200_000)
    assert path.is_fifo()


async def test_an_inherited_socket_can_be_read_like_a_pipe():
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(b"hello")
        async with live.open_reader(Path(f"/dev/fd/{ours.fileno()}")) as opened:
            assert await opened.unwrap().read() == Success(b"hello")


async def test_stdout_is_written_to_and_not_replaced(capfd):
    assert await live.write_bytes(Path("/dev/fd/1"), b"out") == DONE
    assert capfd.readouterr().out == "out"


async def test_endless_and_huge_files_are_refused_unread(path):
    with path.open("wb") as sparse:
        sparse.truncate(1 << 36)
    for endless in (path, Path("/dev/zero")):
        assert await live.read_bytes(endless, 99) == Failure(FileTooLarge(endless, 99))


async def test_an_impossible_name_is_a_failure(tmp_path):
    for name in ("a\0b", "n" * 300):
        path = tmp_path / name
        for outcome in (await live.read_bytes(path, 9), await live.write_bytes(path, b"")):
            assert isinstance(outcome.failure(), FileFailed)
