"""Finding and reading the seed manifest, and init-manifest, which adds repositories to it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind, FileMissing, FileProblem, NotAFolder
from threadnote.effects.needs import HasFiles, HasRepositories, HasSettings, UsesFiles
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.fields import Cwd, as_optional_path, as_paths
from threadnote.operations.operation import operation
from threadnote.operations.project_names import claim_project, project_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.text import decode_text
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.outcome import Blame, Failure, Invalid, Outcome, Problem, Success, invalid
from threadnote.pure.paths import expand_home
from threadnote.pure.seeding import manifest as manifests
from threadnote.pure.seeding.manifest import Manifest, Project
from threadnote.pure.shape import Spec

ManifestPath = Annotated[
    Path | None,
    Spec("The seed manifest. By default THREADNOTE_MANIFEST, else seed-manifest.yaml in the home."),
]
DryRun = Annotated[bool, Spec("Say what would change, and change nothing.")]


@frozen
class ManifestMissing(Problem):
    code = "manifest_missing"
    blame = Blame.MISSING

    path: Path

    @property
    def message(self) -> str:
        return f"There is no manifest at {self.path}. Run `threadnote init-manifest` to make one."


@frozen
class ManifestUnreadable(Problem):
    code = "manifest_unreadable"

    path: Path
    reason: str

    @property
    def message(self) -> str:
        return f"Cannot read {self.path}: {self.reason}. Correct it and try again."


ManifestProblem = ManifestMissing | ManifestUnreadable | FileProblem


@frozen
class LoadedManifest:
    path: Path
    text: str
    manifest: Manifest

    def folder_of(self, env: HasSettings, project: Project) -> Path:
        return self.path.parent / expand_home(Path(project.path), env.settings.user_home)


def manifest_path(env: HasSettings, given: Path | None = None) -> Path:
    named = given or env.settings.variables.get("THREADNOTE_MANIFEST")
    return Path(named) if named else env.settings.home / manifests.FILE_NAME


async def load_manifest(
    env: UsesFiles, given: Path | None = None
) -> Outcome[LoadedManifest, ManifestProblem]:
    path = manifest_path(env, given)
    data = await env.files.read_bytes(path, manifests.MAX_BYTES)
    if isinstance(data, Failure):
        return Failure(ManifestMissing(path)) if isinstance(data.failure(), FileMissing) else data
    text = decode_text(data.unwrap())
    if isinstance(text, Failure):
        return Failure(ManifestUnreadable(path, text.failure().message))
    read = manifests.read_manifest(text.unwrap())
    if isinstance(read, Failure):
        return Failure(ManifestUnreadable(path, read.failure()))
    return Success(LoadedManifest(path, text.unwrap(), read.unwrap()))


async def load_or_empty(
    env: UsesFiles, given: Path | None
) -> Outcome[LoadedManifest, ManifestProblem]:
    loaded, path = await load_manifest(env, given), manifest_path(env, given)
    missing = loaded == Failure(ManifestMissing(path))
    return Success(LoadedManifest(path, "", Manifest())) if missing else loaded


@frozen(kw_only=True)
class InitManifest:
    repos: Annotated[
        Sequence[Path],
        Spec("The repositories to add; by default, this one.", maximum=manifests.MAX_PROJECTS),
    ] = field(default=(), kw_only=False, converter=as_paths)
    replace: Annotated[bool, Spec("Drop the projects that it lists now.")] = False
    manifest: ManifestPath = field(default=None, converter=as_optional_path)
    dry_run: DryRun = False
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class ManifestWritten:
    """The updated manifest. `projects` is everything it lists, and `added` names the new ones."""

    path: Path
    added: tuple[str, ...]
    projects: tuple[Project, ...]
    dry_run: bool


@operation(InitManifest, "writes", local=True)
@fallible
async def init_manifest(
    ok: Ok[Invalid | ManifestProblem | StoreProblem], env: Env, request: InitManifest
) -> ManifestWritten:
    """Add repositories to the list of what to seed.

    The manifest is YAML, for you to edit: each project has its globs, and worksets group projects.

    $ threadnote init-manifest --repo ~/src/shop --repo ~/src/payments
    """
    folders = ok(await _folders(env, request))
    old = ok(await load_or_empty(env, request.manifest))
    kept = evolve(old.manifest, projects=()) if request.replace else old.manifest
    listed = [await env.files.resolve(old.folder_of(env, each)) for each in kept.projects]
    new = [folder for folder in folders if Success(folder) not in listed]
    added = ok(await env.store.write(lambda tx: _projects(env, tx, new, kept, request.dry_run)))
    if (added or request.replace) and not request.dry_run:
        text = manifests.with_projects("" if request.replace else old.text, kept, added)
        ok(await save_manifest(env, old.path, text))
    return ManifestWritten(
        path=old.path,
        added=tuple(project.name for project in added),
        projects=(*added, *kept.projects),
        dry_run=request.dry_run,
    )


@fallible
async def save_manifest(ok: Ok[FileProblem], env: HasFiles, path: Path, text: str) -> None:
    ok(await env.files.make_folder(path.parent))
    ok(await env.files.write_bytes(path, text.encode(), in_place=True))


@fallible
async def _folders(ok: Ok[Invalid | FileProblem], env: Env, request: InitManifest) -> list[Path]:
    here = env.repository
    given = request.repos or ([here.root] if here else [])
    if not given:
        return ok(invalid("repos", "this is no git repository, so name a folder with --repo"))
    folders = []
    for path, stat in zip(given, await env.files.stat_many(given), strict=True):
        if ok(stat).kind is not FileKind.FOLDER:
            ok.fail(NotAFolder(path))
        folders.append((await env.files.resolve(path)).value_or(path))
    return list(dict.fromkeys(folders))


def _projects(
    env: HasRepositories, tx: Transaction, folders: Sequence[Path], kept: Manifest, dry_run: bool
) -> Outcome[list[Project], Invalid]:
    """Build a manifest entry for each folder.

    A repository gets the project name under which its notes are stored, so that recall finds both
    those notes and the seeded ones.
    """
    added = []
    for folder in folders:
        repository = env.repositories.find(folder)
        if repository and repository.root != folder:
            repository = None
        name = (project_of if dry_run else claim_project)(tx, None, repository)
        name = name or tidy_name(folder.name) or "root"
        added.append(Project(name=name, path=str(folder), uri=manifests.uri_of(name)))
    fault = next(manifests.faults_of(evolve(kept, projects=(*added, *kept.projects))), None)
    return invalid("repos", f"{fault}; edit the manifest by hand") if fault else Success(added)
