"""What a repository publishes and depends on, from its package files, and the edges that follow."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from threadnote.pure.outcome import Failure, Outcome, Success


class Package(NamedTuple):
    ecosystem: str
    name: str


class Declarations(NamedTuple):
    publishes: frozenset[Package] = frozenset()
    requires: frozenset[Package] = frozenset()


_Names = tuple[Any, Iterable[Any]]
_NPM_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


def read_package_file(file_name: str, text: str) -> Outcome[Declarations, str]:
    r"""What one of `PACKAGE_FILES` declares, or why it cannot be read.

    >>> declared = read_package_file("go.mod", "module a.io/x\nrequire b.io/y v1.0.0").unwrap()
    >>> [package.name for package in declared.requires]
    ['b.io/y']
    """
    ecosystem, read = PACKAGE_FILES[file_name]
    try:
        name, required = read(text)
    except (ValueError, RecursionError) as error:
        return Failure(f"cannot be parsed: {error}")
    return Success(Declarations(_packages(ecosystem, [name]), _packages(ecosystem, required)))


def joined(parts: Iterable[Declarations]) -> Declarations:
    """A repository's packages together. What it needs of its own is no dependency."""
    parts = list(parts)
    publishes = frozenset(package for part in parts for package in part.publishes)
    requires = frozenset(package for part in parts for package in part.requires)
    return Declarations(publishes, requires - publishes)


def edges_of(declared: Mapping[str, Declarations]) -> dict[str, list[str]]:
    """For each project, the others that publish something that it requires."""
    return {
        name: sorted(other for other, theirs in declared.items() if own.requires & theirs.publishes)
        for name, own in declared.items()
    }


def graph_page(project: str, declared: Declarations, edges: Mapping[str, list[str]]) -> str:
    """A project's place in the graph, as a note."""
    users = sorted(other for other, targets in edges.items() if project in targets)
    rows = {
        f"{project} depends on these projects": [f"[[{name}]]" for name in edges[project]],
        f"These projects depend on {project}": [f"[[{name}]]" for name in users],
        "It publishes": _listed(declared.publishes),
        "It requires": _listed(declared.requires),
    }
    said = [f"{lead}: {', '.join(items)}." for lead, items in rows.items() if items]
    return "\n\n".join([f"# Dependencies of {project}", *said])


def _listed(packages: Iterable[Package]) -> list[str]:
    return [f"{each.name} ({each.ecosystem})" for each in sorted(packages)]


def _packages(ecosystem: str, names: Iterable[Any]) -> frozenset[Package]:
    texts = [name.lower() for name in names if isinstance(name, str) and name.isprintable()]
    if ecosystem in ("python", "cargo"):
        texts = [re.sub(r"[-_.]+", "-", name) for name in texts]
    return frozenset(Package(ecosystem, name) for name in texts if name)


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _npm(text: str) -> _Names:
    package = _table(json.loads(text))
    required = [
        # "alias": "npm:real@1" depends on the real package.
        alias[1] if (alias := re.match(r"npm:(@?[^@]+)", str(wanted))) else name
        for table in _NPM_TABLES
        for name, wanted in _table(package, table).items()
    ]
    return package.get("name"), required


def _go(text: str) -> _Names:
    text = re.sub(r"//.*", "", re.sub(r"(?m)^.*// indirect.*$", "", text)).replace('"', "")
    module = re.search(r"(?m)^[ \t]*module[ \t]+(\S+)", text)
    blocks = re.findall(r"(?m)^[ \t]*require[ \t]*(?:\(([^)]*)\)|(.+))", text)
    lines = [line for block in blocks for line in "".join(block).splitlines() if line.strip()]
    return module and module[1], [line.split()[0] for line in lines]


def _python(text: str) -> _Names:
    document = tomllib.loads(text)
    project, poetry = _table(document, "project"), _table(document, "tool", "poetry")
    lists = [
        project.get("dependencies"),
        *_table(project, "optional-dependencies").values(),
        *_table(document, "dependency-groups").values(),
    ]
    lines = [line for each in lists if isinstance(each, list) for line in each]
    required = [it[1] for line in lines if (it := re.match(r"\s*([\w.-]+)", str(line)))]
    for group in (poetry, *_table(poetry, "group").values()):
        required += [*_table(group, "dependencies"), *_table(group, "dev-dependencies")]
    return project.get("name") or poetry.get("name"), set(required) - {"python"}


def _cargo(text: str) -> _Names:
    document = tomllib.loads(text)
    return _table(document, "package").get("name"), list(_crates(document))


def _crates(document: dict[str, Any]) -> Iterator[Any]:
    for owner in (document, _table(document, "workspace"), *_table(document, "target").values()):
        for table in _CARGO_TABLES:
            for name, wanted in _table(owner, table).items():
                yield _table(wanted).get("package", name)


PACKAGE_FILES: dict[str, tuple[str, Callable[[str], _Names]]] = {
    "package.json": ("npm", _npm),
    "go.mod": ("go", _go),
    "pyproject.toml": ("python", _python),
    "Cargo.toml": ("cargo", _cargo),
}
