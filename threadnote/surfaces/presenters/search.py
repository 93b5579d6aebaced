"""Presents search results."""

import re
from collections.abc import Iterator
from difflib import unified_diff
from shutil import get_terminal_size
from textwrap import wrap

from threadnote.operations.flows.forget import FolderForgotten
from threadnote.operations.flows.read import Listed, ReadNote, Revisions
from threadnote.operations.search.folders import Globbed, Grepped
from threadnote.operations.search.reports import Embeddings, Evaluation
from threadnote.operations.search.request import Recalled
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.revision import default_title
from threadnote.pure.memory.summary import opening
from threadnote.pure.search.hits import Hit
from threadnote.pure.search.segment import opens_with
from threadnote.surfaces.presenters.lines import (
    bad,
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
    view,
    warning,
)

# Prose that was wrapped at another width is joined up again. Lists and code keep their lines.
_WRAPPED_PROSE = re.compile(r"(?m)^(\S.{59,})\n(?=[^\s*#|>$\d-])")
_LEVEL_STYLES = {"high": good, "medium": plain, "low": warning, "no_answer": bad}


@view.register
def _recalled(result: Recalled) -> Iterator[str]:
    yield from map(warning, result.warnings)
    if result.message:
        yield plain(result.message)
        return
    sure = result.confidence
    level = "No answer" if sure.level == "no_answer" else f"{sure.level.title()} confidence"
    yield f"{_LEVEL_STYLES[sure.level](level)} {dim(f'({sure.score:.2f}): {sure.reason}')}"
    for rank, hit in enumerate(result.results, start=1):
        first, *rest = _hit(hit)
        yield ""
        yield f"{rank:>2}. {first}"
        yield from indented(rest, by=4)


def _hit(hit: Hit) -> Iterator[str]:
    if not opens_with(hit.excerpt, hit.title):
        yield bold(hit.title)
    width = max(min(get_terminal_size().columns, 100) - 4, 20)
    for line in filter(str.strip, _WRAPPED_PROSE.sub(r"\1 ", plain(hit.excerpt)).splitlines()):
        yield from wrap(line, width, break_on_hyphens=False, break_long_words=False)
    if hit.cites:
        yield dim(f"Cites {', '.join(hit.cites)}")
    yield from (warning(f"! {text}") for text in hit.warnings)
    yield facts(
        hit.id,
        hit.external_id,
        day(hit.date),
        hit.project or "global",
        hit.topic,
        hit.kind != "durable" and hit.kind,
        " ".join(f"#{tag}" for tag in hit.tags),
        hit.evidence_state != "none" and hit.evidence_state,
        f"score {hit.score:.2f}",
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


def _ending(count: int, more: bool, project: str | None) -> Iterator[str]:
    if more:
        yield dim(f"The first {count:,}. For more, raise --limit.")
    elif not count:
        yield f"No match{in_project(project)}." + " Try --all-projects." * bool(project)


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
def _listed(result: Listed) -> Iterator[str]:
    place = in_project(result.project)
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
