"""A tree's tasks, dependencies and versions, gathered from all of its manifests."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase, translate
from typing import NamedTuple

from threadnote.pure.doubt.facts import Dependency, Include, Manifest, Task, Version
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.manifests import has_only_tasks, manifest_of
from threadnote.pure.doubt.tree import Tree

# The files at which each runner starts, from the folder in which it is run.
_ENTRIES = {
    "make": "GNUmakefile makefile Makefile",
    "just": "justfile Justfile .justfile",
    "task": "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.yml",
    "mise": "mise.toml .mise.toml mise/config.toml .mise/config.toml .config/mise.toml "
    ".config/mise/config.toml",
    "npm": "package.json",
    "deno": "deno.json deno.jsonc",
    "composer": "composer.json",
    **dict.fromkeys(("uv", "poe", "pdm", "hatch"), "pyproject.toml"),
    "tox": "tox.ini pyproject.toml",
    "nox": "noxfile.py",
    "rake": "Rakefile",
    "cargo": ".cargo/config.toml",
    "cmake": "CMakeLists.txt",
    "cmake-preset": "CMakePresets.json",
    "gradle": "build.gradle build.gradle.kts",
}
# Each script in these is a task of mise.
_MISE_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")
# These also run whatever is installed or built in, which no manifest lists.
_OPEN_ENDED = ("uv", "pdm", "hatch", "tox", "composer")
_MOST_INCLUDED = 200


class Tasks(NamedTuple):
    """The tasks that a runner has in one folder. `files` is empty if it has no manifest there.

    `is_complete` is false if a plugin, or a file that could not be read, may add tasks.
    `has_all_shared` is true if nothing but a developer's local file may add any, as with
    `-include local.mk`.
    """

    declared: tuple[tuple[File, Task], ...] = ()
    files: tuple[File, ...] = ()
    is_complete: bool = False
    has_all_shared: bool = False

    def find(self, name: str) -> tuple[File, Task] | None:
        """Find the task of this name, or else a pattern rule that matches it."""
        exact = (it for it in self.declared if it[1].name == name)
        patterns = (it for it in self.declared if fnmatchcase(name, it[1].name.replace("%", "*")))
        return next(exact, None) or next(patterns, None)


def tasks_of(tree: Tree, runner: str, folder: str = "") -> Tasks:
    """The tasks of the nearest manifest at or above a folder, and of all that it includes."""
    known = tree.memo(_known_tasks)
    if (runner, folder) not in known:
        found = _tasks_in(tree, runner, folder)
        above = posixpath.dirname(folder)
        is_last = found.files or above == folder
        known[runner, folder] = found if is_last else tasks_of(tree, runner, above)
    return known[runner, folder]


def task_anywhere(tree: Tree, runner: str, name: str) -> tuple[File, Task] | None:
    """A task in any folder, such as a member of a workspace. The shallowest is given."""
    if found := tasks_of(tree, runner).find(name):
        return found
    return next(filter(None, (it.find(name) for it in tasks_everywhere(tree, runner))), None)


def tasks_everywhere(tree: Tree, runner: str) -> Iterator[Tasks]:
    """The tasks of each folder that has a manifest of a runner, the shallowest first."""
    entries = _ENTRIES.get(runner, "").split()
    for file in tree.manifests:
        folder, own = posixpath.split(file.path)
        if own in entries:
            yield tasks_of(tree, runner, folder)


def members_of(tree: Tree) -> list[File]:
    """The manifests of the folders that the workspaces at the root name."""
    roots = (file for file in tree.manifests if "/" not in file.path)
    globs = [posixpath.normpath(it) for file in roots for it in file.manifest.members]
    return [
        file
        for file in tree.manifests
        if any(fnmatchcase(posixpath.dirname(file.path), glob) for glob in globs)
    ]


def dependencies_of(tree: Tree) -> Mapping[str, list[tuple[File, Dependency]]]:
    """Index the declared dependencies by each of their names (`names_of`), the shallowest first."""
    return tree.memo(_dependencies)


def names_of(dependency: Dependency) -> set[str]:
    """What a text may call a package, in lower case.

    >>> sorted(names_of(Dependency("go", "github.com/pelletier/go-toml/v2", "", 1)))
    ['github.com/pelletier/go-toml', 'github.com/pelletier/go-toml/v2', 'go-toml']
    """
    name = dependency.name.lower()
    if dependency.ecosystem in ("python", "cargo"):
        return {name, name.replace("_", "-"), name.replace("-", "_")}
    if dependency.ecosystem == "npm":
        return {name}
    unversioned = re.sub(r"/v\d+$", "", name)
    return {name, unversioned, re.split("[/:]", unversioned)[-1]}


def versions_of(tree: Tree) -> list[tuple[File, Version]]:
    """The versions of languages and tools that the project asks for, the shallowest first."""
    return [(file, it) for file in _own_manifests(tree) for it in file.manifest.versions]


def _own_manifests(tree: Tree) -> Iterator[File]:
    """Yield the manifests that can declare dependencies, except those of examples and fixtures."""
    return (
        file for file in tree.manifests if file.role != "test" and not has_only_tasks(file.path)
    )


def _dependencies(tree: Tree) -> dict[str, list[tuple[File, Dependency]]]:
    found: dict[str, list[tuple[File, Dependency]]] = {}
    for file in _own_manifests(tree):
        for dependency in file.manifest.dependencies:
            for name in names_of(dependency):
                found.setdefault(name, []).append((file, dependency))
    return found


def _known_tasks(_: Tree) -> dict[tuple[str, str], Tasks]:
    return {}


def _tasks_in(tree: Tree, runner: str, folder: str) -> Tasks:
    entries = (posixpath.join(folder, it) for it in _ENTRIES.get(runner, "").split())
    pending = [(file, "", "") for file in tree.files(entries)]
    declared: list[tuple[File, Task]] = []
    if runner == "mise":
        declared += (it for each in _MISE_FOLDERS for it in _scripts(tree, folder, each))
    seen: dict[tuple[File, str], None] = {(file, ""): None for file, _ in declared}
    is_complete = has_all_shared = runner not in _OPEN_ENDED
    while pending and len(seen) < _MOST_INCLUDED:
        file, prefix, included_by = pending.pop(0)
        if (file, prefix) in seen:
            continue
        seen[file, prefix] = None
        unreadable = Manifest(includes=(Include(runner, ""),))
        manifest = manifest_of(file.path, file.text, included_by).value_or(unreadable)
        own = (it for it in manifest.tasks if it.runner == runner)
        declared += ((file, it._replace(name=prefix + it.name)) for it in own)
        # Make and mise take paths from where they run, and the others from the including file.
        base = folder if runner in ("make", "mise") else posixpath.dirname(file.path)
        for include in (it for it in manifest.includes if it.runner == runner):
            files = list(tree.files(_matching(tree, base, include.pattern)))
            pending += ((it, prefix + include.prefix, runner) for it in files)
            scripts = list(_scripts(tree, base, include.pattern)) if runner == "mise" else []
            declared += scripts
            # Modules of just and Task are looked for in several places, of which most are empty.
            is_optional = include.pattern and runner in ("just", "task")
            is_read = bool(files or scripts or is_optional)
            is_complete &= is_read
            has_all_shared &= is_read or bool(include.pattern and include.is_optional)
    files_read = tuple(dict.fromkeys(file for file, _ in seen))
    is_done = bool(seen) and not pending
    return Tasks(tuple(declared), files_read, is_complete and is_done, has_all_shared and is_done)


def _matching(tree: Tree, folder: str, pattern: str) -> list[str]:
    path = posixpath.normpath(posixpath.join(folder, pattern))
    if not pattern or not any(mark in pattern for mark in "*?["):
        return [path] if pattern else []
    return sorted(filter(re.compile(translate(path)).match, tree.paths))


def _scripts(tree: Tree, folder: str, inside: str) -> Iterator[tuple[File, Task]]:
    """The scripts in a folder as tasks of mise, which calls `test/unit.sh` `test:unit`."""
    top = posixpath.normpath(posixpath.join(folder, inside))
    paths = (
        sorted(it for it in tree.paths if it.startswith(f"{top}/")) if top in tree.folders else []
    )
    for file in tree.files(paths):
        name = posixpath.splitext(file.path.removeprefix(f"{top}/"))[0].replace("/", ":")
        yield file, Task("mise", name.removesuffix(":_default"), 1)
