"""The lock that Claude Code takes before it rewrites its settings: a folder beside the file."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import trio

# Its holder touches the folder every few seconds, so an older one was left by a crash.
_STALE_SECONDS = 10.0
_PATIENCE_SECONDS = 15.0
_NAP_SECONDS = 0.05


@asynccontextmanager
async def folder_lock(file: Path) -> AsyncIterator[bool]:
    """Hold `FILE.lock` during the block. Gives False if another program would not let go of it."""
    lock = file.with_name(f"{file.name}.lock")
    for _ in range(round(_PATIENCE_SECONDS / _NAP_SECONDS)):
        if taken := _take(lock):
            break
        await trio.sleep(_NAP_SECONDS)
    try:
        yield taken
    finally:
        if taken:
            with suppress(OSError):
                lock.rmdir()


def _take(lock: Path) -> bool:
    try:
        lock.mkdir()
    except FileExistsError:
        with suppress(OSError):
            if time.time() - lock.stat().st_mtime > _STALE_SECONDS:
                lock.rmdir()
        return False
    except OSError:
        # If the folder cannot be created then nobody holds the lock, and the write itself will
        # report the error.
        return True
    return True
