"""The brief: the little that an agent should know before it is asked anything."""

from collections.abc import Iterator
from datetime import datetime

from attrs import frozen

from threadnote.pure.handoff.text import branch_of, read_handoff
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import JudgedNote, Judgement, judged_fields, marked, opening

_LINE = 240
_FREE_TEXT = 600
_SAID = ("task", "next_step", "blockers", "tests", "outcome", "pr", "ci")


@frozen(kw_only=True)
class LastHandoff:
    """`said` is what its writer said, a line a subject, without what git added."""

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
    """`snapshot` is the automatic one, where it is later than the handoff.

    The lists are cut short, and the totals are not. `waiting` counts candidates to decide on.

    Only `knowledge briefing` adds the best notes and guides: `text` gives the notes `full` whole
    and lists those `indexed`, and `headlines` is a shorter form.
    """

    project: str | None
    branch: str | None
    at: datetime
    notes: int
    handoff: LastHandoff | None
    snapshot: LastHandoff | None
    pinned: tuple[Mention, ...]
    pinned_total: int
    doubtful: tuple[Mention, ...] = ()
    doubtful_total: int = 0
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
    # One that was written freely may have a line that merely looks like one of ours.
    if note.text.partition(":")[0] not in values:
        said = [opening(note.text, _FREE_TEXT)]
    return LastHandoff(
        id=note.id, uri=note.uri, at=note.updated_at, branch=branch_of(note), said=tuple(said)
    )


def mention(note: Note, judgement: Judgement) -> Mention:
    fields = judged_fields(note, judgement, opening(note.text, _LINE))
    return Mention(**fields, warning=opening("; ".join(judgement.warnings), _LINE) or None)


def brief_lines(brief: Briefing) -> Iterator[str]:
    """Headings start at the margin. Whatever a note says is on an indented line of its own."""
    place = f" for {brief.project}" if brief.project else ""
    branch = f" on {brief.branch}" if brief.branch else ""
    yield f"threadnote{place}{branch}: {_counted(brief.notes, 'note')}."
    for name, each in (("Last handoff", brief.handoff), ("Automatic snapshot", brief.snapshot)):
        if each is not None:
            elsewhere = f", on {each.branch}" if each.branch not in (None, brief.branch) else ""
            yield from ("", f"{name} ({_ago(each.at, brief.at)}{elsewhere}, {each.id}):")
            yield from (f"  {line}" for line in each.said)
    yield from _section("Pinned:", brief.pinned, brief.pinned_total)
    heading = "Doubtful (see `threadnote list --doubted`):"
    yield from _section(heading, brief.doubtful, brief.doubtful_total)
    if brief.waiting:
        waiting = _counted(brief.waiting, "proposed note")
        yield from ("", f"Waiting for the user: {waiting} (see `threadnote review list`).")
    for warning in brief.warnings:
        yield from ("", warning)


def _section(heading: str, mentions: tuple[Mention, ...], total: int) -> Iterator[str]:
    if total:
        yield from ("", heading)
    for each in mentions:
        yield f"  - {marked(each)}{each.excerpt} ({each.id})"
        if each.warning:
            yield f"    ! {each.warning}"
    if total > len(mentions):
        left = f"{total - len(mentions):,}"
        yield f"  and {left} more" if mentions else f"  {left} by others"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _ago(then: datetime, now: datetime) -> str:
    minutes = int((now - then).total_seconds() // 60)
    for unit, length in (("day", 24 * 60), ("hour", 60), ("minute", 1)):
        if minutes >= length:
            return f"{_counted(minutes // length, unit)} ago"
    return "just now"
