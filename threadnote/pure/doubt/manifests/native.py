"""The manifests of Cargo, Go, CMake and Swift."""

import json
import re
import tomllib

from threadnote.pure.doubt.facts import Dependency, Include, Manifest, Task, Version
from threadnote.pure.doubt.languages.comments import blanked, comments_in
from threadnote.pure.doubt.manifests.reading import Locator, string, strings, table

_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")
_CMAKE_TARGETS = ("add_custom_target", "add_executable", "add_library")
_CMAKE_PACKAGES = ("find_package", "fetchcontent_declare")
_CMAKE_VERSIONS = {
    "cmake": r"(?i)cmake_minimum_required\s*+\(\s*+VERSION\s++(\d++(?>(?:\.\d++)*))",
    "c++": r"CMAKE_CXX_STANDARD\s++(\d++)",
    "project": r"(?i)^project\s*+\(\s*+[\w-]++\s++VERSION\s++([\d.]++)",
}
_SWIFT_VERSIONS = {
    "swift": r"swift-tools-version: *+([\d.]++)",
    "macos": r"""\.macOS\((?:\.v|")([\d._]++)""",
    "ios": r"""\.iOS\((?:\.v|")([\d._]++)""",
}
_SWIFT_PACKAGE = (
    r'\.package\(\s*+(?:name: *+"[^"]*+",\s*+)?url: *+"([^"]++)"'
    r'[^"()]*+(?:\([^"()]*+)?(?:"([^"]*+)")?'
)
_CMAKE_COMMAND = r'^[ \t]*+(\w++)\s*+\(\s*+"?([\w./+-]++)(?![$])( ++\d[\d.]*+)?'


def cargo_toml(text: str) -> Manifest:
    document, find = tomllib.loads(text), Locator(text)
    needed = []
    for owner in (document, table(document, "workspace"), *table(document, "target").values()):
        for name in _CARGO_TABLES:
            for each in find.dependencies("cargo", owner, name):
                real = string(table(owner, name, each.name).get("package"))
                needed.append(each._replace(name=real or each.name))
    keys = {"rust": "rust-version", "edition": "edition", "project": "version"}
    versions = [
        version
        for owner in (document, table(document, "workspace"))
        for tool, key in keys.items()
        for version in find.version(tool, owner, "package", key)
    ]
    return Manifest(
        ecosystem="cargo",
        package=string(table(document, "package").get("name")),
        dependencies=tuple(needed),
        versions=tuple(versions),
        members=tuple(strings(table(document, "workspace").get("members"))),
    )


def cargo_config(text: str) -> Manifest:
    """Read Cargo's aliases as tasks. The list is never complete: it lacks built-ins and plugins."""
    tasks = Locator(text).tasks("cargo", tomllib.loads(text), "alias")
    return Manifest(tasks=tuple(tasks), includes=(Include("cargo", ""),))


def rust_toolchain(text: str) -> Manifest:
    versions = Locator(text).version("rust", tomllib.loads(text), "toolchain", "channel")
    return Manifest(versions=tuple(versions))


def go_mod(text: str) -> Manifest:
    """A go.mod or a go.work. What is required only indirectly is left out."""
    package, needed, versions, members = "", [], [], []
    block: list[str] = []
    for number, line in enumerate(text.split("\n"), 1):
        code, _, comment = line.partition("//")
        match [*block, *code.replace('"', "").replace("(", " ( ").split()]:
            case [*_, ")"]:
                block = []
            case [verb, "("]:
                block = [verb]
            case ["module", name]:
                package = name
            case ["go", version]:
                versions.append(Version("go", version, number))
            case ["require", name, version] if not comment.strip().startswith("indirect"):
                needed.append(Dependency("go", name, version, number))
            case ["use", folder]:
                members.append(folder)
    return Manifest("go", package, (), tuple(needed), tuple(versions), members=tuple(members))


def cmake_lists(code: str) -> Manifest:
    """Targets and packages. Functions and modules add targets, so the list is never complete."""
    find = Locator(code)
    tasks, needed, includes = [], [], [Include("cmake", "")]
    for found, line in find.matches(_CMAKE_COMMAND, code):
        command, name = found[1].lower(), found[2]
        if command in _CMAKE_TARGETS:
            tasks.append(Task("cmake", name, line))
        elif command in _CMAKE_PACKAGES:
            needed.append(Dependency("cmake", name, (found[3] or "").strip(), line))
        elif command == "add_subdirectory":
            includes.append(Include("cmake", f"{name}/CMakeLists.txt"))
        elif command == "include" and name.endswith(".cmake"):
            includes.append(Include("cmake", name))
    versions = find.versions(_CMAKE_VERSIONS, code)
    return Manifest("cmake", "", tuple(tasks), tuple(needed), versions, tuple(includes))


def cmake_presets(text: str) -> Manifest:
    document, find = table(json.loads(text)), Locator(text)
    tasks = [
        Task("cmake-preset", name, find.line(key, name))
        for key, presets in document.items()
        if key.endswith("Presets") and isinstance(presets, list)
        for preset in presets
        for name in strings(table(preset).get("name"))
    ]
    includes = (Include("cmake-preset", it) for it in strings(document.get("include")))
    return Manifest(tasks=tuple(tasks), includes=tuple(includes))


def package_swift(text: str) -> Manifest:
    find, code = Locator(text), blanked(text, comments_in(text, "swift"))
    needed = [
        Dependency("swift", found[1].rpartition("/")[2].removesuffix(".git"), found[2] or "", line)
        for found, line in find.matches(_SWIFT_PACKAGE, code)
    ]
    # The version of the tools is given in a comment.
    versions = [
        it._replace(version=it.version.replace("_", "."))
        for it in find.versions(_SWIFT_VERSIONS, text)
    ]
    name = re.search(r'\bPackage\(\s*+name: *+"([^"]++)"', code)
    return Manifest("swift", name[1] if name else "", (), tuple(needed), tuple(versions))
