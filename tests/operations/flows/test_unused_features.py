"""A feature that is not in use is not even imported."""

import subprocess
import sys

PROGRAM = """
import sys
import threadnote

with threadnote.open_sync(sys.argv[1]) as tn:
    tn.remember("Work on deploys goes through helm", project="shop")
    assert tn.recall("where did work on deploys stop?", project="shop", threshold=0).results
    print(*sys.modules)
"""


def test_remember_and_recall_import_no_feature_that_is_not_in_use(tmp_path):
    command = [sys.executable, "-c", PROGRAM, str(tmp_path)]
    modules = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    features = [name for name in modules if name.startswith("threadnote.operations.features.")]
    assert features == ["threadnote.operations.features.in_use"]
