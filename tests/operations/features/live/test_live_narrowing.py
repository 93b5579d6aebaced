"""What a save is spared: tests after unchanged leftovers, and a new collection."""

import pytest
import trio

from tests.support.live import CALCULATOR, failed, watching, write
from threadnote.effects.live.process import Worker, Workers

CACHE = """
    import datetime, decimal, re, weakref
    KEPT, OTHER = {{}}, {{}}

    class Box:
        def __init__(self, value):
            self.value = value

    def fill():
        unused = "a"
        {filling}
"""
USERS = """
    import cache
    def test_fills(): cache.fill()
    def test_next(): pass
    def test_between(): pass
    def test_uses(): assert {check}
"""


def project(root, filling, check):
    files = {"cache.py": CACHE.format(filling=filling), "test_it.py": USERS.format(check=check)}
    return write(root, files)


@pytest.mark.parametrize(
    ("value", "check", "old", "new"),
    [
        ("Box([1, {'k': 2}])", "it.value[1]['k'] == 2", ": 2", ": 3"),
        ("Box(1)", "it.value is not True", "Box(1)", "Box(True)"),
        ("re.compile('x').match", "it('x')", "'x'", "'y'"),
        ("lambda: 5", "it() == 5", ": 5", ": 6"),
        ("{'p', 'q'}", "'q' in it", "'q'", "'r'"),
        ("[OTHER]", "it[0] is cache.OTHER", "[OTHER]", "[{}]"),
        ("2 * [[]]", "it[0] is it[1]", "2 * [[]]", "[[], []]"),
    ],
)
async def test_later_tests_run_only_if_what_is_left_differs(tn, root, value, check, old, new):
    project(root, f"KEPT[0] = {value}", f"(it := cache.KEPT[0]) and {check}")
    async with watching(tn, root) as live:
        assert (await live.verdict())["verdict"] == "all_passed"
        assert (await live.edit("cache.py", '"a"', '"b"'))["verdict"] == "all_passed"
        assert "test_fills" in live.ran
        assert "test_between" not in live.ran
        assert failed(await live.edit("cache.py", old, new)) == {"test_uses"}
        assert len(live.of_kind("run")) == 1


@pytest.mark.parametrize(
    ("filling", "check", "old", "new"),
    [
        ("KEPT[0] = datetime.date(2001, 1, 1)", "cache.KEPT[0].year == 2001", "2001", "2002"),
        ("KEPT[0] = decimal.Decimal(7)", "cache.KEPT[0] == 7", "(7)", "(8)"),
        ("KEPT[0] = 1", "cache.KEPT", "KEPT[0]", "OTHER[0]"),
        ("KEPT[0] = 1", "cache.KEPT", "KEPT[0]", "nothing"),
        ("KEPT[0] = (n for n in (4, 4))", "next(cache.KEPT[0]) == 4", "(4,", "(5,"),
    ],
)
async def test_a_value_that_is_hidden_moved_or_gone_is_not_the_same(
    tn, root, filling, check, old, new
):
    async with watching(tn, project(root, filling, check)) as live:
        assert (await live.verdict())["verdict"] == "all_passed"
        assert failed(await live.edit("cache.py", old, new)) == {"test_uses"}


async def test_a_weak_cache_counts_only_for_keys_that_live_on(tn, root):
    files = {
        "cache.py": """
            import weakref
            class Key: pass
            KEPT, LASTING = weakref.WeakKeyDictionary(), Key()
            def forget_soon():
                key = Key()
                KEPT[key] = key
            def keep():
                KEPT[LASTING] = 1
            def value():
                return KEPT[LASTING]
        """,
        "test_it.py": """
            import cache
            def test_leaks(): cache.forget_soon()
            def test_keeps(): cache.keep()
            def test_next(): pass
            def test_uses(): assert cache.value() == 1
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("cache.py", "return KEPT", "return +KEPT")) == set()
        assert live.ran == {"test_keeps", "test_uses"}
        assert failed(await live.edit("cache.py", "] = 1", "] = 2")) == {"test_uses"}


async def test_a_shared_fixture_outlives_a_test_that_starts_to_leave_state(tn, root):
    files = {
        "work.py": "def add(basket):\n    return None",
        "test_it.py": """
            import pytest, work
            @pytest.fixture(scope="module")
            def basket(): return []
            def test_adds(basket): work.add(basket)
            def test_next(): pass
            def test_empty(basket): assert not basket
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("work.py", "None", "basket.append(1)")) == {"test_empty"}


async def test_code_that_is_run_without_an_import(tn, root):
    files = {
        "script.py": "def one():\n    return 1",
        "test_it.py": """
            import runpy
            def test_one(): assert runpy.run_path("script.py")["one"]() == 1
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("script.py", "1", "2")) == {"test_one"}


async def test_a_failure_that_pytest_blames_on_a_bystander_ends_with_its_cause(tn, root):
    files = {
        "pytest.ini": "[pytest]\nfilterwarnings = error",
        "work.py": """
            class Doomed:
                def __del__(self): raise ValueError
            def make():
                cycle = [None]
                cycle.append(cycle)
        """,
        "other.py": "def helper():\n    return 1",
        "test_it.py": """
            import gc, other, work
            def test_makes(): gc.disable(), work.make()
            def test_collects(): other.helper(), gc.collect()
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        write(root, {"other.py": "def helper():\n    return 2"})
        assert failed(await live.edit("work.py", "[None]", "[Doomed()]")) == {"test_collects"}
        assert failed(await live.edit("work.py", "[Doomed()]", "[None]")) == set()


@pytest.fixture
def ahead(monkeypatch):
    """The tests that each worker which collected ahead was told to run."""
    runs, workers, take, send = [], [], Workers.take_waiting, Worker.send

    def taking(self, role):
        worker = take(self, role)
        workers.extend([worker] if role == "collected" else [])
        return worker

    async def sending(worker, **message):
        runs.extend([message["run"]] if worker in workers and "run" in message else [])
        await send(worker, **message)

    monkeypatch.setattr(Workers, "take_waiting", taking)
    monkeypatch.setattr(Worker, "send", sending)
    return runs


async def collected(live):
    """Until the workers for the next save have started, and have most likely loaded the project."""
    await live.watcher.settle()
    async with live.watcher._running:
        await trio.sleep(1.5)


async def test_an_edit_inside_a_function_needs_no_new_collection(tn, root, ahead):
    async with watching(tn, write(root, CALCULATOR)) as live:
        await collected(live)
        verdict = await live.edit("calc.py", "return a + b", "c = a\n    d = b\n    return c - d")
        assert (failed(verdict), ahead) == ({"test_add"}, [("test_calc.py::test_add",)])
        await collected(live)
        verdict = await live.edit("test_calc.py", "== 6", "== 7")
        assert (failed(verdict), len(ahead)) == ({"test_add", "test_mul"}, 2)
        assert live.of_kind("test")[-1]["message"].startswith("AssertionError: assert 6 == 7")
        await collected(live)
        assert failed(await live.edit("calc.py", "a * b", "a * b + 1")) == {"test_add"}
        assert live.ran == {"test_mul"}


@pytest.mark.parametrize(
    "opening",
    [
        "import time\nSTARTED = time.time()",
        "open('made.txt', 'w').close()",
        "import socket\nLINE = socket.socket()",
        "FIVE = add(2, 3)",
    ],
)
async def test_a_collection_that_cannot_wait_is_made_anew(tn, root, ahead, opening):
    write(root, CALCULATOR)
    (root / "conftest.py").write_text(f"from calc import add\n{opening}\n")
    async with watching(tn, root) as live:
        await collected(live)
        assert failed(await live.edit("calc.py", "a + b", "a - b")) == {"test_add"}
        assert ahead == []


async def test_a_function_that_cannot_take_its_new_body_is_loaded_anew(tn, root):
    files = {
        "shape.py": "class Shape(int):\n    def size(self):\n        return 1",
        "test_it.py": "from shape import Shape\ndef test_size(): assert Shape().size() == 1",
    }
    async with watching(tn, write(root, files)) as live:
        await collected(live)
        verdict = await live.edit("shape.py", "return 1", "return super().bit_length()")
        assert failed(verdict) == {"test_size"}
        assert live.of_kind("test")[-1]["message"].startswith("AssertionError: assert 0 == 1")
