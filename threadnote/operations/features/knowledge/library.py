"""library and audit: the store laid out for review, and checked for broken references."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Literal, TypeAlias, TypeVar

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge import guide_records, session_records
from threadnote.operations.features.knowledge.suggestions import offer, unanswered
from threadnote.operations.features.knowledge.survey import fragments_of, sample, survey
from threadnote.operations.notes import links as records
from threadnote.operations.notes import scope
from threadnote.operations.notes.standings import STANDINGS
from threadnote.operations.notes.usage import write_if_free
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge import upkeep
from threadnote.pure.knowledge.fragment import Fragment
from threadnote.pure.knowledge.guides import GuideReport, is_weak
from threadnote.pure.knowledge.upkeep import Suggestion, Survey
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Outcome
from threadnote.pure.paging import next_offset
from threadnote.pure.shape import Spec

T = TypeVar("T")
Focus: TypeAlias = Literal["full", "stale", "duplicates", "orphans", "distill", "guides"]

_MOST_LISTED = 50
_MOST_SUGGESTED = 10
_MOST_ISSUES = 100
_KINDS_IN_FOCUS = {
    "stale": ("stale",),
    "duplicates": ("duplicate",),
    "orphans": ("orphan",),
    "distill": ("distil", "recurring"),
    "guides": ("weak_guide",),
}


@frozen(kw_only=True)
class Review(scope.Paged):
    focus: Annotated[Focus, Spec("Only the notes that need this sort of care.")] = "full"


@frozen
class SimilarPair:
    one: str
    other: str
    overlap: float


@frozen(kw_only=True)
class Signals:
    """The notes and guides that need care, at most 50 of each sort. `counts` has the totals."""

    doubted: tuple[str, ...]
    stale: tuple[str, ...]
    similar: tuple[SimilarPair, ...]
    to_distil: tuple[str, ...]
    isolated: tuple[str, ...]
    hubs: tuple[str, ...]
    contradicted: tuple[str, ...]
    weak_guides: tuple[str, ...]
    counts: Mapping[str, int]


@frozen(kw_only=True)
class Library:
    """An overview of the store: one page of `notes`, and statistics on the `examined` notes."""

    project: str | None
    focus: Focus
    notes: tuple[Fragment, ...]
    total: int
    next_offset: int | None
    examined: int
    guides: tuple[GuideReport, ...]
    links: Mapping[str, int]
    signals: Signals
    suggestions: tuple[Suggestion, ...]


@operation(Review, "reads")
@fallible
async def library(ok: Ok[StoreProblem], env: Env, request: Review) -> Library:
    """Lay out notes, guides, links and what needs care, for a review of the whole store.

    $ threadnote library --focus stale
    """
    now, start, end = env.time.now(), request.offset, request.offset + request.limit

    def chosen(tx: Transaction, project: str | None) -> tuple[list[Note], list[Note]]:
        selection = scope.active_in(project)
        page = tx.notes.newest(selection, request.limit, start) if request.focus == "full" else []
        return page, sample(tx, selection)

    newest, sampled = ok(await scope.read_in(env, request, chosen))
    seen = ok(await survey(env, [*newest, *sampled], request))

    def snapshot(tx: Transaction, project: str | None) -> tuple[list[Note], Library]:
        selection, guides = scope.active_in(project), guide_records.all_reports(tx)
        focused = _in_focus(seen, request.focus)
        total = tx.notes.count(selection) if request.focus == "full" else len(focused)
        page = newest or focused[start:end]
        links = {link.key: link.type for found in seen.links.values() for link in found}
        kinds = _KINDS_IN_FOCUS.get(request.focus)
        advice = [each for each in upkeep.suggest(seen, guides) if not kinds or each.kind in kinds]
        return page, Library(
            project=project,
            focus=request.focus,
            notes=(),
            total=total,
            next_offset=next_offset(start, len(page), total),
            examined=len(seen.notes),
            guides=tuple(guides[:_MOST_LISTED]) if request.focus in ("full", "guides") else (),
            links=dict(Counter[str](links.values())),
            signals=_signals(seen, guides),
            suggestions=unanswered(tx, advice)[:_MOST_SUGGESTED],
        )

    page, read = ok(await scope.read_in(env, request, snapshot))
    if read.suggestions:
        await write_if_free(env, lambda tx: offer(tx, read.suggestions, now))
    return evolve(read, notes=ok(await fragments_of(env, page, request)))


def _in_focus(seen: Survey, focus: Focus) -> list[Note]:
    if focus == "duplicates":
        pairs = upkeep.duplicates(seen)
        return list({note.id: note for one, other, _ in pairs for note in (one, other)}.values())
    finders = {"stale": upkeep.unused, "orphans": upkeep.isolated, "distill": upkeep.to_distil}
    return finders[focus](seen) if focus in finders else []


def _signals(seen: Survey, guides: Iterable[GuideReport]) -> Signals:
    similar = [SimilarPair(a.id, b.id, overlap) for a, b, overlap in upkeep.duplicates(seen)]
    named = {
        "doubted": [note_id for note_id in seen.notes if note_id in seen.doubted],
        "stale": [note.id for note in upkeep.unused(seen)],
        "to_distil": [note.id for note in upkeep.to_distil(seen)],
        "isolated": [note.id for note in upkeep.isolated(seen)],
        "hubs": [x for x in seen.notes if len(seen.links.get(x, ())) >= upkeep.HUB_LINKS],
        "contradicted": [note_id for note_id in seen.notes if note_id in seen.contradicted],
        "weak_guides": [guide.name for guide in guides if is_weak(guide)],
    }
    return Signals(
        **{sort: tuple(found[:_MOST_LISTED]) for sort, found in named.items()},
        similar=tuple(similar[:_MOST_LISTED]),
        counts={"similar": len(similar), **{sort: len(found) for sort, found in named.items()}},
    )


@frozen
class Audit:
    pass


@frozen(kw_only=True)
class Audited:
    """The result of an audit: how many issues were `found`, and the first 100 of them."""

    notes: int
    found: int
    issues: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.found


@operation(Audit, "reads")
async def audit(env: Env, request: Audit) -> Outcome[Audited, StoreProblem]:
    """Check that links, conflicts, guides and sessions name only things that exist.

    $ threadnote audit
    """

    def check(tx: Transaction) -> Audited:
        issues = [*_broken_references(tx), *_broken_guides(tx), *_shared_ids(tx)]
        for note_id, standing in _each(tx, STANDINGS):
            if not 0 <= standing.confidence <= 1:
                issues.append(f"{note_id} has the confidence {standing.confidence}, outside 0 to 1")
        notes = tx.notes.count(Selection())
        return Audited(notes=notes, found=len(issues), issues=tuple(issues[:_MOST_ISSUES]))

    return await env.store.read(check)


def _each(tx: Transaction, collection: Collection[T]) -> Iterator[tuple[str, T]]:
    after = None
    while page := tx.records.scan(collection, after=after, limit=1000):
        yield from page.items()
        after = next(reversed(page))


def _broken_references(tx: Transaction) -> Iterator[str]:
    holders: dict[str, str] = {}
    for links in (records.LINKS, records.SUCCESSIONS):
        for _, link in _each(tx, links):
            holders.update(dict.fromkeys((link.source, link.target), f"A {link.type} link"))
    for _, conflict in _each(tx, records.CONFLICTS):
        holders.update(dict.fromkeys((conflict.older, conflict.newer), "A conflict"))
    holders.update(
        {x.note: f"The guide {x.guide!r}" for _, x in _each(tx, guide_records.GUIDE_NOTES)}
    )
    holders.update(
        {x.note: f"Session {x.session}" for _, x in _each(tx, session_records.SESSION_NOTES)}
    )
    for note_id, holder in holders.items():
        if tx.notes.get(note_id) is None:
            yield f"{holder} names the note {note_id}, which does not exist"


def _broken_guides(tx: Transaction) -> Iterator[str]:
    guides = tx.records.scan(guide_records.GUIDES)
    for guide in guides.values():
        for name in (*guide.depends_on, *guide.enables, guide.superseded_by):
            if name and name not in guides:
                yield f"The guide {guide.name!r} names the guide {name!r}, which does not exist"


def _shared_ids(tx: Transaction) -> Iterator[str]:
    """Report each imported id that is an alias of two notes. Our own ids are always unique."""
    holders: dict[str, str] = {}
    for note in tx.notes.each(Selection()):
        for alias in (each for each in note.aliases if "://" not in each):
            if holders.setdefault(alias, note.id) != note.id:
                yield f"{holders[alias]} and {note.id} both answer to the id {alias}"
