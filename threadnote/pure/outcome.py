"""Expected failures as values.

A function that can fail returns an `Outcome`. Its failure is a `Problem`: a frozen record with a
stable `code` and a message for people. Bugs raise, and cancellation is never swallowed.

`bool(Failure(x))` is true, so test an outcome with `match` or `isinstance`, never with `if`.
"""

from collections.abc import Callable
from enum import StrEnum
from typing import ClassVar, TypeAlias, TypeVar

from attrs import frozen
from returns.result import Failure, Success

__all__ = [
    "Blame",
    "Failure",
    "FieldError",
    "Invalid",
    "Outcome",
    "Problem",
    "Success",
    "expect_outcome",
    "flattened",
    "invalid",
    "mapped",
]

T = TypeVar("T")
U = TypeVar("U")
E = TypeVar("E")

# Unlike `returns.Result`, this union is fully checked in a `match` under mypy, with no plugin.
Outcome: TypeAlias = Success[T] | Failure[E]


class Blame(StrEnum):
    """What is at fault. Exit codes and HTTP statuses follow from it."""

    REQUEST = "request"
    MISSING = "missing"
    CONFLICT = "conflict"
    WORLD = "world"


class Problem:
    """The base of every expected failure. Subclasses are frozen and are named as facts."""

    __slots__ = ()

    code: ClassVar[str]
    blame: ClassVar[Blame] = Blame.WORLD

    @property
    def message(self) -> str:
        """What happened, and what to try next."""
        raise NotImplementedError

    def __str__(self) -> str:
        return self.message


@frozen
class FieldError:
    """One bad field, such as `tags[2]`, and what is wrong with it."""

    field: str
    reason: str


@frozen
class Invalid(Problem):
    """A request was refused before anything was done. Every bad field is listed."""

    code = "invalid"
    blame = Blame.REQUEST

    errors: tuple[FieldError, ...]

    @property
    def message(self) -> str:
        return "; ".join(
            f"{error.field}: {error.reason}" if error.field else error.reason
            for error in self.errors
        )


def invalid(field: str, reason: str) -> Failure[Invalid]:
    """Refuse one field.

    >>> print(invalid("limit", "must be at least 1").failure())
    limit: must be at least 1
    """
    return Failure(Invalid((FieldError(field, reason),)))


def mapped(outcome: Outcome[T, E], change: Callable[[T], U]) -> Outcome[U, E]:
    """Change a success, and pass a failure on. Unlike `map`, this keeps the types for mypy.

    >>> mapped(Success(2), str), mapped(Failure("no"), str)
    (<Success: 2>, <Failure: no>)
    """
    return outcome if isinstance(outcome, Failure) else Success(change(outcome.unwrap()))


def flattened(outcome: Outcome[Outcome[T, E], E]) -> Outcome[T, E]:
    """Flatten a nested Outcome, such as that of a read transaction whose result can itself fail."""
    return outcome if isinstance(outcome, Failure) else outcome.unwrap()


def expect_outcome(given: Outcome[T, E]) -> Outcome[T, E]:
    """Check that a user's function returned an Outcome. Raises TypeError if it did not."""
    if not isinstance(given, Success | Failure):
        raise TypeError(
            f"the function gave {type(given).__name__}, not Success or Failure. Wrap a plain value "
            "in Success, such as the result of a blocking or asyncio client's method."
        )
    return given
