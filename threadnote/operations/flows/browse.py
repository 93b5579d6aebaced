"""browse and semantic_search: `list` and `recall`, with each note's standing."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count
from typing import Annotated, Literal

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge.survey import with_standings
from threadnote.operations.fields import as_optional_instant
from threadnote.operations.flows.read import newest_judged
from threadnote.operations.flows.recall import answer
from threadnote.operations.flows.study import Context
from threadnote.operations.notes import scope
from threadnote.operations.notes.scope import Paged, Scoped
from threadnote.operations.notes.standings import standings_of
from threadnote.operations.notes.usage import count_reads, flush_reads
from threadnote.operations.operation import operation
from threadnote.operations.search.request import MAX_HITS, MAX_QUERY, Recall, Recalled
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import Fragment, fragment_of
from threadnote.pure.memory.note import Note, NoteType
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.outcome import Invalid
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.scrubbing import scrub
from threadnote.pure.search.hits import Hit
from threadnote.pure.search.similarity import cosine, rarity, term_counts
from threadnote.pure.shape import Spec

_WINDOW = 1000
_CANDIDATES = 100
_READ_TOGETHER = 4
_NEAR = 0.2


@frozen(kw_only=True)
class Browse(Paged):
    query: Annotated[str, Spec("Words to search for.", maximum=MAX_QUERY)] = field(
        default="", kw_only=False
    )
    type: Annotated[NoteType | None, Spec("Only notes of this type.")] = None
    min_confidence: Annotated[float, Spec("The lowest standing.", minimum=0, maximum=1)] = 0
    since: Annotated[datetime | None, Spec("Only notes created at or after this time.")] = field(
        default=None, converter=as_optional_instant
    )
    until: Annotated[datetime | None, Spec("Only notes created at or before this time.")] = field(
        default=None, converter=as_optional_instant
    )
    context: Context = None


@frozen(kw_only=True)
class Found:
    """One listed note. Its `score` runs from 0 to 1, and is None if there was no query."""

    note: Fragment
    score: float | None
    warnings: tuple[str, ...]


@frozen(kw_only=True)
class Browsed:
    results: tuple[Found, ...]
    next_offset: int | None
    project: str | None
    order: Literal["confidence", "relevance", "tfidf", "hybrid"]


@operation(Browse, "reads")
@fallible
async def browse(ok: Ok[Invalid | StoreProblem], env: Env, request: Browse) -> Browsed:
    """List notes with their standing and use: the most trusted, or those that match a query.

    Matches count as read, and the first is linked with the next three.

    $ threadnote browse --type lesson --min-confidence 0.5
    """
    end, searching = request.offset + request.limit, bool(request.query.strip())
    hits = ok(await matches(env, request, request.query, end)).results if searching else ()
    asked = ok(await env.store.read(lambda tx: scope.scope_of(tx, env, request)))
    if searching:
        await flush_reads(env)
        found = ok(await env.store.read(lambda tx: found_of(tx, hits, env.time.now())))
        found = [each for each in found if _passes(each.note, request)]
    else:
        found = ok(await _by_confidence(env, request, asked))
    browsed = _page(found, request, asked.project, "relevance" if searching else "confidence")
    if hits or request.context:
        results = browsed.results
        best = results[0].score if results else None
        close = [x.note.id for x in results if best and x.score and x.score >= best / 2]
        ids, context = [each.note.id for each in results], scrub(request.context)[0]
        count_reads(env, ids, context=context, together=close[:_READ_TOGETHER])
    return browsed


@fallible
async def matches(
    ok: Ok[Invalid | StoreProblem], env: Env, where: Scoped, query: str, wanted: int
) -> Recalled:
    """Run a recall with no threshold and spare hits for filtering. It counts no note as read."""
    request = Recall(
        query,
        project=where.project,
        all_projects=where.all_projects,
        cwd=where.cwd,
        limit=min(max(wanted + 1, _CANDIDATES), MAX_HITS),
        threshold=0,
    )
    return ok(await answer(env, request))[1]


def found_of(tx: Transaction, hits: Sequence[Hit], now: datetime) -> list[Found]:
    """Turn recall's hits into results with each note's standing, keeping recall's judgement."""
    notes = tx.notes.get_many(hit.id for hit in hits)
    standings = standings_of(tx, list(notes.values()), now)
    return [
        Found(
            note=fragment_of(
                notes[hit.id],
                standings[hit.id],
                Judgement(hit.doubt, hit.warnings, evidence_state=hit.evidence_state),
            ),
            score=hit.score,
            warnings=hit.warnings,
        )
        for hit in hits
        if hit.id in notes and _is_match(hit)
    ]


def _is_match(hit: Hit) -> bool:
    """Whether a hit shares a word with the query or scores well. Embeddings score every note."""
    return hit.score >= _NEAR or any(reason.code == "bm25_lexical" for reason in hit.reasons)


@fallible
async def _by_confidence(
    ok: Ok[StoreProblem], env: Env, request: Browse, asked: scope.ProjectScope
) -> list[Found]:
    """List notes by confidence, sorting 1,000 at a time, newest first, to bound a page's cost."""
    found: list[Found] = []
    for offset in count(0, _WINDOW):
        listed = newest_judged(env, asked, scope.active_in(asked.project), _WINDOW, offset)
        notes = ok(await with_standings(env, ok(await listed)[0]))
        window = sorted((fragment_of(*each) for each in notes), key=lambda it: -it.confidence)
        kept = (each for each in window if _passes(each, request))
        found += (Found(note=each, score=None, warnings=each.warnings) for each in kept)
        if len(notes) < _WINDOW or len(found) > request.offset + request.limit:
            break
    return found


def _passes(note: Fragment, request: Browse) -> bool:
    return (
        note.confidence >= request.min_confidence
        and request.type in (None, note.type)
        and (request.since or note.created_at) <= note.created_at
        and (request.until or note.created_at) >= note.created_at
    )


def _page(
    found: Sequence[Found],
    request: Paged,
    project: str | None,
    order: Literal["confidence", "relevance", "tfidf", "hybrid"],
) -> Browsed:
    results = page_of(found, request.offset, request.limit)
    following = next_offset(request.offset, len(results), len(found))
    return Browsed(results=results, next_offset=following, project=project, order=order)


@frozen(kw_only=True)
class SemanticSearch(Paged):
    query: Annotated[str, Spec("The text to compare with.", minimum=1, maximum=MAX_QUERY)] = field(
        kw_only=False
    )
    limit: scope.PageSize = 10
    fuse: Annotated[bool, Spec("Without embeddings, average the cosine with recall's score.")] = (
        False
    )


@operation(SemanticSearch, "reads")
@fallible
async def semantic_search(
    ok: Ok[Invalid | StoreProblem], env: Env, request: SemanticSearch
) -> Browsed:
    """Find the notes most like a text: by meaning where embeddings are on, else by TF-IDF cosine.

    $ threadnote semantic-search "retrying failed uploads"
    """
    result = ok(await matches(env, request, request.query, request.offset + request.limit))

    def page(tx: Transaction, project: str | None) -> Browsed:
        found = found_of(tx, result.results, env.time.now())
        if result.mode == "hybrid":
            return _page(found, request, project, "hybrid")
        notes = tx.notes.get_many(each.note.id for each in found)
        cosines = _cosines(tx, request.query, list(notes.values()))

        def rescored(each: Found) -> Found:
            score = cosines[each.note.id]
            fused = (score + (each.score or 0)) / 2 if request.fuse else score
            return evolve(each, score=round(fused, 4))

        ranked = sorted(map(rescored, found), key=lambda each: -(each.score or 0))
        return _page([each for each in ranked if each.score], request, project, "tfidf")

    return ok(await scope.read_in(env, request, page))


def _cosines(tx: Transaction, query: str, notes: Sequence[Note]) -> dict[str, float]:
    wanted = term_counts(query)
    counts = {note.id: term_counts(_searchable(note)) for note in notes}
    terms = list(set(wanted).union(*counts.values()))
    total = tx.notes.count(scope.active_in(None))
    postings = tx.index.reader().postings(terms)
    rarities = {term: rarity(len(held), total) for term, held in zip(terms, postings, strict=True)}
    return {note_id: cosine(wanted, each, rarities) for note_id, each in counts.items()}


def _searchable(note: Note) -> str:
    title = "" if note.title.rstrip("…") in note.text[:200] else note.title
    return f"{title} {note.description or ''} {note.text}"
