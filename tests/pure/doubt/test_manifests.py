"""Tasks, dependencies and versions, from manifests as projects write them."""

import pytest

from threadnote.pure.doubt.manifests import manifest_of
from threadnote.pure.doubt.project import (
    dependencies_of,
    members_of,
    task_anywhere,
    tasks_of,
    versions_of,
)
from threadnote.pure.doubt.tree import tree_of

MAKEFILE = """\
PARTS := mk
.PHONY: build gone
include $(PARTS)/*.mk
define HELP
usage: make
endef
build test: \\
    setup # help: all
\techo done: yes
docs-%:
\tmkdocs $*
"""


@pytest.mark.parametrize(
    ("runner", "files", "names", "is_complete"),
    [
        ("make", {"Makefile": MAKEFILE, "mk/a.mk": "lint:\n"}, "build test docs-% lint", True),
        ("make", {"Makefile": "include Makefile\na:"}, "a", True),
        ("make", {"Makefile": "-include local.mk\na:"}, "a", False),
        ("make", {"Makefile": "$(TOOLS): a\nb:"}, "b", False),
        (
            "just",
            {
                "justfile": "set shell := ['sh']\nimport 'ci.just'\nmod db\nalias t := test\n"
                '[private]\n@test url="a:b" *args: build\n  echo a: b\n',
                "ci.just": "ci:\n",
                "db/mod.just": "reset:\n",
            },
            "db t test ci db::reset",
            True,
        ),
        (
            "mise",
            {
                "mise.toml": '[tasks."lint:fix"]\nrun = "x"\nalias = "lf"\n'
                '[task_config]\nincludes = ["more.toml"]',
                "more.toml": 'ci = "y"',
                "mise-tasks/test/unit.sh": "#!/bin/sh",
            },
            "test:unit lint:fix lf ci",
            True,
        ),
        (
            "task",
            {
                "Taskfile.yml": "includes:\n  web: ./web\ntasks:\n  build: {aliases: [b]}",
                "web/Taskfile.yaml": "tasks:\n  serve: x",
            },
            "build b web:serve",
            True,
        ),
        ("npm", {"package.json": '{"scripts": {"test:ci": "x"}}'}, "test:ci", True),
        ("npm", {"package.json": '{"scripts": '}, "", False),
        ("deno", {"deno.jsonc": '{"tasks": {\n// why\n"dev": "x"}}'}, "dev", True),
        ("composer", {"composer.json": '{"scripts": {"sniff": ["a"]}}'}, "sniff", False),
        ("uv", {"pyproject.toml": '[project.scripts]\nshop = "a:b"'}, "shop", False),
        ("tox", {"tox.ini": "[testenv:{lint,docs}]"}, "lint docs", False),
        (
            "nox",
            {"noxfile.py": '@nox.session(name="a-b")\ndef a(s): ...\ndef helper(): ...'},
            "a-b",
            True,
        ),
        (
            "rake",
            {"Rakefile": "namespace :db do\n  task :seed\nend\ntask ci: :a"},
            "db:seed ci",
            False,
        ),
        (
            "cmake",
            {
                "CMakeLists.txt": "add_subdirectory(src)\nadd_custom_target(\n  docs)",
                "src/CMakeLists.txt": "add_executable(shop a.c)\n# add_library(old b.c)",
            },
            "docs shop",
            False,
        ),
        ("cmake-preset", {"CMakePresets.json": '{"buildPresets": [{"name": "ci"}]}'}, "ci", True),
        ("gradle", {"build.gradle.kts": 'tasks.register<Jar>("fat") {}'}, "fat", False),
    ],
)
def test_tasks(runner, files, names, is_complete):
    tasks = tasks_of(tree_of(files), runner)
    assert [task.name for _, task in tasks.declared] == names.split()
    assert tasks.is_complete is is_complete


def test_a_task_has_its_place_and_a_pattern_takes_any_name():
    tasks = tasks_of(tree_of({"Makefile": MAKEFILE}), "make", "src/deep")
    assert tasks.find("test")[1][1:] == ("test", 7, "echo done: yes")
    assert tasks.find("docs-serve") and not tasks.find("gone")


def test_a_workspace_has_its_members_tasks():
    tree = tree_of(
        {
            "package.json": '{"workspaces": ["./apps/*"]}',
            "apps/web/package.json": '{"name": "web", "scripts": {"dev": "x"}}',
            "tools/package.json": "{}",
        }
    )
    assert [it.manifest.package for it in members_of(tree)] == ["web"]
    assert not tasks_of(tree, "npm").find("dev")
    assert task_anywhere(tree, "npm", "dev")[0].path == "apps/web/package.json"


@pytest.mark.parametrize(
    ("path", "text", "version"),
    [
        ("package.json", '{"name": "lib-a",\n"devDependencies": {"lib-a": "^1.2"}}', "^1.2"),
        ("package.json", '{\n"dependencies": {"old": "npm:lib-a@1.2"}}', "1.2"),
        ("pnpm-workspace.yaml", "catalog:\n  lib-a: 1.20", "1.20"),
        ("composer.json", '{\n"require": {"acme/lib-a": "^1.2"}}', "^1.2"),
        (
            "pyproject.toml",
            "[dependency-groups]\ndev = ['lib_a[x]>=1.2; os_name==\"nt\"']",
            ">=1.2",
        ),
        ("pyproject.toml", '[tool.poetry.dependencies]\nlib-a = {version = "^1.2"}', "^1.2"),
        ("requirements-dev.txt", "-r base.txt\nlib-a==1.2 # why", "==1.2"),
        ("setup.py", "setup(install_requires=[\n'lib-a>=1.2'])", ">=1.2"),
        ("setup.cfg", "install_requires =\n  lib-a>=1.2\nother = b", ">=1.2"),
        ("Cargo.toml", '[workspace.dependencies]\nlib-a = { version = "1.2" }', "1.2"),
        ("go.mod", "require (\n\ta.io/lib-a/v2 v2.1.0\n\tb.io/c v1.0.0 // indirect\n)", "v2.1.0"),
        (
            "Package.swift",
            '[\n.package(url: "https://a.io/lib-a.git", .upToNextMajor(from: "1.2"))]',
            "1.2",
        ),
        ("CMakeLists.txt", "project(a)\nfind_package(lib-a 1.2 REQUIRED)", "1.2"),
        ("build.gradle", "dependencies {\n  implementation 'io.a:lib-a:1.2'\n}", "1.2"),
        (
            "gradle/libs.versions.toml",
            '[libraries]\na = {module = "io.a:lib-a", version.ref = "a"}\n[versions]\na = "1.2"',
            "1.2",
        ),
        (
            "pom.xml",
            "<a.v>1.2</a.v><dependency>\n<artifactId>lib-a</artifactId><version>${a.v}</version>",
            "1.2",
        ),
        ("a.csproj", '<Project>\n<PackageReference Include="lib-a" Version="1.2" />', "1.2"),
        ("Gemfile", "# gem 'old'\ngem 'lib-a', '~> 1.2'", "~> 1.2"),
    ],
)
def test_dependencies(path, text, version):
    declared = dependencies_of(tree_of({path: text}))
    assert {(it.version, it.line) for each in declared.values() for _, it in each} == {(version, 2)}
    assert "lib-a" in declared


@pytest.mark.parametrize(
    ("path", "text", "tool", "version"),
    [
        ("go.mod", "module a\n\ngo 1.24.0", "go", "1.24.0"),
        ("composer.json", '{"require": {"php": "^8.2"}}', "php", "^8.2"),
        ("Package.swift", "// swift-tools-version: 6.2", "swift", "6.2"),
        ("Package.swift", "platforms: [.macOS(.v10_15)]", "macos", "10.15"),
        ("package.json", '{"packageManager": "pnpm@9.1.0+sha512.a"}', "pnpm", "9.1.0"),
        ("pyproject.toml", '[project]\nrequires-python = ">=3.10"', "python", ">=3.10"),
        ("Cargo.toml", '[workspace.package]\nrust-version = "1.80"', "rust", "1.80"),
        ("mise.toml", '[tools]\n"pipx:ruff" = {version = "0.9"}', "ruff", "0.9"),
        (".tool-versions", "nodejs 22.1.0", "node", "22.1.0"),
        (".nvmrc", "v22\n", "node", "22"),
        ("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20...3.28)", "cmake", "3.20"),
        ("build.gradle.kts", "kotlin { jvmToolchain(17) }", "java", "17"),
    ],
)
def test_versions(path, text, tool, version):
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n")):
        assert [it[:2] for _, it in versions_of(tree_of({path: saved}))] == [(tool, version)]


@pytest.mark.parametrize("path", ["package.json", "composer.json", "Taskfile.yml", "deno.json"])
@pytest.mark.parametrize("text", ["[1]", "null", '{"scripts": 3, "tasks": [1], "require": ""}'])
def test_a_manifest_of_the_wrong_shape_declares_nothing(path, text):
    manifest = manifest_of(path, text).unwrap()
    assert not (manifest.tasks or manifest.dependencies)
