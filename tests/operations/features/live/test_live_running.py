"""Discovery, bad tests, cancellation and restarts, with real workers."""

import sys

import psutil
import pytest
import trio

import threadnote
from tests.support.live import CALCULATOR, PATIENCE, failed, replace, watching, write
from threadnote.effects.live.process import Workers


async def until(condition):
    with trio.fail_after(PATIENCE):
        while not condition():  # noqa: ASYNC110
            await trio.sleep(0.01)


async def test_a_cold_project_is_discovered_by_enabling_and_is_warm_after_a_restart(home, root):
    write(root, CALCULATOR)
    async with threadnote.open(home) as tn:
        assert (await tn.live_test_status(cwd=root)).unwrap().discovery_state == "disabled"
        assert (await tn.run_tests(cwd=root)).failure().code == "live_testing_off"
        enabled = (await tn.enable_live_testing(python=sys.executable, cwd=root)).unwrap()
        assert (enabled.start, enabled.status.discovery_state) == ("cold", "discovering")
        assert enabled.status.verdict == "incomplete"
        status = (await tn.live_test_status(cwd=root, wait_seconds=PATIENCE)).unwrap()
        assert (status.discovery_state, status.verdict) == ("ready_with_tests", "all_passed")

    replace(root / "calc.py", "a * b", "a ** b")
    async with threadnote.open(home) as tn:
        status = (await tn.live_test_status(cwd=root)).unwrap()
        assert (status.verdict, status.summary.stale) == ("incomplete", 1)
        assert (await tn.enable_live_testing(cwd=root)).unwrap().start == "warm"
        await tn.live_test_status(cwd=root, wait_seconds=PATIENCE)
        trace = (await tn.test_trace(cwd=root)).unwrap()
        [choice] = trace.chosen
        assert choice.tests == ("test_calc.py::test_mul",)
        assert (choice.reason, trace.spared) == ("it ran calc.py::mul, which changed", 1)
        why = (await tn.explain_test_failure("mul", cwd=root)).unwrap()
        assert (why.test.file, why.test.line, why.broke_because) == (
            "test_calc.py",
            7,
            choice.reason,
        )
        assert "assert 8 == 6" in why.detail


async def test_errors_have_their_place_and_are_neither_zero_tests_nor_green(tn, root):
    async with watching(tn, root) as live:
        assert (await live.verdict())["verdict"] == "incomplete"
        assert live.watcher.state.discovery == "ready_zero_tests"

        verdict = await live.write({**CALCULATOR, "calc.py": "x = 1\ndef add(:"})
        [error] = verdict["errors"]
        assert (error["id"], error["file"], error["line"]) == ("test_calc.py", "calc.py", 2)
        assert verdict["verdict"] == "some_failed"
        assert live.watcher.state.discovery == "discovering"

        verdict = await live.write({**CALCULATOR, "conftest.py": "\n\nx = 1\nimport nowhere"})
        [error] = verdict["errors"]
        assert (verdict["verdict"], error["file"], error["line"]) == (
            "incomplete",
            "conftest.py",
            2,
        )
        verdict = await live.write({"conftest.py": "", "pytest.ini": "[pytest]\naddopts = --nope"})
        assert "--nope" in verdict["reason"]
        verdict = await live.write({**CALCULATOR, "conftest.py": "def pytest_configure(no): pass"})
        assert "status 1. pluggy._manager.PluginValidationError" in verdict["reason"]
        write(root, {"conftest.py": ""})
        assert (await live.write(CALCULATOR))["verdict"] == "all_passed"


@pytest.mark.skipif(sys.platform == "win32", reason="uses signals")
async def test_a_test_that_hangs_exits_or_crashes_fails_and_the_rest_run(tn, root):
    source = """
        import os, signal, sys, time
        def test_hangs():
            time.sleep(600)
        def test_exits(): os._exit(3)
        def test_crashes(): os.kill(os.getpid(), signal.SIGKILL)
        def test_raises_exit(): sys.exit(0)
        def test_prints(capfd):
            with capfd.disabled():
                os.write(1, b'{"kind": "done"}\\n')
    """
    async with watching(tn, write(root, {"test_bad.py": source}), timeout=2) as live:
        verdict = await live.verdict()
    hangs, exits, crashes, raises, prints = live.of_kind("test")
    assert ("Timed out" in hangs["message"], hangs["file"], hangs["line"]) == (
        True,
        "test_bad.py",
        3,
    )
    assert "status 3" in exits["message"]
    assert "signal 9" in crashes["message"]
    assert (raises["outcome"], prints["outcome"], len(verdict["failed"])) == ("failed", "passed", 4)


async def test_an_edit_cancels_the_run_that_it_outdates(tn, root, tmp_path):
    started, cleaned = tmp_path / "started", tmp_path / "cleaned"
    source = f"""
        import pytest, time
        @pytest.fixture
        def resource():
            yield
            open({str(cleaned)!r}, "a").write("x")
        def test_slow(resource):
            open({str(started)!r}, "w").close()
            time.sleep(600)
    """
    async with watching(tn, write(root, {"test_slow.py": source}), timeout=600) as live:
        await until(started.exists)
        replace(root / "test_slow.py", "time.sleep(600)", "assert False")
        # Nothing prompts the watcher here: it must notice the save by itself.
        assert failed(await live.until("verdict")) == {"test_slow"}
    assert cleaned.read_text() == "xx"


async def test_tests_that_write_into_the_tree_do_not_run_for_ever(tn, root):
    source = """
        import subprocess, sys, uuid
        from pathlib import Path
        def test_writes():
            Path("own.txt").write_text(str(uuid.uuid4()))
            assert Path("own.txt").read_text()
        def test_has_it_written():
            code = "import uuid; open('other.txt', 'w').write(str(uuid.uuid4()))"
            subprocess.check_call([sys.executable, "-c", code])
    """
    async with watching(tn, write(root, {"test_writing.py": source})) as live:
        assert (await live.verdict())["verdict"] == "all_passed"
        [notice] = live.of_kind("notice")
        assert notice["message"].startswith("other.txt changes")


async def test_policies_and_flaky_tests(tn, root, tmp_path):
    switch = tmp_path / "switch"
    files = {
        **CALCULATOR,
        "integration/test_far.py": f"""
            import calc, os
            def test_far(): assert calc.add(1, 1) == 2 and not os.path.exists({str(switch)!r})
        """,
    }
    (await tn.set_run_policy("integration", "demand", cwd=write(root, files))).unwrap()
    async with watching(tn, root) as live:
        assert (await live.verdict())["verdict"] == "incomplete"
        assert live.ran == {"test_add", "test_mul"}
        ran = (
            await tn.run_tests(category="integration", cwd=root, timeout_seconds=PATIENCE)
        ).unwrap()
        assert (ran.summary.passed, ran.status.verdict) == (1, "all_passed")
        switch.touch()
        ran = (await tn.run_tests("FAR", cwd=root, timeout_seconds=PATIENCE)).unwrap()
        assert [each.flaky for each in ran.failed] == [True]


async def test_an_interpreter_that_cannot_be_used_is_named(tn, root, tmp_path):
    refused = await tn.enable_live_testing(python="no-such-python", cwd=root)
    assert refused.failure().code == "python_not_found"
    await trio.run_process([sys.executable, "-m", "venv", "--without-pip", root / ".venv"])
    async with watching(tn, root, python=None) as live:
        verdict = await live.verdict()
    assert verdict["verdict"] == "incomplete"
    assert verdict["reason"].startswith(str(root / ".venv"))
    assert "has no pytest" in verdict["reason"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux hands us a test's daemons")
@pytest.mark.parametrize("ending", ["terminate", "kill"])
async def test_no_process_outlives_the_watcher(cli, root, tmp_path, monkeypatch, ending):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    started = tmp_path / "started"
    source = f"""
        import subprocess
        def test_spins():
            subprocess.Popen(["sleep", "600"], start_new_session=True)
            open({str(started)!r}, "w").close()
            while True: pass
    """
    write(root, {"test_spin.py": source})
    with cli.spawn("watch", root, "--python", sys.executable) as watcher:
        await until(started.exists)
        family = psutil.Process(watcher.pid).children(recursive=True)
        assert "sleep" in {each.name() for each in family}
        getattr(watcher, ending)()

    def alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    await until(lambda: not any(map(alive, family)))


async def test_the_next_scout_starts_while_a_slow_test_is_still_running(tn, root, monkeypatch):
    roles, start = [], Workers._start

    async def counted(workers, role, *rest):
        roles.append(role)
        return await start(workers, role, *rest)

    monkeypatch.setattr(Workers, "_start", counted)
    files = {"test_slow.py": "import time\ndef test_slow(): time.sleep(600)"}
    async with watching(tn, write(root, files), timeout=600):
        await until(lambda: "scout" in roles)


async def test_a_scout_keeps_its_fixtures_from_one_file_to_the_next(tn, root):
    fixture = "import pytest\n@pytest.fixture(scope='{}')\ndef {}(): return 1"
    test = "import lib\ndef test_it(near, far): assert lib.f() {}"
    files = {
        "pytest.ini": "[pytest]\npythonpath = .",
        "lib.py": "def f():\n    return 1",
        "conftest.py": fixture.format("session", "far"),
        "tests/conftest.py": fixture.format("function", "near"),
        **{f"tests/test_{name}.py": test.format("") for name in "abc"},
        "tests/test_slowest.py": test.format("== 1; import time; time.sleep(0.3)"),
    }
    async with watching(tn, write(root, files)) as live:
        await live.verdict()
        verdict = await live.edit("lib.py", "return 1", "return 2")
    failures = {each["id"] for each in live.of_kind("test") if each["outcome"] == "failed"}
    assert failures == set(verdict["failed"]) == {"tests/test_slowest.py::test_it"}
