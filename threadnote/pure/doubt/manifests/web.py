"""The manifests of npm and its like, of Deno, and of Composer."""

import json
import re

from threadnote.pure.doubt.facts import Dependency, Manifest, Version
from threadnote.pure.doubt.manifests.reading import Locator, string, strings, table, yaml_document

_NPM_TABLES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")


def package_json(text: str) -> Manifest:
    document, find = table(json.loads(text)), Locator(text)
    needed = [it for name in _NPM_TABLES for it in find.dependencies("npm", document, name)]
    needed += find.dependencies("npm", document, "workspaces", "catalog")
    versions = find.version("project", document, "version")
    for tool in table(document, "engines"):
        versions += find.version(tool, document, "engines", tool)
    tool, _, pinned = string(document.get("packageManager")).partition("@")
    if pinned:
        versions.append(Version(tool, pinned.partition("+")[0], find.line("packageManager")))
    workspaces = document.get("workspaces")
    return Manifest(
        ecosystem="npm",
        package=string(document.get("name")),
        tasks=tuple(find.tasks("npm", document, "scripts")),
        dependencies=tuple(map(_unaliased, needed)),
        versions=tuple(versions),
        members=tuple(strings(table(workspaces).get("packages", workspaces))),
    )


def pnpm_workspace(text: str) -> Manifest:
    document, find = table(yaml_document(text)), Locator(text)
    needed = find.dependencies("npm", document, "catalog")
    for name in table(document, "catalogs"):
        needed += find.dependencies("npm", document, "catalogs", name)
    members = tuple(strings(document.get("packages")))
    return Manifest(ecosystem="npm", dependencies=tuple(map(_unaliased, needed)), members=members)


def deno_json(text: str) -> Manifest:
    document = table(json.loads(text))
    return Manifest(
        tasks=tuple(Locator(text).tasks("deno", document, "tasks")),
        members=tuple(strings(document.get("workspace"))),
    )


def composer_json(text: str) -> Manifest:
    document, find = table(json.loads(text)), Locator(text)
    tables = ("require", "require-dev")
    needed = [it for name in tables for it in find.dependencies("composer", document, name)]
    return Manifest(
        ecosystem="composer",
        package=string(document.get("name")),
        tasks=tuple(find.tasks("composer", document, "scripts")),
        dependencies=tuple(it for it in needed if "/" in it.name),
        versions=tuple(find.version("php", document, "require", "php")),
    )


def _unaliased(needed: Dependency) -> Dependency:
    """Resolve an npm alias, such as `"alias": "npm:real@1"`, to the real package."""
    found = re.match(r"npm:(@?[^@]+)@?(.*)", needed.version)
    return needed._replace(name=found[1], version=found[2]) if found else needed
