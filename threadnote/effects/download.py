"""Resumable downloads of large files, verified by size and checksum."""

import hashlib
import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import trio

from threadnote.effects import disk
from threadnote.effects.console import Console
from threadnote.effects.file_problems import DiskFull, file_problem
from threadnote.effects.files import CHUNK_BYTES, FileProblem, Files
from threadnote.effects.http import BadStatus, Unreachable
from threadnote.pure.ai.installation import Download
from threadnote.pure.ai.problems import WrongFile
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.urls import is_loopback, shown_url

if TYPE_CHECKING:
    import httpx2

__all__ = ["download", "verify"]

DownloadProblem: TypeAlias = WrongFile | FileProblem | BadStatus | Unreachable

_SECONDS_OF_SILENCE = 60.0


@fallible
async def verify(
    ok: Ok[WrongFile | FileProblem],
    files: Files,
    console: Console,
    path: Path,
    size: int | None,
    sha256: str,
) -> int:
    """Check a file's SHA-256, and its size if one is given. Returns the size."""
    found = ok(await files.stat(path)).size
    if size is not None and found != size:
        ok.fail(WrongFile(str(path), f"it has {found:,} bytes, not {size:,}"))
    digest = hashlib.sha256()
    async with files.open_reader(path) as opened:
        reader = ok(opened)
        with console.progress("Verifying", found, "bytes") as progress:
            while chunk := ok(await reader.read()):
                digest.update(chunk)
                progress.advance(len(chunk))
    if digest.hexdigest() != sha256:
        ok.fail(WrongFile(str(path), f"its SHA-256 is {digest.hexdigest()}, not {sha256}"))
    return found


async def download(
    files: Files, console: Console, wanted: Download, path: Path
) -> Outcome[None, DownloadProblem]:
    """Fetch a file to `path`, where it appears only once it is verified.

    After a failure or a cancellation, the partial download stays in a `.part` file and the next
    call resumes from it. A download that fails verification is deleted.
    """
    import httpx2

    part = path.with_name(f"{path.name}.part")
    try:
        disk.make_folder(path.parent)
        part.touch(disk.PRIVATE_FILE)
        fetched = await _fetch_rest(console, wanted, part, part.stat().st_size)
        if isinstance(fetched, Success):
            fetched = await verify(files, console, part, wanted.size, wanted.sha256)
        match fetched:
            case Failure(WrongFile(reason=reason)):
                part.unlink(missing_ok=True)
                return Failure(WrongFile(shown_url(wanted.url), reason))
            case Failure():
                return fetched
        part.replace(path)
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol, ValueError):
        return Failure(Unreachable(wanted.url, "it is not a valid http or https URL"))
    except httpx2.HTTPError as error:
        return _broken_off(wanted, str(error).rstrip(".") or type(error).__name__)
    except OSError as error:
        return Failure(file_problem(part, error))
    return Success(None)


async def _fetch_rest(
    console: Console, wanted: Download, part: Path, have: int
) -> Outcome[int, DownloadProblem]:
    import httpx2

    if have >= wanted.size:
        return Success(have)
    if shutil.disk_usage(part.parent).free < wanted.size - have:
        return Failure(DiskFull(part))
    headers = {"accept-encoding": "identity"} | ({"range": f"bytes={have}-"} if have else {})
    client = httpx2.AsyncClient(
        timeout=_SECONDS_OF_SILENCE, follow_redirects=True, trust_env=not is_loopback(wanted.url)
    )
    async with client, client.stream("GET", wanted.url, headers=headers) as response:
        if response.status_code not in (200, 206):
            return Failure(BadStatus(wanted.url, response.status_code, ""))
        # A server may ignore the range, and send everything.
        start = have if response.status_code == 206 else 0
        have = await _append(console, response, part, start, wanted.size)
    if have > wanted.size:
        return Failure(WrongFile(wanted.url, f"it has more than {wanted.size:,} bytes"))
    if have < wanted.size:
        return _broken_off(wanted, f"it ended after {have:,} of {wanted.size:,} bytes")
    return Success(have)


async def _append(
    console: Console, response: "httpx2.Response", part: Path, have: int, size: int
) -> int:
    with (
        part.open("ab", CHUNK_BYTES) as file,
        console.progress("Downloading", size, "bytes") as progress,
    ):
        file.truncate(have)
        progress.advance(have)
        # Cancelling unwinds the client's nested generators, which leaving the loop would abandon.
        with trio.CancelScope() as reading:
            async for chunk in response.aiter_raw():
                have += file.write(chunk)
                progress.advance(len(chunk))
                if have > size:
                    reading.cancel()
        file.flush()
        await trio.to_thread.run_sync(os.fsync, file.fileno())
    return have


def _broken_off(wanted: Download, reason: str) -> Failure[Unreachable]:
    return Failure(Unreachable(wanted.url, f"{reason} (the same command resumes the download)"))
