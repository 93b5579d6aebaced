"""The files of mise, Task and Rake, and those that only pin the versions of tools."""

import re
import tomllib
from collections.abc import Callable

from threadnote.pure.doubt.facts import Include, Manifest, Task, Version
from threadnote.pure.doubt.manifests.reading import Locator, strings, table, yaml_document

_TOOL_NAMES = {"nodejs": "node", "golang": "go"}
# Classes that define a task, and what they call it by default.
_HELPERS = {"TestTask": "test", "Core::RakeTask": "spec", "RuboCop::RakeTask": "rubocop"}
_RAKE_HELPER = re.compile(
    rf"""({"|".join(_HELPERS)})\.(?:new|create)(?>(?:[ (]:?+['"]|[ (]:)?)"""
    r"(\w++(?>(?::\w++)*))?"
)
_RAKE = re.compile(r"""([ \t]*+)(task|multitask|namespace)[ (]++[:'"]?(\w++(?>(?::\w++)*))""")


def mise(text: str) -> Manifest:
    document, find = tomllib.loads(text), Locator(text)
    tasks = find.tasks("mise", document, "tasks")
    tasks += [
        task._replace(name=alias)
        for task in tasks
        for alias in strings(table(document, "tasks", task.name).get("alias"))
    ]
    versions = [
        version
        for name in table(document, "tools")
        for version in find.version(_tool(name), document, "tools", name)
    ]
    included = strings(table(document, "task_config").get("includes"))
    includes = tuple(Include("mise", it) for it in included)
    return Manifest(tasks=tuple(tasks), versions=tuple(versions), includes=includes)


def mise_tasks(text: str) -> Manifest:
    """Read a file that mise includes, in which every table is a task."""
    return Manifest(tasks=tuple(Locator(text).tasks("mise", tomllib.loads(text))))


def taskfile(text: str) -> Manifest:
    document = yaml_document(text)
    tasks = Locator(text).tasks("task", document, "tasks")
    tasks += [
        task._replace(name=alias)
        for task in tasks
        for alias in strings(table(document, "tasks", task.name).get("aliases"))
    ]
    includes = []
    for name, included in table(document, "includes").items():
        settings = table(included)
        names = [f"{it}:" for it in (name, *strings(settings.get("aliases")))]
        for path in strings(settings.get("taskfile", included)):
            places = [""] if "{{" in path or "://" in path else [path, f"{path}/[Tt]askfile.y*ml"]
            prefixes = [""] if settings.get("flatten") == "true" else names
            includes += [Include("task", it, prefix) for it in places for prefix in prefixes]
    return Manifest(tasks=tuple(tasks), includes=tuple(includes))


def rakefile(code: str) -> Manifest:
    """Read a Rakefile, using indentation to find namespaces.

    Gems add tasks too, so the list is never complete.
    """
    tasks = []
    namespaces: list[tuple[int, str]] = []
    for number, line in enumerate(code.split("\n"), 1):
        if found := _RAKE.match(line):
            namespaces = [it for it in namespaces if it[0] < len(found[1])]
            if found[2] == "namespace":
                namespaces.append((len(found[1]), found[3]))
            else:
                name = ":".join([*(name for _, name in namespaces), found[3]])
                tasks.append(Task("rake", name, number))
        elif found := _RAKE_HELPER.search(line):
            own = found[2] or _HELPERS[found[1]]
            tasks.append(Task("rake", ":".join([*_around(line, namespaces), own]), number))
    includes = tuple(Include("rake", it) for it in ("", "lib/tasks/*.rake", "rakelib/*.rake"))
    return Manifest(tasks=tuple(tasks), includes=includes)


def _around(line: str, namespaces: list[tuple[int, str]]) -> list[str]:
    indent = len(line) - len(line.lstrip())
    return [name for depth, name in namespaces if depth < indent]


def tool_versions(code: str) -> Manifest:
    rows = enumerate((line.split() for line in code.split("\n")), 1)
    return Manifest(versions=tuple(Version(_tool(it[0]), it[1], at) for at, it in rows if it[1:]))


def version_file(tool: str) -> Callable[[str], Manifest]:
    """The reader of a file such as `.nvmrc`, which holds only a version."""

    def read(code: str) -> Manifest:
        written = (it.removeprefix(f"{tool}-").removeprefix("v") for it in code.split()[:1])
        return Manifest(versions=tuple(Version(tool, it, 1) for it in written))

    return read


def _tool(name: str) -> str:
    """Extract a tool's plain name: `ruff` from `pipx:ruff` or `aqua:astral-sh/ruff`."""
    plain = re.split("[:/]", name.lower())[-1]
    return _TOOL_NAMES.get(plain, plain)
