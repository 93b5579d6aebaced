"""Converting Lemma's rows to our records. A row that cannot be imported raises Unusable."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, get_args

from attrs import evolve

from threadnote.pure.knowledge.guides import DEFAULT_CATEGORY, Guide, guide_name, joined
from threadnote.pure.knowledge.lemma_rows import Row, Unusable, project_name
from threadnote.pure.knowledge.sessions import Attempt, AttemptOutcome, Ending, WorkSession
from threadnote.pure.memory import limits
from threadnote.pure.memory.draft import Draft, tidy_name
from threadnote.pure.memory.note import NoteType
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.trust.standing import FLOOR, PENALTY, Standing

_KEPT_AS_THEY_ARE = ("quality_score", "refinement_count", "last_refined", "task_type", "heat")


def note_id(row: Row) -> str:
    """Choose a note's id: Lemma's own if it is valid here, so that references keep working."""
    given = (row.text("legacy_id") or "").strip()
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,79}", given):
        return given
    mark = given or f"{row.text('created_at')}\t{row.text('id') or row.text('fragment')}"
    return f"lemma_{short_hash(mark)}{short_hash(mark[::-1])}"


def _content(row: Row) -> dict[str, Any]:
    return {
        "text": row.required("fragment"),
        "title": (row.text("title") or "")[: limits.MAX_TITLE] or None,
        "description": (row.text("description") or "")[: limits.MAX_DESCRIPTION] or None,
        "type": row.choice("type", get_args(NoteType)),
    }


def drafts_of(
    row: Row, history: Sequence[Row], evidence: Sequence[Row], now: datetime
) -> list[Draft]:
    """Build a draft of each version of a fragment, oldest first.

    A history row holds the content that the fragment had until the row's date.
    """
    born = row.time("created_at") or now
    kept: dict[str, Any] = {name: text for name in _KEPT_AS_THEY_ARE if (text := row.text(name))}
    cited = [{n: each.text(n) for n in ("file_path", "symbol", "snippet")} for each in evidence]
    retired = row.text("invalidated_at") or row.text("archived_at")
    old_id = row.text("legacy_id")
    latest = Draft(
        **_content(row),
        id=note_id(row),
        aliases=(old_id,) if old_id and old_id != note_id(row) else None,
        project=project_name(row.text("project")),
        source=(row.text("source") or "ai")[: limits.MAX_NAME],
        status="archived" if retired else "active",
        created_at=born,
        references=joined(
            "::".join(filter(None, (each["file_path"], each["symbol"])))[: limits.MAX_REF]
            for each in cited
        )[: limits.MAX_LIST],
        extra={"lemma": kept | ({"evidence": cited} if cited else {})} if kept or cited else None,
    )
    drafts, since = [], born
    for past in (each for each in history if each.text("fragment")):
        drafts.append(evolve(latest, **_content(past), status="active", updated_at=since))
        since = max(since, past.time("changed_at") or since)
    return [*drafts, evolve(latest, updated_at=since)]


def standing_of(row: Row, feedback: Sequence[Row], now: datetime) -> Standing:
    """Convert a fragment's confidence, use and feedback to a standing.

    Lemma stores only a confidence, so a shortfall counts as stated doubt only as far as negative
    feedback explains it, unless the confidence is at the floor.
    """
    confidence = row.number("confidence", 1.0, most=1)
    logged = sum(each.flag("useful") for each in feedback)
    counts = (row.count("negative_feedback"), row.count("negative_hits"), len(feedback) - logged)
    put_away = confidence <= FLOOR
    return Standing(
        confidence=confidence,
        as_of=now,
        doubt=round(min(1 - confidence, 1 if put_away else PENALTY * max(counts)), 4),
        reads=row.count("access_count"),
        last_read=row.time("last_accessed_at"),
        useful=max(row.count("positive_feedback"), logged),
        unhelpful=max(counts),
        contexts=joined(row.texts("context_tags"), (x.text("context") or "" for x in feedback)),
    )


def guide_of(row: Row, contexts: Sequence[Row], learnings: Sequence[Row], now: datetime) -> Guide:
    if not (name := guide_name(row.required("guide"))):
        raise Unusable("has no guide")
    manual = [row.text("description") or ""]
    for part in ("mission", "protocol"):
        if (text := row.text(part)) and text not in manual[0]:
            manual.append(f"### {part.title()}\n{text}")
    born = row.time("created_at") or now
    return Guide(
        name=name,
        category=guide_name(row.text("category") or DEFAULT_CATEGORY),
        description="\n\n".join(joined(manual)),
        contexts=joined(row.texts("contexts"), (x.text("context") or "" for x in contexts)),
        learnings=joined(row.texts("learnings"), (x.text("learning") or "" for x in learnings)),
        anti_patterns=joined(row.texts("anti_patterns")),
        pitfalls=joined(row.texts("pitfalls")),
        depends_on=joined(map(guide_name, row.texts("depends_on"))),
        enables=joined(map(guide_name, row.texts("enables"))),
        deprecated=row.flag("deprecated"),
        superseded_by=guide_name(row.text("superseded_by") or "") or None,
        uses=row.count("usage_count"),
        successes=row.count("success_count"),
        failures=row.count("failure_count"),
        last_used=row.time("last_used_at"),
        created_at=born,
        updated_at=row.time("updated_at") or born,
    )


def session_of(row: Row, guides: Sequence[str], now: datetime, *, virtual: bool) -> WorkSession:
    """Convert a session. One that was still open is marked abandoned, as no agent will end it."""
    started = row.time("started_at") or now
    if isinstance(row.fields.get("tool_calls"), list):
        calls = Counter(each.text("tool") or "unknown" for each in row.rows("tool_calls"))
    else:
        calls = +Counter(unknown=row.count("tool_calls"))
    unfinished = not virtual and row.text("status") != "completed"
    return WorkSession(
        id=tidy_name(row.required("id")),
        agent="lemma",
        started_at=started,
        ended_at=row.time("ended_at") or started,
        project=project_name(row.text("project")),
        virtual=virtual,
        task_type=(row.text("task_type") or "").strip().lower() or None,
        technologies=joined(row.texts("technologies")),
        initial_approach=row.text("initial_approach"),
        final_approach=row.text("final_approach"),
        outcome=row.choice("outcome", get_args(Ending)) or ("abandoned" if unfinished else None),
        lessons=joined(row.texts("lessons")),
        guides=joined(guides, map(guide_name, row.texts("guides_used"))),
        tool_calls=dict(calls),
    )


def attempt_of(row: Row, session: WorkSession, note: str | None) -> Attempt:
    outcome: AttemptOutcome | None = row.choice("outcome", get_args(AttemptOutcome))
    if outcome is None:
        raise Unusable("has no outcome of rejected, partial or promising")
    return Attempt(
        session=session.id,
        number=row.count("seq"),
        approach=row.required("approach"),
        outcome=outcome,
        at=row.time("created_at") or session.started_at,
        task_type=session.task_type,
        project=session.project,
        critique=row.text("critique"),
        rationale=row.text("rationale"),
        note=note,
        confidence=row.number("confidence", 0.5, most=1),
    )
