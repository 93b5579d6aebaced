"""Presents notes that were read, listed or matched, and reports on search."""

from collections.abc import Iterator
from difflib import unified_diff

from threadnote.operations.flows.read import Listed, ReadNote, Revisions
from threadnote.operations.search.folders import Globbed, Grepped
from threadnote.operations.search.reports import Embeddings, Evaluation
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.revision import default_title
from threadnote.pure.memory.summary import JudgedNote, opening, origin_of, origin_prefix
from threadnote.surfaces.presenters.lines import (
    Line,
    Wording,
    bold,
    counted,
    day,
    diff_lines,
    dim,
    evidence_lines,
    facts,
    good,
    in_project,
    indented,
    minute,
    plain,
    table,
    unstyled,
    view,
    warning,
    warning_lines,
)


@view.register
def _embeddings(result: Embeddings) -> Iterator[str]:
    if result.model is None:
        yield "Recall is by words alone. To add meaning, run: threadnote embeddings install"
        return
    if result.problem:
        yield warning(f"Recall is by words alone. {result.problem}")
    else:
        yield good("Recall is by words and by meaning.")
    yield facts(
        result.model,
        f"{result.dimensions} dimensions",
        f"{counted(result.embedded, 'note')} embedded",
    )
    if result.pending:
        yield f"{result.pending:,} pending. To embed them now, run: threadnote embeddings install"


@view.register
def _evaluation(result: Evaluation) -> Iterator[str]:
    yield from map(warning, result.warnings)
    yield facts(
        counted(result.questions, "question"),
        f"{result.answerable:,} answerable",
        result.mode,
        f"{result.median_ms:.1f} ms each",
    )
    figures = {
        "Recall@1": result.recall_at_1,
        "Recall@5": result.recall_at_5,
        "Recall@10": result.recall_at_10,
        "MRR": result.mrr,
        "Confidence AUC": result.auc,
        "No answer, when there is one": result.no_answer_when_answerable,
        "No answer, when there is none": result.no_answer_when_unanswerable,
    }
    yield ""
    yield from table([(name, bold(f"{it:.3f}")) for name, it in figures.items() if it is not None])
    yield ""
    levels = [
        (it.level, f"{it.questions:,}", f"{it.right:.0%}")
        for it in result.levels
        if it.right is not None
    ]
    yield from table([(dim("Confidence"), dim("Questions"), dim("First hit right")), *levels])
    if result.misses:
        yield ""
        yield dim("Among the questions with no relevant note in the first ten:")
        yield from indented(map(plain, result.misses))


def _ending(count: int, more: bool, project: str | None) -> Iterator[Line]:
    """Say that the matches were cut short, or that there were none."""
    if more:
        first = f"The first {count:,}."
        yield Wording(
            dim(f"{first} For more, raise --limit."),
            f"{first} The rest was cut. Narrow the pattern or the uri.",
        )
    elif not count and project:
        none = f"No match{in_project(project)}."
        yield Wording(f"{none} Try --all-projects.", f"{none} Try allProjects.")
    elif not count:
        yield "No match."


@view.register
def _grepped(result: Grepped) -> Iterator[Line]:
    shown = None
    for each in result.matches:
        if each.uri != shown:
            yield bold(shown := each.uri)
        yield f"{dim(f'{each.line:>4}:')} {plain(each.text)}"
    yield from _ending(len(result.matches), result.more, result.project)


@view.register
def _globbed(result: Globbed) -> Iterator[Line]:
    yield from (plain(note.uri) for note in result.memories)
    yield from _ending(len(result.memories), result.more, result.project)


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
        origin_of(note),
        minute(note.updated_at),
        note.version > 1 and f"version {note.version}",
        " ".join(f"#{tag}" for tag in note.tags),
    )
    yield ""
    yield plain(note.text.rstrip("\n"))
    if note.when:
        yield ""
        yield from (f"{dim('When')} {plain(cue)}" for cue in note.when)
    if note.references:
        yield ""
        yield from (f"{dim('See')} {plain(reference)}" for reference in note.references)


@view.register
def _read_note(note: ReadNote) -> Iterator[Line]:
    yield from _note(note)
    has_verdict = note.evidence or note.quotes or note.verdict != "untied"
    if has_verdict or note.warnings:
        yield ""
    if has_verdict:
        yield _verdict(note)
    yield from warning_lines(note.warnings)
    if note.ruling and note.ruling.correction:
        yield f"{dim('Proposed instead:')} {plain(note.ruling.correction)}"
    yield from (dim(f"Quotes {it.path}: {opening(it.text, 100)}") for it in note.quotes)
    yield from evidence_lines(note.evidence)
    diff = next((each.diff for each in note.changes if each.diff), None)
    if diff and not any(each.diff for each in note.evidence):
        yield from indented(diff_lines(diff.split("\n")))


def _verdict(note: ReadNote) -> str:
    said = f"Verdict: {note.verdict}"
    if ruling := note.ruling:
        reason = f": {opening(ruling.reason)}" if ruling.reason else ""
        said += f". {ruling.by} judged it {ruling.verdict} on {day(ruling.at)}{reason}"
    return dim(said)


def _unless_sound(note: JudgedNote) -> str:
    """The verdict, as a label, of a note that cannot be relied on."""
    return f"{warning(f'[{note.verdict}]')} " if note.verdict in ("unchecked", "false") else ""


@view.register
def _listed(result: Listed) -> Iterator[Line]:
    place = in_project(result.project)
    if result.unchecked:
        yield warning(f"Unchecked, and not listed: {result.unchecked:,}. See `threadnote check`.")
    if result.doubted and not result.total:
        yield f"No note is doubted{place}."
        return
    if not result.total:
        wider = " See every project with --all-projects." if result.project else ""
        advice = f'{wider} Add one with: threadnote remember "..."'
        yield Wording(f"No notes{place}.{advice}", f"No notes{place}.")
        return
    rows = table(
        [
            (
                note.id,
                dim(day(note.updated_at)),
                dim(opening(note.project or "global", 24)),
                dim(note.kind) if note.status == "active" else warning(note.status),
                _unless_sound(note) + plain(opening(note.title, 80)),
            )
            for note in result.memories
        ]
    )
    for note, row in zip(result.memories, rows, strict=True):
        title = f"{unstyled(_unless_sound(note))}{origin_prefix(note)}{opening(note.title, 100)}"
        yield Wording(row, plain(f"{note.uri} ({day(note.updated_at)}) {title}"))
    count = f"{len(result.memories):,} of {counted(result.total, 'note')}{place}."
    if offset := result.next_offset:
        yield Wording(
            dim(f"{count} For more: --offset {offset}"),
            f"{count} The rest was cut. List on with offset={offset}.",
        )
    else:
        yield dim(count)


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
