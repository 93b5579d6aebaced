"""Whether lint with a reader catches the lines that maintainers had to correct.

    python -m benchmarks.lint_reader CLONES CORRECTIONS.jsonl [--write-cases CASES.jsonl]
    python -m benchmarks.lint_reader --record CASES.jsonl VERDICTS.jsonl

Each file is put back as it was before its correction, and its labelled lines are linted.

A model's recorded verdicts are given to `lint` as its reader's, so one counts only if its line is
in the case as that is built today. To renew them, --write-cases writes each case as `id` and
`text`, shuffled and with no label, for a model that has not seen the labels. --record takes those
and the model's rows of `id`, `verdict` and `line`, and keeps only hashes of the repositories' text.
"""

import argparse
import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import threadnote
from benchmarks import drift_sets as sets
from benchmarks.lint_wild import before_correction, overlaps, rows_by
from benchmarks.timing import print_table
from benchmarks.verdicts import digest, its_line, record, rows_in, share, write_rows
from threadnote.effects.reader import Reply
from threadnote.pure.outcome import Success

RECORDED = Path(__file__).parent / "data" / "lint_verdicts_of_a_model.jsonl"


class Replay:
    """A reader that gives the recorded verdicts on one commit's cases, and collects those."""

    name, recipient, batch_size = "recorded", "the recorded verdicts", 1000

    def __init__(self, recorded: Mapping[str, dict], commit: str, cases: dict[str, str]) -> None:
        self._recorded, self._commit, self._cases = recorded, commit, cases

    async def read(self, instructions: str, cases: Mapping[str, str]) -> Success[Reply]:
        verdicts = []
        for place, text in cases.items():
            # This name tells nothing of the line or of its label.
            self._cases[blind_id := digest(f"{self._commit} {place}")[:10]] = text
            if row := self._recorded.get(blind_id):
                line = its_line(text, row)
                verdicts.append({"id": place, "verdict": row["verdict"], "line": line})
        return Success(Reply(json.dumps({"verdicts": verdicts})))


class Outcome(NamedTuple):
    """What became of one labelled line. `said` has the reader's verdicts, or why there are none."""

    row: dict
    said: list[str]
    is_flagged: bool


def outcomes(
    clones: Path, labels: Path, recorded: Mapping[str, dict], cases: dict[str, str]
) -> Iterator[Outcome]:
    for (repo,), all_rows in rows_by([labels], "repo").items():
        by_file = defaultdict(list)
        for row in all_rows:
            by_file[row["commit"], row["path"]].append(row)
        with tempfile.TemporaryDirectory() as scratch:
            folder = sets.checkout(clones, repo, Path(scratch), all_rows[0]["commit"])
            for (commit, path), rows in by_file.items():
                before_correction(folder, commit, path)
                yield from _linted(folder, rows, Replay(recorded, commit, cases))


def _linted(folder: Path, rows: list[dict], reader: Replay) -> Iterator[Outcome]:
    named = ["{}:{}-{}".format(row["path"], *row["lines"]) for row in rows]
    with tempfile.TemporaryDirectory() as home, threadnote.open_sync(home, reader=reader) as tn:
        linted = tn.lint(named, reader="model", cwd=folder)
    said = {it.id: it.verdict for it in linted.reading.answers}
    said |= {it.id: it.why for it in linted.reading.unsettled}
    for row in rows:
        statements = [it for it in linted.statements if overlaps(it, row)]
        places = (f"{it.path}:{it.line_start}" for it in statements)
        is_flagged = any(it.doubt >= 0.5 for it in statements)
        yield Outcome(row, [said[it] for it in places if it in said], is_flagged)


def report(found: list[Outcome], recorded: Mapping[str, dict], cases: Mapping[str, str]) -> None:
    columns, table = ("true", "false", "unknown", "unsupported", "unanswered"), []
    for label in ("false", "true"):
        group = [it for it in found if it.row["label"] == label]
        said = Counter(verdict for it in group for verdict in it.said)
        shares = share([it.is_flagged for it in group]), share([bool(it.said) for it in group])
        table.append([label, *shares, *(said[it] for it in columns)])
    print_table(["label", "flagged", "read", *(f"reader: {it}" for it in columns)], table)
    for each in found:
        if recorded and each.is_flagged != (each.row["label"] == "false"):
            row = each.row
            print(
                row["label"], row["repo"], row["commit"][:7], row["path"], row["lines"], each.said
            )
    same = sum(recorded.get(key, {}).get("case") == digest(text) for key, text in cases.items())
    size = sum(map(len, cases.values())) // max(len(cases), 1)
    print(
        f"{len(cases)} cases of {size:,} characters on average. The reader saw {same} as they are."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path, nargs="?")
    parser.add_argument("corrections", type=Path, nargs="?")
    parser.add_argument("--write-cases", type=Path, metavar="FILE")
    parser.add_argument("--record", type=Path, nargs=2, metavar=("CASES", "VERDICTS"))
    options = parser.parse_args()
    if options.record:
        return record(*options.record, RECORDED)
    if not options.corrections:
        parser.error("CLONES and CORRECTIONS.jsonl are needed")
    recorded, cases = {} if options.write_cases else rows_in(RECORDED), {}
    found = list(outcomes(options.clones.absolute(), options.corrections, recorded, cases))
    if options.write_cases:
        write_rows(options.write_cases, [{"id": it, "text": cases[it]} for it in sorted(cases)])
    return report(found, recorded, cases)


if __name__ == "__main__":
    main()
