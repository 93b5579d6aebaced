"""Reading many files of a work tree, from a worker thread."""

# ruff: noqa: PTH118

import hashlib
import os
import stat
from pathlib import Path

from threadnote.effects.disk import READ_FLAGS


def read_plain(root: Path, path: str, largest: int) -> bytes | OSError | None:
    """The content of a regular file. None for a link, a folder, or a file that is gone or large."""
    # Thousands of files are read at once, and pathlib would take longer than the reading.
    full = os.path.join(root, path)
    try:
        found = os.lstat(full)
        if not stat.S_ISREG(found.st_mode) or found.st_size > largest:
            return None
        descriptor = os.open(full, READ_FLAGS)
        try:
            return os.read(descriptor, found.st_size)
        finally:
            os.close(descriptor)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        return error


def blob_hash(data: bytes, *, like: str) -> str:
    """Compute git's hash of a file's content, with the same algorithm as the object id `like`."""
    algorithm = "sha1" if len(like) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)).hexdigest()
