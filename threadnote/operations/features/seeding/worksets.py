"""Worksets: named sets of projects, which the manifest defines and recall searches together."""

from pathlib import Path
from typing import Annotated

from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.needs import UsesFiles
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.features.seeding.manifests import (
    LoadedManifest,
    ManifestPath,
    ManifestProblem,
    load_manifest,
    load_or_empty,
)
from threadnote.operations.fields import as_optional_path
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.outcome import Blame, Failure, Invalid, Outcome, Problem, Success, invalid
from threadnote.pure.seeding.manifest import Workset
from threadnote.pure.shape import Spec


@frozen
class WorksetNotFound(Problem):
    code = "workset_not_found"
    blame = Blame.MISSING

    name: str
    known: tuple[str, ...]
    manifest: Path

    @property
    def message(self) -> str:
        choice = f"Choose one of {', '.join(self.known)}, or define" if self.known else "Define"
        return f"No workset is named {self.name!r}. {choice} it in {self.manifest}."


@frozen(kw_only=True)
class ListWorksets:
    manifest: ManifestPath = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Worksets:
    worksets: tuple[Workset, ...]
    manifest: Path


@operation(ListWorksets, "reads", local=True)
@fallible
async def list_worksets(ok: Ok[ManifestProblem], env: Env, request: ListWorksets) -> Worksets:
    """List the worksets in the manifest.

    $ threadnote workset list
    """
    loaded = ok(await load_or_empty(env, request.manifest))
    return Worksets(worksets=loaded.manifest.worksets, manifest=loaded.path)


@frozen(kw_only=True)
class ShowWorkset:
    name: Annotated[str, Spec("The workset's name.", minimum=1, maximum=limits.MAX_NAME)] = field(
        kw_only=False
    )
    manifest: ManifestPath = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class Member:
    """One project of a workset. `path` is None if the manifest does not seed it."""

    project: str
    path: Path | None
    notes: int


@frozen(kw_only=True)
class WorksetShown:
    name: str
    description: str
    members: tuple[Member, ...]


@operation(ShowWorkset, "reads", local=True)
@fallible
async def show_workset(
    ok: Ok[WorksetNotFound | ManifestProblem | StoreProblem], env: Env, request: ShowWorkset
) -> WorksetShown:
    """Show a workset's projects, and how many notes each has.

    $ threadnote workset show checkout
    """
    loaded, workset = ok(await _find(env, request.name, request.manifest))
    counts = ok(await env.store.read(lambda tx: tx.notes.projects()))
    paths = {each.name: loaded.folder_of(env, each) for each in loaded.manifest.projects}
    members = tuple(
        Member(project=name, path=paths.get(name), notes=counts.get(name, 0))
        for name in _names(loaded, workset)
    )
    return WorksetShown(name=workset.name, description=workset.description, members=members)


async def projects_of(env: UsesFiles, workset: str) -> Outcome[tuple[str, ...], Invalid]:
    """The projects to search for a request's `workset`."""
    found = await _find(env, workset, None)
    if isinstance(found, Failure):
        return invalid("workset", found.failure().message)
    return Success(_names(*found.unwrap()))


@fallible
async def _find(
    ok: Ok[WorksetNotFound | ManifestProblem], env: UsesFiles, name: str, manifest: Path | None
) -> tuple[LoadedManifest, Workset]:
    loaded = ok(await load_manifest(env, manifest))
    worksets = loaded.manifest.worksets
    for workset in worksets:
        if workset.name.casefold() == name.strip().casefold():
            return loaded, workset
    ok.fail(WorksetNotFound(name, tuple(each.name for each in worksets), loaded.path))


def _names(loaded: LoadedManifest, workset: Workset) -> tuple[str, ...]:
    """List a workset's project names, in the letter case that the manifest's projects use."""
    listed = [project.name for project in loaded.manifest.projects]
    spelled = {name.casefold(): name for name in listed}
    names = map(tidy_name, workset.projects)
    return tuple(dict.fromkeys(n if n in listed else spelled.get(n.casefold(), n) for n in names))
