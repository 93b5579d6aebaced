"""Look for Markdown on which the time to read statements and claims grows faster than the text.

    python -m benchmarks.lint_fuzz [ROUNDS]

Each round repeats a few random pieces of markup, and compares the CPU time of a text with that of
one four times as long. Linear growth gives a ratio of 4, and quadratic growth 16. A round that
passes the time limit ends the run.
"""

import random
import signal
import sys
import time

from threadnote.pure.doubt.claims import claims_in
from threadnote.pure.doubt.headings import has_heading
from threadnote.pure.lint.context import lead_ins
from threadnote.pure.lint.dating import wordings_of
from threadnote.pure.lint.statements import statements_in
from threadnote.pure.lint.verdict import claims_of

PIECES = [
    *("`", "``", "```", "[", "]", "(", ")", "](", "[a](b.md)", "<", ">", "<!--", "-->", "<a "),
    *('href="', "@", "@a.md", "\\", '"', " ", "    ", "\t", "\n", "\n\n", "- ", "1. ", "# ", "|"),
    *("|-|\n", "│ ", "├── ", "─", "a", "a/", "b.md", "#", "{", "}", ",", ":", "*", "_", ".", "&"),
    *("**", "make ", "npm run ", "--", "-", "=", " is ", "MAX_A", "aB", "1", "1,000", "v1.2"),
    *("not ", "e.g. ", " and ", "`a`", "`a()`", "cd a && ", "$ ", "'", "Python ", "~/", "::", "+"),
]
OPENINGS = ["", "", "# ", "```\n", "```\n├── a\n", "---\nglobs: ", "a|b\n-|-\n", "[a](", "[a]: "]
OPENINGS += ["`", "`make ", "```sh\n", "```python\n", "`A_B` is ", "Avoid:\n- "]
CHARACTERS = 5_000
LIMIT_SECONDS = 5
WORST_RATIO = 9
# Below this, the clock's noise is more than the work.
LEAST_SECONDS = 0.02


def seconds_for(markdown: str) -> float:
    began = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, LIMIT_SECONDS)
    claims_in.cache_clear()
    statements, lines = statements_in(markdown), markdown.split("\n")
    wordings_of("CLAUDE.md", markdown, statements)
    for statement in statements:
        claims_of(statement)
        lead_ins(lines, statements, statement)
    has_heading(markdown, "absent")
    return time.process_time() - began


def ratio_for(opening: str, unit: str) -> float:
    times = CHARACTERS // len(unit)
    short, long = (seconds_for(f"{opening}{unit * times * it}x\n---\n") for it in (1, 4))
    return long / max(short, LEAST_SECONDS / 4)


def main(rounds: int) -> int:
    chance, faults = random.Random(0), 0
    for _ in range(rounds):
        opening = chance.choice(OPENINGS)
        unit = "".join(chance.choices(PIECES, k=chance.randint(1, 4)))
        # A pause for garbage collection can spoil one measurement.
        if all(ratio_for(opening, unit) > WORST_RATIO for _ in range(2)):
            faults += 1
            print(f"faster than linear: {opening!r} then {unit!r} repeated", flush=True)
    print(f"{faults} of {rounds} rounds grew faster than linear")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 500))
