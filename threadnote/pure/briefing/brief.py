"""The brief: a short summary of what an agent should know at the start of a session."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import accumulate, zip_longest

from attrs import frozen

from threadnote.pure.handoff.text import branch_of, read_handoff
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import (
    JudgedNote,
    Judgement,
    judged_fields,
    opening,
    origin_prefix,
)

# The standing rules, with the brief's first and last lines, stay within this many characters.
MAX_RULES = 2500
_FRAME = 480
_RULE = 600
_UNAPPROVED = 700
_NOT_APPROVED = "The user said this in an earlier prompt (not yet approved as a note):"
_LINE = 240
_CHANGED_LINES = 4
_FREE_TEXT = 600
_OF_ANOTHER_SESSION = "of another session: read it only if asked to resume."
_SAID = ("task", "next_step", "blockers", "tests", "outcome", "pr", "ci")


@frozen(kw_only=True)
class LastHandoff:
    """A handoff or snapshot, as shown in a brief.

    `said` has its author's statements, one line for each field, without the details from git.

    `said` is empty when an agent is shown a snapshot of another session.
    """

    id: str
    uri: str
    at: datetime
    branch: str | None
    said: tuple[str, ...]


@frozen(kw_only=True)
class Mention(JudgedNote):
    """A note in one line. `warning` is its warnings in one line."""

    warning: str | None


@frozen(kw_only=True)
class Briefing:
    """The contents of a brief.

    `snapshot` is the automatic snapshot, if it is newer than the handoff. `rules` are the user's
    preferences, other than those that are `pinned`.

    The lists are truncated, but the totals are complete. `waiting` counts the candidates awaiting a
    decision, and `unapproved` has the latest of those that the user typed.

    Only `knowledge briefing` adds the best notes and guides. Its `text` has the whole of each note
    in `full` and an index of those in `indexed`, and `headlines` is a shorter form.
    """

    project: str | None
    branch: str | None
    at: datetime
    notes: int
    handoff: LastHandoff | None
    snapshot: LastHandoff | None
    pinned: tuple[Mention, ...] = ()
    pinned_total: int = 0
    rules: tuple[Mention, ...] = ()
    rules_total: int = 0
    unapproved: tuple[str, ...] = ()
    doubtful: tuple[Mention, ...] = ()
    doubtful_total: int = 0
    unchecked: int = 0
    waiting: int = 0
    warnings: tuple[str, ...] = ()
    text: str = ""
    headlines: str = ""
    full: tuple[str, ...] = ()
    indexed: tuple[str, ...] = ()


def last_handoff(note: Note) -> LastHandoff:
    values = read_handoff(note.text)
    said = [f"{k.replace('_', ' ')}: {opening(values[k], _LINE)}" for k in _SAID if k in values]
    if "files_touched" in values:
        files = (line.removeprefix("- ") for line in values["files_touched"].splitlines())
        said.append(f"uncommitted: {opening(', '.join(files), _LINE)}")
    # A free-form handoff may have a line that merely looks like one of our fields.
    if note.text.partition(":")[0] not in values:
        said = [opening(note.text, _FREE_TEXT)]
    return LastHandoff(
        id=note.id, uri=note.uri, at=note.updated_at, branch=branch_of(note), said=tuple(said)
    )


def mention(note: Note, judgement: Judgement, length: int = _LINE) -> Mention:
    """A note in one line of at most `length` characters."""
    fields = judged_fields(note, judgement, opening(note.text, length))
    return Mention(**fields, warning=opening("; ".join(judgement.warnings), _LINE) or None)


def in_turn(*lists: Sequence[Note]) -> list[Note]:
    """Interleave lists of notes, so that no list crowds out another."""
    return [note for row in zip_longest(*lists) for note in row if note is not None]


def unapproved_that_fit(texts: Iterable[str]) -> tuple[str, ...]:
    """Keep as many of the user's typed corrections as fit in their share of the rules' space."""
    lines = dict.fromkeys(opening(text, _LINE) for text in texts)
    sizes = accumulate(len(f"  - {line}\n") for line in lines)
    return tuple(line for line, size in zip(lines, sizes, strict=True) if size <= _UNAPPROVED)


def rules_that_fit(
    notes: Iterable[tuple[Note, Judgement]], unapproved: Sequence[str] = ()
) -> dict[str, Mention]:
    """Choose the standing rules that fit in a brief, by id. One that is too long is skipped."""
    taken = sum(len(line) + 1 for line in _unapproved_lines(unapproved))
    room, chosen = MAX_RULES - _FRAME - taken, {}
    for note, judgement in notes:
        rule = mention(note, judgement, _RULE)
        if (size := sum(len(line) + 1 for line in mention_lines(rule))) <= room:
            chosen[note.id] = rule
            room -= size
    return chosen


def reasons_in(brief: Briefing) -> dict[str, str]:
    """Why each note that a brief names is there, by id."""
    parts: dict[str, Sequence[Mention | LastHandoff | None]] = {
        "the last handoff": [brief.handoff],
        "the last snapshot": [brief.snapshot],
        "a preference": brief.rules,
        "pinned": brief.pinned,
        "doubtful": brief.doubtful,
    }
    return {each.id: reason for reason, notes in parts.items() for each in notes if each}


def rule_lines(brief: Briefing) -> Iterator[str]:
    """The part of a brief that every agent must have: the user's rules and pinned notes."""
    more = "did not fit: see `threadnote list --kind preference`"
    yield from _section("The user's standing rules:", brief.rules, brief.rules_total, more)
    yield from _section("Pinned:", brief.pinned, brief.pinned_total, "did not fit")
    yield from _unapproved_lines(brief.unapproved)


def _unapproved_lines(texts: Sequence[str]) -> list[str]:
    return ["", _NOT_APPROVED, *(f"  - {text}" for text in texts)] if texts else []


def brief_lines(brief: Briefing) -> Iterator[str]:
    """Render a brief as lines. Headings are unindented, and note text is always indented."""
    place = f" for {brief.project}" if brief.project else ""
    branch = f" on {brief.branch}" if brief.branch else ""
    yield f"threadnote{place}{branch}: {_counted(brief.notes, 'note')}."
    for name, each in (("Last handoff", brief.handoff), ("Automatic snapshot", brief.snapshot)):
        if each is not None:
            elsewhere = f", on {each.branch}" if each.branch not in (None, brief.branch) else ""
            heading = f"{name} ({_ago(each.at, brief.at)}{elsewhere}, {each.id})"
            yield from ("", f"{heading}:" if each.said else f"{heading} {_OF_ANOTHER_SESSION}")
            yield from (f"  {line}" for line in each.said)
    yield from rule_lines(brief)
    heading = "Doubtful (see `threadnote list --doubted`):"
    others = "" if brief.doubtful else "by others"
    yield from _section(heading, brief.doubtful, brief.doubtful_total, others)
    if brief.unchecked:
        unchecked = _counted(brief.unchecked, "note")
        yield from (
            "",
            f"Unchecked since their code changed: {unchecked} (see `threadnote check`).",
        )
    if brief.waiting:
        waiting = _counted(brief.waiting, "proposed note")
        yield from ("", f"Waiting for the user: {waiting} (see `threadnote review list`).")
    for warning in brief.warnings:
        yield from ("", warning)


def _section(heading: str, mentions: Sequence[Mention], total: int, rest: str) -> Iterator[str]:
    """Render a heading and its notes. `rest` describes the notes that are counted but not shown."""
    if total:
        yield from ("", heading)
    for each in mentions:
        yield from mention_lines(each)
    if (left := total - len(mentions)) > 0:
        yield (f"  and {left:,} more {rest}" if mentions else f"  {left:,} {rest}").rstrip()


def mention_lines(note: Mention) -> Iterator[str]:
    """A note, with its warning and the lines that have changed under it, all indented."""
    yield f"  - {origin_prefix(note)}{note.excerpt} ({note.id})"
    if note.warning:
        yield f"    ! {note.warning}"
    if note.verdict == "unchecked" and note.changed_lines:
        yield from (f"      {line}" for line in note.changed_lines.split("\n")[:_CHANGED_LINES])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _ago(then: datetime, now: datetime) -> str:
    minutes = int((now - then).total_seconds() // 60)
    for unit, length in (("day", 24 * 60), ("hour", 60), ("minute", 1)):
        if minutes >= length:
            return f"{_counted(minutes // length, unit)} ago"
    return "just now"
