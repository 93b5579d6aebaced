"""Naming the temporary files of atomic writes, and removing those left by killed processes."""

import os
import platform
import re
import sys
import time
from contextlib import suppress
from pathlib import Path
from zlib import crc32

# SQLite adds a suffix for a database's companions. Earlier releases named no writer.
_DRAFT = re.compile(r"\.threadnote-(?:([0-9a-f]{8})-(\d{1,9})-)?[0-9a-f]{16}\.tmp(?:-\w+)?")
# We cannot tell whether a writer on another machine is alive, but no write pauses this long.
_ABANDONED_SECONDS = 24 * 3600
_swept: set[Path] = set()


def draft_path(folder: Path) -> Path:
    """Return a new temporary path in `folder`, named after this machine and process.

    The first call for a folder also removes its abandoned temporary files.

    The target's own name is left out, since it may already be as long as a name can be.
    """
    if folder not in _swept:
        _swept.add(folder)
        _sweep(folder)
    return folder / f".threadnote-{_machine()}-{os.getpid()}-{os.urandom(8).hex()}.tmp"


def _machine() -> str:
    return f"{crc32(os.fsencode(platform.node())):08x}"


def _sweep(folder: Path) -> None:
    for path in folder.glob(".threadnote-*"):
        if not (draft := _DRAFT.fullmatch(path.name)):
            continue
        with suppress(OSError):
            is_old = time.time() - path.lstat().st_mtime > _ABANDONED_SECONDS
            if is_old or (draft[1] == _machine() and _has_ended(int(draft[2]))):
                path.unlink()


def _has_ended(process: int) -> bool:
    if sys.platform == "win32":
        # On Windows, os.kill ends the process whatever the signal.
        return False
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return True
    return False
