"""The scope that a host gives a client or a toolbox, which no request can widen."""

from pathlib import Path

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.repository import Repositories, Repository
from threadnote.effects.store.narrowed import NarrowedStore
from threadnote.effects.store.reach import GLOBAL, Reach
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.project_names import claim_project, project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.outcome import Invalid, Success, invalid


@frozen(kw_only=True)
class HostScope:
    """What a host allows.

    `project` fixes the project. Without it, a `folder` fixes that of its repository, or the global
    notes if it is in none; with neither, every project is reached. `global_notes` says whether
    those are read too, which by default they are only with a folder's project.
    """

    project: str | None = None
    folder: Path | None = None
    global_notes: bool | None = None
    read_only: bool = False


@frozen
class _OneRepository:
    """Finds only the repository at `root`, so that a request cannot name another's files."""

    root: Path | None
    every: Repositories

    def find(self, cwd: Path) -> Repository | None:
        found = self.every.find(cwd)
        return found if found and found.root == self.root else None


@fallible
async def scoped(ok: Ok[Invalid | StoreProblem], env: Env, scope: HostScope) -> Env:
    """Narrow an Env to a scope. An Env that is already narrowed can only get narrower."""
    outer = env.store if isinstance(env.store, NarrowedStore) else None
    reach = outer.reach if outer else None
    if scope.project is not None or scope.folder is not None:
        reach = ok(await _reach_of(env, scope, reach))
    read_only = scope.read_only or env.read_only
    if reach is None and not read_only:
        return env
    repositories = env.repositories
    if scope.folder is not None:
        repository = env.at(scope.folder).repository
        repositories = _OneRepository(repository.root if repository else None, repositories)

    def make() -> Env:
        store = NarrowedStore(outer.whole if outer else env.store, reach, writes=not read_only)
        lent = {
            "command": env.command,
            "http": env.http,
            "model": env.given_model,
            "reader": env.given_reader,
        }
        return env.guest(store=store, repositories=repositories, read_only=read_only, **lent)

    # A host makes a toolbox for each conversation, and those with one scope share their caches.
    return env.shared((HostScope, reach, read_only, scope.folder), make)


@fallible
async def _reach_of(
    ok: Ok[Invalid | StoreProblem], env: Env, scope: HostScope, outer: Reach | None
) -> Reach:
    if scope.project is not None and not tidy_name(scope.project):
        ok(invalid("project", "must not be empty"))
    repository = env.at(scope.folder).repository
    if repository and scope.project is None and not (scope.read_only or env.read_only):
        # Claim the name now: a narrowed store cannot, and another repository could take it.
        ok(await env.store.write(lambda tx: Success(claim_project(tx, None, repository))))
    project = ok(await env.store.read(lambda tx: project_of(tx, scope.project, repository)))
    sees_global = scope.project is None if scope.global_notes is None else scope.global_notes
    reach = Reach(
        projects=frozenset([project or GLOBAL]),
        sees_global=sees_global,
        default=project or GLOBAL,
        embedded=True,
    )
    if outer is None:
        return reach
    if reach.projects != outer.projects:
        ok(invalid("project", f"must be the client's own, {outer.default}"))
    return evolve(reach, sees_global=outer.sees_global and scope.global_notes is not False)
