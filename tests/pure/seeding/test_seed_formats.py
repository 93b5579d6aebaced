from pathlib import PurePath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.seeding.manifest import Project, read_manifest, uri_of, with_projects
from threadnote.pure.seeding.packages import edges_of, read_package_file
from threadnote.pure.seeding.sections import MAX_SECTION_CHARS, sections_of
from threadnote.pure.seeding.selection import Choice

DOC = PurePath("docs/a.md")


def test_only_real_headings_split():
    text = "Intro\n\nSetup\n=====\n```sh\n# a comment\n```\n<!--\n# hidden\n-->\n## Use\nRun it."
    assert [each[:2] for each in sections_of(text, DOC)] == [
        ("", "Setup"),
        ("setup", "Setup"),
        ("use", "Setup > Use"),
    ]


def test_repeated_headings_get_their_own_anchors():
    text = "".join(f"## {name}\nx\n" for name in ["Top", "Step", "Step", "Step 2", "缓存", "?"])
    anchors = [each.anchor for each in sections_of(text, DOC)]
    assert anchors == ["", "step", "step.2", "step-2", "缓存", "section"]


def test_a_skills_description_is_kept():
    skill = "---\nname: release\ndescription: Use when tagging.\n---\n## Steps\nBump it."
    [section] = sections_of(skill, PurePath("release/SKILL.md"))
    assert section.title == "release > Steps"
    assert section.text == "Use when tagging.\n\n## Steps\nBump it."


@given(st.lists(st.sampled_from(["# h", "## h", "```", "", "word", "word " * 1200]), max_size=12))
def test_no_word_is_lost_and_no_section_is_too_long(lines):
    text = "\n".join(lines)
    sections = sections_of(text, DOC)
    assert sum(each.text.count("word") for each in sections) == text.count("word")
    assert all(0 < len(each.text) <= MAX_SECTION_CHARS for each in sections)
    assert len({each.anchor for each in sections}) == len(sections)


@pytest.mark.parametrize(
    ("path", "taken"),
    [
        ("docs/a.md", True),
        ("Docs/Deep/B.MD", True),
        ("docs/old/a.md", False),
        ("docs/x.draft.md", False),
        ("docs/keep.draft.md", True),
        ("docs/node_modules/p/a.md", False),
        ("docs/build/a.md", True),
        ("docs/.env", False),
        ("src/a.md", False),
    ],
)
def test_choice(path, taken):
    choice = Choice(["./docs/**"], "# comment\nold/\n*.draft.md\n!keep.draft.md\n!.env\n!\n")
    assert choice.takes(PurePath(path)) == taken
    if taken:
        assert not any(map(choice.passes_over, [PurePath(path), *PurePath(path).parents[:-1]]))


def test_a_threadnote_manifest_is_read():
    manifest = read_manifest(
        "Version: 1\nfuture: {a: b}\nprojects:\n"
        "  - {name: no, path: ~/x, uri: 'viking://resources/repos/no/', seed: README.md}\n"
        "worksets:\n  - {name: 2026, projects: [no]}\n"
    ).unwrap()
    assert manifest.projects == (
        Project(name="no", path="~/x", uri=uri_of("no"), seed=("README.md",)),
    )
    assert manifest.worksets[0].name == "2026"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("version: 2\nprojects: []", "version is 2"),
        ("project: []", "did you mean projects"),
        ("projects:\n- name: a\n  path: p\n  seed: [*.md]", "line 4"),
        ("projects: [{name: a}]", "projects[0].path: is required"),
        ("projects: [{name: a, path: p, uri: 'threadnote://resources/../x'}]", "must be a folder"),
        ("projects: [{name: C++, path: p}, {name: 'C#', path: q}]", "would share"),
        pytest.param("- " * 1000, "not YAML", id="deep"),
        ("- a", "must have the keys"),
    ],
)
def test_a_bad_manifest_is_explained(text, said):
    assert said in read_manifest(text).failure()


def test_adding_a_project_keeps_comments():
    text = "# mine\nprojects:\n  # the shop\n  - name: shop # why\n    path: /s\n"
    added = Project(name="pay", path="/p", uri=uri_of("pay"))
    new = with_projects(text, read_manifest(text).unwrap(), [added])
    assert new.startswith("# mine\n") and new.endswith(text.partition("projects:\n")[2])
    assert read_manifest(new).unwrap().projects[0] == added


@pytest.mark.parametrize(
    ("file", "library", "user"),
    [
        ("package.json", '{"name": "@a/lib"}', '{"devDependencies": {"x": "npm:@a/lib@1"}}'),
        ("go.mod", "module a.io/lib // it", "module b\nrequire (\n\ta.io/lib v1.0.0\n)"),
        (
            "pyproject.toml",
            '[project]\nname = "My_Lib"',
            '[project]\ndependencies = ["my-lib[x]>1"]',
        ),
        (
            "pyproject.toml",
            '[tool.poetry]\nname = "l"',
            '[tool.poetry.group.d.dependencies]\nl = "1"',
        ),
        ("Cargo.toml", '[package]\nname = "l"', '[target.x.dependencies]\nm = {package = "l"}'),
    ],
)
def test_edges(file, library, user):
    declared = {"lib": read_package_file(file, library), "app": read_package_file(file, user)}
    assert edges_of({name: it.unwrap() for name, it in declared.items()}) == {
        "lib": [],
        "app": ["lib"],
    }


def test_one_name_in_two_ecosystems_is_no_edge():
    crate = read_package_file("Cargo.toml", '[package]\nname = "lib"').unwrap()
    app = read_package_file("package.json", '{"dependencies": {"lib": "1"}}').unwrap()
    assert edges_of({"lib": crate, "app": app})["app"] == []
