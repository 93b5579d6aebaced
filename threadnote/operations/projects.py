"""Finding the project that a request is about."""

from pathlib import Path

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.projects import identities_of, names_for
from threadnote.pure.memory.repository import Repository

_PROJECT_BY_IDENTITY = Collection("project.by_identity", str)
_PROJECT_BY_PLACE = Collection("local.project.by_place", str)
_CLAIMED_NAMES = Collection("local.project.claimed", bool)


def repository_at(env: Env, cwd: Path | None) -> Repository | None:
    return None if cwd is None else env.repositories.find(cwd)


def project_of(tx: Transaction, project: str | None, repository: Repository | None) -> str | None:
    """The project that was named, or else the repository's, or else None. For reading."""
    if project is not None:
        return tidy_name(project) or None
    if repository is None:
        return None
    for collection, identity in _entries(repository):
        if known := tx.records.get(collection, identity):
            return known
    *shorter, own = names_for(repository)
    return next((name for name in shorter if not tx.records.get(_CLAIMED_NAMES, name)), own)


def claim_project(
    tx: Transaction, project: str | None, repository: Repository | None
) -> str | None:
    """As `project_of`, for writing: the repository keeps its name from then on."""
    found = project_of(tx, project, repository)
    if repository is not None and found and found == project_of(tx, None, repository):
        for collection, identity in _entries(repository):
            if tx.records.get(collection, identity) is None:
                tx.records.put(collection, identity, found)
                tx.records.put(_CLAIMED_NAMES, found, True)
    return found


def _entries(repository: Repository) -> list[tuple[Collection[str], str]]:
    """One path on two machines may be two repositories, so an origin counts for more."""
    identities = identities_of(repository)
    return [(_PROJECT_BY_PLACE, identities[0]), (_PROJECT_BY_IDENTITY, identities[-1])]
