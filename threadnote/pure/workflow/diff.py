"""What differs between two versions of a run's state."""

from collections.abc import Iterator
from typing import Any, Literal

from attrs import frozen

from threadnote.pure.patch import ABSENT, fingerprint, path_of
from threadnote.pure.workflow.codec import dump
from threadnote.pure.workflow.persistent import FrozenList, FrozenMap


@frozen
class Difference:
    """The values are in their stored form, which is JSON."""

    path: str
    kind: Literal["added", "removed", "changed"]
    before: Any = None
    after: Any = None


def differences(before: Any, after: Any, keys: tuple[str, ...] = ()) -> Iterator[Difference]:
    """Lists are compared position by position.

    >>> [*differences(FrozenList([1]), FrozenList([1, 2]), ("data", "seen"))]
    [Difference(path='data.seen.1', kind='added', before=None, after=2)]
    """
    if type(before) is type(after) and type(before) in (FrozenMap, FrozenList):
        old, new = _entries(before), _entries(after)
        for key in old | new:
            yield from differences(old.get(key, ABSENT), new.get(key, ABSENT), (*keys, key))
    elif before is ABSENT:
        yield Difference(path_of(*keys), "added", after=dump(after))
    elif after is ABSENT:
        yield Difference(path_of(*keys), "removed", before=dump(before))
    elif fingerprint(before) != fingerprint(after):
        yield Difference(path_of(*keys), "changed", dump(before), dump(after))


def _entries(container: FrozenMap | FrozenList[Any]) -> dict[str, Any]:
    if isinstance(container, FrozenMap):
        return container.copy()
    return {str(index): item for index, item in enumerate(container)}
