"""The symbols that a file defines, in any language that we can read."""

import re
from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from hashlib import blake2b
from typing import NamedTuple, TypeAlias

from attrs import frozen

# The one comment that is part of a definition's meaning.
GO_EMBED = "//go:embed"


class Definition(NamedTuple):
    """The lines of a definition. `meaning()` returns its code without comments or layout."""

    start: int
    end: int
    meaning: Callable[[], str]


# By dotted name. Overloads, property setters and conditional definitions share one.
Outline: TypeAlias = Mapping[str, Sequence[Definition]]


class PartialOutline(dict[str, list[Definition]]):
    """The outline of a file with syntax errors, which may define names that are not listed."""


@frozen
class NoOutline:
    """Why a file's symbols are unknown."""

    reason: str


def digest(data: bytes) -> str:
    return blake2b(data, digest_size=8).hexdigest()


def fingerprint_of(definitions: Sequence[Definition]) -> str:
    meanings = "\n".join(each.meaning() for each in definitions)
    return digest(meanings.encode(errors="backslashreplace"))


def resolve_name(name: str, outline: Outline) -> str | None:
    """Resolve a name, as someone wrote it, to one in the outline. None if missing or ambiguous.

    >>> [resolve_name(each, dict.fromkeys(["Reply.send", "main.hook", "Set up"], ()))
    ...  for each in ("Reply.prototype.send", "(*Reply).send", "Reply#send", "hook", "set-up")]
    ['Reply.send', 'Reply.send', 'Reply.send', 'main.hook', 'Set up']
    """
    bare = re.sub(r"^(?:module\.)?exports\.|[(*)]", "", name)
    plain = re.sub(r"\.prototype\.|(?<=\w)(?:#|::|->|\.(?=\$))\$?", ".", bare)
    if known := next((each for each in (name, plain) if each in outline), None):
        return known
    found = [each for each in outline if each.endswith(f".{plain}")]
    # Prefer the least nested match: a class over its constructor, and a method over a variable
    # inside another method.
    depth = min((each.count(".") for each in found), default=0)
    found = [each for each in found if each.count(".") == depth]
    found = found or [
        each for each in outline if " " in each or each.istitle() if _slug(each) == _slug(name)
    ]
    return found[0] if len(found) == 1 else None


def _slug(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading).strip().lower().replace(" ", "-")


def nearest(name: str, outline: Outline) -> list[str]:
    """The names that someone who wrote `name` may have meant."""
    last = name.rpartition(".")[2]
    namesakes = [each for each in outline if each.rpartition(".")[2] == last]
    return namesakes[:3] or get_close_matches(name, list(outline), n=3)
