import asyncio
import inspect
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import trio

import threadnote
from threadnote import Failure, Success, ThreadnoteError
from threadnote.effects.bridge import Bridge
from threadnote.testing import FakeFiles


class HangingFiles(FakeFiles):
    """Any operation that looks at a file waits until it is cancelled, then cleans up slowly."""

    def __init__(self):
        super().__init__()
        self.started, self.cleaned = threading.Event(), threading.Event()

    async def _hang(self, *_, **__):
        self.started.set()
        try:
            await trio.sleep_forever()
        finally:
            with trio.CancelScope(shield=True):
                await trio.sleep(0.05)
            self.cleaned.set()

    stat = stat_many = resolve = _hang


async def test_the_trio_client_returns_outcomes(tn):
    assert isinstance(await tn.remember("text"), Success)
    assert isinstance(await tn.read("nothing"), Failure)


def test_the_blocking_client_raises_the_typed_failure(sync):
    with pytest.raises(ThreadnoteError, match="No note has") as raised:
        sync.read("nothing")
    assert raised.value.failure.code == "note_not_found"
    assert pickle.loads(pickle.dumps(raised.value)).failure == raised.value.failure


def test_the_asyncio_client_runs_calls_side_by_side(home):
    async def main():
        async with threadnote.open_asyncio(home) as tn:
            await asyncio.gather(*(tn.remember(f"note {n}") for n in range(20)))
            with pytest.raises(ThreadnoteError):
                await tn.read("nothing")
            return (await tn.list()).total

    assert asyncio.run(main()) == 20


def test_the_blocking_client_works_from_many_threads_and_inside_a_running_loop(sync):
    async def from_a_loop():
        return sync.list().total

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(sync.remember, (f"note {n}" for n in range(40))))
    assert asyncio.run(from_a_loop()) == 40


async def test_the_callers_own_exception_comes_out_as_itself(home):
    with pytest.raises(ZeroDivisionError):
        async with threadnote.open(home):
            raise ZeroDivisionError


def test_a_home_that_cannot_be_opened_raises_and_leaves_no_bridge(home):
    home.write_text("in the way")
    with pytest.raises(ThreadnoteError, match="Cannot use"), threadnote.open_sync(home):
        pass


def test_a_closed_client_says_so(home):
    with threadnote.open_sync(home) as tn:
        pass
    with pytest.raises(RuntimeError, match="closed"):
        tn.list()


def test_ctrl_c_cancels_a_blocking_call_and_waits_for_its_clean_up(home):
    files = HangingFiles()

    def interrupt():
        files.started.wait()
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    with threadnote.open_sync(home, files=files) as tn:
        threading.Thread(target=interrupt, daemon=True).start()
        with pytest.raises(KeyboardInterrupt):
            tn.import_("notes.jsonl")
        assert files.cleaned.is_set()
        assert tn.remember("still works").status == "created"


@pytest.mark.parametrize("handed_over", [True, False])
def test_ctrl_c_while_a_call_is_handed_over_leaves_nothing_running(home, monkeypatch, handed_over):
    files, hand_over = HangingFiles(), trio.lowlevel.TrioToken.run_sync_soon

    def interrupted(*arguments):
        once.undo()
        if handed_over:
            hand_over(*arguments)
            files.started.wait()
        raise KeyboardInterrupt

    with threadnote.open_sync(home, files=files) as tn, monkeypatch.context() as once:
        once.setattr(trio.lowlevel.TrioToken, "run_sync_soon", interrupted)
        with pytest.raises(KeyboardInterrupt):
            tn.import_("notes.jsonl")
        assert (files.started.is_set(), files.cleaned.is_set()) == (handed_over, handed_over)


def test_cancelling_an_asyncio_call_cancels_its_work(home):
    files = HangingFiles()

    async def main():
        async with threadnote.open_asyncio(home, files=files) as tn:
            task = asyncio.create_task(tn.import_("notes.jsonl"))
            await asyncio.to_thread(files.started.wait)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert files.cleaned.is_set()

    asyncio.run(main())


def test_closing_ends_the_calls_in_flight(home):
    bridge = Bridge(lambda: threadnote.open(home))
    bridge.opened.result()
    call = bridge.call(trio.sleep_forever)
    bridge.close().result()
    with pytest.raises(RuntimeError, match="closed"):
        call.wait()


def test_calls_after_a_fork_are_refused(sync, monkeypatch):
    with monkeypatch.context() as forked:
        forked.setattr(os, "getpid", lambda: -1)
        with pytest.raises(RuntimeError, match="fork"):
            sync.list()


def test_methods_have_the_signature_and_help_of_their_operation(sync):
    assert list(inspect.signature(sync.remember).parameters)[:2] == ["text", "project"]
    assert sync.remember.__doc__.startswith("Store a note.")
    with pytest.raises(TypeError, match="positional"):
        sync.remember("text", "project")


def test_the_home_comes_from_the_environment_or_else_the_data_folder(home, user_home, monkeypatch):
    with threadnote.open_sync():
        assert list(user_home.rglob("threadnote.db"))
    monkeypatch.setenv("THREADNOTE_HOME", str(home))
    with threadnote.open_sync():
        assert (home / "threadnote.db").exists()


def test_importing_the_package_loads_and_starts_nothing():
    script = (
        "import sys, threadnote\n"
        "print(*sorted({'trio', 'numpy', 'attrs', 'logging', 'threading'} & set(sys.modules)))"
    )
    # -S keeps out whatever this interpreter's own start-up files import.
    done = subprocess.run(
        [sys.executable, "-S", "-c", script],
        cwd=os.path.dirname(threadnote.__path__[0]),  # noqa: PTH120
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.split() == []


def test_using_it_leaves_the_host_program_as_it_was(home):
    script = """
import logging, signal, sys, threading
def state():
    return logging.root.handlers[:], logging.root.level, sys.excepthook, signal.getsignal(2)
before = state()
import threadnote.integrations.tools, threadnote.workflow
assert threading.active_count() == 1
with threadnote.open_sync(sys.argv[1], store="") as tn:
    tn.remember("Deploys go through helm")
    threadnote.integrations.tools.Toolbox(tn).call("recall_context", {"query": "helm"})
assert state() == before
heavy = "click httpx2 hypothesis langgraph mcp onnxruntime psycopg pytest rich starlette"
print(*sorted(sys.modules.keys() & heavy.split()))
"""
    assert subprocess.check_output([sys.executable, "-c", script, home], text=True).split() == []


def test_every_public_name_resolves():
    assert all(getattr(threadnote, name) is not None for name in threadnote.__all__)
    assert not hasattr(threadnote, "unheard_of")
