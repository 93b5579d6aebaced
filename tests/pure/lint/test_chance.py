"""Lint reports what is gone only if the statement must have meant it."""

import pytest

from threadnote.pure.doubt.rules.table import SHOWN, WEAK
from threadnote.pure.doubt.tree import tree_of
from threadnote.pure.lint.statements import statements_in
from threadnote.pure.lint.verdict import claims_of, findings_of

TEST = '{"scripts": {"test": "vitest"}}'


def doubts(text, then, now, document="AGENTS.md"):
    [statement] = statements_in(text)
    found = findings_of(claims_of(statement), tree_of(then), tree_of(now), document)
    return [it.doubt for it in found]


@pytest.mark.parametrize(
    ("text", "path", "code", "doubt"),
    [
        ("Sort by `createdAt`.", "a.py", "def createdAt(): ...", SHOWN),
        ("Sort by `createdAt`.", "a.py", "run('gh', 'createdAt')", WEAK),
        ("Export `SHOP_TOKEN`.", "a.py", "environ['SHOP_TOKEN']", SHOWN),
        ("Tests have a `FakeModel`.", "tests/a.py", "class FakeModel: ...", SHOWN),
        ("Progress is in `status.yaml`.", "a.py", "read('status.yaml')", WEAK),
        ("A fast one is `big-model`.", "a.py", "ask('big-model')", WEAK),
        ("Load `check-all` first.", "skills/check-all/SKILL.md", "", SHOWN),
    ],
)
def test_a_chance_match_is_only_a_weak_sign(text, path, code, doubt):
    assert doubts(text, {path: code}, {}) == [doubt]


@pytest.mark.parametrize(("path", "doubt"), [("tests/a.py", WEAK), ("src/a.py", SHOWN)])
def test_a_skill_is_not_held_to_the_helpers_of_tests(path, doubt):
    then = {path: "def create_file(): ..."}
    assert doubts("Use `create_file` for it.", then, {}, "skills/a/SKILL.md") == [doubt]


@pytest.mark.parametrize(("member", "doubt"), [(TEST, WEAK), ("{}", SHOWN)])
def test_a_task_may_have_been_meant_for_a_folder_that_always_had_it(member, doubt):
    then = {"package.json": TEST, "web/package.json": member}
    now = {"package.json": "{}", "web/package.json": TEST}
    assert doubts("Run `npm run test`.", then, now) == [doubt]
