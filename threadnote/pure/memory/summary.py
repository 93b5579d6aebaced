"""Summaries of a note and of how far it can be trusted. Results that show notes build on these."""

import re
from datetime import datetime
from typing import Any, NamedTuple

from attrs import frozen

from threadnote.pure.code.assessment import NO_EVIDENCE, Assessment, CodeEvidence
from threadnote.pure.code.baseline import key_of
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.memory.note import EvidenceState, Kind, Note, Status, Verdict

DOUBTED = 0.5

# The source of an imported note that named none.
IMPORTED = "import"

_EXCERPT_LENGTH = 200
_CHANGED_LINES = 8
_TEAM = re.compile(r"/memories/shared/([^/]+)/")


class Judgement(NamedTuple):
    """How far a note can be trusted. `reason` is the main cause of its `doubt`.

    `ruling` is the verdict that somebody gave on the current state of the note's code.
    `is_disputed` means that a person, a reader or a newer note doubts it, whatever its code says.
    """

    doubt: float = 0.0
    warnings: tuple[str, ...] = ()
    reason: str = ""
    evidence_state: EvidenceState = "none"
    code: CodeEvidence = NO_EVIDENCE
    verdict: Verdict = "untied"
    ruling: Ruling | None = None
    is_disputed: bool = False

    @property
    def changed_lines(self) -> str | None:
        """The few lines that have changed under a note that is not sound, as a diff."""
        if self.is_sound:
            return None
        diffs = [*(it.diff for it in self.code.changes), *(it.diff for it in self.evidence)]
        diff = next(filter(None, diffs), "")
        changed = [line for line in diff.split("\n") if line.startswith(("+", "-"))]
        removed = [line for line in changed if line[0] == "-"][: _CHANGED_LINES // 2]
        added = [line for line in changed if line[0] == "+"][: _CHANGED_LINES // 2]
        return "\n".join(f"{it[0]} {opening(it[1:], 160)}" for it in (*removed, *added)) or None

    @property
    def evidence(self) -> tuple[Assessment, ...]:
        return self.code.citations

    @property
    def doubted(self) -> bool:
        return self.doubt >= DOUBTED

    @property
    def is_sound(self) -> bool:
        """Whether the note can be relied on without a look at the code."""
        return self.verdict in ("holds", "untied")


SOUND = Judgement()


@frozen(kw_only=True)
class Summary:
    id: str
    uri: str
    external_id: str | None
    title: str
    excerpt: str
    project: str | None
    topic: str | None
    kind: Kind
    status: Status
    tags: tuple[str, ...]
    created_at: datetime
    updated_at: datetime
    version: int = 1


@frozen(kw_only=True)
class JudgedNote(Summary):
    """A note's summary, with how far the note can be trusted.

    `doubt` is the chance that the note is now false. From 0.5 it is doubted.

    `verdict` is holds (its code is as it was when it was last known true), unchecked (that has
    changed or could not be examined, and nobody has looked), false, or untied (it rests on no
    code). `changed_lines` show what changed, and `ruling` who has judged that code and why.
    `origin` says whose words it has, unless they are the user's or their agent's.
    """

    doubt: float
    verdict: Verdict = "untied"
    warnings: tuple[str, ...]
    evidence_state: EvidenceState
    origin: str | None = None
    changed_lines: str | None = None
    ruling: Ruling | None = None


def origin_of(note: Note) -> str | None:
    if team := _TEAM.search(note.uri):
        return f"team {team[1]}"
    if "://resources/" in note.uri:
        return "seeded from git history" if note.source == "git" else "seeded from a file"
    is_imported = note.source == IMPORTED or note.authority == "external"
    return "imported" if is_imported and note.authority != "user_approved" else None


def origin_prefix(note: "JudgedNote | Note") -> str:
    """The origin prefix, such as `[imported] `, that an agent sees before a note's text."""
    origin = origin_of(note) if isinstance(note, Note) else note.origin
    return f"[{origin}] " if origin else ""


def judged_fingerprint(note: Note, judgement: Judgement) -> str:
    """A fingerprint of a note's text and of the code that it was judged against."""
    return key_of(note)[:8] + judgement.code.seen[:8]


def opening(text: str, length: int = _EXCERPT_LENGTH) -> str:
    """The start of a text on one line, with an ellipsis where it was cut.

    >>> opening("One two\\nthree four", 12)
    'One two thr…'
    """
    text = text.strip()
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length and len(text) <= length * 4 else line[: length - 1] + "…"


def summarise(note: Note) -> Summary:
    return Summary(**_fields(note, opening(note.text)))


def judged_fields(note: Note, judgement: Judgement, excerpt: str | None = None) -> dict[str, Any]:
    """The arguments of a `JudgedNote`, for it and for the views that extend it."""
    return _fields(note, opening(note.text) if excerpt is None else excerpt) | {
        "origin": origin_of(note),
        "doubt": judgement.doubt,
        "verdict": judgement.verdict,
        "changed_lines": judgement.changed_lines,
        "ruling": judgement.ruling,
        "warnings": judgement.warnings,
        "evidence_state": judgement.evidence_state,
    }


def _fields(note: Note, excerpt: str) -> dict[str, Any]:
    return {
        "id": note.id,
        "uri": note.uri,
        "external_id": note.external_id,
        "title": note.title,
        "excerpt": excerpt,
        "project": note.project,
        "topic": note.topic,
        "kind": note.kind,
        "status": note.status,
        "tags": note.tags,
        "created_at": note.created_at,
        "updated_at": note.updated_at,
        "version": note.version,
    }
