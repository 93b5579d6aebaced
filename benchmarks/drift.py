"""Whether doubt tells false notes from true ones, after real repositories have moved on.

    python -m benchmarks.drift CLONES [NOTES.jsonl]

CLONES holds a clone of each repository, named `owner+name`. Without NOTES it uses the second set.
Each note is stored at its `then` commit, with and without its citations, and checked later.
"""

import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import threadnote
from benchmarks import drift_sets as sets
from benchmarks.timing import print_table

STEPS = (10, 50, 300)
METHODS = ("uncited", "cited", "any change to the cited code", "two rules")


def store(tn, rows: list[dict], folder: Path, *, cited: bool) -> int:
    """Gives the number of notes whose citations were refused."""
    refused = 0
    for row in rows:
        note = {"text": row["text"], "external_id": row["id"], "cwd": folder}
        try:
            tn.remember(**note, cites=row["cites"] if cited and row["cites"] else None)
        except threadnote.ThreadnoteError as error:
            print(f"{row['id']}: {error}", file=sys.stderr)
            refused += 1
            tn.remember(**note)
    return refused


def doubts(tn, folder: Path) -> dict[str, object]:
    return {note.external_id: note for note in tn.check(cwd=folder).memories}


def measure(clones: Path, repo: str, rows: list[dict], scratch: Path):
    then, now = rows[0]["then"], rows[0]["now"]
    folder = sets.checkout(clones, repo, scratch, then)
    between = sets.git(folder, "rev-list", "--first-parent", "--reverse", f"{then}..{now}").split()
    words_then, alarms = sets.Words(folder), {}
    with (
        threadnote.open_sync(scratch / "uncited") as uncited,
        threadnote.open_sync(scratch / "cited") as cited,
    ):
        store(uncited, rows, folder, cited=False)
        refused = store(cited, rows, folder, cited=True)
        for step in (*STEPS, len(between)):
            sets.git(folder, "checkout", "--detach", between[min(step, len(between)) - 1])
            plain, tied = doubts(uncited, folder), doubts(cited, folder)
            changed = {it for it in tied if tied[it].evidence_state in ("stale", "missing")}
            found = [{key: note.doubt for key, note in each.items()} for each in (plain, tied)]
            alarms[step] = [
                *(sum(it >= 0.5 for it in each.values()) for each in found),
                len(changed),
            ]
    words_now = sets.Words(folder)
    ruled = {row["id"]: sets.two_rules(row["text"], words_then, words_now) for row in rows}
    scores = dict(zip(METHODS, [*found, dict.fromkeys(changed, 1), ruled], strict=True))
    scored = {
        method: [(row["label"] == "false", float(each.get(row["id"], 0))) for row in rows]
        for method, each in scores.items()
    }
    by_rule = [
        (rule, row["label"] == "false")
        for row in rows
        if row["id"] in tied
        for rule in {it.rule for it in tied[row["id"]].changes if it.rule}
    ]
    return scored, alarms, refused, by_rule


def main(clones: Path, notes: Path) -> None:
    table, overall, refused = [], defaultdict(list), 0
    findings = Counter()
    alarms = {step: [0, 0, 0] for step in STEPS}
    for repo, rows in sets.by_repository(notes).items():
        with tempfile.TemporaryDirectory() as scratch:
            scored, early, unstored, by_rule = measure(clones, repo, rows, Path(scratch))
        findings.update(by_rule)
        refused += unstored
        for method, each in scored.items():
            table.append([repo, method, *sets.caught_and_flagged(each), sets.auc(each)])
            overall[method] += each
        for step in STEPS:
            alarms[step] = [a + b for a, b in zip(alarms[step], early[step], strict=True)]
    table += [["all", m, *sets.caught_and_flagged(it), sets.auc(it)] for m, it in overall.items()]
    print_table(["repository", "method", "false, caught", "true, flagged", "AUC"], table)
    rules = sorted({rule for rule, _ in findings})
    counts = [[rule, findings[rule, True], findings[rule, False]] for rule in rules]
    print_table(["rule, on cited notes", "false notes", "true notes"], counts)
    print_table(["alarms after commits", *METHODS[:3]], [[it, *alarms[it]] for it in STEPS])
    print(f"Notes refused for a citation: {refused}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), Path(sys.argv[2]) if sys.argv[2:] else sets.SECOND_SET)
