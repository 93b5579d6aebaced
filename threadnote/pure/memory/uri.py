"""Where a note lives: `threadnote://user/<user>/memories/<folder>/<name>.md`."""

import re
from collections.abc import Iterator
from functools import lru_cache
from hashlib import sha256

from threadnote.pure.memory.note import Note

SCHEME = "threadnote://"
_OLD_SCHEME = "viking://"
_MAX_SLUG = 80


def canonical(ref: str) -> str:
    """Trim an id or URI and give it today's scheme."""
    ref = ref.strip()
    return SCHEME + ref.removeprefix(_OLD_SCHEME) if ref.startswith(_OLD_SCHEME) else ref


def folder_prefix(uri: str) -> str:
    """What the URIs in a folder start with, so that `shop` does not take in `shop-admin`.

    >>> folder_prefix("viking://user/me/memories/durable/projects/shop")
    'threadnote://user/me/memories/durable/projects/shop/'
    """
    uri = canonical(uri)
    return uri if uri.endswith(("/", ".md")) else uri + "/"


def mark_of(text: str) -> str:
    """Eight hex digits that tell apart names whose slugs are alike."""
    return sha256(text.encode(errors="surrogateescape")).hexdigest()[:8]


@lru_cache(maxsize=1024)
def slug(name: str) -> str:
    """One safe path segment. A name of which nothing would be left is marked instead.

    >>> slug("Cart Rules"), slug("../x"), slug("缓存")
    ('cart-rules', 'x', 'unknown-e3ca04a9')
    """
    plain = re.sub(r"[^a-z0-9._-]+|\.{2,}", "-", name.lower())[:_MAX_SLUG].strip("-.")
    return plain or f"unknown-{mark_of(name)}"


def root_of(user: str) -> str:
    return f"{SCHEME}user/{slug(user)}/memories/"


def folder_of(note: Note) -> str:
    project = slug(note.project or "general")
    active = note.status == "active"
    match note.kind:
        case "durable":
            return f"durable/{'projects' if active else note.status}/{project}"
        case "handoff" | "incident":
            return f"{note.kind}s/{note.status}/{project}"
        case "preference":
            return "preferences" if active else f"preferences/{note.status}"
        case "smoke":
            return f"smoke/{note.status}"


def holds_topic(note: Note) -> bool:
    """Whether the note is named after its topic, so that the next note on it replaces this one."""
    return note.topic is not None and note.status == "active" and note.kind != "smoke"


def uris_for(user: str, note: Note) -> Iterator[str]:
    """The URIs that the note could take, best first. The last is made from its id."""
    folder = root_of(user) + folder_of(note)
    if note.topic is not None and holds_topic(note):
        yield f"{folder}/{slug(note.topic)}.md"
        yield f"{folder}/{slug(note.topic)}-{mark_of(f'{note.project}/{note.topic}')}.md"
    time = note.created_at.isoformat()[:19].replace(":", "-")
    yield f"{folder}/threadnote-{time}-{note.id.removeprefix('tn_')}.md"
