"""Instants as text and as integers. Every instant in the system is aware and in UTC."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{2,4})\b")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_NAMED_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_DAYS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"(?:[a-z]{{3,9}},? )?{_DAY}[- ]{_NAMED_MONTH},?[- ](?P<year>\d{{4}})",
    rf"(?:[a-z]{{3,9}},? )?{_NAMED_MONTH} {_DAY},? (?P<year>\d{{4}})",
)
_TIME = (
    r"(?:(?:t|,? | at )(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?)?)?"
)


def in_utc(instant: datetime) -> datetime:
    """Convert to UTC. An instant without a zone is taken to be in UTC already."""
    try:
        return instant.astimezone(UTC) if instant.tzinfo else instant.replace(tzinfo=UTC)
    except OverflowError:
        raise ValueError("is outside the years 1 to 9999") from None


def parse_instant(text: str) -> datetime:
    """Read ISO 8601 or another spelling that has one meaning; otherwise raise ValueError.

    >>> format_instant(parse_instant("2026/1/2 03:04+01:00"))
    '2026-01-02T02:04:00Z'
    >>> format_instant(parse_instant("Fri, 2 Jan 2026 3:04 PM GMT"))
    '2026-01-02T15:04:00Z'
    >>> format_instant(parse_instant("1767323045"))
    '2026-01-02T03:04:05Z'
    >>> parse_instant("01/02/2026")
    Traceback (most recent call last):
    ValueError: '01/02/2026' could be day first or month first; write the year first, as 2026-01-31
    """
    # Unix time comes first, since `fromisoformat` takes some runs of digits for a date and hour.
    if text.isdecimal() and len(text) in (9, 10, 13):
        return from_microseconds(int(text) * (1000 if len(text) == 13 else 1_000_000))
    try:
        return in_utc(datetime.fromisoformat(text))
    except ValueError:
        return _parse_other_spelling(" ".join(text[:64].split()))


def _parse_other_spelling(text: str) -> datetime:
    spelled = _with_year_first(text).lower()
    for day in _DAYS:
        if match := re.fullmatch(day + _TIME, spelled):
            with suppress(ValueError):
                return in_utc(datetime.fromisoformat(_as_iso(match)))
    raise ValueError(f"{text!r} is not a date; write it as 2026-01-31 or 2026-01-31T09:30:00Z")


def _with_year_first(text: str) -> str:
    """Rewrite a year-last date with the year first. Raises ValueError if it is ambiguous.

    31/01/2026 and 1/31/2026 are both accepted, since 31 cannot be a month.
    """
    if not (found := _YEAR_LAST.match(text)):
        return text
    month, day = sorted((int(found[1]), int(found[2])))
    if len(found[3]) < 4 or month < day <= len(_MONTHS):
        raise ValueError(
            f"{text!r} could be day first or month first; write the year first, as 2026-01-31"
        )
    return f"{found[3]}-{month}-{day}{text[found.end() :]}"


def _as_iso(match: re.Match[str]) -> str:
    name = match["month"]
    named = [number for number, month in enumerate(_MONTHS, 1) if month.startswith(name)]
    month = named[0] if named else int(name)
    hour = int(match["hour"] or 0)
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] == "pm" else 0)
    clock = f"{hour:02}{match['rest'] or ':00'}{match['offset'] or ''}"
    return f"{match['year']}-{month:02}-{int(match['day']):02}T{clock}"


# A batch of notes is stamped with one instant, several times each.
@lru_cache(maxsize=16)
def format_instant(instant: datetime) -> str:
    return in_utc(instant).isoformat().replace("+00:00", "Z")


def to_microseconds(instant: datetime) -> int:
    return (instant - _EPOCH) // _MICROSECOND


def from_microseconds(count: int) -> datetime:
    return _EPOCH + count * _MICROSECOND
