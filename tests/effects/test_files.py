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
    FileKind,
    FileMissing,
    FileTooLarge,
    IsAFolder,
    LiveFiles,
    NotAFolder,
)
from threadnote.pure.outcome import Failure, Success
from threadnote.testing.files import FakeFiles

DONE = Success(None)
live = LiveFiles()


@pytest.fixture(params=[LiveFiles, FakeFiles])
async def files(request, tmp_path):
    files = request.param()
    assert await files.make_folder(tmp_path) == DONE
    return files


@pytest.fixture
def path(tmp_path):
    return tmp_path / "note.md"


def mode(path):
    return path.stat().st_mode & 0o777


class TestContract:
    async def test_what_is_written_is_read_up_to_the_limit(self, files, path):
        assert await files.write_bytes(path, b"a\r\n\0\xff") == DONE
        for limit in (5, 1 << 60):
            assert await files.read_bytes(path, limit) == Success(b"a\r\n\0\xff")
        assert await files.read_bytes(path, 4) == Failure(FileTooLarge(path, 4))

    async def test_the_longest_name_can_be_written(self, files, tmp_path):
        assert await files.write_bytes(tmp_path / ("n" * 255), b"") == DONE

    async def test_failures_name_the_path_and_the_cause(self, files, path, tmp_path):
        await files.write_bytes(path, b"")
        absent = tmp_path / "no" / "such"
        for outcome, problem in [
            (await files.read_bytes(absent, 9), FileMissing(absent)),
            (await files.write_bytes(absent, b""), FileMissing(absent)),
            (await files.stat(absent), FileMissing(absent)),
            (await files.walk(absent), FileMissing(absent)),
            (await files.read_bytes(tmp_path, 9), IsAFolder(tmp_path)),
            (await files.write_bytes(tmp_path, b""), IsAFolder(tmp_path)),
            (await files.remove(tmp_path), IsAFolder(tmp_path)),
            (await files.walk(path), NotAFolder(path)),
            (await files.make_folder(path), NotAFolder(path)),
            (await files.make_folder(path / "a" / "b"), NotAFolder(path / "a" / "b")),
            (await files.write_bytes(path / "a", b""), NotAFolder(path / "a")),
        ]:
            assert outcome == Failure(problem)
            assert str(problem.path) in problem.message
        async with files.open_reader(tmp_path) as reader, files.open_writer(absent) as writer:
            assert (reader, writer) == (Failure(IsAFolder(tmp_path)), Failure(FileMissing(absent)))

    async def test_stat_tells_a_rewrite_of_the_same_size(self, files, path, tmp_path):
        await files.write_bytes(path, b"one")
        before = (await files.stat(path)).unwrap()
        await files.write_bytes(path, b"two")
        after, folder, absent = await files.stat_many([path, tmp_path, tmp_path / "no"])
        assert (before.kind, before.size) == (FileKind.FILE, 3)
        assert after.unwrap() != before
        assert folder.unwrap().kind is FileKind.FOLDER
        assert absent == Failure(FileMissing(tmp_path / "no"))

    async def test_streams_appear_only_when_published(self, files, path):
        async with files.open_writer(path) as opened:
            for piece in (b"ab", b"cde"):
                assert await opened.unwrap().write(piece) == DONE
            assert await files.stat(path) == Failure(FileMissing(path))
            assert await opened.unwrap().publish() == DONE
        async with files.open_reader(path) as opened:
            assert [(await opened.unwrap().read(3)).unwrap() for _ in "123"] == [b"abc", b"de", b""]

    async def test_a_cancelled_draft_leaves_no_trace(self, files, path, tmp_path):
        await files.write_bytes(path, b"old")
        with trio.CancelScope() as scope:
            async with files.open_writer(path) as opened:
                await opened.unwrap().write(b"new")
                scope.cancel()
                await opened.unwrap().publish()
        assert await files.read_bytes(path, 9) == Success(b"old")
        assert await files.walk(tmp_path) == Success((path,))

    async def test_walk_is_sorted_and_pruned(self, files, tmp_path):
        kept = tuple(tmp_path / name for name in ("a/b/c", "a/z", "a.md", "b"))
        for path in (tmp_path / ".git/x", tmp_path / "a/.hidden", *reversed(kept)):
            await files.make_folder(path.parent)
            await files.write_bytes(path, b"")
        assert await files.walk(tmp_path, prune=lambda p: p.name[0] == ".") == Success(kept)

    async def test_remove_can_be_repeated(self, files, path):
        await files.write_bytes(path, b"")
        assert [await files.remove(path), await files.remove(path)] == [DONE, DONE]
        assert await files.stat(path) == Failure(FileMissing(path))

    async def test_resolve_needs_no_file(self, files, path, tmp_path):
        assert await files.resolve(tmp_path / "a" / ".." / path.name) == Success(path)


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
