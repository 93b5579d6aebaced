"""seed and seed-skills: make notes of the documents that repositories and agents already have."""

from collections.abc import Sequence
from typing import Annotated

from attrs import evolve, field, frozen

from threadnote.effects.agents import places_of
from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing
from threadnote.effects.store.service import Transaction
from threadnote.operations.features.seeding.commits import seed_commits
from threadnote.operations.features.seeding.dependencies import Graph, seed_graph
from threadnote.operations.features.seeding.files import chosen_files
from threadnote.operations.features.seeding.manifests import (
    DryRun,
    LoadedManifest,
    ManifestPath,
    ManifestProblem,
    load_manifest,
)
from threadnote.operations.features.seeding.mirror import (
    Mirror,
    Mirrored,
    MirrorProblem,
    Mode,
    mirror_documents,
    mirror_folder,
)
from threadnote.operations.fields import Overwrite, as_optional_path
from threadnote.operations.operation import operation
from threadnote.operations.project_names import spelling_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Name, tidy_name
from threadnote.pure.outcome import Failure, Invalid, Success, invalid
from threadnote.pure.seeding.addresses import RESOURCES
from threadnote.pure.shape import Spec

Force = Annotated[bool, Spec("Read every file again, changed or not.")]


@frozen(kw_only=True)
class Seed:
    only: Annotated[Sequence[Name], Spec("Only this project.", maximum=limits.MAX_LIST)] = ()
    force: Force = False
    overwrite: Overwrite = False
    commits: Annotated[bool, Spec("Also the commit messages that explain something.")] = False
    graph: Annotated[bool, Spec("Also record which projects depend on which.")] = False
    manifest: ManifestPath = field(default=None, converter=as_optional_path)
    dry_run: DryRun = False


@frozen(kw_only=True)
class Seeded:
    folders: tuple[Mirrored, ...]
    graph: Graph | None = None
    dry_run: bool = False

    @property
    def ok(self) -> bool:
        return not any(folder.error for folder in self.folders)


@operation(Seed, "writes", local=True)
@fallible
async def seed(
    ok: Ok[Invalid | ManifestProblem | MirrorProblem], env: Env, request: Seed
) -> Seeded:
    """Make notes of your repositories' documents.

    Run it again at any time: it reads the files that changed, and drops what was deleted. It
    leaves out what .gitignore and .threadnoteignore name, and redacts secrets.

    $ threadnote seed --commits --graph
    $ threadnote seed --only shop --dry-run
    """
    read = ok(await load_manifest(env, request.manifest))
    loaded = ok(await env.store.read(lambda tx: _as_spelled_here(tx, read)))
    projects = {project.name.lower(): project for project in loaded.manifest.projects}
    names = list(dict.fromkeys(tidy_name(each).lower() for each in request.only)) or list(projects)
    if unknown := [name for name in names if name not in projects]:
        listed = ", ".join(each.name for each in projects.values()) or "none"
        return ok(invalid("only", f"{unknown[0]!r} is not among the manifest's projects: {listed}"))
    folders, dry_run = [], request.dry_run
    mode = Mode(request.force, request.overwrite, dry_run)
    for project in (projects[name] for name in names):
        mirror = Mirror(uri=project.uri, project=project.name, source="seed")
        root = loaded.folder_of(env, project)
        done = await mirror_folder(env, mirror, root, project.seed, mode)
        folders.append(ok(done))
        if request.commits and not folders[-1].error:
            read_log = seed_commits(env, project.name, root, mode)
            folders.append(ok(await read_log))
    graph = ok(await seed_graph(env, loaded, dry_run=dry_run)) if request.graph else None
    return Seeded(folders=tuple(folders), graph=graph, dry_run=dry_run)


def _as_spelled_here(tx: Transaction, loaded: LoadedManifest) -> LoadedManifest:
    projects = (evolve(it, name=spelling_of(tx, it.name)) for it in loaded.manifest.projects)
    return evolve(loaded, manifest=evolve(loaded.manifest, projects=tuple(projects)))


@frozen(kw_only=True)
class SeedSkills:
    force: Force = False
    overwrite: Overwrite = False
    dry_run: DryRun = False


@operation(SeedSkills, "writes", local=True)
@fallible
async def seed_skills(ok: Ok[MirrorProblem], env: Env, request: SeedSkills) -> Seeded:
    """Make global notes of your agents' skills and commands.

    It reads those in your own folder, for Claude Code and Codex. A repository's come with seed.

    $ threadnote seed-skills
    """
    places = places_of(env)
    sources = {
        "claude/skills": (places.claude / "skills", "**/SKILL.md"),
        "claude/commands": (places.claude / "commands", "**/*.md"),
        "codex/skills": (places.codex / "skills", "**/SKILL.md"),
        "agents/skills": (places.user_home / ".agents" / "skills", "**/SKILL.md"),
    }
    folders, mode = [], Mode(request.force, request.overwrite, request.dry_run)
    for name, (folder, glob) in sources.items():
        mirror = Mirror(uri=f"{RESOURCES}agent-skills/{name}", project=None, source="seed")
        absent = await env.files.stat(folder) == Failure(FileMissing(folder))
        paths = Success([]) if absent else await chosen_files(env, folder, [glob])
        if isinstance(paths, Failure):
            folders.append(Mirrored(project=None, uri=mirror.uri, error=paths.failure()))
            continue
        documents = mirror.documents(folder, paths.unwrap())
        # These are the user's own files, and are often links into a repository of dotfiles.
        mirrored = ok(await mirror_documents(env, mirror, documents, None, mode))
        if documents or mirrored.dropped:
            folders.append(mirrored)
    return Seeded(folders=tuple(folders), dry_run=request.dry_run)
