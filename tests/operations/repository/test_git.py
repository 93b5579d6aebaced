"""What git is asked: its failures are kept, and its index is never written."""

import os
from functools import partial

import pytest

import threadnote
from tests.support.git import commit, git, make_repository, write
from threadnote.effects.command import CommandTimedOut, LiveCommand
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.git import Git
from threadnote.operations.repository.views import visit_trees
from threadnote.pure.outcome import Success
from threadnote.testing import FakeCommand


class Needs:
    def __init__(self, command):
        self.command = command


@pytest.fixture
def shop(tmp_path):
    files = {"pay.py": "attempts = 3\n", "tax.py": "RATE = 2\n", "CLAUDE.md": "See `tax.py`.\n"}
    return make_repository(tmp_path / "shop", files)


def touch(path):
    os.utime(path, (1, 1))


async def test_a_time_out_is_kept_as_a_failure(tmp_path):
    command = FakeCommand()
    command.on("git", problem=CommandTimedOut("git", 10))
    asked = Git(Needs(command), tmp_path)
    assert await asked.changed_since("HEAD") is None
    [failure] = asked.failures
    assert failure.message.startswith("`git diff-index` gave no answer: git was stopped after 10 s")


async def test_a_commit_or_a_file_that_is_not_there_is_an_answer(shop):
    asked = Git(Needs(LiveCommand()), shop)
    assert await asked.changed_since("1" * 40) is None
    assert await asked.fork("nowhere") is None
    assert await asked.source_at("HEAD", "a blob") is None
    assert (await asked.source_at("HEAD", "tax.py")).text == "RATE = 2\n"
    assert asked.failures == []


async def test_a_file_that_was_only_touched_has_not_changed(shop):
    first = git(shop, "rev-parse", "HEAD")
    commit(shop, {"tax.py": "RATE = 3\n"})
    write(shop, {"pay.py": "attempts = 4\n"})
    touch(shop / "tax.py")
    touch(shop / "CLAUDE.md")
    asked = Git(Needs(LiveCommand()), shop)
    assert set(await asked.changed_since("HEAD")) == {"pay.py"}
    assert set(await asked.changed_since(first)) == {"pay.py", "tax.py"}


def test_no_command_writes_the_index(cli, shop):
    cli("remember", "`attempts` is 3", "--cite", "pay.py", cwd=shop)
    commit(shop, {"other.py": "size = 1\n"})
    write(shop, {"pay.py": "attempts = 4\n"})
    touch(shop / "tax.py")
    before = (shop / ".git/index").read_bytes()
    for words in (
        ["lint", "--since", "HEAD"],
        ["check", "--base", "main"],
        ["recall", "attempts"],
        ["remember", "`RATE` is 2"],
        ["handoff", "--task", "Tax"],
        ["brief"],
    ):
        assert cli(*words, cwd=shop).exit_code in (0, 1), words
        assert (shop / ".git/index").read_bytes() == before, words


def test_check_fails_for_a_doubted_note_without_citations(cli, shop):
    cli("remember", "`attempts` is 3", cwd=shop)
    assert cli("check", cwd=shop).exit_code == 0
    write(shop, {"pay.py": "attempts = 5\n"})
    assert cli("check", cwd=shop).exit_code == 1


def test_check_does_not_pass_when_git_fails(cli, shop):
    cli("remember", "`attempts` is 3", cwd=shop)
    git(shop, "mv", "pay.py", "payments.py")
    (shop / ".git/index").write_bytes(b"damaged" * 9)
    result = cli("check", cwd=shop)
    assert result.exit_code == 2
    assert "Not judged: `git " in result.stdout


async def test_trees_that_are_visited_together_are_those_of_their_commits(home, tmp_path):
    root = make_repository(tmp_path / "trees", {"a": "one", "b.py": "kept = 1\n"})
    git(root, "rm", "a")
    commit(root, {"a/c.py": "two = 2\n"})
    git(root, "commit", "--allow-empty", "--message", "Nothing")
    git(root, "rm", "-r", "a")
    commit(root, {"b.py": "three = 3\n"})
    last, empty, second, first = git(root, "rev-list", "HEAD").split()
    seen = {}

    async def look(env):
        checkout = Checkout(env, env.repositories.find(root))

        async def visit(at, tree):
            words = partial(list, map(tree.mentioning, ("kept", "two")))
            seen[at] = sorted(tree.paths), await checkout.sources.work(words)

        await visit_trees(checkout, [second, empty, first, last], visit)
        return Success(None)

    async with threadnote.open(home) as tn:
        await tn.run(look)
    assert seen[first] == (["a", "b.py"], [["b.py"], []])
    assert seen[second] == seen[empty] == (["a/c.py", "b.py"], [["b.py"], ["a/c.py"]])
    assert seen[last] == (["b.py"], [[], []])
