"""Redacting and limiting cited code, so that it is safe to store and show."""

import re
from difflib import SequenceMatcher, unified_diff
from itertools import islice

from threadnote.pure.code.citation import MAX_CODE
from threadnote.pure.redaction import redact

_DIFF_LINES = 80
_LINE_LENGTH = 200
_COMPARED_LINES = 5000
_SECRET_NAME = (
    r"(?i)(?:.*/)?(?:\.env(?:rc|\.(?!example$|sample$|template$)[^/]*)?|id_(?:rsa|dsa|ecdsa|ed25519)"
    r"|\.(?:netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials)"
    r"|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?"
    r"|[^/]*\.(?:env|pem|key|p12|pfx|jks|keystore|tfvars|tfstate))"
)


def holds_secrets(path: str) -> bool:
    """Whether a file's name suggests that it holds secrets. Redaction would miss a plain password.

    >>> [holds_secrets(each) for each in ("api/.env.local", ".env.example", "secrets.py")]
    [True, False, False]
    """
    return re.fullmatch(_SECRET_NAME, path) is not None


def redacted_lines(text: str, excerpt: str) -> str:
    """Redact an excerpt, using the whole text to recognise lines from inside a private key."""
    clean = redact(excerpt)[0]
    if "PRIVATE KEY" not in text:
        return clean
    shown = set(redact(text)[0].split("\n"))
    return "\n".join(line if line in shown else "[REDACTED]" for line in clean.split("\n"))


def keepable(code: str) -> str | None:
    """Return code if it is short enough to store, or None. Cut-off code would look changed."""
    return code if len(code) <= MAX_CODE else None


def diff_of(old: str, new: str, first_line: int) -> str | None:
    r"""A bounded unified diff. Each hunk is headed by its line in the present file.

    >>> print(diff_of("a\nb", "a\nc", 10))
    @@ line 10 @@
     a
    -b
    +c
    """
    before, after = (text.split("\n") if text else [] for text in (old, new))
    if max(len(before), len(after)) > _COMPARED_LINES:
        return None
    lines = []
    for line in islice(unified_diff(before, after, lineterm="", n=2), 2, None):
        if hunk := re.match(r"@@ \S+ \+(\d+)", line):
            line = f"@@ line {int(hunk[1]) + first_line - 1} @@" if after else "@@ removed @@"
        lines.append(line if len(line) <= _LINE_LENGTH else line[:_LINE_LENGTH] + "…")
    if (cut := len(lines) - _DIFF_LINES) > 0:
        lines[_DIFF_LINES:] = [f"@@ {cut} more lines were cut @@"]
    return "\n".join(lines) or None


def resembles(old: str, new: str, share: float = 0.5) -> bool:
    """Whether two texts have a share of their lines in common. Half is git's test of a rename."""
    before, after = ([*filter(None, map(str.strip, text.split("\n")))] for text in (old, new))
    return bool(before) and SequenceMatcher(None, before, after).quick_ratio() >= share
