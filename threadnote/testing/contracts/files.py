"""What every Files service promises."""

from pathlib import Path

import pytest
import trio
from pytest_trio import trio_fixture  # type: ignore[import-untyped]

from threadnote.effects.files import (
    FileKind,
    FileMissing,
    Files,
    FileTooLarge,
    IsAFolder,
    NotAFolder,
)
from threadnote.pure.outcome import Failure, Success

DONE = Success(None)


@pytest.mark.trio
class FilesContract:
    """Needs a fixture `files`. It works in a scratch folder, which it has the service make."""

    @trio_fixture  # type: ignore[untyped-decorator]
    async def folder(self, files: Files, tmp_path: Path) -> Path:
        assert await files.make_folder(tmp_path) == DONE
        return tmp_path

    @trio_fixture  # type: ignore[untyped-decorator]
    def path(self, folder: Path) -> Path:
        return folder / "note.md"

    async def test_what_is_written_is_read_up_to_the_limit(self, files: Files, path: Path) -> None:
        assert await files.write_bytes(path, b"a\r\n\0\xff") == DONE
        for limit in (5, 1 << 60):
            assert await files.read_bytes(path, limit) == Success(b"a\r\n\0\xff")
        assert await files.read_bytes(path, 4) == Failure(FileTooLarge(path, 4))

    async def test_the_longest_name_can_be_written(self, files: Files, folder: Path) -> None:
        assert await files.write_bytes(folder / ("n" * 255), b"") == DONE

    async def test_failures_name_the_path_and_the_cause(
        self, files: Files, path: Path, folder: Path
    ) -> None:
        await files.write_bytes(path, b"")
        absent = folder / "no" / "such"
        for outcome, problem in [
            (await files.read_bytes(absent, 9), FileMissing(absent)),
            (await files.write_bytes(absent, b""), FileMissing(absent)),
            (await files.stat(absent), FileMissing(absent)),
            (await files.walk(absent), FileMissing(absent)),
            (await files.read_bytes(folder, 9), IsAFolder(folder)),
            (await files.write_bytes(folder, b""), IsAFolder(folder)),
            (await files.remove(folder), IsAFolder(folder)),
            (await files.walk(path), NotAFolder(path)),
            (await files.make_folder(path), NotAFolder(path)),
            (await files.make_folder(path / "a" / "b"), NotAFolder(path / "a" / "b")),
            (await files.write_bytes(path / "a", b""), NotAFolder(path / "a")),
        ]:
            assert outcome == Failure(problem)
            assert str(problem.path) in problem.message
        async with files.open_reader(folder) as reader, files.open_writer(absent) as writer:
            assert (reader, writer) == (Failure(IsAFolder(folder)), Failure(FileMissing(absent)))

    async def test_stat_tells_a_rewrite_of_the_same_size(
        self, files: Files, path: Path, folder: Path
    ) -> None:
        await files.write_bytes(path, b"one")
        before = (await files.stat(path)).unwrap()
        await files.write_bytes(path, b"two")
        after, above, absent = await files.stat_many([path, folder, folder / "no"])
        assert (before.kind, before.size) == (FileKind.FILE, 3)
        assert after.unwrap() != before
        assert above.unwrap().kind is FileKind.FOLDER
        assert absent == Failure(FileMissing(folder / "no"))

    async def test_streams_appear_only_when_published(self, files: Files, path: Path) -> None:
        async with files.open_writer(path) as opened:
            for piece in (b"ab", b"cde"):
                assert await opened.unwrap().write(piece) == DONE
            assert await files.stat(path) == Failure(FileMissing(path))
            assert await opened.unwrap().publish() == DONE
        async with files.open_reader(path) as opened:
            assert [(await opened.unwrap().read(3)).unwrap() for _ in "123"] == [b"abc", b"de", b""]

    async def test_a_cancelled_draft_leaves_no_trace(
        self, files: Files, path: Path, folder: Path
    ) -> None:
        await files.write_bytes(path, b"old")
        with trio.CancelScope() as scope:
            async with files.open_writer(path) as opened:
                await opened.unwrap().write(b"new")
                scope.cancel()
                await opened.unwrap().publish()
        assert await files.read_bytes(path, 9) == Success(b"old")
        assert await files.walk(folder) == Success((path,))

    async def test_walk_is_sorted_and_pruned(self, files: Files, folder: Path) -> None:
        kept = tuple(folder / name for name in ("a/b/c", "a/z", "a.md", "b"))
        for path in (folder / ".git/x", folder / "a/.hidden", *reversed(kept)):
            await files.make_folder(path.parent)
            await files.write_bytes(path, b"")
        assert await files.walk(folder, prune=lambda p: p.name[0] == ".") == Success(kept)

    async def test_remove_can_be_repeated(self, files: Files, path: Path) -> None:
        await files.write_bytes(path, b"")
        assert [await files.remove(path), await files.remove(path)] == [DONE, DONE]
        assert await files.stat(path) == Failure(FileMissing(path))

    async def test_resolve_needs_no_file(self, files: Files, path: Path, folder: Path) -> None:
        assert await files.resolve(folder / "a" / ".." / path.name) == Success(path)
