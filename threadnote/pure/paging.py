"""Pages of a list, as every operation that takes an offset gives them."""

from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def page_of(items: Sequence[T], offset: int, limit: int) -> tuple[T, ...]:
    """At most `limit` items, from `offset` on.

    >>> page_of("abcde", 1, 2), page_of("abcde", 9, 2)
    (('b', 'c'), ())
    """
    return tuple(items[offset : offset + limit])


def next_offset(offset: int, shown: int, total: int) -> int | None:
    """Where the next page starts, or None after the last.

    >>> next_offset(0, 10, 25), next_offset(20, 5, 25)
    (10, None)
    """
    return offset + shown if offset + shown < total else None
