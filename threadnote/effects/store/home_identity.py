"""The id that distinguishes one home from the others on a shared store."""

import os
import platform
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from threadnote.effects import disk
from threadnote.effects.drafts import draft_path

FILE_NAME = "home-id"


def identity_of(home: Path) -> str:
    """Read the home's random id, creating it the first time. This blocks on the disk.

    The id is random because containers share paths and laptops change hostnames. A home that
    cannot be written is identified by its host and path.
    """
    path = home / FILE_NAME
    with suppress(OSError, UnicodeError):
        if not path.exists():
            _create(path)
        if re.fullmatch(r"[0-9a-f]{16}", kept := path.read_text().strip()):
            return kept
    return sha256(os.fsencode(f"{platform.node()}:{home}")).hexdigest()[:16]


def _create(path: Path) -> None:
    """Write a new id by hard link, so that processes which start together agree on one."""
    disk.make_folder(path.parent)
    name = os.urandom(8).hex()
    draft = draft_path(path.parent)
    try:
        draft.touch(disk.PRIVATE_FILE)
        draft.write_text(f"{name}\n")
        with suppress(FileExistsError):
            path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
