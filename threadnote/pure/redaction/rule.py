"""The type of a redaction rule, and the checks on values that all rules share."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple


class Rule(NamedTuple):
    """A rule that finds one kind of secret.

    The pattern's last matched group is the secret; without groups, the whole match is.
    """

    kind: str
    cues: tuple[str, ...]
    pattern: str
    accepts: Callable[[re.Match[str]], bool] | None = None


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def secret(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def has(pattern: str, value: str) -> bool:
    return compiled(pattern).search(value) is not None


def is_random(value: str) -> bool:
    """Whether this looks generated, as opposed to words with dashes between them."""
    return has(r"\d[A-Za-z]|[a-z][A-Z]|\d{6}|[A-Za-z\d]{20}", value)


def is_filled_in(match: re.Match[str]) -> bool:
    return not has(r"(?i)x{12}|^[a-z_-]{0,14}[-_]your[-_]", secret(match))
