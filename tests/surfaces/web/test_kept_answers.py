"""A slow answer is kept while its mark stands, and an old one is never given as current."""

from types import SimpleNamespace

import pytest
import trio

import threadnote
from tests.support.git import commit, make_repository, write
from tests.support.postgres import BOTH, store_for
from threadnote.operations.repository.work_tree import work_tree_mark
from threadnote.surfaces.web.kept import Kept, kept


def counting(seconds):
    runs = []

    async def work():
        await trio.sleep(seconds)
        runs.append(None)
        return len(runs)

    return work


async def visit(tn, mark, work, drawing=0, is_refresh=False):
    drawn = trio.Event()
    try:
        asker = SimpleNamespace(env=tn.env, is_refresh=is_refresh, drawn=drawn)
        answer = await kept(asker, "a", mark, work)
        await trio.sleep(drawing)
        return answer
    finally:
        drawn.set()


async def test_quick_work_is_waited_for_and_done_once_for_each_mark(tn, autojump_clock):
    work = counting(0.05)
    answers = [await visit(tn, mark, work) for mark in "xxy"]
    assert answers == [Kept(1, True), Kept(1, True), Kept(2, True)]


async def test_slow_work_holds_no_page_up(tn, autojump_clock):
    work = counting(10)
    assert await visit(tn, "x", work) == Kept(None, False)
    await trio.sleep(50)
    began = trio.current_time()
    assert await visit(tn, "y", work) == Kept(1, False)
    assert trio.current_time() == began
    await trio.sleep(11)
    assert await visit(tn, "y", work) == Kept(2, True)


async def test_visits_during_the_work_share_it(tn, autojump_clock):
    work = counting(10)
    assert [await visit(tn, mark, work) for mark in "xxy"] == [Kept(None, False)] * 3
    await trio.sleep(10)
    assert await visit(tn, "x", work) == Kept(1, True)


async def test_work_that_is_not_waited_for_begins_once_the_page_is_drawn(tn, autojump_clock):
    work = counting(0.5)
    await visit(tn, "x", work)
    await visit(tn, "y", work, drawing=2)
    assert await visit(tn, "y", work, drawing=1) == Kept(1, False)
    assert await visit(tn, "y", work) == Kept(2, True)


async def test_a_refresh_waits_so_that_a_busy_store_still_gets_current_answers(tn, autojump_clock):
    work = counting(0.5)
    await visit(tn, "x", work)
    assert await visit(tn, "y", work) == Kept(1, False)
    assert await visit(tn, "z", work, is_refresh=True) == Kept(3, True)


async def test_a_bug_in_the_work_is_the_pages_and_the_next_visit_tries_again(tn, autojump_clock):
    async def broken():
        raise KeyError

    with pytest.raises(KeyError):
        await visit(tn, "x", broken)
    assert await visit(tn, "x", counting(0)) == Kept(1, True)


@pytest.mark.parametrize("database", BOTH)
async def test_a_stores_revision_moves_with_any_clients_write(home, database):
    store = store_for(database)
    async with (
        threadnote.open(home, store=store) as tn,
        threadnote.open(home, store=store) as other,
    ):
        seen = {(await tn.env.store.revision()).unwrap()}
        for number, client in enumerate((tn, other)):
            await client.remember(f"Note {number}")
            seen.add((await tn.env.store.revision()).unwrap())
    assert len(seen) == 3


async def test_a_work_trees_mark_moves_with_each_edit_and_only_then(tn, tmp_path):
    root = make_repository(tmp_path / "app", {"a.py": "x = 1"})
    marks = [await work_tree_mark(tn.env, root)]
    for files in ({"a.py": "x = 2"}, {"a.py": "x = 33"}, {"new/b.py": ""}, {"new/c.py": ""}):
        write(root, files)
        marks.append(await work_tree_mark(tn.env, root))
    commit(root)
    marks.append(await work_tree_mark(tn.env, root))
    assert len(set(marks)) == 6 and await work_tree_mark(tn.env, root) == marks[-1]
