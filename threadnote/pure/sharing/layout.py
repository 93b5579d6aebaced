"""Where things are in a team's repository, and in the homes of its members."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from threadnote.pure.memory.limits import MAX_NAME
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.uri import SCHEME, canonical, is_safe, root_of, short_hash, slug
from threadnote.pure.redaction import redact

NOTES = "durable/projects"
GLOBAL_FOLDER = "general"

_TEAM_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_SHARED_URI = re.compile(rf"{SCHEME}user/[^/]+/memories/shared/([^/]+)/(.+)")


def is_team_name(name: str) -> bool:
    return _TEAM_NAME.fullmatch(name) is not None and name == slug(name)


def is_safe_path(path: str) -> bool:
    """Whether a repository path is printable and cannot escape its folder on any system.

    >>> [is_safe_path(each) for each in ("a/b.md", "a/../b.md", "a/.git/x", "c:/x", "a\\nb")]
    [True, False, False, False, False]
    """
    return (
        len(path) <= MAX_NAME
        and path.isprintable()
        # U+FFFD stands for bytes that were not UTF-8, and could not be written back.
        and not {":", "\ufffd"} & set(path)
        and is_safe(f"{SCHEME}x/{path}")
        and ".git" not in path.lower().split("/")
        and not redact(path)[1]
    )


def is_note_path(path: str) -> bool:
    """Whether a file is meant as a note. Hidden files, such as Threadnote's summaries, are not."""
    hidden = PurePosixPath(path).name.startswith(".")
    return path.startswith(f"{NOTES}/") and path.lower().endswith(".md") and not hidden


def project_in(path: str) -> str | None:
    """The project of a file whose headers name none."""
    folder, nested, _ = path.removeprefix(f"{NOTES}/").partition("/")
    return folder if nested and folder != GLOBAL_FOLDER else None


def paths_for(note: Note) -> Iterator[str]:
    """Yield the paths for publishing a note, best first. The second avoids a slug collision."""
    folder = f"{NOTES}/{slug(note.project or GLOBAL_FOLDER)}"
    if note.topic is None:
        yield f"{folder}/{PurePosixPath(note.uri).name}"
        return
    yield f"{folder}/{slug(note.topic)}.md"
    yield f"{folder}/{slug(note.topic)}-{short_hash(f'{note.project}/{note.topic}')}.md"


def shared_uri(user: str, team: str, path: str = "") -> str:
    return f"{root_of(user)}shared/{team}/{path}"


def place_of(uri: str) -> tuple[str, str] | None:
    """The team and the path that a shared note's URI names.

    >>> place_of("viking://user/me/memories/shared/web/durable/projects/shop/cart.md")
    ('web', 'durable/projects/shop/cart.md')
    """
    found = _SHARED_URI.fullmatch(canonical(uri))
    return (found[1], found[2]) if found else None


def remote_fault(url: str) -> str | None:
    """Return the reason that a remote's address is unsafe to give to git, if there is one."""
    if url.startswith(("-", "ext::", "fd::")) or not url.isprintable():
        return "must be a git URL or the path of a repository"
    if re.match(r"\w+://[^/@]*:[^/]*@", url) or redact(url)[1]:
        return "holds a password or token, which would be stored; use SSH or a credential helper"
    return None


def is_local_path(url: str) -> bool:
    """Whether an address is a local path. As in git, a URL has a colon before its first slash.

    >>> [is_local_path(each) for each in ("../a.git", "git@host:a.git", "https://h/a", "C:\\\\a")]
    [True, False, False, True]
    """
    return re.match(r"[^/\\]{2,}:", url) is None


def chosen_branch(preferred: str, branches: Sequence[str]) -> str | None:
    """Choose the team's branch, allowing for a new remote whose HEAD names an unpushed one."""
    usual = (each for each in (preferred, "main", "master") if each in branches)
    return next(usual, branches[0] if len(branches) == 1 else None)
