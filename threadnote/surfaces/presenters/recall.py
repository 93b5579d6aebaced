"""Presents recalled notes: wrapped for a terminal, and in full or in few words for an agent.

Every token costs an agent, so its layouts are separate functions rather than `Wording`s.
"""

import re
from collections.abc import Iterator
from shutil import get_terminal_size
from textwrap import wrap

from threadnote.operations.search.request import Recalled
from threadnote.pure.handoff.resume import resumed_subject
from threadnote.pure.memory.summary import JudgedNote, opening, origin_prefix
from threadnote.pure.search.hits import Hit
from threadnote.pure.search.segment import opens_with
from threadnote.surfaces.presenters.lines import (
    bad,
    bold,
    day,
    diff_lines,
    dim,
    facts,
    good,
    indented,
    plain,
    view,
    warning,
)

# Prose that was wrapped at another width is joined up again. Lists and code keep their lines.
_WRAPPED_PROSE = re.compile(r"(?m)^(\S.{59,})\n(?=[^\s*#|>$\d-])")
_LEVEL_STYLES = {"high": good, "medium": plain, "low": warning, "no_answer": bad}

MOST_TAGS = 10
# In few words, up to three hits get an excerpt: those that score within a tenth of the best.
_MOST_LEADING = 3
_NEAR_FIRST = 0.9
_SETTLE = "Check a note with a warning against the code, then call settle_context."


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
    if hit.verdict == "unchecked" and hit.changed_lines:
        yield from indented(diff_lines(hit.changed_lines.split("\n")))
    yield facts(
        hit.id,
        hit.external_id,
        day(hit.date),
        hit.project or "global",
        hit.topic,
        hit.kind != "durable" and hit.kind,
        " ".join(f"#{tag}" for tag in hit.tags),
        _is_unsettled(hit) and hit.verdict,
        hit.evidence_state != "none" and hit.evidence_state,
        f"score {hit.score:.2f}",
    )


def in_full(result: Recalled, shown: int) -> str:
    """The first `shown` hits for an agent, each with its excerpt, citations and warnings."""
    confidence = result.confidence
    heading = f"Confidence {confidence.level} ({confidence.score:.2f}): {confidence.reason}"
    parts = [_with_tool_arguments(result.message) if result.message else heading]
    parts += [_hit_text(rank, hit) for rank, hit in enumerate(result.results[:shown], 1)]
    if cut := len(result.results) - shown:
        parts.append(f"{cut} weaker hits were cut. Narrow the query, or page with list_context.")
    parts += _warnings(result)
    if any(map(_is_unsettled, result.results)):
        parts.append(_SETTLE)
    return "\n\n".join(parts)


def _hit_text(rank: int, hit: Hit) -> str:
    state = [] if hit.evidence_state == "none" else [f"evidence {hit.evidence_state}"]
    about = ", ".join([f"score {hit.score:.2f}", hit.kind, *state])
    cites = [f"Cites: {', '.join(hit.cites[:MOST_TAGS])}"] if hit.cites else []
    return "\n".join(
        [
            f"{rank}. {origin_prefix(hit)}{hit.uri} ({about})",
            *_title_and_excerpt(hit),
            *cites,
            *_doubts(hit),
        ]
    )


def _title_and_excerpt(hit: Hit) -> list[str]:
    # A default title is the start of the text, so it would only repeat the excerpt.
    return [hit.excerpt] if hit.title.rstrip("…")[:40] in hit.excerpt else [hit.title, hit.excerpt]


def _is_unsettled(hit: JudgedNote) -> bool:
    return hit.verdict in ("unchecked", "false")


def _doubts(hit: JudgedNote) -> list[str]:
    """A hit's warnings and, if it is unchecked, the changed lines by which to judge it."""
    if hit.verdict != "unchecked":
        return _warnings(hit)
    changed = hit.changed_lines.split("\n") if hit.changed_lines else []
    return [*(f"Warning, unchecked: {it}" for it in hit.warnings), *(f"  {it}" for it in changed)]


def _warnings(hit: JudgedNote | Recalled) -> list[str]:
    return [f"Warning: {warning}" for warning in hit.warnings]


def in_few_words(result: Recalled) -> str:
    """The best hits with their excerpts, and only the titles of the rest."""
    hits = result.results
    if not hits:
        return "\n".join([_with_tool_arguments(result.message or ""), *_warnings(result)])
    if hits[0].kind == "handoff" and resumed_subject(result.query) is not None:
        hits = hits[:1]
    leading = [hit for hit in hits[:_MOST_LEADING] if hit.score >= _NEAR_FIRST * hits[0].score]
    lines = [f"Confidence {result.confidence.level} ({result.confidence.score:.2f})."]
    for hit in leading:
        lines += [
            f"\n{origin_prefix(hit)}{hit.id} ({hit.date.date()})",
            *_title_and_excerpt(hit),
            *_doubts(hit),
        ]
    if weaker := hits[len(leading) :]:
        lines.append("\nWeaker; read_context has their text:")
    for hit in weaker:
        lines += [f"- {origin_prefix(hit)}{hit.id} {opening(hit.title, 100)}", *_doubts(hit)[:1]]
    if any(map(_is_unsettled, hits)):
        lines.append(_SETTLE)
    return "\n".join([*lines, *_warnings(result)])


def _with_tool_arguments(message: str) -> str:
    return message.replace("--all-projects", "allProjects").replace("--threshold ", "threshold=")
