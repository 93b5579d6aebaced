"""The commit messages that explain something, as notes."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

# For `git log -z --name-only`. The author's name is read only to tell programs from people.
LOG_FORMAT = "%x01%H%x02%at%x02%an%x02%B%x02"

_FEWEST_WORDS = 12
_LONGEST = 8000
_MOST_FILES = 100
_TRAILER = re.compile(
    r"(?im)^[ \t]*(?:[a-z-]+-(?:by|id|on|url|to)|cc|author|reviewers?|signed-off):.*\n?"
    r"|^\(cherry picked from .*\n?|^-{3,}$"
)
_ADDRESS = re.compile(r" ?<?(?<![\w.+-])[\w.+-]++@[\w-]++(?:\.[\w-]++)*\.[a-zA-Z]{2,}\b(?!:)>?")
_ROUTINE = re.compile(
    r"(?i)(?:\w+\(deps(?:-dev)?\)!?:|(?:chore\S*: )?(?:bump |release v?\d)|merge )"
)
# Not prose: a squashed branch's list of subjects, and a template's headings and checkboxes.
_NOT_PROSE = re.compile(r"(?m)^\s*(?:\* .{0,72}$|- \[[ xX]\].*|#+ .*)|https?://\S+|<!--.*?-->")


class Commit(NamedTuple):
    id: str
    at: datetime
    subject: str
    text: str
    files: tuple[str, ...]


def explaining(log: str) -> Iterator[Commit]:
    r"""Yield the commits whose body has a sentence or two, with trailers and emails removed.

    >>> [it.subject for it in explaining("\x01a1\x020\x02Al\x02Fix typo\n\x02\0\nREADME\0")]
    []
    """
    for entry in log.split("\x01")[1:]:
        if len(fields := entry.split("\x02")) != len(Commit._fields) or not fields[1].isdigit():
            continue
        commit, seconds, author, message, listing = fields
        text = _ADDRESS.sub("", _TRAILER.sub("", message[:_LONGEST])).strip()
        subject, _, body = text.partition("\n")
        is_routine = author.endswith("[bot]") or _ROUTINE.match(subject)
        if not is_routine and len(_NOT_PROSE.sub("", body).split()) >= _FEWEST_WORDS:
            files = [path for each in listing.split("\0") if (path := each.strip("\n"))]
            at = datetime.fromtimestamp(min(int(seconds), 1 << 32), UTC)
            yield Commit(commit, at, subject.strip(), text, tuple(files[:_MOST_FILES]))
