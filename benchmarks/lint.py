"""Whether lint finds the statements of real instruction files that have become false.

    python -m benchmarks.lint CLONES FILES.jsonl

The tree of `now` is committed on top of `then`, keeping the one file as it was.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import threadnote
from benchmarks import drift_sets as sets
from benchmarks.timing import print_table


def measure(clones: Path, repo: str, rows: list[dict], scratch: Path):
    then, now, path = rows[0]["then"], rows[0]["now"], rows[0]["path"]
    folder = sets.checkout(clones, repo, scratch, then)
    lines, words_then = (folder / path).read_text("utf-8").split("\n"), sets.Words(folder)
    sets.git(folder, "read-tree", "--reset", "-u", now)
    sets.git(folder, "checkout", then, "--", path)
    sets.git(folder, "commit", "--message", "Move on")
    with threadnote.open_sync(scratch / "home") as tn:
        statements = tn.lint([path], cwd=folder).statements
    words_now, scored = sets.Words(folder), defaultdict(list)
    for row in rows:
        (start, end), is_false = row["lines"], row["label"] == "false"
        over = [it.doubt for it in statements if it.line_start <= end and start <= it.line_end]
        ruled = sets.two_rules(" ".join(lines[start - 1 : end]), words_then, words_now)
        scored["lint"].append((is_false, max(over, default=0)))
        scored["two rules"].append((is_false, float(ruled)))
    return scored


def main(clones: Path, files: Path) -> None:
    table, overall = [], defaultdict(list)
    for repo, rows in sets.by_repository(files).items():
        with tempfile.TemporaryDirectory() as scratch:
            for method, each in measure(clones, repo, rows, Path(scratch)).items():
                table.append([repo, method, *sets.caught_and_flagged(each), sets.auc(each)])
                overall[method] += each
    table += [["all", m, *sets.caught_and_flagged(it), sets.auc(it)] for m, it in overall.items()]
    print_table(["repository", "method", "false, caught", "true, flagged", "AUC"], table)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]))
