"""The one exception that the blocking and asyncio clients raise for an expected failure."""

from typing import TypeVar

from threadnote.pure.outcome import Failure, Outcome, Problem, expect_outcome

T = TypeVar("T")


class ThreadnoteError(Exception):
    """An expected failure, raised as an exception.

    `failure` is the typed failure that the trio client would have returned.
    """

    def __init__(self, failure: Problem) -> None:
        super().__init__(failure)
        self.failure = failure

    def __str__(self) -> str:
        return str(self.failure)


def value_of(outcome: Outcome[T, Problem]) -> T:
    """The value of a Success. A Failure is raised as ThreadnoteError."""
    if isinstance(outcome, Failure):
        raise ThreadnoteError(outcome.failure())
    return expect_outcome(outcome).unwrap()
