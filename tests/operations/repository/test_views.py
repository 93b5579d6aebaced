"""Searching a work tree: the same answers with and without the index, and no endless rereading."""

import pytest

from tests.support.git import commit, git, make_repository, write
from threadnote.operations.repository import views
from threadnote.operations.repository.checkouts import Checkout

FILES = {
    "flags.py": "parse('--dry-run')\nSESSION_EXPIRES = 30\n",
    "apart.py": "dry = run = expire = 1\n",
    "tests/test_flags.py": "def test_expires(): assert SESSION_EXPIRES\n",
    "logo.c": "\0dry-run SESSION_EXPIRES",
}


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", FILES)


async def in_a_request(tn, folder, ask):
    env = tn.env.at(folder)
    checkout = Checkout(env, env.repository)
    tree = await views.tree_at(checkout)
    return await checkout.sources.work(lambda: ask(tree))


def questions(tree):
    return [
        tree.having_words("SESSION_EXPIRES"),
        tree.having_words("dry-run"),
        tree.containing("expire"),
        tree.containing("dry-run"),
    ]


async def test_later_requests_get_the_first_ones_answers(tn, shop):
    expected = [["flags.py", "tests/test_flags.py"], ["flags.py"], ["apart.py", "flags.py"], []]
    for _ in range(3):
        assert await in_a_request(tn, shop, questions) == expected


async def test_an_edit_is_seen_though_the_files_earlier_words_are_indexed(tn, shop):
    for _ in range(2):
        await in_a_request(tn, shop, questions)
    write(shop, {"flags.py": "SESSION_TTL = 30\n", "new.py": "x = 'dry-run'\n"})
    expected = [["tests/test_flags.py"], ["new.py"], ["apart.py"], []]
    assert await in_a_request(tn, shop, questions) == expected


async def test_a_file_that_git_filters_is_searched_as_it_is_on_disk(tn, shop):
    for direction in ("clean", "smudge"):
        git(shop, "config", f"filter.rot13.{direction}", "tr a-z n-za-m")
    commit(shop, {".gitattributes": "hidden.py filter=rot13\n", "hidden.py": "sign = 1\n"})

    def ask(tree):
        return tree.mentioning("sign"), tree.mentioning("fvta")

    for _ in range(3):
        assert await in_a_request(tn, shop, ask) == (["hidden.py"], [])


async def test_one_request_does_not_read_every_file_for_each_new_name(tn, tmp_path, monkeypatch):
    files = {f"m{number}.py": f"name_{number} = 1\n" for number in range(40)}
    folder, reads, read = make_repository(tmp_path / "many", files), [], views.read_plain
    monkeypatch.setattr(views, "read_plain", lambda *args: reads.append(args) or read(*args))
    found = await in_a_request(
        tn, folder, lambda tree: [tree.mentioning(f"name_{number}") for number in range(40)]
    )
    assert found == [[path] for path in files]
    assert len(files) <= len(reads) < 10 * len(files)
