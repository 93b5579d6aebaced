"""How operations are listed, so that each is a typed method of every client and loads on first use.

A subject's `catalog.py` has one class of `listed(lambda: module.operation)` attributes, and the
clients inherit from all of those classes. To the type checker, `module` is a plain import, so each
method has its operation's signature. At run time it is a `LazyModule`, so a one-shot command
imports only its own.
"""

from collections.abc import Callable, Coroutine
from functools import cached_property
from importlib import import_module
from inspect import Signature, signature
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Self, TypeVar, overload

from threadnote.pure.outcome import Invalid, Outcome, Problem

if TYPE_CHECKING:
    from threadnote.operations.operation import Operation

P = ParamSpec("P")
R = TypeVar("R")
E = TypeVar("E", bound=Problem)


class LazyModule:
    """A module that is imported when one of its attributes is first read."""

    def __init__(self, package: str, name: str) -> None:
        self._name = f"{package}.{name}"

    def __getattr__(self, attribute: str) -> Any:
        return getattr(import_module(self._name), attribute)


class Caller:
    """Something on which listed operations are methods."""

    def _method(self, operation: "Operation[..., Any, Any]") -> Callable[..., Any]:
        raise NotImplementedError


class ReturnsOutcomes(Caller):
    """Its methods are async, and give Success or Failure."""


class Blocks(Caller):
    """Its methods give the value, or raise."""


class Awaits(Caller):
    """Its methods are async, and give the value, or raise."""


class listed(Generic[P, R, E]):
    """An operation's place in a list. `command` is its words on the command line, if not its name.

    The command "-" keeps off the command line what means nothing in a one-shot process.
    """

    def __init__(self, find: Callable[[], "Operation[P, R, E]"], command: str = "") -> None:
        self._find = find
        self.command = command

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.subject = owner.__module__.split(".")[-2]
        self.attribute = attribute
        self.name = attribute.rstrip("_")
        self.command = self.command or self.name.replace("_", "-")

    @cached_property
    def operation(self) -> "Operation[P, R, E]":
        return self._find()

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(
        self, client: ReturnsOutcomes, owner: type
    ) -> Callable[P, Coroutine[Any, Any, Outcome[R, E | Invalid]]]: ...
    @overload
    def __get__(self, client: Blocks, owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(self, client: Awaits, owner: type) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: Caller | None, owner: type) -> Any:
        if client is None:
            return self
        method: Any = client._method(self.operation)
        method.__name__ = method.__qualname__ = self.attribute
        method.__doc__ = self.operation.description
        method.__signature__ = signature(self.operation.request).replace(
            return_annotation=Signature.empty
        )
        vars(client)[self.attribute] = method
        return method
