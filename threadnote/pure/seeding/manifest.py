"""The seed manifest: which repositories to seed, and which of them are searched together."""

import re
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import Annotated, Any

import yaml
from attrs import evolve, frozen

from threadnote.pure.decoding import decode
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import tidy_name
from threadnote.pure.memory.uri import canonical, slug
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.seeding.addresses import RESOURCES, is_resource
from threadnote.pure.shape import Spec

FILE_NAME = "seed-manifest.yaml"
MAX_BYTES = 1024 * 1024
MAX_PROJECTS = 1000

DEFAULT_GLOBS = (
    *("AGENTS.md", "CLAUDE.md", "README.md", "CONTRIBUTING.md"),
    *(".github/copilot-instructions.md", ".cursor/rules/**/*.mdc"),
    *("docs/**/*.md", ".claude/**/*.md", ".agents/**/*.md"),
)

_Text = Annotated[str, Spec(minimum=1, maximum=limits.MAX_NAME)]
_Texts = Annotated[tuple[_Text, ...], Spec(maximum=limits.MAX_LIST)]
_PROJECTS_KEY = re.compile(r"^projects:[ \t]*(?:#.*)?\n(?=(?:[ \t]*(?:#.*)?\n)*( *)- )", re.M)


@frozen(kw_only=True)
class Project:
    """One project in the manifest.

    `path` may start with `~`, or be relative to the manifest. `seed` globs start at `path`.
    """

    name: _Text
    path: Annotated[str, Spec(minimum=1, maximum=4096)]
    uri: Annotated[str, Spec(maximum=limits.MAX_NAME)] = ""
    seed: _Texts = DEFAULT_GLOBS


@frozen(kw_only=True)
class Workset:
    name: _Text
    description: str = ""
    projects: Annotated[tuple[_Text, ...], Spec(minimum=1, maximum=limits.MAX_LIST)]


@frozen(kw_only=True)
class Manifest:
    projects: Annotated[tuple[Project, ...], Spec(maximum=MAX_PROJECTS)] = ()
    worksets: Annotated[tuple[Workset, ...], Spec(maximum=MAX_PROJECTS)] = ()


def uri_of(project: str) -> str:
    return f"{RESOURCES}repos/{slug(project)}"


def read_manifest(text: str) -> Outcome[Manifest, str]:
    """Parse a manifest, or say what is wrong. Every value is a string, so `name: no` is a name.

    >>> read_manifest("projects: [{name: shop, path: ~/shop}]").unwrap().projects[0].uri
    'threadnote://resources/repos/shop'
    """
    try:
        document = yaml.load(text, Loader=yaml.BaseLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "; quote globs that start with *" if "alias" in str(error) else ""
        return Failure(f"line {line} is not YAML ({error.problem}){hint}")
    except (yaml.YAMLError, ValueError, RecursionError):
        return Failure("it is not YAML")
    if not isinstance(document, dict):
        return Failure("it must have the keys version and projects")
    fields = _tidied(document)
    if (version := fields.pop("version", "1")) != "1":
        shown = (
            version[:20] if isinstance(version, str) and version.isprintable() else "not a number"
        )
        return Failure(f"its version is {shown}, and this threadnote reads version 1")
    for key in ("projects", "worksets"):
        if isinstance(items := fields.get(key), list):
            fields[key] = [_entry(item) for item in items[: MAX_PROJECTS + 1]]
    # If there is a `projects` key, unknown keys belong to other tools. If not, an unknown key is
    # probably a typo, so it is kept and reported.
    if "projects" in fields:
        fields = {key: fields[key] for key in ("projects", "worksets") if key in fields}
    decoded = decode(Manifest, fields)
    if isinstance(decoded, Failure):
        return Failure(decoded.failure().message)
    manifest = decoded.unwrap()
    manifest = evolve(manifest, projects=tuple(map(_addressed, manifest.projects)))
    fault = next(faults_of(manifest), None)
    return Failure(fault) if fault else Success(manifest)


def write_manifest(manifest: Manifest) -> str:
    document: dict[str, Any] = {"version": 1, "projects": list(map(_document, manifest.projects))}
    if manifest.worksets:
        document["worksets"] = [
            {"name": each.name, "description": each.description, "projects": list(each.projects)}
            for each in manifest.worksets
        ]
    return _dumped(document)


def with_projects(text: str, manifest: Manifest, added: Sequence[Project]) -> str:
    """The manifest's text with more projects, keeping its comments where its layout allows."""
    wanted = evolve(manifest, projects=(*added, *manifest.projects))
    if key := _PROJECTS_KEY.search(text):
        lines = _dumped(list(map(_document, added))).splitlines(keepends=True)
        edited = text[: key.end()] + "".join(key[1] + line for line in lines) + text[key.end() :]
        if read_manifest(edited) == Success(wanted):
            return edited
    return write_manifest(wanted)


def faults_of(manifest: Manifest) -> Iterator[str]:
    for project in manifest.projects:
        if not is_resource(project.uri):
            yield f"the uri of {project.name} must be a folder under {RESOURCES}"
    for one, other in permutations(manifest.projects, 2):
        if one.name == other.name:
            yield f"two projects are named {one.name}"
        elif f"{one.uri}/".startswith(f"{other.uri}/"):
            yield f"{one.name} and {other.name} would share {other.uri}; give one another uri"
    names = [workset.name.casefold() for workset in manifest.worksets]
    yield from (f"two worksets are named {name}" for name in names if names.count(name) > 1)


def _tidied(mapping: dict[Any, Any]) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in mapping.items() if value != ""}


def _entry(item: object) -> object:
    if not isinstance(item, dict):
        return item
    fields = _tidied(item)
    lone = {key: [it] for key in ("seed", "projects") if isinstance(it := fields.get(key), str)}
    return fields | lone


def _addressed(project: Project) -> Project:
    name = tidy_name(project.name)
    return evolve(project, name=name, uri=canonical(project.uri).rstrip("/") or uri_of(name))


def _document(project: Project) -> dict[str, Any]:
    return {"name": project.name, "path": project.path, "uri": project.uri, "seed": [*project.seed]}


def _dumped(document: object) -> str:
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True, width=4096)
