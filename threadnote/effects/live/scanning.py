"""Scanning a project's files. A file is read only if its stamp (size, times, inode) changed."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import trio

from threadnote.pure.live.outline import Outline, digest_of, outline_of
from threadnote.pure.live.tree import FOLDER, Tree, Version, is_unwatched

# A larger file is not hashed: only its stamp is compared.
_MOST_BYTES = 4 << 20
# File times are coarse: a second write this soon after a first may leave the same stamp.
_SETTLING_NS = 2_000_000_000
_A_FOLDER = Version("", FOLDER)
_MISSING = Version("", "missing")
# How our own output starts. With `watch | tee FILE`, each verdict would otherwise count as an edit
# and trigger another run.
_OUR_WORDS = (b'{"event": "discovery", "state": ', b"Watching the tests in ")
_OUR_OUTPUT = Version("", "output")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")


async def scan(
    root: Path,
    earlier: Tree,
    *,
    outside: Iterable[str] = (),
    without: Collection[str] = (),
    only: Collection[str] = (),
) -> Tree:
    """Scan the files under `root`, except the absolute paths in `without`, plus `outside`.

    `only` names the files that are known to have been saved, so the rest need not be checked. An
    unreadable file counts as absent.
    """

    def look() -> Tree:
        if only and (found := _known_files(str(root), only, earlier)):
            return _read(found, earlier, dict(earlier.files))
        found = [*_walk(str(root), "", without), *((path, path) for path in outside)]
        return _read(found, earlier, {})

    return await trio.to_thread.run_sync(look, abandon_on_cancel=True)


def own_output_files(root: Path) -> set[str]:
    """Find the files under `root` that receive our stdout or stderr, so scans can skip them."""
    outputs = []
    for descriptor in (1, 2):
        with suppress(OSError):
            if stat.S_ISREG((facts := os.fstat(descriptor)).st_mode):
                outputs.append(facts)
    found = set()
    for _, path in _walk(str(root), "", ()) if outputs else ():
        with suppress(OSError):
            if any(os.path.samestat(os.lstat(path), each) for each in outputs):
                found.add(path)
    return found


def _known_files(root: str, names: Collection[str], earlier: Tree) -> list[tuple[str, str]]:
    found = [(name, os.path.join(root, name)) for name in names]
    return found if all(n in earlier.files and os.path.isfile(p) for n, p in found) else []


def _walk(folder: str, prefix: str, without: Collection[str]) -> Iterator[tuple[str, str]]:
    try:
        with os.scandir(folder) as listing:
            entries = list(listing)
    except OSError:
        return
    if prefix and any(entry.name in _ENVIRONMENT_MARKS for entry in entries):
        return
    for entry in entries:
        # A name that is not valid text could be neither stored nor shown.
        if is_unwatched(entry.name) or entry.path in without or not _is_text(entry.name):
            continue
        yield prefix + entry.name, entry.path
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path, f"{prefix}{entry.name}/", without)


def _is_text(name: str) -> bool:
    return name.isascii() or not any("\ud800" <= each <= "\udfff" for each in name)


def _read(found: list[tuple[str, str]], earlier: Tree, files: dict[str, Version]) -> Tree:
    outlines = dict(earlier.outlines)
    for name, path in found:
        known = earlier.files.get(name)
        try:
            version, data = _version(path, known, is_outside=name == path)
        except OSError:
            if name != path:
                files.pop(name, None)
                continue
            version, data = _MISSING, None
        files[name] = version
        if name.endswith(".py") and (known is None or known.digest != version.digest):
            _replace(outlines, name, data)
    return Tree(files, {name: each for name, each in outlines.items() if name in files})


def _replace(outlines: dict[str, Outline], name: str, source: bytes | None) -> None:
    earlier = outlines.pop(name, None)
    if source is not None and (outline := outline_of(source, earlier)) is not None:
        outlines[name] = outline


def _version(path: str, known: Version | None, is_outside: bool) -> tuple[Version, bytes | None]:
    facts = os.stat(path)
    if stat.S_ISDIR(facts.st_mode) and not is_outside:
        return _A_FOLDER, None
    stamp = f"{facts.st_size}.{facts.st_mtime_ns:x}.{facts.st_ctime_ns:x}.{facts.st_ino:x}"
    if known is not None and known.settled and known.stamp == stamp:
        return known, None
    settled = abs(time.time_ns() - facts.st_ctime_ns) > _SETTLING_NS
    if stat.S_ISDIR(facts.st_mode):
        # A folder of installed packages, whose names hold their versions.
        names = sorted(name for name in os.listdir(path) if not is_unwatched(name))
        return Version("", digest_of(os.fsencode("/".join(names))), settled=False), None
    if stat.S_ISREG(facts.st_mode) and facts.st_size <= _MOST_BYTES:
        with suppress(PermissionError), open(path, "rb") as file:
            data = file.read()
            if data.startswith(_OUR_WORDS):
                return _OUR_OUTPUT, None
            return Version(stamp, digest_of(data), settled), data
    return (known if known == _OUR_OUTPUT else None) or Version(stamp, stamp), None
