"""What it costs to keep notes settled while a real repository moves on, commit by commit.

    python -m benchmarks.verdicts_replay CLONES NOTES.jsonl [OWNER/NAME ...]

The notes are stored with their quotes at `then`, and the next 300 commits of the main line are
checked out in turn. After each, every note that needs a look has its case read, and is confirmed.
No model reads them, so a false note is confirmed too and goes on costing, where in use it would be
corrected or retired.
"""

import sys
import tempfile
from pathlib import Path

import threadnote
from benchmarks import drift_sets as sets
from benchmarks.timing import print_table
from benchmarks.verdicts import store

COMMITS = 300


def replay(clones: Path, repo: str, rows: list[dict], scratch: Path) -> list[object]:
    then, now = rows[0]["then"], rows[0]["now"]
    folder = sets.checkout(clones, repo, scratch, then)
    log = sets.git(folder, "rev-list", "--first-parent", "--reverse", f"{then}..{now}")
    commits, by_commit = log.split()[:COMMITS], []
    with threadnote.open_sync(scratch / "home") as tn:
        store(tn, rows, folder, quoted=True)
        for commit in commits:
            sets.git(folder, "checkout", "--detach", commit)
            by_commit.append(tn.verify(cases=True, cwd=folder).cases)
            for case in by_commit[-1]:
                tn.confirm(case.id, seen=[case.seen], drop_missing=True, cwd=folder)
    cases = [case for each in by_commit for case in each]
    characters = sum(len(case.text) for case in cases)
    looked_at = len({case.id for case in cases})
    return [
        repo,
        len(rows),
        len(commits),
        sum(map(bool, by_commit)),
        looked_at,
        len(cases),
        characters,
    ]


def main(clones: Path, notes: Path, only: list[str]) -> None:
    table = []
    for repo, rows in sets.by_repository(notes).items():
        if only and repo not in only:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            table.append(replay(clones, repo, rows, Path(scratch)))
    columns = ["commits with a look", "notes looked at", "looks", "characters read"]
    print_table(["repository", "notes", "commits", *columns], table)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]), sys.argv[3:])
