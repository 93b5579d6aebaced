"""The failures of file operations. Each names the path and the cause."""

import errno
from pathlib import Path

from attrs import frozen

from threadnote.pure.outcome import Blame, Problem

__all__ = [
    "DiskFull",
    "FileDenied",
    "FileFailed",
    "FileMissing",
    "FileProblem",
    "FileTooLarge",
    "IsAFolder",
    "NotAFolder",
    "file_problem",
]


@frozen
class FileProblem(Problem):
    """The base of every failure of a file or folder."""

    path: Path


# Causes with no fields of their own inherit equality and repr, and so cost nothing to import.
class FileMissing(FileProblem):
    __slots__ = ()
    code = "file_missing"
    blame = Blame.MISSING

    @property
    def message(self) -> str:
        return f"{self.path} does not exist. Check the path."


class FileDenied(FileProblem):
    __slots__ = ()
    code = "file_denied"

    @property
    def message(self) -> str:
        return f"Access to {self.path} was denied. Check its permissions and its folder's."


class IsAFolder(FileProblem):
    __slots__ = ()
    code = "is_a_folder"

    @property
    def message(self) -> str:
        return f"{self.path} is a folder. Name a file instead."


class NotAFolder(FileProblem):
    __slots__ = ()
    code = "not_a_folder"

    @property
    def message(self) -> str:
        return f"{self.path} has a file where a folder is needed. Check the path."


class DiskFull(FileProblem):
    __slots__ = ()
    code = "disk_full"

    @property
    def message(self) -> str:
        return f"There is no room to write {self.path}. Free some disk space and try again."


@frozen
class FileTooLarge(FileProblem):
    code = "file_too_large"

    limit: int

    @property
    def message(self) -> str:
        mebibytes, rest = divmod(self.limit, 2**20)
        most = f"{self.limit:,} bytes" if rest or not mebibytes else f"{mebibytes} MiB"
        return f"{self.path} is over the limit of {most}. Split it or leave it out."


@frozen
class FileFailed(FileProblem):
    """Any other failure of a file, with the operating system's message as `reason`."""

    code = "file_failed"

    reason: str

    @property
    def message(self) -> str:
        return f"Could not use {self.path}: {self.reason}."


_CAUSES: dict[int | None, type[FileProblem]] = {
    errno.ENOENT: FileMissing,
    errno.EACCES: FileDenied,
    errno.EPERM: FileDenied,
    errno.EISDIR: IsAFolder,
    errno.ENOTDIR: NotAFolder,
    errno.ENOSPC: DiskFull,
    errno.EDQUOT: DiskFull,
}


def file_problem(path: Path, error: OSError | ValueError) -> FileProblem:
    """Convert an OS error into a FileProblem. A ValueError means an invalid file name."""
    if isinstance(error, ValueError):
        return FileFailed(path, str(error))
    cause = _CAUSES.get(error.errno)
    return cause(path) if cause else FileFailed(path, error.strerror or str(error))
