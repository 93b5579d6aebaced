"""A run's patches, oldest first. Stored patches are decoded lazily, on first access."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import overload

from threadnote.pure.patch import Patch
from threadnote.pure.workflow.persistent import FrozenList


class Journal(Sequence[Patch]):
    """A sequence of patches whose first `count` are loaded on demand.

    `earlier` loads them, and should cache its result.
    """

    __slots__ = ("_count", "_earlier", "_later")

    def __init__(
        self,
        count: int = 0,
        earlier: Callable[[], Sequence[Patch]] = tuple,
        later: FrozenList[Patch] | None = None,
    ) -> None:
        self._count = count
        self._earlier = earlier
        self._later = FrozenList() if later is None else later

    def __len__(self) -> int:
        return self._count + len(self._later)

    def __iter__(self) -> Iterator[Patch]:
        return chain(self._earlier(), self._later)

    @overload
    def __getitem__(self, index: int) -> Patch: ...
    @overload
    def __getitem__(self, index: slice) -> list[Patch]: ...
    def __getitem__(self, index: int | slice) -> Patch | list[Patch]:
        if isinstance(index, slice):
            return [self._at(each) for each in range(len(self))[index]]
        return self._at(range(len(self))[index])

    def since(self, earlier: "Journal") -> list[Patch]:
        """The patches that were added to `earlier` to make this journal."""
        return self._later[len(earlier._later) :]

    def _at(self, index: int) -> Patch:
        return self._earlier()[index] if index < self._count else self._later[index - self._count]

    def __add__(self, patches: Iterable[Patch]) -> "Journal":
        return Journal(self._count, self._earlier, self._later + patches)

    def __eq__(self, other: object) -> bool:
        return list(self) == list(other) if isinstance(other, Sequence) else NotImplemented

    def __repr__(self) -> str:
        return f"<Journal of {len(self):,} patches>"
