"""The blocking calls behind `LiveFiles`. They raise OSError, and run in a worker thread."""

import errno
import os
import stat
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from threadnote.effects.drafts import draft_path

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700

_BINARY: int = getattr(os, "O_BINARY", 0)
_NONBLOCK: int = getattr(os, "O_NONBLOCK", 0)
READ_FLAGS = os.O_RDONLY | _BINARY | _NONBLOCK
_STANDARD_STREAMS = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}


def _inherited(path: Path) -> int | None:
    """The descriptor that `path` stands for. Reopening it by name would fail on a socket."""
    if path.parent.as_posix() == "/dev/fd" and path.name.isdecimal():
        return int(path.name)
    return _STANDARD_STREAMS.get(path.as_posix())


def _is_a_folder() -> OSError:
    return OSError(errno.EISDIR, os.strerror(errno.EISDIR))


def open_for_reading(path: Path) -> tuple[int, bool]:
    """Open a file, and return its descriptor and whether it is a regular file.

    Opening a pipe does not wait for a writer.
    """
    if (inherited := _inherited(path)) is not None:
        descriptor = os.dup(inherited)
    elif path.is_dir():
        raise _is_a_folder()
    else:
        descriptor = os.open(path, READ_FLAGS)
    return descriptor, stat.S_ISREG(os.fstat(descriptor).st_mode)


def make_folder(path: Path) -> None:
    """Like `mkdir -p`, except that the parents it makes are private too."""
    if not path.parent.exists() and path.parent != path:
        make_folder(path.parent)
    try:
        path.mkdir(PRIVATE_FOLDER, exist_ok=True)
    except FileExistsError:
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR)) from None


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        raise _is_a_folder()
    path.unlink(missing_ok=True)


def walk(folder: Path, prune: Callable[[Path], bool]) -> tuple[Path, ...]:
    found: list[Path] = []
    unvisited = [folder]
    while unvisited:
        with os.scandir(unvisited.pop()) as entries:
            for entry in entries:
                if prune(path := Path(entry.path)):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    unvisited.append(path)
                elif path.is_file() if entry.is_symlink() else entry.is_file():
                    found.append(path)
    return tuple(sorted(found, key=lambda path: path.parts))


class Draft:
    """A file being written beside its target, which it replaces when published.

    A pipe or a device cannot be replaced, so it is written directly.
    """

    def __init__(self, path: Path, *, in_place: bool) -> None:
        self._target = Path(os.path.realpath(path)) if in_place else path
        self._temporary: Path | None = None
        self._mode: int | None = None
        self._descriptor: int | None = None
        if (inherited := _inherited(path)) is not None:
            self._descriptor = os.dup(inherited)
            return
        with suppress(FileNotFoundError):
            mode = path.stat().st_mode
            if stat.S_ISDIR(mode):
                raise _is_a_folder()
            if not stat.S_ISREG(mode):
                self._descriptor = os.open(path, os.O_WRONLY | _BINARY)
                return
            self._mode = stat.S_IMODE(mode) if in_place else None
        temporary = draft_path(self._target.parent)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY
        self._descriptor = os.open(temporary, flags, PRIVATE_FILE)
        self._temporary = temporary

    def write(self, data: bytes) -> None:
        descriptor = self._open_descriptor()
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]

    def publish(self) -> None:
        descriptor = self._open_descriptor()
        if self._temporary is not None:
            if self._mode is not None:
                self._temporary.chmod(self._mode)
            os.fsync(descriptor)
        self._descriptor = None
        os.close(descriptor)
        if self._temporary is not None:
            self._temporary.replace(self._target)
            self._temporary = None
            _sync_folder(self._target.parent)

    def close(self) -> None:
        """Drop whatever has not been published."""
        if self._descriptor is not None:
            with suppress(OSError):
                os.close(self._descriptor)
        if self._temporary is not None:
            with suppress(OSError):
                self._temporary.unlink()
        self._descriptor = self._temporary = None

    def _open_descriptor(self) -> int:
        if self._descriptor is None:
            raise RuntimeError("this file is already published or closed")
        return self._descriptor


def _sync_folder(folder: Path) -> None:
    """Make a rename durable, on the file systems that let a folder be synced."""
    if sys.platform == "win32":
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EINVAL, errno.ENOTSUP):
            raise
