"""The manifests of Python projects."""

import re
import tomllib
from collections.abc import Iterable
from typing import Any

from threadnote.pure.doubt.facts import Dependency, Include, Manifest, Task
from threadnote.pure.doubt.languages.python import python_facts
from threadnote.pure.doubt.manifests.reading import Locator, string, strings, table

_REQUIREMENT = re.compile(r"\s*+([A-Za-z0-9][\w.-]*+)(?![:+/])\s*+(?:\[[^\]]*+\])?\s*+([^;\\]*+)")
_TASK_TABLES = (
    ("uv", "project", "scripts"),
    ("uv", "tool", "poetry", "scripts"),
    ("poe", "tool", "poe", "tasks"),
    ("pdm", "tool", "pdm", "scripts"),
    ("hatch", "tool", "hatch", "envs", "default", "scripts"),
    ("tox", "tool", "tox", "env"),
)
_PYTHON_REQUIRES = {"python": r"""python_requires *+= *+['"]?([^'"\n]++)"""}


def pyproject(text: str) -> Manifest:
    document, find = tomllib.loads(text), Locator(text)
    project, poetry = table(document, "project"), table(document, "tool", "poetry")
    needed = _listed(find, "dependencies", project.get("dependencies"))
    needed += _listed(
        find, "dev-dependencies", table(document, "tool", "uv").get("dev-dependencies")
    )
    for keys in (("project", "optional-dependencies"), ("dependency-groups",)):
        for listed in table(document, *keys).values():
            needed += _listed(find, keys[-1], listed)
    for group in (poetry, *table(poetry, "group").values()):
        for name in ("dependencies", "dev-dependencies"):
            needed += find.dependencies("python", group, name)
    return Manifest(
        ecosystem="python",
        package=string(project.get("name") or poetry.get("name")),
        tasks=tuple(
            it for runner, *keys in _TASK_TABLES for it in find.tasks(runner, document, *keys)
        ),
        dependencies=tuple(it for it in needed if it.name != "python"),
        versions=(
            *find.version("python", document, "project", "requires-python"),
            *find.version("python", poetry, "dependencies", "python"),
            *find.version("project", document, "project", "version"),
        ),
        members=tuple(strings(table(document, "tool", "uv", "workspace").get("members"))),
    )


def requirements(code: str) -> Manifest:
    needed = _requirements((line, at) for at, line in enumerate(code.split("\n"), 1))
    return Manifest(ecosystem="python", dependencies=tuple(needed))


def pipfile(text: str) -> Manifest:
    document, find = tomllib.loads(text), Locator(text)
    tables = ("packages", "dev-packages")
    return Manifest(
        ecosystem="python",
        dependencies=tuple(
            it for each in tables for it in find.dependencies("python", document, each)
        ),
        versions=tuple(find.version("python", document, "requires", "python_version")),
    )


def setup_py(code: str) -> Manifest:
    find, facts = Locator(code), python_facts(code)
    needed = []
    for value in facts.values if facts else ():
        if "require" in value.name.lower() and value.name != "python_requires":
            # In a table of extras, a string before a colon is the name of an extra, not a
            # requirement.
            written = re.findall(r"""['"]([^'"\n]*+)['"](:?)""", value.source)
            needed += _listed(find, value.name, [it for it, colon in written if not colon])
    versions = find.versions(_PYTHON_REQUIRES, code)
    return Manifest(ecosystem="python", dependencies=tuple(needed), versions=versions)


def setup_cfg(code: str) -> Manifest:
    find = Locator(code)
    lists = find.matches(r"^install_requires *+=(.*+(?>(?:\n[ \t].*+)*))", code)
    lines = [
        (line, start + at) for found, start in lists for at, line in enumerate(found[1].split("\n"))
    ]
    versions = find.versions(_PYTHON_REQUIRES, code)
    return Manifest(ecosystem="python", dependencies=tuple(_requirements(lines)), versions=versions)


def tox_ini(code: str) -> Manifest:
    """Only environments with a section are listed: tox makes up others from their names."""
    sections = Locator(code).matches(r"^\[testenv:\{?([\w.,-]++)\}?\]", code)
    tasks = (Task("tox", name, line) for found, line in sections for name in found[1].split(","))
    return Manifest(tasks=tuple(tasks), includes=(Include("tox", ""),))


def noxfile(text: str) -> Manifest:
    facts, lines = python_facts(text), text.split("\n")
    if facts is None:
        raise ValueError("it is not valid Python")
    sessions = [it for it in facts.definitions if re.match(r"@.*session", lines[it.start - 1])]
    names = {it.owner: it.source.strip("'\"") for it in facts.values if it.name == "name"}
    tasks = (Task("nox", names.get(f"{it.name}.session", it.name), it.start) for it in sessions)
    return Manifest(tasks=tuple(tasks))


def _listed(find: Locator, key: str, listed: Any) -> list[Dependency]:
    return _requirements((it, find.line(key, it)) for it in strings(listed))


def _requirements(lines: Iterable[tuple[str, int]]) -> list[Dependency]:
    matched = ((_REQUIREMENT.match(line), number) for line, number in lines)
    return [Dependency("python", it[1], it[2].strip(" ()"), number) for it, number in matched if it]
