"""File change notifications from the operating system."""

from collections.abc import AsyncGenerator, Collection
from pathlib import Path

import trio
import watchfiles

from threadnote.pure.live.tree import is_unwatched

# A save is often several writes, so a batch ends once the files have been quiet for this long.
_QUIET_MS = 8
_LONGEST_BATCH_MS = 300
_FIRST_LOOK_MS = 100
_POLL_SECONDS = 0.25


async def saves(root: Path, folders: Collection[str]) -> AsyncGenerator[set[str], None]:
    """Batches of changed paths in these folders of `root`, and an empty one every so often.

    Folders are watched one by one, to keep out of virtual environments and their like. Where the
    system will not watch, there are only empty batches, and the caller's scans find the changes.
    """
    batches = watchfiles.awatch(
        root,
        *(root / each for each in folders),
        watch_filter=lambda _, path: not is_unwatched(Path(path).name),
        debounce=_LONGEST_BATCH_MS,
        step=_QUIET_MS,
        rust_timeout=_FIRST_LOOK_MS,
        yield_on_timeout=True,
        recursive=False,
        ignore_permission_denied=True,
    )
    try:
        async for batch in batches:
            paths = (Path(path) for _, path in batch)
            yield {path.relative_to(root).as_posix() for path in paths if path.is_relative_to(root)}
    except* (OSError, RuntimeError):
        pass
    finally:
        await batches.aclose()
    while True:
        await trio.sleep(_POLL_SECONDS)
        yield set()
