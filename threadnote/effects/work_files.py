"""Reading many files of a work tree, from a worker thread."""

# ruff: noqa: PTH118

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
