"""What a killed write leaves behind goes with the next write to its folder."""

import os
import subprocess
import sys

from threadnote.effects.drafts import draft_path
from threadnote.effects.live.scanning import own_output_files

WRITER = """
import os, pathlib, sys
from threadnote.effects.disk import Draft
Draft(pathlib.Path(sys.argv[1]), in_place=False).write(b"half")
os._exit(1)
"""


def test_only_the_drafts_of_ended_writers_are_removed(tmp_path):
    (live := draft_path(tmp_path)).touch()
    (tmp_path / ".threadnote-notes.tmp").touch()
    kept = set(tmp_path.iterdir())
    for _ in range(2):
        subprocess.run([sys.executable, "-c", WRITER, tmp_path / "notes.jsonl"])
        [left] = set(tmp_path.iterdir()) - kept
        assert left.read_bytes() == b"half" and live.exists()


def test_the_file_that_we_print_to_is_found(tmp_path):
    (tmp_path / "other.log").touch()
    before = os.dup(1)
    with (tmp_path / "watch.log").open("w") as log:
        os.dup2(log.fileno(), 1)
        try:
            found = own_output_files(tmp_path)
        finally:
            os.dup2(before, 1)
            os.close(before)
    assert found == {str(tmp_path / "watch.log")}
