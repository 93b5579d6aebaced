"""Several processes write to one new home and are killed. What was acknowledged must be there."""

import random
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import threadnote

WRITER = """
import itertools, os, sys, threadnote
open_sync = threadnote.open_sync
print("loaded", flush=True)
sys.stdin.readline()
with open_sync(sys.argv[1]) as tn:
    for number in itertools.count():
        text = f"{sys.argv[2]}n{number} was written"
        os.write(1, f"{tn.remember(text).id} {text}\\n".encode())
"""


def write_until_killed(writer, notes):
    lines = [writer.stdout.readline() for _ in range(notes)]
    writer.kill()
    assert all(lines), "the writer failed by itself"
    with writer:
        return [line.rstrip("\n").split(" ", 1) for line in lines + writer.stdout.readlines()]


def one_round(home, name, chance):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, home, f"{name}w{number}"], **pipes)
        for number in range(4)
    ]
    # Released together, so that they race to create the store.
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        print(file=writer.stdin, flush=True)
    with ThreadPoolExecutor(4) as pool:
        lives = [0, *(chance.randint(1, 120) for _ in range(3))]
        return [ack for acks in pool.map(write_until_killed, writers, lives) for ack in acks]


def test_four_writers_killed_at_random_lose_no_acknowledged_note(home):
    chance = random.Random(1)
    acknowledged = [ack for name in ("a", "b") for ack in one_round(home, name, chance)]
    assert len(acknowledged) > 100
    with threadnote.open_sync(home) as tn:
        for note_id, text in acknowledged:
            assert tn.read(note_id).text == text
            assert tn.recall(text.split()[0]).results[0].id == note_id
    with closing(sqlite3.connect(home / "threadnote.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
