"""The program that runs a user's regular expression. It imports only the standard library.

It reads {pattern, flags, texts, limit, seconds} and writes {found} or {error}, as JSON.
"""

import json
import re
import signal
import sys
from collections.abc import Iterator
from itertools import islice


def _found(pattern: re.Pattern[str], texts: list[str]) -> Iterator[tuple[int, int, int]]:
    for place, text in enumerate(texts):
        for number, line in enumerate(text.split("\n"), 1):
            if match := pattern.search(line):
                yield place, number, match.start()


def main() -> None:
    job = json.load(sys.stdin.buffer)
    if hasattr(signal, "alarm"):
        # So that it ends even if whoever started it has been killed.
        signal.alarm(int(job["seconds"]) + 2)
    try:
        pattern = re.compile(job["pattern"], job["flags"])
    except (re.error, OverflowError, RecursionError) as error:
        json.dump({"error": str(error)}, sys.stdout)
    else:
        json.dump({"found": list(islice(_found(pattern, job["texts"]), job["limit"]))}, sys.stdout)


if __name__ == "__main__":
    main()
