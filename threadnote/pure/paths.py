"""Paths as people type them, and as they are shown."""

from pathlib import Path, PurePath


def expand_home(path: Path, home: Path) -> Path:
    """Replace a leading `~` with `home`, which need not be that of this process's user."""
    return home.joinpath(*path.parts[1:]) if path.parts[:1] == ("~",) else path


def as_unicode(name: PurePath | str) -> str:
    """Escape the bytes of a file's name that are not Unicode, so that it can be stored."""
    return str(name).encode(errors="backslashreplace").decode()
