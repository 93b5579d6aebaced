"""Presents conflicts, links, guides, work sessions and upkeep."""

from collections.abc import Iterable, Iterator, Mapping

from threadnote.operations.features.knowledge import (
    guides,
    library,
    session_log,
    settings,
    stats,
    suggestions,
)
from threadnote.operations.flows import browse, merge, study, work_sessions
from threadnote.pure.knowledge.fragment import Fragment
from threadnote.pure.knowledge.guides import GuideReport
from threadnote.pure.knowledge.sessions import WorkSession
from threadnote.pure.knowledge.upkeep import Suggestion
from threadnote.pure.memory.summary import opening
from threadnote.surfaces.presenters.lines import (
    Line,
    bad,
    bold,
    counted,
    day,
    dim,
    facts,
    good,
    indented,
    minute,
    next_page,
    plain,
    quoted,
    redactions,
    rivals,
    table,
    view,
    warning,
)


def _section(heading: str, lines: Iterable[str]) -> Iterator[str]:
    if body := list(lines):
        yield from ("", bold(heading), *indented(body))


def _bullets(heading: str, entries: Iterable[str]) -> Iterator[str]:
    return _section(heading, (f"- {plain(each)}".replace("\n", "\n  ") for each in entries))


def _counts(counts: Mapping[str, int]) -> str:
    return plain(", ".join(f"{name.replace('_', ' ')} {n:,}" for name, n in counts.items() if n))


@view.register
def _merged(result: merge.Merged) -> Iterator[Line]:
    if result.note is None:
        yield from (dim(f"A draft from {len(result.sources)} notes; nothing was changed."), "")
        yield plain(result.text)
    else:
        yield f"{good('Merged')} {len(result.sources)} notes into {quoted(result.note)}"
    yield from redactions(result.redacted)
    yield from rivals(result.conflicts)


def _details(note: Fragment) -> str:
    return facts(
        note.type,
        note.project or "global",
        note.status != "active" and note.status,
        f"standing {note.confidence:.2f}",
        counted(note.reads, "read"),
        note.useful and f"{note.useful} useful",
        note.unhelpful and f"{note.unhelpful} unhelpful",
    )


@view.register
def _fragment(note: Fragment) -> Iterator[str]:
    yield f"{note.id}  {plain(opening(note.title, 70))}"
    yield _details(note)


@view.register
def _studied(result: study.Studied) -> Iterator[str]:
    for each in result.notes:
        yield f"{bold(each.note.id)}  {_details(each.note)}"
        yield from indented([plain(each.text.strip()), *map(warning, each.warnings)])
        if each.guides:
            yield dim(f"  Guides: {', '.join(each.guides)}")
    yield from (warning(f"No note has the id or URI {ref!r}.") for ref in result.missing)


def _row(note: Fragment, score: float | None = None) -> tuple[str, ...]:
    figure = note.confidence if score is None else score
    return note.id, f"{figure:.2f}", dim(note.type), plain(opening(note.title, 60))


def _found(results: tuple[browse.Found, ...]) -> Iterator[str]:
    rows = table([_row(each.note, each.score) for each in results])
    for row, each in zip(rows, results, strict=True):
        yield from (row, *indented(warning(f"! {told}") for told in each.warnings))


_ORDERS = {"tfidf": "words in common (TF-IDF)", "hybrid": "meaning and words"}


@view.register
def _browsed(result: browse.Browsed) -> Iterator[str]:
    yield from _found(result.results)
    order = _ORDERS.get(result.order, result.order)
    yield dim(f"By {order}.") if result.results else "No notes found."
    yield from next_page(result.next_offset)


def _track_record(guide: GuideReport) -> str:
    return facts(
        guide.category,
        counted(guide.uses, "use"),
        guide.success_rate is not None and f"{guide.success_rate:.0%} success",
        guide.deprecated and "deprecated",
        guide.superseded_by and f"superseded by {guide.superseded_by}",
    )


def _guide_rows(guides: Iterable[GuideReport]) -> Iterator[str]:
    return table([(plain(guide.name), _track_record(guide)) for guide in guides])


@view.register
def _guide(guide: GuideReport) -> Iterator[str]:
    yield f"{bold(guide.name)}  {_track_record(guide)}"
    if guide.description:
        yield from ("", plain(guide.description))
    yield from _bullets("Applies to", guide.contexts)
    yield from _bullets("Learnings", guide.learnings)
    yield from _bullets("Pitfalls", guide.pitfalls)
    yield from _bullets("Anti-patterns", guide.anti_patterns)
    yield from _bullets("Depends on", guide.depends_on)
    yield from _bullets("Enables", guide.enables)
    yield from _bullets("Source notes", guide.source_notes)
    yield from _bullets("Validated by", guide.validated_by)


@view.register
def _guides(result: guides.Guides) -> Iterator[str]:
    yield from _guide_rows(result.guides)
    if not result.total:
        yield (
            "No guide fits that." if result.task else "No guides. Try: threadnote guide create NAME"
        )
    yield from next_page(result.next_offset, result.total)


@view.register
def _saved(result: guides.SavedGuide) -> Iterator[str]:
    done = good("Created" if result.created else "Saved")
    yield f"{done} {plain(result.guide.name)}  {_track_record(result.guide)}"
    if result.similar:
        yield warning(f"Similar names, left as they were: {', '.join(result.similar)}")
    yield from redactions(result.redacted)


@view.register
def _forgotten(result: guides.ForgottenGuide) -> Iterator[str]:
    yield f"{good('Deleted')} the guide {plain(result.name)}"


def _advice(suggestions: Iterable[Suggestion]) -> Iterator[str]:
    for each in suggestions:
        urgency = {"high": bad, "medium": warning, "low": dim}[each.priority]
        yield f"{urgency(each.priority.ljust(6))} {plain(each.message)}"
        yield f"       {facts(f'#{each.id}', each.action)}"


@view.register
def _suggestions(result: suggestions.Suggestions) -> Iterator[str]:
    yield from _advice(result.suggestions)
    if not result.total:
        yield good(f"Nothing to suggest for {counted(result.examined, 'note')}.")
    yield from next_page(result.next_offset, result.total)


@view.register
def _answered(result: Suggestion) -> Iterator[str]:
    yield f"{good(result.status.capitalize())}: {plain(result.message)}"
    if result.status == "accepted" and result.action:
        yield dim(f"To carry it out: {result.action}")


@view.register
def _started(result: work_sessions.Started) -> Iterator[str]:
    yield f"{good('Started')} session {result.session.id}"
    if result.abandoned:
        yield warning(f"Your session {result.abandoned} was still open, and is now abandoned.")
    yield from redactions(result.redacted)
    yield from _bullets("Dead ends so far", (each.lesson for each in result.dead_ends))
    yield from _section("Guides", _guide_rows(result.guides))
    yield from _section("Notes", _found(result.notes))
    yield from _section("Suggestions", _advice(result.suggestions))


@view.register
def _attempted(result: work_sessions.Attempted) -> Iterator[str]:
    yield f"{good('Recorded')} attempt {result.id}"
    if result.guide or result.warning:
        kept = f"a pitfall of {result.guide}" if result.guide else f"the note {result.warning}"
        yield warning(f"An earlier session met this dead end too. It is now {kept}.")
    yield from redactions(result.redacted)


@view.register
def _ended(result: work_sessions.Ended) -> Iterator[str]:
    yield f"{good('Ended')} session {result.session.id}: {result.session.outcome}"
    yield from redactions(result.redacted)
    yield from _section("Suggestions", _advice(result.suggestions))


def _session_row(session: WorkSession) -> tuple[str, ...]:
    state = session.outcome or ("ended" if session.ended_at else "open")
    calls = sum(session.tool_calls.values())
    about = facts(
        session.task_type,
        session.project,
        ", ".join(session.technologies),
        session.attempts and counted(session.attempts, "attempt"),
        calls and counted(calls, "call"),
    )
    return plain(session.id), dim(minute(session.started_at)), state, about


@view.register
def _session(session: WorkSession) -> Iterator[str]:
    return table([_session_row(session)])


@view.register
def _sessions(result: session_log.Sessions) -> Iterator[str]:
    yield from table([*map(_session_row, result.sessions)])
    if not result.total:
        yield "No work sessions. Try: threadnote session start debugging"
    yield from next_page(result.next_offset, result.total)


@view.register
def _session_report(result: session_log.SessionReport) -> Iterator[str]:
    session = result.session
    yield from _session(session)
    yield from _bullets("Plan", filter(None, [session.initial_approach]))
    yield from _bullets("Attempts", (f"{each.outcome}: {each.lesson}" for each in result.attempts))
    yield from _bullets("In the end", filter(None, [session.final_approach]))
    yield from _bullets("Lessons", session.lessons)
    yield from _bullets("Guides", session.guides)
    yield from _bullets("Notes", (f"{each.role} {each.note}" for each in result.notes))


@view.register
def _library(result: library.Library) -> Iterator[str]:
    place = f"in {result.project}" if result.project else "in all projects"
    yield plain(f"{counted(result.total, 'note')} {place}")
    yield from _section("Notes, with confidence", table([*map(_row, result.notes)]))
    yield from next_page(result.next_offset)
    yield from _section("Guides", _guide_rows(result.guides))
    yield from _section("Links", filter(None, [_counts(result.links)]))
    heading = f"Signals, of {counted(result.examined, 'note')} examined"
    yield from _section(heading, filter(None, [_counts(result.signals.counts)]))
    yield from _section("Suggestions", _advice(result.suggestions))


@view.register
def _audited(result: library.Audited) -> Iterator[str]:
    yield from map(plain, result.issues)
    found = good("no issues") if result.ok else bad(counted(result.found, "issue"))
    yield f"Checked {counted(result.notes, 'note')}: {found}."


@view.register
def _stats(result: stats.Stats) -> Iterator[str]:
    shared = result.by_project.get("global") if result.project not in (None, "global") else 0
    heading = f"{counted(result.total, 'note')} in {result.project or 'all projects'}"
    yield bold(f"{heading}, {shared:,} of them global" if shared else heading)
    if result.total:
        spread = f"{result.high_confidence:,} high, {result.low_confidence:,} low"
        yield from table(
            [
                (dim("standing"), f"mean {result.avg_confidence:.2f}; {spread}"),
                (dim("doubted"), f"{result.doubted:,}"),
                (dim("projects"), _counts(result.by_project)),
                (dim("types"), _counts(result.by_type)),
                (dim("sources"), _counts(result.by_source)),
            ]
        )


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


@view.register
def _analytics(result: stats.Analytics) -> Iterator[str]:
    shown = [*result.projects, *([result.overall] if result.overall else [])]
    heading = (
        "project",
        "health",
        "notes",
        "this week",
        "doubted",
        "stale",
        "conflicts",
        "sessions",
    )
    rows = [
        (
            plain(x.project or "all notes"),
            _figure(x.health.score),
            *(f"{n:,}" for n in (x.notes, x.added_this_week)),
            *(f"{n:,}" for n in (x.doubted, x.stale, x.conflicts, x.sessions)),
        )
        for x in shown
    ]
    yield from table([tuple(map(dim, heading)), *rows])
    yield from next_page(result.next_offset, result.total)
    last = shown[-1]
    parts = ("confidence", "soundness", "use", "success")
    yield ""
    yield facts(*(f"{part} {_figure(getattr(last.health, part))}" for part in parts))
    if len(last.trend) > 1:
        yield facts(*(f"{day(point.at)} {point.score:.2f}" for point in last.trend[-5:]))


@view.register
def _traffic(result: settings.Traffic) -> Iterator[str]:
    for call in result.calls:
        yield f"{dim(minute(call.at))} {bold(call.tool)} {plain(call.arguments)}"
        yield f"  {(bad if call.failed else dim)(opening(call.reply))}"
    if not result.enabled:
        yield "The log is off. To turn it on: threadnote knowledge settings --traffic-log"
    elif not result.total:
        yield "No calls yet."
    yield from next_page(result.next_offset, result.total)
