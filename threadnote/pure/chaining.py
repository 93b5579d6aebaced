"""Carrying on from an outcome, without the loss of types that `map` and `bind` bring."""

from collections.abc import Callable
from typing import TypeVar

from threadnote.pure.outcome import Failure, Outcome, Success

T = TypeVar("T")
U = TypeVar("U")
E = TypeVar("E")


def mapped(outcome: Outcome[T, E], change: Callable[[T], U]) -> Outcome[U, E]:
    """Change a success, and pass a failure on.

    >>> mapped(Success(2), str), mapped(Failure("no"), str)
    (<Success: 2>, <Failure: no>)
    """
    return outcome if isinstance(outcome, Failure) else Success(change(outcome.unwrap()))


def flattened(outcome: Outcome[Outcome[T, E], E]) -> Outcome[T, E]:
    """The outcome of something, such as a reading transaction, whose result can itself fail."""
    return outcome if isinstance(outcome, Failure) else outcome.unwrap()
