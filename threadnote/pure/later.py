"""Fields of a frozen record that are worked out when first read."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

T = TypeVar("T")


class _Later(partial[Any]):
    """A call that stands in a field for its result."""


def later(make: Callable[..., T], *args: Any, **named: Any) -> T:
    """A value for a field that `takes_later` names. `make` must be pure."""
    return cast(T, _Later(make, *args, **named))


def takes_later(*names: str) -> Callable[[type[T]], type[T]]:
    """For a class with slots. Comparing, printing and pickling all read its fields as anyone does.

    >>> from attrs import frozen
    >>> @takes_later("total")
    ... @frozen
    ... class Bill:
    ...     total: int
    >>> Bill(later(sum, [1, 2])), Bill(later(sum, [1, 2])) == Bill(3)
    (Bill(total=3), True)
    """

    def decorate(record: type[T]) -> type[T]:
        for name in names:
            slot = getattr(record, name)
            setattr(record, name, property(partial(_read, slot), slot.__set__))
        return record

    return decorate


def _read(slot: Any, record: object) -> Any:
    if type(value := slot.__get__(record)) is _Later:
        slot.__set__(record, value := value())
    return value
