"""Whether verdicts and cases let a reader catch the notes that have become false.

    python -m benchmarks.verdicts CLONES [NOTES.jsonl ...]
    python -m benchmarks.verdicts CLONES [NOTES.jsonl ...] --write-cases CASES.jsonl
    python -m benchmarks.verdicts CLONES [NOTES.jsonl ...] --record CASES.jsonl VERDICTS.jsonl

CLONES holds a clone of each repository, named `owner+name`. The second set is always included.
Each note is stored at its `then` commit, with its quotes and without, and judged at `now`.

Then a model's recorded verdicts are scored. To renew them, --write-cases writes each case that
needs a look as `id` and `text`, with no label, for a model that has not seen the labels. --record
takes those and the model's rows of `id`, `verdict` and `line`. Of the line and the case it keeps
only hashes, since their text is other projects'.
"""

import argparse
import json
import tempfile
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import threadnote
from benchmarks import drift_sets as sets
from benchmarks.timing import print_table
from threadnote.pure.doubt.cases import evidence_in

METHODS = ("with quotes", "without quotes")
RECORDED = Path(__file__).parent / "data" / "verdicts_of_a_model.jsonl"


class Judged(NamedTuple):
    """One note as one method left it. `is_shown` is None if no deciding place is labelled."""

    source: str
    method: str
    row: dict
    verdict: str
    case: str
    is_shown: bool | None

    @property
    def is_false(self) -> bool:
        return self.row["label"] == "false"

    @property
    def needs_a_look(self) -> bool:
        return self.verdict in ("unchecked", "false")

    @property
    def blind_id(self) -> str:
        """A name that tells nothing of the note, its method or its place in the set."""
        return digest(f"{self.row['id']} {self.method}")


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def rows_in(path: Path) -> dict[str, dict]:
    return {row["id"]: row for row in map(json.loads, path.read_text("utf-8").splitlines())}


def write_rows(path: Path, rows: list[dict]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def store(tn, rows: list[dict], folder: Path, *, quoted: bool) -> None:
    for row in rows:
        quotes = sets.quotes_of(row, folder) if quoted else None
        tn.remember(row["text"], external_id=row["id"], quotes=quotes or None, cwd=folder)


def shows_a_place(case: str, row: dict, folder: Path) -> bool | None:
    """Whether a case has half of some deciding place, by length, white space aside."""
    present = "".join(case.partition("\nTHE CODE NOW\n")[2].split())
    for place in row["deciding"]:
        first, last = place["lines"]
        lines = (folder / place["path"]).read_text("utf-8").split("\n")[first - 1 : last]
        squeezed = ["".join(line.split()) for line in lines]
        if 2 * sum(len(it) for it in squeezed if it in present) >= sum(map(len, squeezed)):
            return True
    return False if row["deciding"] else None


def judge(clones: Path, source: Path, repo: str, rows: list[dict], scratch: Path) -> list[Judged]:
    folder = sets.checkout(clones, repo, scratch, rows[0]["then"])
    for method in METHODS:
        with threadnote.open_sync(scratch / method) as tn:
            store(tn, rows, folder, quoted=method == "with quotes")
    sets.git(folder, "checkout", "--detach", rows[0]["now"])
    found = []
    for method in METHODS:
        with threadnote.open_sync(scratch / method) as tn:
            cases = {it.external_id: it for it in tn.verify(cases=True, all=True, cwd=folder).cases}
        for row in rows:
            case = cases[row["id"]]
            is_shown = shows_a_place(case.text, row, folder)
            found.append(Judged(source.name, method, row, case.verdict, case.text, is_shown))
    return found


def share(counted: list[bool]) -> str:
    return f"{sum(counted)} of {len(counted)} ({sum(counted) / max(len(counted), 1):.0%})"


def groups(judged: list[Judged]) -> dict[tuple[str, str], list[Judged]]:
    sources = [*dict.fromkeys(each.source for each in judged), "all"]
    return {
        (source, method): [
            it for it in judged if it.method == method and source in (it.source, "all")
        ]
        for method in METHODS
        for source in sources
    }


def report(judged: list[Judged]) -> None:
    table = [
        [
            *key,
            share([it.verdict == "false" for it in group if it.is_false]),
            share([it.verdict == "false" for it in group if not it.is_false]),
            share([not it.needs_a_look for it in group if it.is_false]),
            share([it.needs_a_look for it in group if not it.is_false]),
            share([it.is_shown for it in group if it.is_shown is not None]),
            round(sum(len(it.case) for it in group) / len(group)),
        ]
        for key, group in groups(judged).items()
    ]
    columns = ["false, caught by rules", "true, flagged by rules"]
    columns += ["false, said to hold or untied", "true, unchecked or false", "place shown"]
    print_table(["set", "method", *columns, "characters"], table)


def write_cases(judged: list[Judged], path: Path) -> None:
    """One method's cases follow the other's, so that no reader need see two of one note."""
    waiting = sorted((it.method, it.blind_id, it.case) for it in judged if it.needs_a_look)
    write_rows(path, [{"id": id_, "text": text} for _, id_, text in waiting])
    print("Cases written:", dict(Counter(method for method, _, _ in waiting)))


def record(cases: Path, verdicts: Path, recorded: Path = RECORDED) -> None:
    shown, rows = rows_in(cases), []
    for id_, said in sorted(rows_in(verdicts).items()):
        line = "".join((said.get("line") or "").split())
        length = len(line) if any(map(str.isalnum, line)) else 0
        hashes = {"line": digest(line), "line_length": length, "case": digest(shown[id_]["text"])}
        rows.append({"id": id_, "verdict": said["verdict"], **hashes})
    write_rows(recorded, rows)


def its_line(case: str, said: dict) -> str:
    """A recorded verdict's line, found in the case by its hash. Empty if it is not there."""
    evidence, length = evidence_in(case), said["line_length"]
    pieces = (evidence[at : at + length] for at in range(len(evidence) - length + 1))
    return next((it for it in pieces if digest(it) == said["line"]), "")


def score(judged: list[Judged]) -> None:
    """As in use, only a note that needs a look is read, and the rules fill in the rest."""
    read = rows_in(RECORDED)

    def answer(each: Judged) -> str:
        said = read.get(each.blind_id, {"verdict": "no answer"})
        is_decided = said["verdict"] in ("true", "false")
        return "no line" if is_decided and not its_line(each.case, said) else said["verdict"]

    def is_called_false(each: Judged) -> bool:
        said = answer(each) if each.needs_a_look else "not read"
        return said == "false" or (said != "true" and each.verdict == "false")

    table = []
    for key, group in groups(judged).items():
        answers = Counter(answer(each) for each in group if each.needs_a_look)
        caught = share([is_called_false(it) for it in group if it.is_false])
        flagged = share([is_called_false(it) for it in group if not it.is_false])
        unsettled = [answers[it] for it in ("unknown", "no line", "no answer")]
        table.append([*key, caught, flagged, answers.total(), *unsettled])
    columns = ["false, caught", "true, flagged", "read", "unknown", "line not in case", "no answer"]
    print_table(["set", "method", *columns], table)
    answered = [it for it in judged if it.needs_a_look and it.blind_id in read]
    changed = [read[it.blind_id]["case"] != digest(it.case) for it in answered]
    print("Cases that differ from what the model was shown:", share(changed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("clones", type=Path)
    parser.add_argument("notes", type=Path, nargs="*")
    parser.add_argument("--write-cases", type=Path, metavar="FILE")
    parser.add_argument("--record", type=Path, nargs=2, metavar=("CASES", "VERDICTS"))
    options = parser.parse_args()
    if options.record:
        record(*options.record)
    judged = []
    for source in [*options.notes, sets.SECOND_SET]:
        for repo, rows in sets.by_repository(source).items():
            with tempfile.TemporaryDirectory() as scratch:
                judged += judge(options.clones.absolute(), source, repo, rows, Path(scratch))
    report(judged)
    if options.write_cases:
        write_cases(judged, options.write_cases)
    else:
        score(judged)


if __name__ == "__main__":
    main()
