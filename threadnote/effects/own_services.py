"""Services that a program adds to ours."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import (
    AbstractAsyncContextManager,
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    nullcontext,
)
from typing import Any, Generic, Protocol, TypeVar, cast

from attrs import evolve, frozen

T = TypeVar("T")


class HasOwn(Protocol):
    """An environment that carries a program's own services. `Env` and `Services` both do."""

    @property
    def own(self) -> Mapping[str, object]: ...


@frozen
class Service(Generic[T]):
    """A service of your own: its name, and a context manager, plain or async, that opens it.

    MAIL = Service("mail", open_mailer)

    async with threadnote.open(provide=[MAIL]) as tn: ...  # open for as long as the client
    MAIL.of(env).send(...)                                 # in a function given to `run`
    sandbox.open(provide=[MAIL.replaced_by(FakeMailer())]) # in a test
    """

    name: str
    open: Callable[[], AbstractAsyncContextManager[T] | AbstractContextManager[T]]

    def of(self, env: HasOwn) -> T:
        """Return the open service from `env`. Raises LookupError if it was not provided."""
        if self.name not in env.own:
            raise LookupError(f"No service {self.name!r} was provided. Pass it in `provide`.")
        return cast(T, env.own[self.name])

    def replaced_by(self, stand_in: T) -> "Service[T]":
        """The same service, with an object that needs no opening in place of the real one."""
        return evolve(self, open=lambda: nullcontext(stand_in))


@asynccontextmanager
async def provided(services: Iterable[Service[Any]]) -> AsyncIterator[dict[str, object]]:
    """Open services in order, give them by name, and close them in reverse.

    If two have the same name, only the later is opened, so a test can append its replacements.
    """
    opened: dict[str, object] = {}
    async with AsyncExitStack() as stack:
        for name, service in {each.name: each for each in services}.items():
            manager = service.open()
            if isinstance(manager, AbstractAsyncContextManager):
                opened[name] = await stack.enter_async_context(manager)
            else:
                opened[name] = stack.enter_context(manager)
        yield opened
