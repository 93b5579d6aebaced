"""How values read on a page. Each public function is a filter in the templates."""

import json
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Protocol

from markupsafe import Markup

from threadnote.operations.doubt.checked import CheckedNote
from threadnote.operations.features.workflow.reports import RunSummary
from threadnote.operations.flows.read import ReadNote
from threadnote.pure.code.assessment import DOUBTFUL, CodeChange
from threadnote.pure.doubt.quantities import NUMBERS
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.revision import default_title
from threadnote.pure.memory.summary import DOUBTED, Summary, origin_of
from threadnote.pure.search.hits import Hit, Reason
from threadnote.surfaces.web.diffs import Piece, changes_between

# The agent name that the journal records, after the user's, for changes made in the manager.
MANAGER = "manager"

_UNITS = (("year", 365 * 86_400), ("month", 30 * 86_400), ("day", 86_400), ("hour", 3600))
_TONES = {
    "good": "fresh verified high ok passed all_passed success completed approved supports "
    "promising added checked",
    "warn": "stale medium warning paused partial pending incomplete deferred stopped stalled "
    "changed doubted",
    "bad": "missing refuted low failed some_failed failure rejected contradicts conflict "
    "needs_revision removed",
    "info": "running queued new",
}
_TONE_OF = {state: tone for tone, states in _TONES.items() for state in states.split()}
_MOST_JSON = 20_000
_NEXT_STEP = re.compile(r"\bnext_step: (.+?)(?: (?:blockers|tests|outcome|repo): |$)")
_RUN_ADVICE = re.compile(r"(?<=\.) Run `threadnote check --run`.*")
_CODE = re.compile(r"`([^`]+)`")


class Disagreement(Protocol):
    @property
    def before(self) -> str: ...
    @property
    def after(self) -> str: ...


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


def evidence_line(reason: str) -> Markup:
    """A reason without its advice to run the tests, for which the page has a button."""
    return with_code(_RUN_ADVICE.sub("", reason))


def disputed(line: str, changes: Sequence[Disagreement]) -> Markup:
    """Highlight the words in a line of a note that the code now contradicts."""
    parts = enumerate(_CODE.split(line))
    said = [each.before for each in changes]
    said += [word for word, digits in NUMBERS.items() if digits in said]
    return Markup().join(
        Markup("<code>{}</code>").format(_marked(it, said)) if n % 2 else _marked(it, said)
        for n, it in parts
    )


def disputed_line(line: str, changes: Sequence[Disagreement]) -> Markup:
    """Highlight the removed or added words in a line of a diff."""
    sides = {"-": [it.before for it in changes], "+": [it.after for it in changes]}
    return _marked(line, sides.get(line[:1], []))


def _marked(text: str, words: Iterable[str]) -> Markup:
    bare = sorted({each.strip("`'\"") for each in words} - {""}, key=len, reverse=True)
    pattern = rf"(?<!\w)({'|'.join(map(re.escape, bare))})(?!\w)"
    parts = enumerate(re.split(pattern, text) if bare else [text])
    return Markup().join(Markup("<mark>{}</mark>").format(it) if n % 2 else it for n, it in parts)


def needs_a_run(note: CheckedNote | ReadNote) -> bool:
    """Whether a note's doubt comes from its tests alone, which no confirmation can settle."""
    unsettled = [each.cite for each in note.evidence if each.state in DOUBTFUL]
    in_code = any(not it.is_test and it.doubt >= DOUBTED for it in note.changes)
    return bool(unsettled) and not in_code and all(it.startswith("test:") for it in unsettled)


def can_confirm(note: CheckedNote | ReadNote) -> bool:
    """Whether there is a change to the code to accept, or a verdict of false to overrule."""
    has_changed = note.changes or any(each.state in DOUBTFUL for each in note.evidence)
    is_ruled_false = note.ruling and note.ruling.verdict == "false"
    return bool(has_changed or is_ruled_false) and not needs_a_run(note)


def is_contradicted(note: CheckedNote | ReadNote) -> bool:
    return any(each.startswith("conflict:") for each in note.warnings)


def distinct_changes(changes: Iterable[CodeChange]) -> list[CodeChange]:
    """Drop the changes that only repeat lines already shown, as a rule and a quote often do."""
    distinct: list[CodeChange] = []
    shown: set[tuple[str, str]] = set()
    for change in changes:
        changed = (it for it in (change.diff or "").splitlines() if it.startswith(("-", "+")))
        lines = {(change.path, "".join(line.split())) for line in changed}
        if not lines or not lines <= shown:
            distinct.append(change)
        shown |= lines
    return distinct


def correction_shown(note: CheckedNote | ReadNote) -> list[Piece]:
    """What a reader's correction changes. Empty if only the start of the note is at hand."""
    proposed = note.ruling.correction if note.ruling else ""
    if isinstance(note, ReadNote):
        return changes_between(note.text, proposed)
    is_cut = note.excerpt.endswith("…")
    return [] if is_cut else changes_between(note.excerpt, " ".join(proposed.split()))


def other_reasons(note: CheckedNote | ReadNote) -> list[str]:
    """List a note's warnings, except those already shown as its changes or its ruling."""
    shown = [each.reason for each in note.changes]
    return [
        warning
        for warning in note.warnings
        if not any(each in warning for each in shown) and " judged this false on " not in warning
    ]


def doubt_heading(note: ReadNote) -> str:
    if note.evidence_state == "refuted":
        return "A test that this note cites is failing."
    if note.evidence_state == "missing":
        return "Code that this note cites is gone."
    return "This note seems to be false." if note.verdict == "false" else "This note needs a look."


def origin(note: Note) -> str:
    """Describe who wrote a note. Without a source, it could be either a person or an agent."""
    if theirs := origin_of(note):
        return theirs
    if note.authority == "user_approved":
        return "written or approved by a person"
    return f"an agent, {note.source}" if note.source else "not stated"


def author(by: str) -> str:
    """Who made a change, from the journal's `user` or `user/agent`."""
    user, _, through = by.partition("/")
    if through == MANAGER:
        return f"{user}, in the manager"
    if through:
        return f"{user}'s agent" + ("" if through == "agent" else f", {through}")
    return user


def run_state(run: RunSummary, now: datetime) -> str:
    return "stalled" if run.lease_until and run.lease_until < now else run.status


def command_line(words: Sequence[str]) -> str:
    return shlex.join(words)


def resume_command(run: RunSummary) -> str:
    return shlex.join(["threadnote", "workflow", "resume", run.id])


def without_version(origin: str) -> str:
    return re.sub(r"@\d+$", "", origin)


def relation(kind: str) -> str:
    """Label a link type. Support is stored without a direction, so its label implies none."""
    return "Agrees with" if kind == "supports" else words(kind).capitalize()


def explained(reason: Reason, hits: Iterable[Hit]) -> str:
    """Describe a ranking reason, naming another hit by its title rather than its id."""
    text = reason.detail or words(reason.code)
    return next((text.replace(it.id, f"“{it.title}”") for it in hits if it.id in text), text)


def weightiest(reasons: Iterable[Reason]) -> list[Reason]:
    return sorted(reasons, key=lambda each: -abs(each.contribution))


FILTERS: dict[str, Callable[..., object]] = {
    each.__name__: each
    for each in (
        *(tone, words, number, counted, percent, ago, as_json),
        *(headline, gist, body, with_code, relation, explained, weightiest),
        *(disputed, disputed_line, needs_a_run, origin, author),
        *(can_confirm, is_contradicted, distinct_changes, correction_shown),
        *(changes_between, evidence_line, other_reasons, doubt_heading),
        *(run_state, command_line, resume_command, without_version),
    )
}
