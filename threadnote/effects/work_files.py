"""Reading many files of a work tree, from a worker thread."""

import os
import stat
from pathlib import Path

from threadnote.effects.disk import open_for_reading


def read_plain(root: Path, path: str, largest: int) -> bytes | OSError | None:
    """The content of a regular file. None for a link, a folder, or a file that is gone or large."""
    full = root / path
    try:
        found = full.lstat()
        if not stat.S_ISREG(found.st_mode) or found.st_size > largest:
            return None
        with os.fdopen(open_for_reading(full)[0], "rb", buffering=0) as opened:
            return opened.read(found.st_size)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        return error
