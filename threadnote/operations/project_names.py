"""Finding the project that a request is about."""

from typing import Protocol

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.draft import Vetted, tidy_name
from threadnote.pure.memory.projects import birthmarks_of, identities_of, names_for
from threadnote.pure.memory.repository import Repository

_PROJECT_BY_IDENTITY = Collection("project.by_identity", str)
_PROJECT_WITHOUT_ORIGIN = Collection("local.project.without_origin", str)
_PROJECT_BY_PLACE = Collection("local.project.by_place", str)
_CLAIMED_NAMES = Collection("local.project.claimed", bool)


def project_of(tx: Transaction, project: str | None, repository: Repository | None) -> str | None:
    """Resolve the project for a read: the one named, else the host's, else the repository's."""
    if project is not None:
        return spelling_of(tx, tidy_name(project)) or None
    if tx.default_project is not None:
        return tx.default_project or None
    if repository is None:
        return None
    for collection, identity in _entries(repository):
        if known := tx.records.get(collection, identity):
            return spelling_of(tx, known)
    *shorter, own = names_for(repository)
    free = (name for name in shorter if not tx.records.get(_CLAIMED_NAMES, name.lower()))
    return spelling_of(tx, next(free, own))


class NamesProjects(Protocol):
    """A request that can name one project, or ask for all of them."""

    @property
    def project(self) -> str | None: ...
    @property
    def all_projects(self) -> bool: ...


def project_asked(tx: Transaction, env: Env, request: NamesProjects) -> str | None:
    """The project that a request reads: the one it names, or its repository's. None means all."""
    return None if request.all_projects else project_of(tx, request.project, env.repository)


def claim_project(
    tx: Transaction, project: str | None, repository: Repository | None
) -> str | None:
    """Like `project_of`, for a write. It also reserves the name for the repository."""
    found = project_of(tx, project, repository)
    if tx.default_project is not None:
        return found
    if repository and found and (project is None or found == project_of(tx, None, repository)):
        for collection, identity in _entries(repository):
            if tx.records.get(collection, identity) is None:
                tx.records.put(collection, identity, found)
                tx.records.put(_CLAIMED_NAMES, found.lower(), True)
    return found


def parent_project_hints(env: Env, tx: Transaction, repository: Repository) -> tuple[str, ...]:
    """In a submodule, which is a project of its own, point to its parent project's notes."""
    parent = env.repositories.find(repository.root.parent)
    if parent is None or not repository.common_dir.is_relative_to(parent.common_dir):
        return ()
    project = project_of(tx, None, parent)
    count = tx.notes.count(Selection(projects=[project], statuses=["active"]))
    said = f"The parent of this submodule has notes too ({count:,}): recall with project={project}."
    return (said,) if count and parent.common_dir != repository.common_dir else ()


def spelling_of(tx: Transaction, project: str) -> str:
    """Return a project's name in the letter case that its existing notes use.

    Names that differ only in case are one project. The search goes letter by letter, so that its
    cost does not grow with the number of projects.
    """
    if not project or tx.notes.first_project_from(project) == project:
        return project
    starts = [""]
    for letter in project:
        cases = {each for each in (letter.lower(), letter.upper()) if len(each) == 1} | {letter}
        longer = [start + each for start in starts for each in sorted(cases)]
        starts = [each for each in longer if tx.notes.first_project_from(each).startswith(each)]
    return next((each for each in starts if tx.notes.first_project_from(each) == each), project)


class Spellings:
    """`spelling_of` for a batch of notes, whose projects may not have been written yet."""

    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self._known: dict[str, str] = {}

    def applied(self, vetted: Vetted) -> Vetted:
        if not (project := vetted.draft.project):
            return vetted
        if (name := self._known.get(project.lower())) is None:
            name = self._known[project.lower()] = spelling_of(self._tx, project)
        if name == project:
            return vetted
        return evolve(vetted, draft=evolve(vetted.draft, project=name))


def _entries(repository: Repository) -> list[tuple[Collection[str], str]]:
    """List the collections and keys under which a repository's project is recorded.

    A path is recorded only for this home, since one path on two machines may be two repositories.
    An origin is shared.
    """
    identities = identities_of(repository)
    # Only an origin may travel in a pack: a path means nothing in another store.
    shared = _PROJECT_BY_IDENTITY if repository.remote else _PROJECT_WITHOUT_ORIGIN
    born = [(_PROJECT_BY_PLACE, each) for each in birthmarks_of(repository)]
    return [*born, (_PROJECT_BY_PLACE, identities[0]), (shared, identities[-1])]
