"""How an operation is declared: a request class, a handler, and what it may touch.

    @frozen
    class Read:
        ref: Annotated[str, Spec("An id or URI.")]

    @operation(Read, "reads")
    async def read(env: Env, request: Read) -> Outcome[Note, NoteNotFound | StoreProblem]:
        '''Show one note.

        $ threadnote read tn_0123456789abcdef
        '''

The result class is read from the handler's annotation, and the help from its docstring, where a
line that starts with `$` is an example. Request fields that are not keyword-only are positional
in the clients and on the command line. A `cwd` field is filled in by the surfaces that have a
directory, and the handler finds the repository around it in `env.repository`. A result whose `ok`
property is false makes the command line exit 1.
"""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial, update_wrapper
from inspect import cleandoc
from pathlib import Path, PurePath
from typing import Any, Generic, Literal, ParamSpec, TypeAlias, TypeVar, cast, get_args

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.operations.refs import with_whole_refs
from threadnote.pure.decoding import decode
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Invalid, Outcome, Problem
from threadnote.pure.paths import expand_home
from threadnote.pure.shape import fields_of

P = ParamSpec("P")
Q = TypeVar("Q")
R = TypeVar("R")
E = TypeVar("E", bound=Problem)

Access: TypeAlias = Literal["reads", "writes", "executes"]


class Operation(Generic[P, R, E]):
    """One thing that the product does.

    `access` says whether it only reads, changes stored data, or runs the user's programs. `local`
    says that it touches this machine's files, and so must not be offered to remote callers.
    `upkeep` says that it changes the set-up of every project. A client that is limited to some
    projects may not run such an operation, because a narrowed store does not restrict access to
    files and programs.
    """

    def __init__(
        self,
        request: Callable[P, Any],
        handler: Callable[[Env, Any], Awaitable[Outcome[R, E]]],
        access: Access,
        local: bool,
        upkeep: bool,
    ) -> None:
        self.request = cast(type, request)
        self.handler = handler
        self.access = access
        self.local = local or access == "executes"
        self.upkeep = upkeep

    @property
    def result(self) -> type:
        returned = self.handler.__annotations__["return"]
        # A fallible handler is annotated with its result, and any other with an Outcome of it.
        sides = get_args(returned)
        return cast(type, get_args(sides[0])[0] if sides else returned)

    @property
    def description(self) -> str:
        return "\n".join(line for line in self._doc() if not line.startswith("$ ")).strip()

    @property
    def examples(self) -> list[str]:
        return [line.removeprefix("$ ") for line in self._doc() if line.startswith("$ ")]

    def _doc(self) -> list[str]:
        return cleandoc(self.handler.__doc__ or "").splitlines()

    async def run(
        self, env: Env, arguments: Mapping[str, object], cwd: Path | None = None
    ) -> Outcome[R, E | Invalid]:
        """Decode the arguments strictly and handle them. Every surface comes through here.

        `cwd` selects the project in which topics are looked up, if the request has no `cwd` field.
        """
        return await env.log.around(self.handler.__name__, self._run(env, arguments, cwd))

    @fallible
    async def _run(
        self, ok: Ok[Any], env: Env, arguments: Mapping[str, object], cwd: Path | None
    ) -> R:
        if env.read_only and self.access != "reads":
            from threadnote.effects.store.narrowed import READ_ONLY

            ok(READ_ONLY)
        if self.upkeep:
            from threadnote.effects.store.narrowed import NEEDS_FULL_ACCESS, is_limited

            if is_limited(env.store):
                ok(NEEDS_FULL_ACCESS)
        request: Any = ok(decode(self.request, arguments))
        if self.local:
            request = _at_home(request, env.settings.user_home)
        env = env.at(getattr(request, "cwd", None))
        request = ok(await with_whole_refs(env, request, cwd, reads=self.access == "reads"))
        return ok(await self.handler(env, request))

    async def __call__(
        self, env: Env, *args: P.args, **kwargs: P.kwargs
    ) -> Outcome[R, E | Invalid]:
        """Run it from another operation: `await read(env, ref)`."""
        return await self.run(env, self.bind(args, kwargs))

    def given(self, **dependencies: object) -> "Operation[P, R, E]":
        """This operation, with keyword arguments that a higher layer hands to its handler."""
        handler = update_wrapper(partial(self.handler, **dependencies), self.handler)
        return Operation(self.request, handler, self.access, self.local, self.upkeep)

    def bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Name a Python call's arguments. A first argument that takes a list may be one item."""
        fields = [each for each in fields_of(self.request) if each.positional]
        if len(args) > len(fields):
            raise TypeError(f"takes {len(fields)} positional arguments, but {len(args)} were given")
        arguments = dict(kwargs)
        for field, value in zip(fields, args, strict=False):
            if field.name in arguments:
                raise TypeError(f"got multiple values for argument {field.name!r}")
            lone = field.shape.item is not None and isinstance(value, str | PurePath)
            arguments[field.name] = [value] if lone else value
        return arguments


def operation(
    request: Callable[P, Q], access: Access, *, local: bool = False, upkeep: bool = False
) -> Callable[[Callable[[Env, Q], Awaitable[Outcome[R, E]]]], Operation[P, R, E]]:
    """Declare the decorated handler to be an operation on `request`."""
    return lambda handler: Operation(request, handler, access, local, upkeep)


def _at_home(request: Any, home: Path) -> Any:
    """Expand `~` in the request's paths. A shell would, but most surfaces have no shell."""
    changes: dict[str, Any] = {}
    record: type = type(request)
    for each in fields_of(record):
        if each.shape.type is Path and (path := getattr(request, each.name)):
            changes[each.name] = expand_home(path, home)
        elif each.shape.item is Path and (paths := getattr(request, each.name)):
            changes[each.name] = tuple(expand_home(path, home) for path in paths)
    return evolve(request, **changes) if changes else request
