"""Where a project declares its tasks and its dependencies."""

import re
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from threadnote.pure.anchors.file import File
from threadnote.pure.anchors.tree import Tree

_TARGET = r"(?m)^@?(?:[\w.-]+ +)*?{}(?: [^:\n]*)?:(?!=)"
_KEY = r"(?m)^\s*[\"']?{}[\"']?\s*:"
_TABLE = r"(?m)^\s*(?:\[[\w.]*tasks\.)?[\"']?{}[\"']?\s*(?:\]|=)"
# For each runner: the files that it reads, and how one of them defines a task.
_RUNNERS = {
    "make": (("Makefile", "makefile", "GNUmakefile"), _TARGET),
    "just": (("justfile", "Justfile", ".justfile"), r"(?m)^(?:@|alias )?{}(?: [^:\n]*)?:"),
    "task": (("Taskfile.yml", "Taskfile.yaml"), _KEY),
    "npm": (("package.json",), r'"{}"\s*:\s*"(?![\^~\d])'),
    "mise": (("mise.toml", ".mise.toml"), _TABLE),
    "poe": (("pyproject.toml",), _TABLE),
    "tox": (("tox.ini", "pyproject.toml"), r"(?m)(?:testenv:|tox\.env\.){}\]"),
    "nox": (("noxfile.py",), r"def {}\("),
    "rake": (("Rakefile",), r"task[ (]:?{}\b"),
}
INVOKED = {"npm": "npm run", "mise": "mise run", "tox": "tox -e", "nox": "nox -s"}
_MANIFEST = re.compile(
    r"(?:^|/)(?:package\.json|pyproject\.toml|setup\.(?:py|cfg)|requirements[^/]*\.(?:txt|in)|go\.mod"
    r"|Cargo\.toml|pom\.xml|build\.gradle(?:\.kts)?|libs\.versions\.toml|Gemfile|[^/]*\.gemspec"
    r"|composer\.json|Pipfile|mix\.exs|[^/]*\.csproj)$"
)
_DEPENDS = re.compile(
    r"""(?x)^\s*(?:
      "(?P<npm>[@\w./-]+)"\s*:\s*"(?:[\^~<>=*\d]|workspace:|catalog:|npm:)
    | (?:require\s+)?(?P<go>[\w.-]+\.\w+/[\w./-]+)\s+v\d(?!.*indirect)
    | (?P<toml>[\w-]+)(?:\.workspace\s*=|\s*=\s*(?:"[\^~<>=*]*\d|\{.*(?:version|workspace|git)\b))
    | <artifactId>(?P<maven>[\w.-]+)<
    | .*(?:gem|dependency)[ (]['"](?P<ruby>[\w-]+)
    | \w+[ (]['"][\w.-]+:(?P<gradle>[\w.-]+)
    | ['"]?(?P<python>[A-Za-z][\w.-]*)(?:\[[\w, -]*\])?\s*(?:[<>~!=]=|[<>;]|['"],?\s*$|$)
    )"""
)
_READ: WeakKeyDictionary[File, list[tuple[str, int]]] = WeakKeyDictionary()
_INLINE = re.compile(r"(?:dependencies|requires?)\w*\s*=\s*\[(.+)\]")


def runner_of(command: str) -> str:
    word = command.split()[0]
    return "npm" if word in ("pnpm", "yarn", "bun") else word


def task_line(file: File, runner: str, task: str) -> int | None:
    found = re.search(_RUNNERS[runner][1].format(re.escape(task)), file.code)
    return file.code.count("\n", 0, found.end()) + 1 if found else None


def task_files(tree: Tree, runner: str) -> list[File]:
    """The shallowest first."""
    paths = [path for name in _RUNNERS[runner][0] for path in tree.ending(name)]
    paths.sort(key=lambda path: path.count("/"))
    return [tree.files[path] for path in paths if path in tree.files]


def other_runners(tree: Tree, task: str) -> Iterator[tuple[str, File]]:
    """The runners that have a task of this name at the root."""
    for runner in _RUNNERS:
        for file in task_files(tree, runner):
            if "/" not in file.path and task_line(file, runner, task):
                yield runner, file


def dependencies_in(file: File) -> list[tuple[str, int]]:
    """Each name that a manifest's dependencies go by, in lower case, with its line."""
    if file not in _READ:
        _READ[file] = list(_dependencies_in(file))
    return _READ[file]


def _dependencies_in(file: File) -> Iterator[tuple[str, int]]:
    if file.role == "test" or not _MANIFEST.search(file.path):
        return
    for number, line in enumerate(file.source.lines if "go.mod" in file.path else file.lines, 1):
        inline = _INLINE.search(line)
        for part in inline[1].split(",") if inline else [line]:
            if found := _DEPENDS.match(part):
                name = found[found.lastindex or 0].lower()
                short = re.sub(r"/v\d+$", "", name)
                yield from ((it, number) for it in {name, short, short.rpartition("/")[2]})


def declaring(tree: Tree, name: str) -> tuple[File, int] | None:
    """The shallowest manifest that depends on a package, and the line."""
    return tree.memo(_dependencies).get(name.lower())


def _dependencies(tree: Tree) -> dict[str, tuple[File, int]]:
    manifests = [
        path for name in tree.names() if _MANIFEST.search(name) for path in tree.ending(name)
    ]
    manifests.sort(key=lambda path: (-path.count("/"), path))
    files = [tree.files[path] for path in manifests if path in tree.files]
    return {name: (file, line) for file in files for name, line in dependencies_in(file)}
