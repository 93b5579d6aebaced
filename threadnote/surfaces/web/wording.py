"""How values read on a page. Each public function is a filter in the templates."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import datetime

from markupsafe import Markup

from threadnote.pure.memory.note import Note
from threadnote.pure.memory.revision import default_title
from threadnote.pure.memory.summary import Summary
from threadnote.pure.search.hits import Hit, Reason

_UNITS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3600))
_TONES = {
    "good": "fresh verified high ok passed all_passed success completed approved supports "
    "promising added checked",
    "warn": "stale medium warning paused partial pending incomplete deferred stopped "
    "changed doubted",
    "bad": "missing refuted low failed some_failed failure rejected contradicts conflict "
    "needs_revision removed",
    "info": "running queued new",
}
_TONE_OF = {state: tone for tone, states in _TONES.items() for state in states.split()}
_MOST_JSON = 20_000
_NEXT_STEP = re.compile(r"\bnext_step: (.+?)(?: (?:blockers|tests|outcome|repo): |$)")
_CODE = re.compile(r"`([^`]+)`")


def tone(state: str) -> str:
    """The colour that a state has everywhere."""
    return _TONE_OF.get(state.lower(), "plain")


def words(name: str) -> str:
    return name.replace("_", " ").lower()


def number(count: int) -> str:
    return f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    return f"{share:.0%}"


def ago(instant: datetime, now: datetime) -> str:
    seconds = (now - instant).total_seconds()
    if seconds < -60:
        return f"on {instant.date()}"
    for unit, length in (*_UNITS, ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def as_json(value: object, indent: int | None = None) -> str:
    text = json.dumps(value, indent=indent, ensure_ascii=False, default=str)
    cut = len(text) - _MOST_JSON
    return text if cut <= 0 else f"{text[:_MOST_JSON]}… ({cut:,} more characters)"


def headline(note: Summary | Hit) -> str:
    """The title, or the whole excerpt where the title is only the start of it."""
    return note.excerpt if note.title == default_title(note.excerpt) else note.title


def gist(note: Summary | Hit) -> str:
    """What the excerpt adds to the headline."""
    if note.excerpt == headline(note):
        return ""
    line = " ".join(note.excerpt.split())
    if note.kind == "handoff" and (step := _NEXT_STEP.search(line)):
        return f"Next: {step[1]}"
    return line.lstrip("# ").removeprefix(f"{note.title} ")


def body(note: Note) -> str:
    """The text, without a first heading that repeats the title."""
    first, _, rest = note.text.partition("\n")
    return (
        rest
        if rest.strip() and first.startswith("#") and first.strip("# ") == note.title
        else note.text
    )


def with_code(line: str) -> Markup:
    """One line of text, in which only `code` is marked up."""
    parts = enumerate(_CODE.split(line))
    return Markup().join(Markup("<code>{}</code>").format(it) if n % 2 else it for n, it in parts)


def relation(kind: str) -> str:
    """Support is stored without a direction, so its label must not suggest one."""
    return "Agrees with" if kind == "supports" else words(kind).capitalize()


def explained(reason: Reason, hits: Iterable[Hit]) -> str:
    """An id means nothing to a person, so another hit goes by its title."""
    text = reason.detail or words(reason.code)
    return next((text.replace(it.id, f"“{it.title}”") for it in hits if it.id in text), text)


def weightiest(reasons: Iterable[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda each: -abs(each.contribution))


FILTERS: dict[str, Callable[..., object]] = {
    each.__name__: each
    for each in (
        *(tone, words, number, counted, percent, ago, as_json),
        *(headline, gist, body, with_code, relation, explained, weightiest),
    )
}
