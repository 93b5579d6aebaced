"""A commit beside the last release, on every speed target, each as a ratio to its peer.

    python -m benchmarks.compare CORPUS [--commit HEAD] [--only start-up workflow live notes]

CORPUS is a folder with notes.jsonl and questions.jsonl. Both revisions are exported from git, so
uncommitted changes do not count. Each group of `benchmarks.targets` runs in a process of its own,
once on each revision. It takes about eight minutes, and needs Node and an otherwise idle machine.
`--prepare` only fetches and caches what the groups need.
"""

import compileall
import io
import json
import os
import subprocess
import sys
import tarfile
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.targets import GROUPS, ROOT, Figure, prepare
from benchmarks.timing import print_table

LAST_RELEASE = "6be0aa3"


def git(*words: str) -> bytes:
    return subprocess.check_output(["git", *words], cwd=ROOT)


def exported(revision: str, folder: Path) -> Path:
    """The package as it is at a revision, with its bytecode, as an installed one has."""
    with tarfile.open(fileobj=io.BytesIO(git("archive", revision, "threadnote"))) as archive:
        archive.extractall(folder, filter="data")
    compileall.compile_dir(folder, quiet=1)
    return folder


def measured(group: str, corpus: Path, package: Path) -> list[Figure]:
    """Run this checkout's benchmark on another revision's package."""
    variables = {k: v for k, v in os.environ.items() if not k.startswith("THREADNOTE_")}
    variables["PYTHONPATH"] = os.pathsep.join([str(package), str(ROOT)])
    command = [sys.executable, "-P", "-m", "benchmarks.targets", group, corpus]
    report = json.loads(subprocess.check_output(command, env=variables, cwd=ROOT))
    assert Path(report["package"]).is_relative_to(package), report["package"]
    return [Figure(*each) for each in report["figures"]]


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def cell(figure: Figure) -> str:
    how = "as long" if figure.is_ceiling else "faster"
    return f"{duration(figure.ours)}, {figure.ratio:.3g}x {how}"


def row(before: Figure, now: Figure) -> list[str | None]:
    verdict = "met" if now.is_met else "MISSED"
    target = None if now.target is None else f"{now.target:g}x, {verdict}"
    return [now.name, f"{now.peer}, {duration(now.theirs)}", cell(before), cell(now), target]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--commit", default="HEAD")
    parser.add_argument("--release", default=LAST_RELEASE)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--prepare", action="store_true")
    options = parser.parse_args()
    prepare(options.only)
    if options.prepare:
        return
    revisions = [
        git("rev-parse", "--short", each).decode().strip()
        for each in (options.release, options.commit)
    ]
    rows = []
    with TemporaryDirectory() as folder:
        packages = [exported(each, Path(folder, str(n))) for n, each in enumerate(revisions)]
        for group in options.only:
            before, now = (measured(group, options.corpus.absolute(), it) for it in packages)
            done = [row(*pair) for pair in zip(before, now, strict=True)]
            print(*done, sep="\n", file=sys.stderr)
            rows += done
    print_table(["", "beside", *revisions, "target"], rows)


if __name__ == "__main__":
    main()
