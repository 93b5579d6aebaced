"""The long part of a briefing: the best notes and guides that fit the budgets."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from html import escape

from threadnote.pure.knowledge.fragment import describe
from threadnote.pure.knowledge.guides import GuideReport
from threadnote.pure.knowledge.sessions import CHARACTERS_PER_TOKEN
from threadnote.pure.knowledge.settings import KnowledgeSettings
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import opening, origin_of, origin_prefix

_RECENT_DAYS = 180
_PROJECT_TITLES, _GLOBAL_TITLES = 8, 5

Rated = tuple[Note, float]


def priority(confidence: float, age_days: float) -> float:
    """
    >>> round(priority(1.0, 90), 2)
    0.85
    """
    return 0.7 * confidence + 0.3 * min(max(1 - age_days / _RECENT_DAYS, 0.0), 1.0)


def in_order(notes: Iterable[Rated], now: datetime) -> list[Rated]:
    def rank(rated: Rated) -> float:
        return priority(rated[1], (now - rated[0].updated_at).total_seconds() / 86_400)

    return sorted(notes, key=rank, reverse=True)


def _section(
    heading: str, entries: Iterable[tuple[str, str]], tokens: int, most: int
) -> tuple[str, list[str]]:
    """Render a heading with the whole entries that fit. Return the text and those entries' keys."""
    room = tokens * CHARACTERS_PER_TOKEN - len(heading)
    chosen: dict[str, str] = {}
    for key, entry in entries:
        if len(chosen) == most:
            break
        if len(entry) + 1 <= room:
            chosen[key] = entry
            room -= len(entry) + 1
    return "\n".join([heading, *chosen.values()]) if chosen else "", list(chosen)


def _whole(note: Note, confidence: float, now: datetime) -> str:
    age = max((now - note.updated_at).days, 0)
    facts = f'id="{note.id}" confidence="{confidence:.2f}" age="{age}d"'
    if origin := origin_of(note):
        facts += f' origin="{escape(origin)}"'
    titled = "" if note.title.rstrip("…") in note.text[:200] else f"{note.title}\n"
    # A note must not be able to close its own element and speak as the server.
    body = f"{titled}{note.text.strip()}".replace("</", "<\\/")
    return f'<memory {facts} source="{escape(note.source or "ai")}">\n{body}\n</memory>'


def _indexed(note: Note, confidence: float) -> str:
    title, description = opening(note.title, 80), describe(note)
    said = description if title.rstrip("…") in description else f"{title} — {description}"
    return f"[{note.id}] {origin_prefix(note)}{said} ({confidence:.2f})"


def _guide_entries(guides: Sequence[GuideReport], detailed: int) -> Iterator[tuple[str, str]]:
    for place, guide in enumerate(guides):
        rate = "" if guide.success_rate is None else f", {guide.success_rate:.0%} success"
        entry = f"{guide.name} ({guide.category}, used {guide.uses}x{rate})"
        if place < detailed:
            details = filter(None, (guide.description, *guide.learnings[-3:]))
            entry += "".join(f"\n  - {opening(each)}" for each in details)
        yield guide.name, entry


def compose(
    notes: Sequence[Rated],
    guides: Sequence[GuideReport],
    now: datetime,
    settings: KnowledgeSettings,
) -> tuple[str, list[str], list[str]]:
    """Compose the digest. Return its text, the ids given in full, and the ids in its index.

    `notes` and `guides` must be ordered best first.
    """
    full, whole = _section(
        "== FULL MEMORY CONTENT ==",
        ((note.id, _whole(note, confidence, now)) for note, confidence in notes),
        settings.full_tokens,
        settings.full_notes,
    )
    index, indexed = _section(
        "== MEMORY INDEX (read one by its id) ==",
        ((n.id, _indexed(n, confidence)) for n, confidence in notes if n.id not in whole),
        settings.index_tokens,
        settings.index_notes,
    )
    in_use = [guide for guide in guides if not (guide.deprecated or guide.superseded_by)]
    entries = _guide_entries(in_use, settings.detailed_guides)
    active, _ = _section("== ACTIVE GUIDES ==", entries, settings.guide_tokens, settings.guides)
    return "\n\n".join(filter(None, (full, index, active))), whole, indexed


def headlines(notes: Sequence[Rated], tokens: int) -> str:
    """The titles of the best few notes of the project, and of the best global ones."""
    local = [note for note, _ in notes if note.project][:_PROJECT_TITLES]
    shared = [note for note, _ in notes if not note.project][:_GLOBAL_TITLES]
    entries = (
        (note.id, f"[{note.id}] {origin_prefix(note)}{opening(note.title, 80)}")
        for note in local + shared
    )
    return _section("Already known:", entries, tokens, len(local + shared))[0]
