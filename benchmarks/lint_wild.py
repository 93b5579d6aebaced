"""Whether lint is right about public repositories' own instruction files.

    python -m benchmarks.lint_wild CLONES findings LABELS.jsonl...
    python -m benchmarks.lint_wild CLONES corrections CORRECTIONS.jsonl

`findings` lints untouched checkouts, and holds every finding against the labels. One that has no
label is printed, and counts as wrong. `corrections` puts back a file as it was before its
maintainers corrected it, and counts the lines that lint flags.
"""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import threadnote
from benchmarks import drift_sets as sets
from benchmarks.timing import print_table


def rows_by(paths: Sequence[Path], *keys: str) -> dict[tuple, list[dict]]:
    found = defaultdict(list)
    for path in paths:
        for row in map(json.loads, path.read_text("utf-8").splitlines()):
            found[tuple(row[key] for key in keys)].append(row)
    return found


def flagged_in(folder: Path, paths: Sequence[str] = ()) -> list:
    with tempfile.TemporaryDirectory() as home, threadnote.open_sync(Path(home)) as tn:
        linted = tn.lint(paths, cwd=folder)
    for gap in linted.not_judged:
        print(f"{folder.name}: not judged: {gap}", file=sys.stderr)
    return [it for it in linted.statements if it.doubt >= 0.5]


def overlaps(statement, row: dict) -> bool:
    start, end = row["lines"]
    is_within = statement.line_start <= end and start <= statement.line_end
    return statement.path == row["path"] and is_within


def before_correction(folder: Path, commit: str, path: str) -> None:
    """Commit the tree of `commit` on its parent, with the parent's version of one file."""
    sets.git(folder, "checkout", "--force", "--detach", commit)
    sets.git(folder, "reset", "--soft", f"{commit}^")
    sets.git(folder, "checkout", "HEAD", "--", path)
    sets.git(folder, "commit", "--allow-empty", "--message", "Change the code alone")


def findings(clones: Path, labels: Sequence[Path]) -> None:
    by_repository, by_rule, kept = defaultdict(Counter), defaultdict(Counter), Counter()
    for (repo, commit), rows in rows_by(labels, "repo", "commit").items():
        with tempfile.TemporaryDirectory() as scratch:
            flagged = flagged_in(sets.checkout(clones, repo, Path(scratch), commit))
        # A row with no path only names a checkout.
        rows = [it for it in rows if "path" in it]
        for it in flagged:
            label = next((row["label"] for row in rows if overlaps(it, row)), "none")
            by_repository[repo][label] += 1
            by_rule[it.rule][label] += 1
            if label != "false":
                print(f"label {label}: {repo} {it.path}:{it.line_start}: {it.reason}")
        for row in (it for it in rows if it["label"] == "false"):
            kept[any(overlaps(it, row) for it in flagged)] += 1
    for title, counts in (("repository", by_repository), ("rule", by_rule)):
        print_table([title, "findings", "right", "unlabelled"], _precision(counts))
    print(f"Found {kept[True]} of the {kept.total()} statements that are labelled false.")


def _precision(counts: dict[str, Counter]) -> Iterator[list]:
    for name, labels in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        share = labels["false"] / max(labels.total(), 1)
        yield [name, labels.total(), f"{labels['false']} ({share:.0%})", labels["none"]]


def corrections(clones: Path, labels: Sequence[Path]) -> None:
    judged = []
    for (repo, commit, path), rows in rows_by(labels, "repo", "commit", "path").items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = sets.checkout(clones, repo, Path(scratch), commit)
            before_correction(folder, commit, path)
            flagged = flagged_in(folder, ["{}:{}-{}".format(path, *it["lines"]) for it in rows])
        judged += [(row, any(overlaps(it, row) for it in flagged)) for row in rows]
    false = Counter(row["cause"] for row, _ in judged if row["label"] == "false")
    caught = Counter(row["cause"] for row, is_flagged in judged if is_flagged)
    print_table(["cause", "caught"], ([it, f"{caught[it]} of {false[it]}"] for it in sorted(false)))
    scored = [(row["label"] == "false", float(is_flagged)) for row, is_flagged in judged]
    print_table(["false, caught", "true, flagged"], [sets.caught_and_flagged(scored)])


if __name__ == "__main__":
    measure = {"findings": findings, "corrections": corrections}[sys.argv[2]]
    measure(Path(sys.argv[1]).absolute(), [Path(it) for it in sys.argv[3:]])
