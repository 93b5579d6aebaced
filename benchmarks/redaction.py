"""How many secrets redaction removes, and how much plain code it changes, beside two scanners.

    python -m benchmarks.redaction CASES.jsonl [SOURCE_FOLDER...]

A case has a `text`, and the `secret` in it or null. In both, «P», «H» and «B» stand for a password,
32 hex digits and 40 of base64. The scanners are measured if detect-secrets and credsweeper are
installed; they only say whether a line has a secret, which is counted as removing it.
"""

import json
import random
import string
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

from benchmarks.timing import print_table
from threadnote.pure.redaction import redact

DRAWS = 10
SOURCE = (".py", ".js", ".ts", ".go", ".rs", ".java", ".rb")

# From a text and its secret, to whether the secret is dealt with, or plain text is touched.
Judge = Callable[[str, str | None], bool]


def filled(cases: list[dict]) -> Iterator[tuple[str, str | None]]:
    draw, plain = random.Random(0), string.ascii_letters + string.digits
    for case in cases * DRAWS:
        text, secret = case["text"], case["secret"]
        for mark, letters, length in (
            ("P", plain, 14),
            ("H", "0123456789abcdef", 32),
            ("B", plain + "+/", 40),
        ):
            value = "".join(draw.choices(letters, k=length))
            text, secret = (it and it.replace(f"«{mark}»", value) for it in (text, secret))
        yield text, secret


def ours() -> Judge:
    def judge(text: str, secret: str | None) -> bool:
        clean = redact(text)[0]
        if secret is None:
            return clean != text
        return not any(secret[at : at + 5] in clean for at in range(len(secret) - 4))

    return judge


def detect_secrets() -> Judge:
    from detect_secrets.core.scan import _process_line_based_plugins
    from detect_secrets.settings import default_settings

    def judge(text: str, _: str | None) -> bool:
        with default_settings():
            lines = list(enumerate(text.splitlines(), 1))
            return any(_process_line_based_plugins(lines, "note.txt"))

    return judge


def credsweeper() -> Judge:
    from credsweeper import CredSweeper, StringContentProvider

    sweeper = CredSweeper()
    return lambda text, _: bool(sweeper.file_scan(StringContentProvider(text.splitlines())))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("folders", type=Path, nargs="*")
    options = parser.parse_args()
    cases = list(filled([*map(json.loads, options.cases.read_text().splitlines())]))
    rows = []
    for make in (ours, *(it for it in (detect_secrets, credsweeper) if find_spec(it.__name__))):
        start = perf_counter()
        judge = make()
        judge(*cases[0])
        ready = perf_counter()
        found = [(secret is not None, judge(text, secret)) for text, secret in cases]
        each = (perf_counter() - ready) / len(cases)
        shares = [[hit for is_secret, hit in found if is_secret == kind] for kind in (True, False)]
        times = [f"{(ready - start) * 1000:,.0f} ms", f"{each * 1e6:,.0f} µs"]
        rows.append([make.__name__, *(sum(it) / len(it) for it in shares), *times])
    print_table(["method", "secrets gone", "code changed", "to start", "a case"], rows)
    files = [it for folder in options.folders for it in folder.rglob("*") if it.suffix in SOURCE]
    lines = changed = 0
    for text in (file.read_text(errors="replace") for file in files if file.is_file()):
        lines += text.count("\n")
        changed += redact(text)[0].count("[REDACTED:") - text.count("[REDACTED:")
    if files:
        print(f"{changed:,} values were redacted in {lines:,} lines of source.")


if __name__ == "__main__":
    main()
