"""Notes in a terminal."""

from collections.abc import Iterator
from difflib import unified_diff

from threadnote.operations.memory.reading import Listed, ReadNote, Revisions
from threadnote.operations.memory.remembering import Remembered
from threadnote.operations.memory.retiring import Forgotten
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.revising import default_title
from threadnote.pure.memory.summary import Summary, opening
from threadnote.surfaces.cli.views import (
    bold,
    counted,
    day,
    diff_lines,
    dim,
    facts,
    good,
    indented,
    minute,
    plain,
    redactions,
    table,
    view,
    warning,
)
from threadnote.surfaces.cli.views.evidence import evidence_lines

_STATUS_WORDS = {"created": "Remembered", "replaced": "Replaced", "duplicate": "Already known:"}


@view.register
def _remembered(result: Remembered) -> Iterator[str]:
    place = f"in {result.project}" if result.project else "for all projects"
    yield f"{good(_STATUS_WORDS[result.status])} {result.id} {plain(place)}"
    yield dim(result.uri)
    if result.cites:
        yield dim(f"Cites {', '.join(result.cites)}")
    yield from redactions(result.redacted)
    for note in result.similar:
        yield f"{warning('Similar to')} {note.id}: {plain(opening(note.excerpt, 70))}"
    for rival in result.conflicts:
        quoted = plain(opening(rival.excerpt, 70))
        yield f"{warning('Conflicts with')} {rival.id}: {quoted} {dim(f'({rival.reason})')}"
    if result.conflicts:
        settle = f"threadnote conflicts settle {result.id}"
        yield dim(f"Recall puts the newer first. To retire the other: {settle}")


@view.register
def _note(note: Note) -> Iterator[str]:
    if note.title != default_title(note.text):
        yield bold(note.title)
    yield dim(note.uri)
    yield facts(
        note.id,
        note.project or "global",
        note.kind,
        note.status != "active" and note.status,
        minute(note.updated_at),
        note.version > 1 and f"version {note.version}",
        " ".join(f"#{tag}" for tag in note.tags),
    )
    yield ""
    yield plain(note.text.rstrip("\n"))
    if note.references:
        yield ""
        yield from (f"{dim('See')} {plain(reference)}" for reference in note.references)


@view.register
def _read_note(note: ReadNote) -> Iterator[str]:
    yield from _note(note)
    if note.evidence:
        yield ""
        yield from evidence_lines(note.evidence)


@view.register
def _summary(note: Summary) -> Iterator[str]:
    yield f"{note.id} is {good(note.status)}: {plain(note.title)}"
    yield dim(note.uri)


@view.register
def _listed(result: Listed) -> Iterator[str]:
    place = plain(f" in {result.project}") if result.project else ""
    if not result.total:
        wider = " See every project with --all-projects." if result.project else ""
        yield f'No notes{place}.{wider} Add one with: threadnote remember "..."'
        return
    yield from table(
        [
            (
                note.id,
                dim(day(note.updated_at)),
                dim(opening(note.project or "global", 24)),
                dim(note.kind) if note.status == "active" else warning(note.status),
                plain(opening(note.title, 80)),
            )
            for note in result.memories
        ]
    )
    more = f" For more: --offset {result.next_offset}" if result.next_offset else ""
    yield dim(f"{len(result.memories):,} of {counted(result.total, 'note')}{place}.{more}")


@view.register
def _history(result: Revisions) -> Iterator[str]:
    yield dim(result.uri)
    before = None
    for revision in result.revisions:
        details = facts(minute(revision.at), revision.by, ", ".join(revision.changed))
        yield ""
        yield f"{bold(f'Version {revision.version}')} {plain(revision.action)}  {details}"
        if before is None:
            yield from indented([plain(revision.text.rstrip("\n"))])
        else:
            diff = unified_diff(before.splitlines(), revision.text.splitlines(), lineterm="")
            yield from indented(diff_lines(list(diff)[3:]))
        before = revision.text


@view.register
def _forgotten(result: Forgotten) -> Iterator[str]:
    yield f"{good('Forgot')} {result.id}, with its history."
    yield from map(warning, result.warnings)
