"""A process is killed among the writes that rewrite much: imports, erasures and repairs.

tests/e2e has several writers killed side by side, and killed workflows.
"""

import random
import subprocess
import sys
import time

from hypothesis import settings

import threadnote

ROWS = 120
LATEST = "threadnote://user/tester/memories/durable/projects/general/latest.md"
WRITER = f"""
import itertools, json, os, pathlib, sys, threadnote
home, life = pathlib.Path(sys.argv[1]), sys.argv[2]
with threadnote.open_sync(home) as tn:
    for name in (f"{{life}}r{{number}}" for number in itertools.count()):
        rows = (json.dumps(dict(text=f"row {{n}}", project=name)) for n in range({ROWS}))
        (home / "rows.jsonl").write_text("\\n".join(rows))
        doomed = tn.remember("To be forgotten", project=f"doomed-{{name}}")
        for step, write in dict(
            imported=lambda: tn.import_(home / "rows.jsonl"),
            replaced=lambda: tn.remember(name, topic="latest"),
            forgot=lambda: tn.forget(doomed.id),
            repaired=tn.repair,
        ).items():
            write()
            os.write(1, f"{{step}} {{name}}\\n".encode())
"""


def acknowledged_in_one_life(home, life, chance):
    argv = [sys.executable, "-c", WRITER, home, life]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as writer:
        lines = [writer.stdout.readline() for _ in range(chance.randint(1, 8))]
        # Not a wait for anything: it only moves the kill into the next write.
        time.sleep(chance.random() / 50)
        writer.kill()
        assert all(lines), "the writer failed by itself"
        return [line.split() for line in lines + writer.stdout.readlines()]


def test_what_was_acknowledged_holds_and_the_store_needs_no_repair(home):
    chance = random.Random(1 if settings().derandomize else None)
    for life in range(min(settings().max_examples // 16, 25)):
        acknowledged = acknowledged_in_one_life(home, f"life{life}", chance)
        with threadnote.open_sync(home) as tn:
            for step, name in acknowledged:
                if step == "imported":
                    assert tn.list(project=name).total == ROWS
                elif step == "replaced":
                    latest = tn.history(LATEST)
                    assert name in [revision.text for revision in latest.revisions]
                elif step == "forgot":
                    assert tn.list(project=f"doomed-{name}").total == 0
            states = {check.name: check.state for check in tn.doctor().checks}
            assert [states[name] for name in ("store", "writing", "index")] == ["ok"] * 3
