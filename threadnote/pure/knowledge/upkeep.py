"""Deriving upkeep suggestions and a health score from a survey of notes and guides."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from hashlib import blake2b
from itertools import pairwise
from shlex import quote
from typing import Literal, TypeAlias

from attrs import frozen

from threadnote.pure.knowledge.guides import Guide, is_weak
from threadnote.pure.links.links import Link, topic_words
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Blame, Problem
from threadnote.pure.search.similarity import SIMILAR, similarity
from threadnote.pure.trust.standing import Standing, is_unused

SuggestionKind: TypeAlias = Literal[
    "weak_guide", "recurring", "duplicate", "distil", "stale", "orphan", "session"
]
Priority: TypeAlias = Literal["high", "medium", "low"]
Answer: TypeAlias = Literal["offered", "accepted", "dismissed"]

HUB_LINKS = 5

_DISTIL_READS = 5
_RECURRING = 3
_ORPHAN_DAYS = 7
_MOST_NAMED = 8


@frozen(kw_only=True)
class Suggestion:
    """One piece of upkeep that could be done, with the command (`action`) that would do it.

    Its `id` is derived from its subject, so once answered it is never offered again.
    """

    id: int
    kind: SuggestionKind
    priority: Priority
    message: str
    action: str = ""
    notes: tuple[str, ...] = ()
    guide: str | None = None
    session: str | None = None
    project: str | None = None
    status: Answer = "offered"


@frozen
class SuggestionNotFound(Problem):
    code = "suggestion_not_found"
    blame = Blame.MISSING

    id: int

    @property
    def message(self) -> str:
        return f"No suggestion has the id {self.id}. List the suggestions again."


@frozen(kw_only=True)
class Survey:
    """A set of judged notes at one moment, with what connects them. Every mapping is by note id.

    The confidence in `standings` already allows for doubt. `distilled` notes are in a guide, and
    `contradicted` ones are on either side of a conflict.
    """

    now: datetime
    notes: Mapping[str, Note]
    standings: Mapping[str, Standing]
    doubted: frozenset[str]
    links: Mapping[str, Sequence[Link]]
    distilled: frozenset[str]
    contradicted: frozenset[str]


def suggestion_id(kind: SuggestionKind, subject: str) -> int:
    """Derive a suggestion's id: small enough to be exact in JSON, large enough not to collide."""
    return 10**9 + int.from_bytes(blake2b(f"{kind}\t{subject}".encode(), digest_size=5).digest())


def unused(survey: Survey) -> list[Note]:
    notes = survey.notes.values()
    return [note for note in notes if is_unused(survey.standings[note.id], note, survey.now)]


def isolated(survey: Survey) -> list[Note]:
    tied = survey.links.keys() | survey.distilled | survey.contradicted
    return [note for note in survey.notes.values() if note.id not in tied]


def _fit_for_a_guide(survey: Survey) -> list[Note]:
    """List the notes that are in no guide yet and are not doubted.

    A guide would repeat a doubted note's text without its warning.
    """
    excluded = survey.distilled | survey.doubted
    return [note for note in survey.notes.values() if note.id not in excluded]


def to_distil(survey: Survey) -> list[Note]:
    """List the patterns, lessons and often-read notes that could be distilled into a guide."""
    return [
        note
        for note in _fit_for_a_guide(survey)
        if note.type in ("pattern", "lesson") or survey.standings[note.id].reads >= _DISTIL_READS
    ]


def duplicates(survey: Survey) -> list[tuple[Note, Note, float]]:
    """Pairs that say much the same, found among notes that are linked or share a rare word.

    Doubted and contradicted notes are left out, since merging would hide what is wrong with them.
    """
    unsettled = survey.doubted | survey.contradicted
    pairs = {tuple(sorted((x.source, x.target))) for links in survey.links.values() for x in links}
    for ids in _sharing_a_word(list(survey.notes.values())).values():
        if len(ids) <= _MOST_NAMED:
            pairs.update(tuple(sorted(pair)) for pair in pairwise(ids))
    found = []
    for ids_of_pair in sorted(pairs):
        one, other = (survey.notes.get(note_id) for note_id in ids_of_pair)
        if one and other and one.project == other.project:
            overlap = similarity(one.text, other.text)
            if overlap >= SIMILAR and unsettled.isdisjoint(ids_of_pair):
                found.append((one, other, round(overlap, 2)))
    return found


def _sharing_a_word(notes: Sequence[Note]) -> dict[str, list[str]]:
    holders: dict[str, list[str]] = {}
    for note in notes:
        for word in sorted(topic_words(note.text[:300])):
            holders.setdefault(word, []).append(note.id)
    return holders


def recurring(survey: Survey) -> dict[str, list[str]]:
    """Map each word shared by several lessons, patterns or warnings to those notes' ids."""
    types = ("pattern", "lesson", "warning")
    learned = [note for note in _fit_for_a_guide(survey) if note.type in types]
    themes: dict[str, list[str]] = {}
    covered: set[str] = set()
    by_reach = sorted(_sharing_a_word(learned).items(), key=lambda x: (-len(x[1]), -len(x[0]), x))
    for word, ids in by_reach:
        if word not in _NO_THEME and word.isalpha() and len(set(ids) - covered) >= _RECURRING:
            themes[word] = ids
            covered.update(ids)
    return themes


_NO_THEME = frozenset(
    {"always", "never", "use", "using", "run", "avoid", "keep", "make", "need", "needs", "first"}
    | {"context", "rules", "lesson", "pattern", "warning", "instead", "every", "without"}
)


def for_weak_guide(guide: Guide) -> Suggestion:
    outcomes = guide.successes + guide.failures
    return Suggestion(
        id=suggestion_id("weak_guide", guide.name),
        kind="weak_guide",
        priority="high",
        message=f"The guide {guide.name!r} failed {guide.failures} times in {outcomes}. Revise it.",
        action=f"threadnote guide update {quote(guide.name)} --add-pitfall TEXT",
        guide=guide.name,
    )


def suggest(survey: Survey, guides: Sequence[Guide]) -> Iterator[Suggestion]:
    """Every suggestion, the most pressing kinds first."""
    yield from (for_weak_guide(guide) for guide in guides if is_weak(guide))
    for word, ids in recurring(survey).items():
        first = survey.notes[ids[0]]
        yield Suggestion(
            id=suggestion_id("recurring", word),
            kind="recurring",
            priority="high",
            message=f"{len(ids)} lessons, patterns or warnings mention {word!r}. Distil them.",
            action=f"threadnote guide distil {first.id} {quote(word)}",
            notes=tuple(ids[:_MOST_NAMED]),
            project=first.project,
        )
    for one, other, _ in duplicates(survey):
        says = f"says much the same as {opening(other.title, 60)!r}. Merge them."
        yield _about("duplicate", "medium", says, f"merge {one.id} {other.id}", one, other)
    for note in to_distil(survey):
        reads = survey.standings[note.id].reads
        why = f"was read {reads} times" if reads >= _DISTIL_READS else f"is a {note.type}"
        says = f"{why}, and is in no guide."
        yield _about("distil", "medium", says, f"guide distil {note.id} GUIDE", note)
    stale = {note.id: note for note in unused(survey)}
    for note in stale.values():
        says = f"lies unused, at confidence {survey.standings[note.id].confidence:.2f}."
        yield _about("stale", "low", says, f"archive {note.id}", note)
    for note in isolated(survey):
        settled = (survey.now - note.created_at).days >= _ORPHAN_DAYS
        if settled and note.id not in stale and not survey.standings[note.id].reads:
            says = "is linked with nothing, and was never read."
            yield _about("orphan", "low", says, f"relate {note.id} OTHER", note)


def _about(
    kind: SuggestionKind, priority: Priority, says: str, command: str, *notes: Note
) -> Suggestion:
    ids = tuple(note.id for note in notes)
    return Suggestion(
        id=suggestion_id(kind, " ".join(ids)),
        kind=kind,
        priority=priority,
        message=f"{opening(notes[0].title, 60)!r} {says}",
        action=f"threadnote {command}",
        notes=ids,
        project=notes[0].project,
    )


@frozen(kw_only=True)
class Health:
    """The health of a set of notes: a `score`, which is the weighted mean of the known parts.

    Each runs from 0 to 1. `confidence` is the notes' mean. `soundness` is the share that are not
    doubted, unused or contradicted, and `use` the share that are read or linked.
    `success` is the share of finished work sessions that succeeded, a partial one counting half.
    """

    score: float | None
    confidence: float | None
    soundness: float | None
    use: float | None
    success: float | None


_WEIGHTS = {"confidence": 0.35, "soundness": 0.35, "use": 0.15, "success": 0.15}


def health_of(survey: Survey, outcomes: Mapping[str, int]) -> Health:
    """Score the surveyed notes. `outcomes` counts work sessions by how they ended."""

    def share(part: float, whole: int) -> float | None:
        return round(part / whole, 2) if whole else None

    count = len(survey.notes)
    unsound = {note.id for note in unused(survey)} | survey.doubted
    unsound |= survey.contradicted & survey.notes.keys()
    unread = sum(not survey.standings[note.id].reads for note in isolated(survey))
    success, partial, failure = (outcomes.get(x, 0) for x in ("success", "partial", "failure"))
    parts = {
        "confidence": share(sum(each.confidence for each in survey.standings.values()), count),
        "soundness": share(count - len(unsound), count),
        "use": share(count - unread, count),
        "success": share(success + partial / 2, success + partial + failure),
    }
    known = [(_WEIGHTS[name], part) for name, part in parts.items() if part is not None]
    score = sum(w * part for w, part in known) / sum(w for w, _ in known) if known else None
    return Health(score=None if score is None else round(score, 2), **parts)
