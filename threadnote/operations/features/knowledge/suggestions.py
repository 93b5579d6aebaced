"""suggestions: list upkeep suggestions, and accept or dismiss them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.knowledge import session_records
from threadnote.operations.features.knowledge.guide_records import GUIDES
from threadnote.operations.features.knowledge.survey import sample, survey
from threadnote.operations.notes import scope
from threadnote.operations.notes.usage import write_if_free
from threadnote.operations.operation import operation
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.guides import is_weak
from threadnote.pure.knowledge.sessions import nudged
from threadnote.pure.knowledge.upkeep import (
    Suggestion,
    SuggestionKind,
    SuggestionNotFound,
    for_weak_guide,
    suggest,
)
from threadnote.pure.memory.note import Note
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.paging import next_offset, page_of
from threadnote.pure.shape import Spec
from threadnote.pure.trust.standing import PENALTY

# Suggestions that were shown, kept so that one can be answered by its id.
OFFERED = Collection("local.knowledge.offered", Suggestion)
# Suggestions from a work session. Unlike the others, they cannot be computed again.
PENDING = Collection("knowledge.pending_suggestion", Suggestion)
ANSWERED = Collection("knowledge.answered_suggestion", Suggestion)

_MOST_PENDING = 100


def file_under(
    tx: Transaction, collection: Collection[Suggestion], suggestion: Suggestion, at: datetime
) -> None:
    key, project = str(suggestion.id), suggestion.project or ""
    tx.records.put(collection, key, suggestion, scope=project, at=at, about=suggestion.notes)


def unanswered(tx: Transaction, suggestions: Sequence[Suggestion]) -> tuple[Suggestion, ...]:
    answered = tx.records.get_many(ANSWERED, (str(each.id) for each in suggestions))
    return tuple(each for each in suggestions if str(each.id) not in answered)


def offer(
    tx: Transaction, suggestions: Sequence[Suggestion], now: datetime
) -> tuple[Suggestion, ...]:
    """Store the suggestions that have not been answered yet, and return them."""
    fresh = unanswered(tx, suggestions)
    for each in fresh:
        if len(tx.notes.get_many(each.notes)) == len(each.notes):
            file_under(tx, PENDING if each.kind == "session" else OFFERED, each, now)
    return fresh


def _pending(tx: Transaction, project: str | None) -> list[Suggestion]:
    scopes = [None] if project is None else [project, ""]
    found = (tx.records.newest(PENDING, each, limit=_MOST_PENDING) for each in scopes)
    return [suggestion for page in found for suggestion in page.values()]


def awaiting_answer(tx: Transaction, project: str | None) -> tuple[Suggestion, ...]:
    """List the unanswered suggestions from earlier work sessions, including weak guides."""
    weak = [for_weak_guide(each) for each in tx.records.scan(GUIDES).values() if is_weak(each)]
    offered = tx.records.get_many(OFFERED, (str(each.id) for each in weak))
    return unanswered(tx, [*(x for x in weak if str(x.id) in offered), *_pending(tx, project)])


@frozen(kw_only=True)
class ListSuggestions(scope.Paged):
    kind: Annotated[SuggestionKind | None, Spec("Only suggestions of this kind.")] = None
    thorough: Annotated[bool, Spec("Examine every note, not the 500 newest and oldest.")] = False


@frozen(kw_only=True)
class Suggestions:
    """A page of suggestions. `examined` counts the notes that were surveyed for them."""

    suggestions: tuple[Suggestion, ...]
    total: int
    next_offset: int | None
    examined: int
    project: str | None


@operation(ListSuggestions, "reads")
@fallible
async def suggestions(ok: Ok[StoreProblem], env: Env, request: ListSuggestions) -> Suggestions:
    """Suggest upkeep: weak guides, recurring themes, and notes to merge, distil, link or archive.

    $ threadnote suggestions list --kind stale
    """
    now = env.time.now()

    def chosen(tx: Transaction, project: str | None) -> list[Note]:
        selection = scope.active_in(project)
        return list(tx.notes.each(selection)) if request.thorough else sample(tx, selection)

    seen = ok(await survey(env, ok(await scope.read_in(env, request, chosen)), request))

    def page(tx: Transaction, project: str | None) -> tuple[Suggestions, list[Suggestion]]:
        every = [*suggest(seen, list(tx.records.scan(GUIDES).values())), *_pending(tx, project)]
        every.sort(key=lambda each: ("high", "medium", "low").index(each.priority))
        found = unanswered(tx, [each for each in every if request.kind in (None, each.kind)])
        shown = page_of(found, request.offset, request.limit)
        listed = Suggestions(
            suggestions=shown,
            total=len(found),
            next_offset=next_offset(request.offset, len(shown), len(found)),
            examined=len(seen.notes),
            project=project,
        )
        known = tx.records.get_many(OFFERED, (str(each.id) for each in shown))
        return listed, [x for x in shown if x.kind != "session" and known.get(str(x.id)) != x]

    listed, new = ok(await scope.read_in(env, request, page))
    if new:
        await write_if_free(env, lambda tx: offer(tx, new, now))
    return listed


@frozen
class AnswerSuggestion:
    id: Annotated[int, Spec("The suggestion's number.", minimum=0)]
    action: Annotated[Literal["accept", "dismiss"], Spec("Either way it is not offered again.")]


@operation(AnswerSuggestion, "writes")
async def answer_suggestion(
    env: Env, request: AnswerSuggestion
) -> Outcome[Suggestion, SuggestionNotFound | StoreProblem]:
    """Accept or dismiss a suggestion. Accepting records the answer; it changes no note.

    $ threadnote suggestions answer 48213377105 dismiss
    """
    key, accepted = str(request.id), request.action == "accept"

    def answer(tx: Transaction) -> Outcome[Suggestion, SuggestionNotFound]:
        held = (tx.records.get(each, key) for each in (OFFERED, PENDING, ANSWERED))
        if (suggestion := next(filter(None, held), None)) is None:
            return Failure(SuggestionNotFound(request.id))
        if suggestion.session and suggestion.status == "offered":
            for attempt in session_records.attempts_of(tx, suggestion.session):
                if accepted == (attempt.outcome == "promising"):
                    session_records.put_attempt(
                        tx, nudged(attempt, PENALTY if accepted else -PENALTY)
                    )
        answered = evolve(suggestion, status="accepted" if accepted else "dismissed")
        tx.records.delete(OFFERED, key)
        tx.records.delete(PENDING, key)
        file_under(tx, ANSWERED, answered, env.time.now())
        return Success(answered)

    return await env.store.write(answer)
