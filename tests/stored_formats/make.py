"""Freeze today's stored formats: `python -m tests.stored_formats.make`.

It adds a numbered folder to frozen/, with one store in SQLite, in PostgreSQL and as a pack, and
what it is known to hold. It needs PostgreSQL, as the tests find it.
A folder that has been in a release is never changed or made again: users have such stores.
With `--again`, the newest folder, which must be in no release, is replaced.
"""

import json
import lzma
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import trio

from tests.stored_formats import contents, story
from tests.stored_formats.release_flow import graph
from tests.support.postgres import find_programs, new_server
from threadnote.effects.store.checksums import checksum_of
from threadnote.effects.store.postgres import PostgresStore
from threadnote.effects.store.sqlite import FILE_NAME
from threadnote.effects.time import LiveTime
from threadnote.pure.encoding import encode
from threadnote.workflow import Manager

START = datetime(2026, 1, 1, tzinfo=UTC)
# The newest folder that has been in a release.
RELEASED = 2
USER_HOME = "/home/tester"


def freeze(fixture):
    with tempfile.TemporaryDirectory() as scratch:
        folder, sandbox = Path(scratch).resolve(), contents.sandbox_at(START)
        store = folder / "frozen.db"
        _live(sandbox, folder)
        trio.run(_run_workflows, sandbox, folder / "home", store)
        _disown(store, folder)
        fixture.mkdir(parents=True)
        (fixture / contents.STORE).write_bytes(lzma.compress(store.read_bytes()))
        contents.thaw_store(fixture, folder / "thawed")
        _dump(folder / "thawed", fixture / contents.DUMP)
        expected = _describe(sandbox.time.now(), folder / "thawed", fixture / contents.PACK)
    text = json.dumps(expected, indent=1, ensure_ascii=False)
    (fixture / contents.EXPECTED).write_bytes(lzma.compress(text.encode()))


def _live(sandbox, folder):
    sittings = [
        (story.CHAPTERS, {}),
        ([story.live_tests], {"time": LiveTime()}),
        ([story.with_a_model], {"model": story.a_model()}),
        ([story.with_a_reader], {"reader": story.a_reader()}),
    ]
    for chapters, services in sittings:
        with sandbox.open_sync(folder / "home", **services) as tn:
            for chapter in chapters:
                chapter(tn, sandbox, folder)
                sandbox.time.jump(3600)


async def _run_workflows(sandbox, home, copy):
    """The store is copied while the last run is under way, as a crash would have left it."""

    def copy_store(_):
        with closing(sqlite3.connect(home / FILE_NAME)) as database:
            if not copy.exists():
                database.execute("VACUUM INTO ?", [str(copy)])

    async with sandbox.open(home) as tn:
        manager = Manager(graph, tn, services={"next_ticket": "first"})
        for run_id in ("paused", "completed"):
            (await manager.start(data={"draft": True}, run_id=run_id)).unwrap()
        (await manager.resume("completed", answer="yes")).unwrap()
        (await manager.start(data={"broken": True}, run_id="failed")).failure()
        (await manager.fork("completed", 1, new_id="forked")).unwrap()
        (await manager.enqueue(data={"draft": True}, run_id="queued")).unwrap()
        await manager.start(data={"draft": True}, run_id="crashed", on_step=copy_store)


def _disown(store, folder):
    """Replace this machine's paths. Only records have them, so the index stays true."""
    names = {
        folder: USER_HOME,
        sys.prefix: f"{USER_HOME}/venv",
        sys.base_prefix: f"{USER_HOME}/python",
        Path(__file__).resolve().parents[2]: f"{USER_HOME}/threadnote",
    }
    ours = re.compile("|".join(re.escape(str(each)) for each in names))
    by_text = {str(path): name for path, name in names.items()}
    with closing(sqlite3.connect(store, isolation_level=None)) as database:
        database.create_function("disown", 1, lambda it: ours.sub(lambda m: by_text[m[0]], it))
        database.execute("UPDATE records SET key = disown(key), body = disown(body)")
        database.create_function("checksum_of", 2, checksum_of)
        database.execute("UPDATE records SET checksum = checksum_of(key, body)")
        database.execute("UPDATE record_notes SET key = disown(key)")
        database.execute("VACUUM")
        database.execute("PRAGMA journal_mode = WAL")


def _dump(home, dump):
    sandbox = contents.sandbox_at(START)
    with new_server() as server:
        url = server.url(contents.DUMPED_SCHEMA)
        with sandbox.open_sync(home, store=PostgresStore(url, home)) as tn:
            tn.copy_store(str(home), url)
            # A finished copy has taken one of them away.
            story.leftovers(tn, sandbox, home)
        options = ["--inserts", "--no-owner", "--schema", contents.DUMPED_SCHEMA]
        command = [find_programs() / "pg_dump", *options, url.partition("?")[0]]
        script = subprocess.check_output(command, encoding="utf-8")
    # These lines are for psql, or for one version of the server.
    script = re.sub(r"^(\\(un)?restrict |SET transaction_timeout ).*\n", "", script, flags=re.M)
    dump.write_bytes(lzma.compress(script.encode()))


def _describe(now, home, pack):
    with contents.sandbox_at(now).open_sync(home) as tn:
        tn.export_pack(pack, with_history=True)
        return {
            "now": now.isoformat(),
            "fields": contents.stored_fields(),
            "notes": contents.in_transaction(tn, contents.notes_in),
            "records": contents.in_transaction(tn, contents.records_in),
            "answers": [
                [method, arguments, encode(getattr(tn, method)(**arguments))]
                for method, arguments in story.questions(tn)
            ],
            "recalls": story.RECALLS,
            "repository": {"origin": story.ORIGIN, "files": story.SHOP},
        }


if __name__ == "__main__":
    last = max((int(each.name) for each in contents.FROZEN.glob("[0-9]*")), default=0)
    if "--again" in sys.argv:
        if last <= RELEASED:
            sys.exit(f"{last:03} has been released. Leave out --again.")
        shutil.rmtree(contents.FROZEN / f"{last:03}")
        last -= 1
    freeze(made := contents.FROZEN / f"{last + 1:03}")
    print(f"Made {made}")
