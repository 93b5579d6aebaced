"""Edits that reach a test by an indirect road. The failing set must be what pytest would give."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.live import CALCULATOR, failed, replace, watching, write


async def test_only_the_tests_that_ran_a_changed_function_run_again(tn, root):
    async with watching(tn, write(root, CALCULATOR)) as live:
        assert (await live.verdict())["verdict"] == "all_passed"
        verdict = await live.edit("calc.py", "a + b", "a - b")
        assert (verdict["verdict"], verdict["failed"]) == (
            "some_failed",
            ["test_calc.py::test_add"],
        )
        assert live.ran == {"test_add"}
        assert live.of_kind("test")[0]["provisional"]

        verdict = await live.edit("calc.py", "def mul", "# Twice.\n\n\ndef mul")
        assert (failed(verdict), live.ran) == ({"test_add"}, set())
        # The same size, and very likely the same second, as the saves before.
        assert failed(await live.edit("calc.py", "a * b", "a / b")) == {"test_add", "test_mul"}
        assert live.ran == {"test_mul"}


async def test_code_that_runs_at_import(tn, root):
    files = {
        "pytest.ini": "[pytest]\npythonpath = src",
        "src/settings.py": """
            def compute():
                return 1
            LIMIT = 10
            COMPUTED = compute()
        """,
        "src/app.py": "from settings import COMPUTED, LIMIT",
        "test_app.py": """
            import app
            def test_limit(): assert app.LIMIT == 10
            def test_computed(): assert app.COMPUTED == 1
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("src/settings.py", "return 1", "return 2")) == {
            "test_computed"
        }
        assert failed(await live.edit("src/settings.py", "10", "11")) == {
            "test_computed",
            "test_limit",
        }


async def test_caches_and_singletons_that_an_earlier_test_filled(tn, root):
    files = {
        "state.py": """
            from functools import lru_cache

            @lru_cache
            def cached():
                return "cached"

            class Lazy:
                def get(self):
                    if not hasattr(self, "value"):
                        self.value = self.load()
                    return self.value
                def load(self):
                    return open("lazy.txt").read()

            LAZY = Lazy()
        """,
        "lazy.txt": "lazy",
        "late.py": "VALUE = 'late'",
        "test_state.py": """
            from state import LAZY, cached
            def test_bystander(): pass
            def test_import(): import late
            def test_late(): import late; assert late.VALUE == 'late'
            def test_fills_lazy(): LAZY.get()
            def test_lazy(): assert LAZY.get() == "lazy"
            def test_fills_cache(): cached()
            def test_cached(): assert cached() == "cached"
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("state.py", '"cached"', '"other"')) == {"test_cached"}
        assert failed(await live.write({"lazy.txt": "other"})) == {"test_cached", "test_lazy"}
        assert "test_late" in failed(await live.edit("late.py", "late", "other"))
        assert "test_bystander" not in live.ran


async def test_tests_that_depend_on_their_order(tn, root):
    files = {
        "shop.py": """
            BASKET = []
            def browse():
                return None
            def count():
                return len(BASKET)
        """,
        "test_shop.py": """
            import shop
            def test_adds(): shop.BASKET.append(1)
            def test_browses(): shop.browse()
            def test_counts(): assert shop.count() == 1
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("shop.py", "len(BASKET)", "len(BASKET) + 0")) == set()
        assert live.ran == {"test_adds", "test_counts"}
        assert failed(await live.edit("shop.py", "return None", "BASKET.clear()")) == {
            "test_counts"
        }


async def test_shared_fixtures_and_conftest(tn, root):
    files = {
        "conftest.py": """
            import pytest
            @pytest.fixture(scope="session")
            def user():
                return {"name": "ada"}
        """,
        "deep/test_user.py": """
            def test_before(): pass
            def test_first(user): pass
            def test_second(user): assert user["name"] == "ada"
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("conftest.py", "ada", "bob")) == {"test_second"}
        assert "test_before" not in live.ran
        nearer = files["conftest.py"]
        assert failed(await live.write({"deep/conftest.py": nearer})) == set()


async def test_files_that_are_read_listed_or_looked_for(tn, root):
    files = {
        "data/a.txt": "a",
        "cases.csv": "1\n2",
        "test_data.py": """
            import os, sqlite3, pytest
            from pathlib import Path
            def test_reads(): assert Path("data/a.txt").read_text() == "a"
            def test_globs(): assert len(list(Path("data").glob("*.txt"))) == 1
            def test_looks(): assert not os.path.exists("flags/off")
            def test_looks_by_path(): assert not Path("flags/off").exists()
            @pytest.mark.parametrize("n", open("cases.csv").read().split())
            def test_cases(n): assert int(n) < 3
            def test_queries(): assert sqlite3.connect("a.db").execute("select * from t").fetchall()
        """,
    }
    with closing(sqlite3.connect(root / "a.db", isolation_level=None)) as database:
        database.execute("create table t as select 1")
        async with watching(tn, write(root, files)) as live:
            await live.verdict()
            assert failed(await live.write({"data/a.txt": "b"})) == {"test_reads"}
            assert live.ran == {"test_reads"}
            await live.write({"data/b.txt": "", "flags/off": ""})
            assert live.ran == {"test_globs", "test_looks", "test_looks_by_path"}
            database.execute("delete from t")
            assert len(failed(await live.verdict())) == 5
            assert "test_cases[3]" in failed(await live.write({"cases.csv": "1\n3"}))


async def test_threads_and_subprocesses(tn, root):
    files = {
        "work.py": """
            def in_thread():
                return 1
            def in_process():
                return 2
        """,
        "test_work.py": """
            import subprocess, sys, work
            from concurrent.futures import ThreadPoolExecutor
            def test_thread():
                with ThreadPoolExecutor() as pool:
                    assert pool.submit(work.in_thread).result() == 1
            def test_process():
                subprocess.check_call([sys.executable, "-c", "import work; assert work.in_process() == 2"])
        """,  # noqa: E501
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("work.py", "return 2", "return 3")) == {"test_process"}
        assert live.ran == {"test_process"}
        assert "test_thread" in failed(await live.edit("work.py", "return 1", "return 0"))


async def test_new_renamed_and_deleted_files(tn, root):
    async with watching(tn, write(root, CALCULATOR)) as live:
        await live.verdict()
        verdict = await live.write({"more/test_new.py": "def test_new(): assert False"})
        assert (failed(verdict), live.ran) == ({"test_new"}, {"test_new"})
        (root / "more/test_new.py").rename(root / "more/test_moved.py")
        assert (await live.verdict())["failed"] == ["more/test_moved.py::test_new"]
        verdict = await live.write({"more/test_moved.py": None})
        assert (verdict["verdict"], verdict["summary"]["total"]) == ("all_passed", 2)
        assert (await live.write({"calc.py": None}))["failed"] == ["test_calc.py"]


async def test_the_projects_own_options_and_plugins(tn, root):
    files = {
        **CALCULATOR,
        "pytest.ini": "[pytest]\naddopts = -x --lf -p xdist -n 2 -p own --doctest-modules",
        "own.py": "import pytest\n@pytest.fixture\ndef one():\n    return 1",
        "docs.py": 'def f():\n    """\n    >>> f()\n    1\n    """\n    return 1',
        "test_own.py": "def test_own(one): assert one == 1",
    }
    async with watching(tn, write(root, files)) as live:
        assert (await live.verdict())["summary"]["passed"] == 4
        replace(root / "calc.py", "return a", "return -a")
        assert failed(await live.edit("docs.py", "n 1", "n 2")) == {
            "test_add",
            "test_mul",
            "docs.f",
        }
        assert "test_own" in failed(await live.edit("own.py", "return 1", "return 2"))
        verdict = await live.edit("pytest.ini", "-x", "-x -k own")
        assert verdict["summary"]["total"] == 1
    assert not (root / ".pytest_cache/v/cache/lastfailed").exists()


async def test_code_outside_the_root(tn, root, tmp_path):
    write(tmp_path, {"sibling/lib.py": "def one():\n    return 1"})
    files = {
        "pytest.ini": "[pytest]\npythonpath = ../sibling",
        "test_lib.py": "import lib\ndef test_one(): assert lib.one() == 1",
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("../sibling/lib.py", "return 1", "return 2")) == {"test_one"}


async def test_recording_does_not_disturb_tests(tn, root):
    source = """
        import os, pickle, shutil, sys
        from unittest import mock
        def test_mocks():
            with mock.patch("os.path.isfile") as isfile, mock.patch("os.getcwd") as getcwd:
                os.stat("test_calm.py"), open("test_calm.py").close()
            assert not isfile.called and not getcwd.called
        def test_spies_pass_for_the_real_thing():
            assert pickle.loads(pickle.dumps(os.stat)) is os.stat
            assert shutil.rmtree.avoids_symlink_attacks == (os.name == "posix")
        def test_tracing_is_free_and_the_root_is_importable():
            assert sys.gettrace() is None and os.getcwd() in sys.path
    """
    async with watching(tn, write(root, {"test_calm.py": source})) as live:
        assert (await live.verdict())["reason"] == "3 passed"


async def test_a_function_that_no_test_calls_must_still_compile(tn, root):
    files = {
        "pytest.ini": "[pytest]\nfilterwarnings = error",
        "early.py": "def unused():\n    return 1",
        "late.py": "def unused():\n    return 1",
        "test_both.py": "import early\ndef test_late(): import late",
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        verdict = await live.edit("early.py", "return 1", r"return '\d'")
        assert (verdict["failed"], verdict["errors"][0]["line"]) == (["test_both.py"], 2)
        assert failed(await live.edit("early.py", r"'\d'", "2")) == set()
        assert failed(await live.edit("late.py", "return 1", "break")) == {"test_late"}
        assert failed(await live.edit("late.py", "break", "pass")) == set()


async def test_processes_that_multiprocessing_starts_afresh(tn, root):
    files = {
        "work.py": "def job():\n    raise SystemExit(0)",
        "test_work.py": """
            import multiprocessing, work
            def test_spawned():
                process = multiprocessing.get_context("spawn").Process(target=work.job)
                process.start(), process.join()
                assert process.exitcode == 0
        """,
    }
    async with watching(tn, write(root, files)) as live:
        assert (await live.verdict())["verdict"] == "all_passed"
        assert failed(await live.edit("work.py", "0", "1")) == {"test_spawned"}


async def test_the_teardown_of_a_shared_fixture(tn, root):
    files = {
        "pool.py": "def close():\n    return None",
        "test_pool.py": """
            import pool, pytest
            @pytest.fixture(scope="module")
            def opened():
                yield
                pool.close()
            def test_uses(opened): pass
            def test_between(): pass
            def test_last(): pass
        """,
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.edit("pool.py", "None", "1 / 0")) == {"test_last"}
        assert live.ran == {"test_uses", "test_last"}
        assert failed(await live.edit("test_pool.py", "last(): pass", "last(): 1")) == {"test_last"}
        assert failed(await live.edit("pool.py", "1 / 0", "None")) == set()


async def test_new_prose_may_hold_doctests(tn, root):
    files = {**CALCULATOR, "pytest.ini": "[pytest]\naddopts = --doctest-glob=*.md"}
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        assert failed(await live.write({"guide.md": ">>> 1 + 1\n3"})) == {"guide.md"}
        assert failed(await live.edit("guide.md", "3", "2")) == set()


async def test_data_outside_the_repository(tn, root):
    # Not under pytest's own temporary folders, which are taken for a test's scratch.
    with TemporaryDirectory() as folder:
        (rate := Path(folder, "rate.txt")).write_text("3")
        source = f"""
            import os
            def test_reads(): assert open({str(rate)!r}).read() == "3"
            def test_lists(): assert len(os.listdir({folder!r})) == 1
        """
        async with watching(tn, write(root, {"test_a.py": source})) as live:
            assert failed(await live.verdict()) == set()
            assert failed(await live.write({str(rate): "4"})) == {"test_reads"}
            assert "test_lists" in failed(await live.write({f"{folder}/more.txt": ""}))


async def test_data_elsewhere_in_the_repository(tn, tmp_path):
    files = {
        ".git/HEAD": "",
        "samples/a.txt": "a",
        "python/test_a.py": """
            def test_reads(): assert open("../samples/a.txt").read() == "a"
            def test_writes(): open("../samples/runs.txt", "a+").write("x")
        """,
    }
    async with watching(tn, write(tmp_path / "repository", files) / "python") as live:
        await live.verdict()
        assert failed(await live.write({"../samples/a.txt": "b"})) == {"test_reads"}
