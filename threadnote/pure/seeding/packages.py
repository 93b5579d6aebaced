"""What a repository publishes and depends on, from its package files, and the edges that follow."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from threadnote.pure.doubt.facts import Manifest
from threadnote.pure.doubt.manifests import manifest_of
from threadnote.pure.outcome import Outcome, Success

PACKAGE_FILES = (
    *("package.json", "go.mod", "pyproject.toml", "Cargo.toml"),
    *("composer.json", "Package.swift"),
)


class Package(NamedTuple):
    ecosystem: str
    name: str


class Declarations(NamedTuple):
    publishes: frozenset[Package] = frozenset()
    requires: frozenset[Package] = frozenset()


def read_package_file(file_name: str, text: str) -> Outcome[Declarations, str]:
    r"""What one of `PACKAGE_FILES` declares, or why it cannot be read.

    >>> declared = read_package_file("go.mod", "module a.io/x\nrequire b.io/y v1.0.0").unwrap()
    >>> [package.name for package in declared.requires]
    ['b.io/y']
    """
    read = manifest_of(file_name, text)
    return Success(_declarations(read.unwrap())) if isinstance(read, Success) else read


def _declarations(manifest: Manifest) -> Declarations:
    required = (each.name for each in manifest.dependencies)
    return Declarations(
        _packages(manifest.ecosystem, [manifest.package]), _packages(manifest.ecosystem, required)
    )


def joined(parts: Iterable[Declarations]) -> Declarations:
    """Combine a repository's package files. Its own packages do not count as dependencies."""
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
    """Write the text of the note that describes a project's dependencies and dependents."""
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


def _packages(ecosystem: str, names: Iterable[str]) -> frozenset[Package]:
    texts = [name.lower() for name in names if name.isprintable()]
    if ecosystem in ("python", "cargo"):
        texts = [re.sub(r"[-_.]+", "-", name) for name in texts]
    return frozenset(Package(ecosystem, name) for name in texts if name)
