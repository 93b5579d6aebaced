"""Where a note lives: `threadnote://user/<user>/memories/<folder>/<name>.md`."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from hashlib import sha256

from threadnote.pure.instants import format_instant
from threadnote.pure.memory.note import Kind, Note, Status

SCHEME = "threadnote://"
_OLD_SCHEME = "viking://"
_MAX_SLUG = 80


def canonical(ref: str) -> str:
    """Trim an id or URI, and replace the older `viking://` scheme with `threadnote://`."""
    ref = ref.strip()
    return SCHEME + ref.removeprefix(_OLD_SCHEME) if ref.startswith(_OLD_SCHEME) else ref


def is_safe(uri: str) -> bool:
    """Whether a URI has our scheme and, used as a file path, cannot escape its folder."""
    parts = uri.removeprefix(SCHEME).split("/")
    plain = not re.search(r"[\\\x00-\x1f]", uri) and not {"", ".", ".."} & set(parts)
    return uri.startswith(SCHEME) and len(parts) > 1 and plain


def folder_prefix(uri: str) -> str:
    """The prefix of the URIs in a folder. It ends in `/`, so `shop` does not match `shop-admin`.

    >>> folder_prefix("viking://user/me/memories/durable/projects/shop")
    'threadnote://user/me/memories/durable/projects/shop/'
    """
    uri = canonical(uri)
    return uri if uri.endswith(("/", ".md")) else uri + "/"


def short_hash(text: str) -> str:
    """Eight hex digits that tell apart names whose slugs are alike."""
    return sha256(text.encode(errors="surrogateescape")).hexdigest()[:8]


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """Turn a name into one safe path segment. If no character survives, a hash of it is used.

    >>> slug("Cart Rules"), slug("../x"), slug("缓存")
    ('cart-rules', 'x', 'unknown-e3ca04a9')
    """
    plain = re.sub(r"[^a-z0-9._-]+|\.{2,}", "-", name.lower())[:_MAX_SLUG].strip("-.")
    return plain or f"unknown-{short_hash(name)}"


def root_of(user: str) -> str:
    return f"{SCHEME}user/{slug(user)}/memories/"


def folder_for(kind: Kind, status: Status, project: str | None) -> str:
    name = slug(project or "general")
    match kind:
        case "durable":
            return f"durable/{'projects' if status == 'active' else status}/{name}"
        case "handoff" | "incident":
            return f"{kind}s/{status}/{name}"
        case "preference":
            return "preferences" if status == "active" else f"preferences/{status}"
        case "smoke":
            return f"smoke/{status}"


def folder_of(note: Note) -> str:
    return folder_for(note.kind, note.status, note.project)


def uri_by_id(user: str, folder: str, note_id: str, created_at: datetime) -> str:
    time = format_instant(created_at)[:19].replace(":", "-")
    return f"{root_of(user)}{folder}/threadnote-{time}-{note_id.removeprefix('tn_')}.md"


def holds_topic(note: Note) -> bool:
    """Whether the note is named after its topic, so that the next note on it replaces this one."""
    movable = note.fixed_uri is None and note.kind != "smoke"
    return movable and note.topic is not None and note.status == "active"


def uris_for(user: str, note: Note) -> Iterator[str]:
    """The URIs that the note could take, best first. The last is made from its id."""
    if note.fixed_uri:
        yield note.fixed_uri
        return
    folder = root_of(user) + folder_of(note)
    if note.topic is not None and holds_topic(note):
        yield f"{folder}/{slug(note.topic)}.md"
        yield f"{folder}/{slug(note.topic)}-{short_hash(f'{note.project}/{note.topic}')}.md"
    yield uri_by_id(user, folder_of(note), note.id, note.created_at)


def file_path_of(note: Note) -> str:
    """The note's relative file path: its URI without the scheme and `user/<user>/memories/`."""
    path = re.sub(r"^user/[^/]+/memories/", "", note.uri.removeprefix(SCHEME))
    return path if path.endswith(".md") else f"{path}.md"
