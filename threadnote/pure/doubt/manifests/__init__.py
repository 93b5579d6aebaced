"""What build and package files declare. A reader raises ValueError for a file that is not valid."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TypeAlias

from threadnote.pure.doubt.facts import Manifest
from threadnote.pure.doubt.languages import comments_of
from threadnote.pure.doubt.languages.comments import blanked
from threadnote.pure.doubt.manifests import make, managed, native, python, runners, web
from threadnote.pure.outcome import Failure, Outcome, Success

Reader: TypeAlias = Callable[[str], Manifest]

# The reader for each kind of manifest, keyed by globs for the file's name or the end of its path.
_READERS: dict[str, Reader] = {
    "Makefile makefile GNUmakefile *.mk": make.makefile,
    "justfile Justfile .justfile *.just": make.justfile,
    "mise.toml .mise.toml mise/config.toml .mise/config.toml mise.*.toml": runners.mise,
    "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.y*ml": runners.taskfile,
    "Rakefile *.rake": runners.rakefile,
    ".tool-versions": runners.tool_versions,
    ".nvmrc .node-version": runners.version_file("node"),
    ".python-version": runners.version_file("python"),
    ".ruby-version": runners.version_file("ruby"),
    "package.json": web.package_json,
    "pnpm-workspace.yaml": web.pnpm_workspace,
    "deno.json deno.jsonc": web.deno_json,
    "composer.json": web.composer_json,
    "pyproject.toml": python.pyproject,
    "requirements*.txt requirements*.in requirements/*.txt": python.requirements,
    "Pipfile": python.pipfile,
    "setup.py": python.setup_py,
    "setup.cfg": python.setup_cfg,
    "tox.ini": python.tox_ini,
    "noxfile.py": python.noxfile,
    "Cargo.toml": native.cargo_toml,
    ".cargo/config.toml": native.cargo_config,
    "rust-toolchain.toml": native.rust_toolchain,
    "go.mod go.work": native.go_mod,
    "CMakeLists.txt *.cmake": native.cmake_lists,
    "CMakePresets.json": native.cmake_presets,
    "Package.swift": native.package_swift,
    "build.gradle build.gradle.kts": managed.build_gradle,
    "settings.gradle settings.gradle.kts": managed.settings_gradle,
    "libs.versions.toml": managed.gradle_catalog,
    "gradle-wrapper.properties": managed.gradle_wrapper,
    "pom.xml": managed.pom_xml,
    "*.csproj Directory.Packages.props Directory.Build.props": managed.dotnet_project,
    "Gemfile *.gemspec": managed.gemfile,
    "mix.exs": managed.mix_exs,
}
# An included file may have any name, so the runner that includes it says how it is read.
_INCLUDED: dict[str, Reader] = {
    "make": make.makefile,
    "just": make.justfile,
    "mise": runners.mise_tasks,
    "task": runners.taskfile,
    "cmake-preset": native.cmake_presets,
}
# These readers get the text with its comments, which they either read or can parse themselves.
_GIVEN_COMMENTS = (
    *(native.go_mod, native.package_swift, native.cargo_toml, python.pyproject, python.noxfile),
    *(runners.mise, runners.mise_tasks, runners.taskfile, web.pnpm_workspace),
)
_BY_GLOB = {glob: read for globs, read in _READERS.items() for glob in globs.split()}
_ENDING_OF = {glob: glob.rpartition("*")[2] for glob in _BY_GLOB}
_ENDINGS = tuple(_ENDING_OF.values())


def is_manifest(path: str) -> bool:
    return _reader_of(path) is not None


def has_only_tasks(path: str) -> bool:
    """Whether a manifest is of a kind that declares no dependency and no version."""
    return _reader_of(path) in (make.makefile, make.justfile, runners.taskfile, runners.rakefile)


def manifest_of(path: str, text: str, included_by: str = "") -> Outcome[Manifest, str]:
    r"""What a file declares, or why it cannot be read. Any other file declares nothing.

    >>> manifest_of("go.mod", "module a.io/x\nrequire b.io/y v1.0.0").unwrap().dependencies
    (Dependency(ecosystem='go', name='b.io/y', version='v1.0.0', line=2),)
    """
    if (read := _INCLUDED.get(included_by) or _reader_of(path)) is None:
        return Success(Manifest())
    try:
        return Success(
            read(text if read in _GIVEN_COMMENTS else blanked(text, comments_of(path, text)))
        )
    except (ValueError, RecursionError) as error:
        return Failure(f"cannot be parsed: {error}")


@lru_cache(maxsize=1 << 16)
def _reader_of(path: str) -> Reader | None:
    if not path.endswith(_ENDINGS):
        return None
    parts = path.split("/")
    for glob, read in ((it, at) for it, at in _BY_GLOB.items() if path.endswith(_ENDING_OF[it])):
        if fnmatchcase("/".join(parts[-1 - glob.count("/") :]), glob):
            return read
    return None
