"""A typed early return, for functions that pass failures on.

    @fallible
    async def total_size(ok: Ok[GitProblem], git: Git, head: str) -> int:
        files = ok(await git.files(head))
        return sum(ok(await git.sizes(files)))

Callers see `total_size(git, head) -> Outcome[int, GitProblem]`, and the type checker refuses any
failure that `Ok[...]` does not name.

`ok` leaves by raising, so `with` blocks unwind as they do for an error: a transaction rolls back,
and a nursery cancels its other tasks. What it raises is no `Exception`, and only the call that
supplied that `ok` catches it.
"""

from collections.abc import Callable, Coroutine
from functools import wraps
from inspect import Signature, iscoroutinefunction, signature
from typing import Any, Concatenate, Generic, NoReturn, ParamSpec, TypeVar, overload

from threadnote.pure.outcome import Failure, Outcome, Success

__all__ = ["Ok", "fallible"]

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")
E = TypeVar("E")


class _EarlyReturn(BaseException):
    def __init__(self, ok: "Ok[Any]", failure: Failure[Any]) -> None:
        self.ok, self.failure = ok, failure


class Ok(Generic[E]):
    """Ends one call of a `fallible` function with a failure. Its nested functions may use it."""

    __slots__ = ("_returned",)

    def __init__(self) -> None:
        self._returned = False

    def __call__(self, outcome: Outcome[T, E]) -> T:
        """The value of a Success. A Failure becomes the function's own outcome."""
        if isinstance(outcome, Success):
            return outcome.unwrap()
        return self._leave(outcome)

    def fail(self, problem: E) -> NoReturn:
        """End the function with this failure."""
        self._leave(Failure(problem))

    def _leave(self, failure: Failure[E]) -> NoReturn:
        if self._returned:
            raise RuntimeError(f"ok was given {failure!r} after its function had returned")
        raise _EarlyReturn(self, failure)

    def _caught(self, raised: _EarlyReturn | BaseExceptionGroup[BaseException]) -> Failure[E]:
        """Extract this call's first failure from an exception or an exception group.

        Anything else in the group (a bug, a cancellation, an outer call's failure) is raised
        instead.
        """
        if isinstance(raised, _EarlyReturn):
            if raised.ok is not self:
                raise raised
            return raised.failure
        ours, others = raised.split(lambda it: isinstance(it, _EarlyReturn) and it.ok is self)
        if ours is None:
            raise raised
        if others is not None:
            raise others from None
        first: Any = ours
        while isinstance(first, BaseExceptionGroup):
            first = first.exceptions[0]
        return self._caught(first)


@overload
def fallible(  # type: ignore[overload-overlap]
    body: Callable[Concatenate[Ok[E], P], Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, Outcome[T, E]]]: ...
@overload
def fallible(  # type: ignore[overload-overlap]
    body: Callable[Concatenate[Ok[E], P], T],
) -> Callable[P, Outcome[T, E]]: ...
@overload
def fallible(  # type: ignore[overload-overlap]
    body: Callable[Concatenate[S, Ok[E], P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, Outcome[T, E]]]: ...
@overload
def fallible(
    body: Callable[Concatenate[S, Ok[E], P], T],
) -> Callable[Concatenate[S, P], Outcome[T, E]]: ...
def fallible(body: Callable[..., Any]) -> Callable[..., Any]:
    """Supply a function's first argument, `ok`, and give its result as an Outcome.

    It takes plain and async functions, and methods, where `ok` comes after `self`.

    >>> @fallible
    ... def half(ok: Ok[str], number: int) -> int:
    ...     return ok.fail("odd") if number % 2 else number // 2
    >>> @fallible
    ... def quarter(ok: Ok[str], number: int) -> int:
    ...     return ok(half(ok(half(number))))
    >>> quarter(12), quarter(6)
    (<Success: 3>, <Failure: odd>)
    """
    parameters = list(signature(body).parameters.values())
    at = int(parameters[0].name in ("self", "cls"))

    def plain(*args: Any, **kwargs: Any) -> Outcome[Any, Any]:
        ok: Ok[Any] = Ok()
        try:
            return Success(body(*args[:at], ok, *args[at:], **kwargs))
        except (_EarlyReturn, BaseExceptionGroup) as raised:
            return ok._caught(raised)
        finally:
            ok._returned = True

    async def awaiting(*args: Any, **kwargs: Any) -> Outcome[Any, Any]:
        ok: Ok[Any] = Ok()
        try:
            return Success(await body(*args[:at], ok, *args[at:], **kwargs))
        except (_EarlyReturn, BaseExceptionGroup) as raised:
            return ok._caught(raised)
        finally:
            ok._returned = True

    wrapper: Any = wraps(body)(awaiting if iscoroutinefunction(body) else plain)
    wrapper.__signature__ = Signature([*parameters[:at], *parameters[at + 1 :]])
    return wrapper  # type: ignore[no-any-return]
