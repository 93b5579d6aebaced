"""How an operation is listed, so that it is a typed client method that loads on first use."""

from collections.abc import Callable, Coroutine
from functools import cached_property
from importlib import import_module
from inspect import Signature, signature
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, ParamSpec, Self, TypeVar, overload

from threadnote.pure.outcome import Invalid, Outcome, Problem

if TYPE_CHECKING:
    from threadnote.operations.operation import Operation

P = ParamSpec("P")
R = TypeVar("R")
E = TypeVar("E", bound=Problem)


class Subject(NamedTuple):
    """A group of operations: `name` tags its routes and reference page, and `title` heads them."""

    name: str
    title: str


class LazyPackage:
    """A package whose modules are imported when they are first read as its attributes."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        module = import_module(f"{self._name}.{attribute}")
        return LazyPackage(module.__name__) if hasattr(module, "__path__") else module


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
    """An operation's row in the catalog. `command` is its CLI command, by default from its name.

    The command "-" leaves the operation off the command line, for those that make no sense in a
    one-shot process.
    """

    def __init__(
        self, subject: Subject, find: Callable[[], "Operation[P, R, E]"], command: str = ""
    ) -> None:
        self.subject, self.section = subject
        self._find = find
        self.command = command

    def __set_name__(self, owner: type, attribute: str) -> None:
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
