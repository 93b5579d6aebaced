"""A note keeps to its branch and its repository."""

import shutil

import pytest

from tests.support.git import commit, git, make_repository, write
from threadnote import ThreadnoteError

LIMITS = "MAX_ATTEMPTS = 3\n\n\nTIMEOUT = 10\n"


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"limits.py": LIMITS})


def test_a_note_about_unmerged_work_is_not_false_elsewhere(sync, shop):
    git(shop, "switch", "-c", "work")
    write(shop, {"retry.py": "def backoff():\n    return 2\n"})
    note = sync.remember("Retries wait by `backoff` in `retry.py`", cwd=shop)
    commit(shop)
    git(shop, "switch", "main")
    read = sync.read(note.id, cwd=shop)
    assert read.doubt == 0 and "belongs to the branch work" in read.warnings[0]
    assert (read.verdict, len(read.warnings)) == ("unchecked", 1)
    checked = sync.check(cwd=shop)
    assert (checked.ok, checked.memories, checked.on_other_branches) == (True, (), 1)
    with pytest.raises(ThreadnoteError, match="belongs to the branch work"):
        sync.confirm(note.id, cwd=shop)
    git(shop, "merge", "--squash", "work")
    commit(shop)
    assert sync.read(note.id, cwd=shop).verdict == "holds"
    git(shop, "rm", "retry.py")
    commit(shop)
    assert sync.read(note.id, cwd=shop).verdict == "false"


@pytest.mark.parametrize("in_another_repository", [False, True])
def test_unmerged_work_is_not_false_when_read_from_outside(
    sync, shop, tmp_path, in_another_repository
):
    git(shop, "switch", "-c", "work")
    write(shop, {"retry.py": "def backoff():\n    return 2\n"})
    note = sync.remember("Retries wait by `backoff` in `retry.py`", cwd=shop)
    commit(shop)
    git(shop, "switch", "main")
    outside = make_repository(tmp_path / "blog") if in_another_repository else tmp_path
    assert sync.read(note.id, cwd=outside).verdict == "unchecked"
    assert sync.check(all_projects=True, cwd=outside).ok
    git(shop, "merge", "work")
    git(shop, "rm", "retry.py")
    assert sync.read(note.id, cwd=outside).verdict == "false"


def test_a_note_from_a_branch_about_other_code_is_judged_everywhere(sync, shop):
    git(shop, "switch", "-c", "work")
    commit(shop, {"other.py": "x = 1\n"})
    note = sync.remember("`MAX_ATTEMPTS` is 3", cwd=shop)
    git(shop, "switch", "main")
    commit(shop, {"limits.py": LIMITS.replace("3", "5")})
    assert sync.read(note.id, cwd=shop).verdict == "false"


@pytest.mark.parametrize("timeout", ["10", "20"])
def test_a_correction_of_what_main_has_reaches_main(sync, shop, timeout):
    note = sync.remember("`MAX_ATTEMPTS` is 3", cwd=shop)
    commit(shop, {"limits.py": LIMITS.replace("3", "5")})
    git(shop, "switch", "-c", "work")
    commit(shop, {"limits.py": LIMITS.replace("3", "5").replace("10", timeout)})
    assert sync.remember("`MAX_ATTEMPTS` is 5", replace=note.id, cwd=shop).warnings == ()
    git(shop, "switch", "main")
    assert sync.read(note.id, cwd=shop).text == "`MAX_ATTEMPTS` is 5"


def test_a_correction_arrives_with_a_squash_though_main_moved_on(sync, shop):
    note = sync.remember("`MAX_ATTEMPTS` is 3", cwd=shop)
    git(shop, "switch", "-c", "work")
    commit(shop, {"limits.py": LIMITS.replace("3", "4")})
    commit(shop, {"limits.py": LIMITS.replace("3", "5")})
    sync.remember("`MAX_ATTEMPTS` is 5", replace=note.id, cwd=shop)
    git(shop, "switch", "main")
    commit(shop, {"limits.py": LIMITS.replace("10", "20")})
    assert sync.read(note.id, cwd=shop).text == "`MAX_ATTEMPTS` is 3"
    git(shop, "merge", "--squash", "work")
    commit(shop)
    assert sync.read(note.id, cwd=shop).text == "`MAX_ATTEMPTS` is 5"


@pytest.mark.parametrize(("move", "name"), [(shutil.move, "store"), (shutil.copytree, "b/shop")])
def test_a_moved_repository_keeps_its_notes_and_their_ties(sync, shop, tmp_path, move, name):
    note = sync.remember("`MAX_ATTEMPTS` is 3", cwd=shop, cites=["limits.py"])
    move(shop, moved := tmp_path / name)
    shutil.rmtree(shop, ignore_errors=True)
    assert [(it.id, it.verdict) for it in sync.list(cwd=moved).memories] == [(note.id, "holds")]
    commit(moved, {"limits.py": LIMITS.replace("3", "5")})
    assert sync.read(note.id, cwd=moved).verdict == "false"


def test_another_tasks_handoff_says_what_it_replaced_and_keeps_unfinished_work(sync, shop):
    sync.handoff("Rename the cart", cwd=shop)
    said = sync.handoff("Fix VAT rounding", next_step="Round per line", cwd=shop).warnings
    assert "Rename the cart" in said[0]
    sync.handoff("Drop the invoice tables", cwd=shop)
    assert "Round per line" in sync.recall("VAT rounding", cwd=shop).results[0].excerpt
    assert "invoice" in sync.recall("where did we leave off?", cwd=shop).results[0].excerpt
