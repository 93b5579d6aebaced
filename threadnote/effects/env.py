"""The bundle of services that operations run on, built once at an entry."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, cast

import trio
from attrs import evolve, field, frozen

from threadnote.effects.console import Console, SilentConsole
from threadnote.effects.embedder import Embedder, LiveEmbedder
from threadnote.effects.file_lock import FileLock, LiveFileLock
from threadnote.effects.files import Files, LiveFiles
from threadnote.effects.ids import Ids, LiveIds
from threadnote.effects.log import Log, NoLog
from threadnote.effects.repository import LiveRepositories, Repositories, Repository
from threadnote.effects.store.service import Store
from threadnote.effects.store.sqlite import FILE_NAME, SqliteStore
from threadnote.effects.time import LiveTime, Time
from threadnote.pure.outcome import Problem

if TYPE_CHECKING:
    from threadnote.effects.command import Command
    from threadnote.effects.http import Http
    from threadnote.effects.model import Model
    from threadnote.effects.reader import Reader

T = TypeVar("T")

_CLOSING_SECONDS = 5.0
_MADE_ON_FIRST_USE = {"command", "http", "model", "reader"}

AI_SWITCH = "THREADNOTE_EFFECT_AI"
AI_ENABLED_FILE = "local-ai/enabled"


@frozen(kw_only=True)
class Settings:
    """The home, user and agent of a client, and the environment's `variables` at the entry.

    `surface` names the interface that makes the changes, such as the manager. The journal records
    it when no agent is named.
    """

    home: Path
    user: str
    agent: str | None
    surface: str | None = None
    user_home: Path
    variables: Mapping[str, str] = field(repr=False)

    @property
    def author(self) -> str:
        """The author that the journal records for a change."""
        through = self.agent or self.surface
        return f"{self.user}/{through}" if through else self.user


def find_settings(
    home: str | os.PathLike[str] | None = None, overrides: Mapping[str, str] | None = None
) -> Settings:
    variables = {**os.environ, **(overrides or {})}
    return Settings(
        home=Path(home or variables.get("THREADNOTE_HOME") or _data_folder())
        .expanduser()
        .absolute(),
        user=variables.get("THREADNOTE_USER") or _login_name(),
        agent=variables.get("THREADNOTE_AGENT_ID") or None,
        user_home=Path("~").expanduser(),
        variables=variables,
    )


def _data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("threadnote", appauthor=False)


def _login_name() -> str:
    from getpass import getuser

    try:
        return getuser()
    except (KeyError, OSError):
        # Containers often run under a user id that has no name.
        return "user"


class Replacements(TypedDict, total=False):
    """The services that a client can be opened with. None stands for the live one."""

    settings: Settings | None
    store: Store | str | None
    command: "Command | None"
    http: "Http | None"
    time: Time | None
    file_lock: FileLock | None
    files: Files | None
    ids: Ids | None
    console: Console | None
    log: Log | None
    embedder: Embedder | None
    repositories: Repositories | None
    model: "Model | None"
    reader: "Reader | None"


@frozen
class _Lifetime:
    nursery: trio.Nursery
    shared: dict[Hashable, Any] = field(factory=dict)
    closers: list[Callable[[], Awaitable[object]]] = field(factory=list)
    common: dict[Hashable, Any] = field(factory=dict)


@frozen(kw_only=True)
class Env:
    """Every service, and the things that live as long as the client that holds them.

    `repository` is the git repository in which the current request was made, if any. It is found
    once, by `at`, before an operation's handler runs. With `read_only`, only the operations that
    read will run. `own` holds the services that the program added, by name.

    `gaps` collects what could not be examined, for a request whose result must say so.
    """

    settings: Settings
    store: Store
    time: Time
    ids: Ids
    files: Files
    file_lock: FileLock
    console: Console
    log: Log
    embedder: Embedder
    repositories: Repositories
    lifetime: _Lifetime = field(repr=False)
    repository: Repository | None = None
    gaps: list[Problem] | None = field(default=None, eq=False)
    read_only: bool = False
    own: Mapping[str, object] = field(factory=dict, repr=False)

    def at(self, cwd: Path | None) -> "Env":
        """Return this Env with `repository` set to the one that contains `cwd`, if any."""
        repository = None if cwd is None else self.repositories.find(cwd)
        return self if repository is self.repository else evolve(self, repository=repository)

    def through(self, surface: str, agent: str | None) -> "Env":
        """Return a copy of this Env whose changes the journal credits to a surface or its agent."""
        return evolve(self, settings=evolve(self.settings, surface=surface, agent=agent))

    # These two are imported on first use: most commands need neither, and importing slows start-up.
    @property
    def command(self) -> "Command":
        from threadnote.effects.command import LiveCommand

        return self.shared("command", LiveCommand)

    @property
    def http(self) -> "Http":
        from threadnote.effects.http_live import LiveHttp

        return self.shared("http", LiveHttp)

    @property
    def given_model(self) -> "Model | None":
        """The language model that the client was opened with, in place of the configured one."""
        return self.lifetime.shared.get("model")

    @property
    def given_reader(self) -> "Reader | None":
        """The reader that the client was opened with, in place of any that a request names."""
        return self.lifetime.shared.get("reader")

    @property
    def ai_is_on(self) -> bool:
        """Whether the user turned on a language model. It is cheap enough to ask on every call."""
        if switch := self.settings.variables.get(AI_SWITCH, "").strip():
            return switch.lower() not in ("0", "false", "no", "off")
        return self.given_model is not None or os.access(
            f"{self.settings.home}/{AI_ENABLED_FILE}", os.F_OK
        )

    def background(self, task: Callable[[], Awaitable[object]]) -> None:
        """Start a task that is cancelled when the client closes."""
        self.lifetime.nursery.start_soon(task)

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return the object that this client caches under `key`, creating it on first use."""
        if key not in self.lifetime.shared:
            self.lifetime.shared.setdefault(key, make())
        return cast(T, self.lifetime.shared[key])

    def common(self, key: Hashable, make: Callable[[], T]) -> T:
        """Like `shared`, but guest Envs get the same object, so it must hold no Env and no text."""
        if key not in self.lifetime.common:
            self.lifetime.common.setdefault(key, make())
        return cast(T, self.lifetime.common[key])

    def guest(self, **services: Any) -> "Env":
        """An Env for a less trusted caller, with some services replaced. It closes with this one.

        It starts with no `shared` objects, since those may refer to the replaced services.
        """
        shared: dict[Hashable, Any] = {
            name: services.pop(name) for name in _MADE_ON_FIRST_USE & services.keys()
        }
        return evolve(self, lifetime=evolve(self.lifetime, shared=shared), **services)

    def on_close(self, closer: Callable[[], Awaitable[object]]) -> None:
        """Run `closer` as the client closes, while the services work. It has a few seconds."""
        self.lifetime.closers.append(closer)


@asynccontextmanager
async def open_env(
    settings: Settings, /, own: Mapping[str, object] | None = None, **services: Any
) -> AsyncIterator[Env]:
    """Open an Env of live services, except those given by name. The store is closed on exit.

    `store` may also be a PostgreSQL URL, and is by default that in THREADNOTE_STORE.
    """
    if unknown := services.keys() - Replacements.__annotations__.keys():
        raise TypeError(f"there is no service named {min(unknown)!r}")
    given: dict[Any, Any] = {name: each for name, each in services.items() if each is not None}
    store = given.pop("store", "")
    if isinstance(store, str):
        url = store or settings.variables.get("THREADNOTE_STORE", "")
        store = _store_at(url, settings.home, given.get("file_lock", LiveFileLock(LiveTime())))
    shared: dict[Hashable, Any] = {
        name: given.pop(name) for name in _MADE_ON_FIRST_USE & given.keys()
    }
    chosen: dict[str, Any] = {
        "settings": settings,
        "store": store,
        "time": LiveTime(),
        "file_lock": LiveFileLock(LiveTime(), deadlines=given.get("time")),
        "ids": LiveIds(),
        "files": LiveFiles(),
        "console": SilentConsole(),
        "embedder": LiveEmbedder(),
        "log": NoLog(),
        "repositories": LiveRepositories(),
        **given,
    }
    with closing(store):
        async with _transparent_nursery() as nursery:
            env = Env(lifetime=_Lifetime(nursery, shared), own=own or {}, **chosen)
            try:
                yield env
            finally:
                with trio.move_on_after(_CLOSING_SECONDS, shield=True):
                    while env.lifetime.closers:
                        await env.lifetime.closers.pop()()
                nursery.cancel_scope.cancel()


def _store_at(url: str, home: Path, file_lock: FileLock) -> Store:
    if not url.strip():
        return SqliteStore(home / FILE_NAME, file_lock)
    from threadnote.effects.store.postgres import PostgresStore

    return PostgresStore(url, home)


@asynccontextmanager
async def _transparent_nursery() -> AsyncIterator[trio.Nursery]:
    """A nursery that raises a single exception as itself, not in an ExceptionGroup."""
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
    except BaseExceptionGroup as group:
        if len(group.exceptions) > 1:
            raise
        lone = group.exceptions[0]
    else:
        return
    raise lone
