"""Dates in a question: "last week", "in May 2023", "on 2026-01-31". Days are in UTC."""

import re
from calendar import monthrange
from datetime import date
from functools import cache

import numpy as np
from attrs import frozen

from threadnote.pure.search.segment import DAY, Floats, Ints

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "few": 3}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
# A cheap pre-check. Most questions have none of these words, and skip the full patterns.
_CUE = re.compile(
    r"day|week|month|year|morning|night|(19|20)\d\d"
    r"|\b(jan|feb|mar\b|march|apr|may|jun|jul|aug|sep\b|sept|oct|nov|dec\b|decem)"
)
_EPOCH = date(1970, 1, 1).toordinal()
_YEAR = 365.2425
# Things are written down after they happen, so a note may follow its period by longer than it may
# precede it. These are the most days in which closeness falls to about a third.
_BEFORE, _AFTER = 2, 10


@frozen
class Period:
    """A range of days, from `first` to `last`, counted from 1970.

    `text` is how the query wrote it. It is `yearly` if it was named without a year, and `relative`
    if it depends on today's date.
    """

    first: int
    last: int
    text: str
    yearly: bool = False
    relative: bool = False


def find_period(text: str, today: date) -> Period | None:
    """The period that a question names. A calendar date wins over a relative one.

    >>> period = find_period("what broke last week?", date(2026, 1, 14))
    >>> period.text, period.last - period.first + 1
    ('last week', 7)
    """
    text = text.lower()
    if not _CUE.search(text):
        return None
    for pattern in _calendar_patterns():
        if found := pattern.search(text):
            try:
                return _on_calendar(found, today)
            except ValueError:
                return None
    if found := _relative_pattern().search(text):
        try:
            first, last = _relative(found, today)
        except ValueError:
            return None
        return Period(first - _EPOCH, last - _EPOCH, found[0], relative=True)
    return None


def closeness(period: Period, instants: Ints) -> Floats:
    """1 for an instant within the period, falling towards 0 on either side."""
    days = instants // DAY - period.first
    length = period.last - period.first
    if period.yearly:
        days = np.round((days + 30) % _YEAR - 30).astype(np.int64)
    # Whoever says "yesterday" means when the note was written, not what it is about.
    after = min(_AFTER, (length + 1) / 2) if period.relative else _AFTER
    distance = np.maximum(-days / min(_BEFORE, after), (days - length) / after).clip(0, 50)
    near: Floats = np.exp(-distance).astype(np.float32)
    near[near < 0.05] = 0
    return near


@cache
def _calendar_patterns() -> tuple[re.Pattern[str], ...]:
    month = (
        r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
        r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
    )
    day, year = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?P<year>(?:19|20)\d\d)\b"
    during = r"(?:(?<=\bin )|(?<=\bof )|(?<=\bduring )|(?<=\blast )|(?<=\bthis ))"
    spellings = (
        rf"{year}-(?P<month>\d\d)(?:-(?P<day>\d\d))?(?!\d)",
        rf"{day} (?:of )?{month}(?:,? ?{year}|(?<!may))",
        rf"{month} {day}(?:,? ?{year})?",
        rf"{month},? (?:of )?{year}",
        rf"{during}{month}",
        rf"{during}{year}",
    )
    return tuple(re.compile(rf"\b{spelling}") for spelling in spellings)


@cache
def _relative_pattern() -> re.Pattern[str]:
    count, unit = "|".join([r"\d{1,4}", *_COUNTS]), "|".join(_UNIT_DAYS)
    return re.compile(
        r"\b(?:(?P<today>today|tonight|this morning)|(?P<yesterday>yesterday|last night)"
        rf"|(?P<ago>{count}) (?P<ago_unit>{unit})s? ago"
        rf"|(?:past|last(?= (?:{count}) ))(?: (?P<past>{count}))? (?P<past_unit>{unit})s?"
        r"|(?P<which>this|last) (?P<unit>week|month|year)"
        rf"|(?:on|last) (?P<weekday>{'|'.join(_WEEKDAYS)}))\b"
    )


def _on_calendar(found: re.Match[str], today: date) -> Period:
    parts = found.groupdict()
    year, name = int(parts.get("year") or today.year), parts.get("month")
    if name is None:
        first, last = date(year, 1, 1), date(year, 12, 31)
    else:
        month = int(name) if name.isdigit() else _MONTHS.index(name[:3]) + 1
        first = last = date(year, month, int(parts.get("day") or 1))
        if not parts.get("day"):
            last = first.replace(day=monthrange(year, month)[1])
    yearly = not parts.get("year")
    return Period(first.toordinal() - _EPOCH, last.toordinal() - _EPOCH, found[0], yearly)


def _relative(found: re.Match[str], today: date) -> tuple[int, int]:
    now = today.toordinal()
    if found["today"] or found["yesterday"]:
        day = now - 1 if found["yesterday"] else now
        return day, day
    if found["weekday"]:
        day = now - ((today.weekday() - _WEEKDAYS.index(found["weekday"])) % 7 or 7)
        return day, day
    if found["ago"]:
        unit = _UNIT_DAYS[found["ago_unit"]]
        middle = now - unit * _count(found["ago"])
        return middle - unit // 2, middle + unit // 2
    if found["past_unit"]:
        return now - _UNIT_DAYS[found["past_unit"]] * _count(found["past"] or "1"), now
    start = _start_of(found["unit"], today)
    if found["which"] == "this":
        return start, now
    return _start_of(found["unit"], date.fromordinal(start - 1)), start - 1


def _start_of(unit: str, day: date) -> int:
    if unit == "week":
        return day.toordinal() - day.weekday()
    return day.replace(month=1 if unit == "year" else day.month, day=1).toordinal()


def _count(text: str) -> int:
    return _COUNTS.get(text) or int(text)
