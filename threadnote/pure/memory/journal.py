"""A note's journal: each version is the patches that lead to it from the one before."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from attrs import frozen

from threadnote.pure.encoding import from_document, to_json
from threadnote.pure.memory.note import Note
from threadnote.pure.patch import Patch, apply


@frozen
class Change:
    """A note's step to its next version, which holds from `after.updated_at`."""

    before: Note | None
    after: Note


@frozen
class Entry:
    """One journalled version: who did what, and the patches that record it."""

    action: str
    by: str
    patches: tuple[Patch, ...]


def patches_between(before: Mapping[str, Any] | None, after: Mapping[str, Any]) -> list[Patch]:
    """The patches that turn one stored document into the next.

    >>> [(p.op, p.path) for p in patches_between({"tags": ["a"], "x": 1}, {"tags": ["a", "b"]})]
    [('del', 'x'), ('push-uniq', 'tags')]
    """
    if before is None:
        return [Patch("set", "", after)]
    patches = [Patch("del", name) for name in before if name not in after]
    for name, value in after.items():
        old = before.get(name)
        if name == "version":
            patches.append(Patch("inc", name, value - (old or 0)))
        elif _extends(old, value):
            patches += [Patch("push-uniq", name, item) for item in value[len(before[name]) :]]
        # Compared as JSON, because Python holds 1, 1.0 and True to be equal.
        elif name not in before or to_json(old) != to_json(value):
            patches.append(Patch("set", name, value))
    return patches


def _extends(old: object, new: object) -> bool:
    return (
        isinstance(old, list)
        and isinstance(new, list)
        and all(isinstance(item, str) for item in new)
        and new[: len(old)] == old
        and len(set(new)) == len(new)
    )


def replay(entries: Iterable[Entry]) -> Iterator[Note]:
    """Every version of a note, oldest first."""
    document = None
    for entry in entries:
        document = apply(document, entry.patches).unwrap()
        yield from_document(Note, document)


def blanked(earlier: Note, last: Note, reason: str) -> Note:
    """Make a placeholder for an earlier version, with its number and dates and `reason` as text."""
    return Note(
        id=last.id,
        uri=last.uri,
        project=last.project,
        kind=last.kind,
        text=reason,
        title=reason,
        status="archived",
        version=earlier.version,
        created_at=earlier.created_at,
        updated_at=earlier.updated_at,
    )
