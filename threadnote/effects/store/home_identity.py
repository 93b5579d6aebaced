"""What tells one home from the others on a shared store."""

import os
import platform
import re
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from threadnote.effects import disk

FILE_NAME = "home-id"


def identity_of(home: Path) -> str:
    """A random name kept in the home, since containers share paths and laptops change hostnames.

    A home that cannot be written goes by its host and its path. It blocks.
    """
    path = home / FILE_NAME
    with suppress(OSError, UnicodeError):
        if not path.exists():
            _create(path)
        if re.fullmatch(r"[0-9a-f]{16}", kept := path.read_text().strip()):
            return kept
    return sha256(os.fsencode(f"{platform.node()}:{home}")).hexdigest()[:16]


def _create(path: Path) -> None:
    """A link appears whole, and only once, however many processes start together."""
    disk.make_folder(path.parent)
    name = os.urandom(8).hex()
    draft = path.with_name(f".threadnote-{name}.tmp")
    try:
        draft.touch(disk.PRIVATE_FILE)
        draft.write_text(f"{name}\n")
        with suppress(FileExistsError):
            path.hardlink_to(draft)
    finally:
        draft.unlink(missing_ok=True)
