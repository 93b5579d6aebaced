"""Derive a project's name and identity from a repository.

A project is named after its repository's folder, which is what people type. The first repository
to write under a name keeps it, and another with the same folder name gets a longer one.
"""

from collections.abc import Iterator

from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.redaction import redact


def identities_of(repository: Repository) -> list[str]:
    """The keys that identify a repository: its path and, so that clones agree, its origin."""
    place = f"place:{_storable(str(repository.common_dir))}"
    return [place, f"origin:{_storable(repository.remote)}"] if repository.remote else [place]


def birthmarks_of(repository: Repository) -> list[str]:
    """The keys that still identify a repository without an origin after it has been moved."""
    return [f"born:{_storable(each)}" for each in repository.stable_ids]


def names_for(repository: Repository) -> Iterator[str]:
    """The names that a repository could take, best first. The last is unique to it."""
    name = tidy_name(_storable(repository.name)) or "root"
    yield name
    yield f"{name}-{short_hash(identities_of(repository)[-1])}"


def _storable(text: str) -> str:
    """Make a name safe to store: escape what is not Unicode, and redact secrets."""
    return redact(text.encode(errors="backslashreplace").decode())[0]
