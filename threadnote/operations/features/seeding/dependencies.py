"""Finding which of the manifest's projects depend on which, and storing it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem
from threadnote.effects.needs import HasFiles, WritesNotes
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.in_use import DEPENDENCIES
from threadnote.operations.features.seeding.files import chosen_files, read_text
from threadnote.operations.features.seeding.manifests import LoadedManifest
from threadnote.operations.features.seeding.mirror import Mirror, MirrorProblem, Skipped, expire
from threadnote.operations.notes.write import WriteProblem, write_draft
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.draft import vet
from threadnote.pure.outcome import Failure, Success
from threadnote.pure.seeding import packages
from threadnote.pure.seeding.manifest import Project
from threadnote.pure.seeding.packages import Declarations

# Deep enough for a monorepo's `packages/ui`, without walking all of every repository.
_GLOBS = [
    *(f"{depth}{name}" for depth in ("", "*/", "*/*/") for name in packages.PACKAGE_FILES),
    *(f"!**/{name}/**" for name in ("test", "tests", "testdata", "fixtures", "examples")),
]


@frozen
class Edge:
    project: str
    depends_on: str


@frozen(kw_only=True)
class Graph:
    """The dependencies between projects. `skipped` lists the unreadable package files."""

    edges: tuple[Edge, ...]
    skipped: tuple[Skipped, ...]


@fallible
async def seed_graph(
    ok: Ok[MirrorProblem], env: Env, loaded: LoadedManifest, *, dry_run: bool
) -> Graph:
    """Find the dependencies between the manifest's projects, and store them unless `dry_run`.

    Every project is read, since an edge needs both of its ends.
    """
    declared: dict[str, Declarations] = {}
    skipped: list[Skipped] = []
    for project in loaded.manifest.projects:
        paths = await chosen_files(env, loaded.folder_of(env, project), _GLOBS)
        if isinstance(paths, Success):
            declared[project.name] = await _declared(env, paths.unwrap(), skipped)
    edges = packages.edges_of(declared)
    if not dry_run:
        projects = [each for each in loaded.manifest.projects if each.name in declared]
        ok(await env.store.write(lambda tx: _store(env, tx, projects, declared, edges)))
    found = tuple(Edge(source, target) for source, targets in edges.items() for target in targets)
    return Graph(edges=found, skipped=tuple(skipped))


async def _declared(env: HasFiles, paths: Sequence[Path], skipped: list[Skipped]) -> Declarations:
    parts = []
    for path in (each for each in paths if each.name in packages.PACKAGE_FILES):
        if isinstance(read := await _read_package_file(env, path), Failure):
            skipped.append(Skipped(str(path), str(read.failure())))
        else:
            parts.append(read.unwrap())
    return packages.joined(parts)


@fallible
async def _read_package_file(ok: Ok[FileProblem | str], env: HasFiles, path: Path) -> Declarations:
    return ok(packages.read_package_file(path.name, ok(await read_text(env, path))))


@fallible
def _store(
    ok: Ok[WriteProblem],
    env: WritesNotes,
    tx: Transaction,
    projects: Sequence[Project],
    declared: Mapping[str, Declarations],
    edges: Mapping[str, list[str]],
) -> None:
    for project in projects:
        name, uri = project.name, f"{project.uri}/.graph.md"
        if edges[name]:
            tx.records.put(DEPENDENCIES, name, edges[name], scope=name)
        else:
            tx.records.delete(DEPENDENCIES, name)
        page = packages.graph_page(name, declared[name], edges)
        mirror = Mirror(uri=project.uri, project=name, source="seed-graph")
        vetted = vet(mirror.draft(uri, f"Dependencies of {name}", page))
        if declared[name] == Declarations() or isinstance(vetted, Failure):
            expire(env, tx, tx.notes.at_uri(uri))
        else:
            ok(write_draft(env, tx, vetted.unwrap()))
