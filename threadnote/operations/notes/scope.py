"""Which project a request is about, and paging through what belongs to it."""

from collections.abc import Callable, Iterable
from datetime import datetime
from heapq import merge
from itertools import islice
from typing import Annotated, NamedTuple, TypeVar

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import AllProjects, Cwd, Offset, Project, as_optional_path
from threadnote.operations.notes import usage
from threadnote.operations.project_names import NamesProjects, project_asked, project_of
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.problems import NoteNotFound
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.shape import Spec

T = TypeVar("T")

PageSize = Annotated[int, Spec("How many to give at most.", minimum=1, maximum=1000)]


@frozen(kw_only=True)
class Scoped:
    """A request about one project and the global notes, or else about everything."""

    project: Project = None
    all_projects: AllProjects = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Paged(Scoped):
    limit: PageSize = 50
    offset: Offset = 0


class ProjectScope(NamedTuple):
    """The projects of one request: `project` is read, or all if None. `here` is its repository's.

    A project that the request names stands alone. Otherwise the global notes come with it.
    """

    project: str | None
    here: str | None
    is_named: bool = False

    @property
    def is_here(self) -> bool:
        """Whether the project is the repository's, and the request did not name it."""
        return self.project == self.here and not self.is_named

    @property
    def active(self) -> Selection:
        if self.project is not None and self.is_named:
            return Selection(projects=[self.project], statuses=["active"])
        return active_in(self.project)


def scope_of(tx: Transaction, env: Env, request: NamesProjects) -> ProjectScope:
    """Resolve a request's projects, once for all of its steps."""
    here = project_of(tx, None, env.repository)
    if request.all_projects:
        return ProjectScope(None, here)
    if request.project is None:
        return ProjectScope(here, here)
    return ProjectScope(project_of(tx, request.project, None), here, is_named=True)


async def read_in(
    env: Env, request: Scoped, work: Callable[[Transaction, str | None], T]
) -> Outcome[T, StoreProblem]:
    """Store this client's pending read counts, then run `work` with the request's project."""
    await usage.flush_reads(env)
    return await env.store.read(lambda tx: work(tx, project_asked(tx, env, request)))


def active_in(project: str | None) -> Selection:
    return Selection(projects=None if project is None else [project, None], statuses=["active"])


def find_all(tx: Transaction, refs: Iterable[str]) -> Outcome[list[Note], NoteNotFound]:
    """Look up the notes for some refs, without duplicates. Fails if any ref is unknown."""
    notes = {}
    for ref in refs:
        if (note := tx.notes.find(ref)) is None:
            return Failure(NoteNotFound(ref))
        notes[note.id] = note
    return Success(list(notes.values()))


def newest_in(
    tx: Transaction,
    collection: Collection[T],
    project: str | None,
    when: Callable[[T], datetime],
    limit: int,
    offset: int = 0,
) -> list[T]:
    """A page of the records of a project and the global ones, whose scope is empty."""
    if project is None:
        return list(tx.records.newest(collection, limit=limit, offset=offset).values())
    scopes = [tx.records.newest(collection, s, limit=offset + limit) for s in (project, "")]
    merged = merge(*(found.values() for found in scopes), key=when, reverse=True)
    return list(islice(merged, offset, offset + limit))


def count_in(tx: Transaction, collection: Collection[T], project: str | None) -> int:
    scopes = [None] if project is None else [project, ""]
    return sum(tx.records.count(collection, scope=scope) for scope in scopes)
