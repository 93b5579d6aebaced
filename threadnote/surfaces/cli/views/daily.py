"""The working day in a terminal."""

from collections.abc import Iterator

from threadnote.operations.daily.compacting import Compacted
from threadnote.operations.daily.deciding import Decided
from threadnote.operations.daily.folders import FolderForgotten, Globbed, Grepped
from threadnote.operations.daily.handing_off import HandedOff
from threadnote.operations.daily.projects import Projects
from threadnote.operations.daily.rating import Rated
from threadnote.operations.daily.review_records import Proposed, Reviewed
from threadnote.operations.daily.reviewing import AuditLog, Reviews
from threadnote.pure.daily.brief import Briefing, brief_lines
from threadnote.pure.daily.compaction import CAUSES
from threadnote.pure.memory.summary import opening
from threadnote.surfaces.cli.views import (
    bad,
    bold,
    counted,
    day,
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

_RATINGS = {
    "useful": "Marked useful:",
    "dismiss": "Dismissed",
    "wrong": "Marked wrong:",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "clear": "Cleared the feedback on",
}
_ADVICE = {
    "create": good("new"),
    "replace": warning("replaces a note"),
    "manual_review": warning("needs a choice"),
    "no_action": dim("already known"),
}
_STORED = {"created": "Stored as", "replaced": "Replaced", "duplicate": "Already stored as"}


def _in(project: str | None) -> str:
    return plain(f" in {project}") if project else ""


@view.register
def _briefing(result: Briefing) -> Iterator[str]:
    for line in brief_lines(result):
        yield (warning if line.startswith("    !") else plain if line[:1] in " " else bold)(line)


@view.register
def _handed_off(result: HandedOff) -> Iterator[str]:
    done = "Unchanged handoff" if result.status == "duplicate" else "Handed off"
    yield f"{good(done)} {result.id}{_in(result.project)}"
    yield dim(result.uri)
    yield ""
    yield from indented([plain(result.text)])
    yield from redactions(result.redacted)
    yield from map(warning, result.warnings)


@view.register
def _rated(result: Rated) -> Iterator[str]:
    done = good(_RATINGS[result.action]) if result.recorded else "Nothing to change for"
    yield f"{done} {result.id} {dim(result.title)}"
    if result.action == "wrong":
        yield f'Correct it with: threadnote remember "..." --replace {result.id}'


def _standing(each: Proposed) -> str:
    if each.state == "pending":
        return _ADVICE[each.recommendation]
    return {"applied": good, "conflict": bad}.get(each.state, dim)(each.state)


def _candidate(each: Proposed) -> Iterator[str]:
    yield f"{bold(each.candidate_id)}  {_standing(each)}  {facts(each.kind, each.topic)}"
    yield from indented([plain(each.text)], 4)
    yield from (f"  {dim('Cites')} {plain(cite)}" for cite in each.cites)
    yield from (f"  {dim('See')} {plain(reference)}" for reference in each.references)
    if each.uri:
        yield f"  {dim(each.uri)}"
    elif each.state == "conflict":
        yield f"  {bad(each.reason.capitalize())}."
        yield f"  To compare it afresh: threadnote review refresh {each.candidate_id}"
    elif each.target:
        yield f"  {warning(f'{each.reason.capitalize()} ({each.target.id}):')}"
        yield f"    {dim(each.target.excerpt)}"


@view.register
def _reviewed(result: Reviewed) -> Iterator[str]:
    if result.review_id:
        yield f"{bold(opening(result.task, 100))}: {plain(opening(result.outcome, 200))}"
        revision = f"revision {result.revision}"
        yield facts(result.review_id, revision, result.project, minute(result.created_at))
        yield from (f"{dim('Evidence:')} {plain(each)}" for each in result.evidence)
    for each in result.candidates:
        yield ""
        yield from _candidate(each)
    if any(each.state in ("pending", "deferred") for each in result.candidates):
        yield ""
        yield "Nothing is stored until approved: threadnote review approve|defer|reject ID"
    if result.message:
        yield plain(result.message)
    yield from redactions(result.redacted)


@view.register
def _reviews(result: Reviews) -> Iterator[str]:
    if not result.total:
        yield f"No reviews are waiting{_in(result.project)}."
        return
    for review in result.reviews:
        about = facts(review.project, day(review.created_at), f"revision {review.revision}")
        yield f"{bold(opening(review.task, 70))}  {about}"
        rows = [
            (each.candidate_id, dim(each.kind), _standing(each), plain(opening(each.text, 50)))
            for each in review.candidates
        ]
        yield from indented(table(rows))
    more = f" For more: --offset {result.next_offset}." if result.next_offset else ""
    yield dim(f"{counted(result.total, 'review')}.{more} Read one with: threadnote review show ID")


@view.register
def _decided(result: Decided) -> Iterator[str]:
    if result.status:
        yield f"{good(_STORED[result.status])} {result.id}"
        yield dim(result.uri)
    else:
        yield f"{result.candidate_id}: {result.state}."
    for rival in result.conflicts:
        yield f"{warning('Conflicts with')} {rival.id}: {plain(opening(rival.excerpt, 70))}"
    yield from redactions(result.redacted)


@view.register
def _audit_log(result: AuditLog) -> Iterator[str]:
    yield from table(
        [
            (
                dim(minute(each.at)),
                plain(each.by),
                each.action + " (edited)" * each.edited,
                each.candidate_id or each.review_id,
                dim(f"revision {each.revision}"),
                dim(each.uri or ""),
            )
            for each in result.entries
        ]
    )
    more = f" For more: --offset {result.next_offset}" if result.next_offset else ""
    yield dim(
        f"{len(result.entries):,} of {counted(result.total, 'step')}{_in(result.project)}.{more}"
    )


@view.register
def _compacted(result: Compacted) -> Iterator[str]:
    of = f"{counted(result.examined, 'note')}{_in(result.project)}"
    if not result.archived:
        yield f"Nothing to archive among {of}."
    else:
        done = good("Archived") if result.applied else "Would archive"
        yield f"{done} {len(result.archived):,} of {of}:"
    rows = [
        (
            e.note.id,
            plain(opening(e.note.title, 50)),
            dim(f"{CAUSES[e.cause]} {e.kept or ''}".strip()),
        )
        for e in result.archived
    ]
    yield from indented(table(rows))
    for pair in result.to_review:
        yield ""
        yield warning(f"Left for you to judge, a {pair.relation.replace('_', ' ')}:")
        yield from (f"  {n.id}  {plain(opening(n.excerpt, 78))}" for n in (pair.one, pair.other))
    if result.archived:
        yield ""
        undo = "Undo one with: threadnote restore ID"
        yield dim(undo if result.applied else "Nothing was changed. To do it, add --apply.")


def _ending(count: int, more: bool, project: str | None) -> Iterator[str]:
    if more:
        yield dim(f"The first {count:,}. For more, raise --limit.")
    elif not count:
        yield f"No match{_in(project)}." + " Try --all-projects." * bool(project)


@view.register
def _grepped(result: Grepped) -> Iterator[str]:
    shown = None
    for each in result.matches:
        if each.uri != shown:
            yield bold(shown := each.uri)
        yield f"{dim(f'{each.line:>4}:')} {plain(each.text)}"
    yield from _ending(len(result.matches), result.more, result.project)


@view.register
def _globbed(result: Globbed) -> Iterator[str]:
    yield from (plain(note.uri) for note in result.memories)
    yield from _ending(len(result.memories), result.more, result.project)


@view.register
def _folder_forgotten(result: FolderForgotten) -> Iterator[str]:
    yield f"{good('Forgot')} {counted(len(result.ids), 'note')} under {plain(result.uri)}"
    yield from map(warning, result.warnings)


@view.register
def _projects(result: Projects) -> Iterator[str]:
    for name in result.names:
        yield f"{bold(name)} {dim('(here)')}" if name == result.here else plain(name)
    if result.more:
        yield dim("More follow: pass the last name as --after.")
    elif not result.names:
        yield dim("No project has any notes.")
