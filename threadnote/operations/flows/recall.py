"""recall: find the notes that answer a question, and say how sure that is."""

from functools import partial

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.store.service import QuickRead, StoreProblem
from threadnote.operations import signals
from threadnote.operations.doubt.judge import judge_all
from threadnote.operations.doubt.shown import remember_shown
from threadnote.operations.notes.project_names import repository_at
from threadnote.operations.operation import operation
from threadnote.operations.repository.branches import versions_here
from threadnote.operations.search.candidates import Gathered, Search, gather, is_light
from threadnote.operations.search.request import Question, Recall, Recalled
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.summary import SOUND, Judgement
from threadnote.pure.outcome import Failure, Invalid, invalid
from threadnote.pure.search.hits import Hit
from threadnote.pure.search.tuning import TUNING, Tuning
from threadnote.pure.search.verdict import Verdict, hit, rank, worth_showing
from threadnote.pure.trust.ranking import by_code


@operation(Recall, "reads")
@fallible
async def recall(ok: Ok[Invalid | StoreProblem], env: Env, request: Recall) -> Recalled:
    """Find the notes that answer a question, and say how sure the first one is.

    In a git repository it searches that project's notes and the global ones.

    $ threadnote recall "how do we deploy this service?"
    $ threadnote recall --about src/cart.py
    $ threadnote recall "flaky test last week" --kind incident --all-projects --budget 400
    """
    question, result = ok(await answer(env, request))
    result = await signals.improve(env, request, result, partial(answer, env, alone=True))
    # A hit that only another system has goes by its URI, and has no uses to count here.
    signals.served(env, question, [each.id for each in result.results if each.id != each.uri])
    return result


@fallible
async def answer(
    ok: Ok[Invalid | StoreProblem],
    env: Env,
    request: Recall,
    tuning: Tuning = TUNING,
    *,
    among: frozenset[str] | None = None,
    alone: bool = False,
) -> tuple[Question, Recalled]:
    """A recall by the ranker, which does not count as a use of its hits.

    `among` are the only ids to search. `alone`, it asks no other server.
    """
    search = ok(await _prepare(env, request, tuning, among))
    found = ok(
        await env.store.read(QuickRead(partial(gather, env, search), partial(is_light, search)))
    )
    outside: tuple[str, ...] = ()
    if found.has_outside_source and not alone:
        found, outside = await signals.add_outside_hits(env, search, found)
    if (model := found.semantic.model) and (model.unsaved or found.semantic.waiting):
        from threadnote.operations.search.backlog import keep_up

        keep_up(env, model, backlog=found.semantic.waiting > 0)
    judgements = await judge_all(env, found.recorded, search.repository)
    adjustments = [*found.adjustments, *by_code(judgements)]
    verdict = rank(found.shortlist, found.notes, found.query, adjustments, judgements, tuning)
    hits = _hits(request, found, verdict, judgements)
    if found.recorded.baselines and (warned := [each.id for each in hits if each.warnings]):
        await remember_shown(env, [(found.notes[it], judgements.get(it, SOUND)) for it in warned])
    message = None
    if not hits:
        unknown = verdict.confidence.level == "no_answer"
        elsewhere = unknown and bool(found.projects) and await _known_elsewhere(env, search)
        message = _why_empty(request, found, verdict, elsewhere)
    result = Recalled(
        query=request.query,
        project=found.question.project,
        mode="hybrid" if found.semantic.meaning else "lexical",
        confidence=verdict.confidence,
        results=tuple(hits),
        message=message,
        warnings=found.semantic.warnings + outside,
    )
    return (found.question, result)


@fallible
async def _prepare(
    ok: Ok[Invalid | StoreProblem],
    env: Env,
    request: Recall,
    tuning: Tuning,
    among: frozenset[str] | None,
) -> Search:
    filtered = request.about or request.uri or request.tags or request.kind
    if not request.query.strip() and not filtered:
        return ok(invalid("query", "must not be empty; to see the newest notes, use list"))
    if request.workset:
        members = ok(await signals.projects_in(env, request.workset))
        request = evolve(request, projects=(*request.projects, *members))
    repository = repository_at(env, request.cwd)
    if request.about:
        from threadnote.operations.doubt.about import ids_about

        citing = ok(await ids_about(env, request.about, repository, request.cwd))
        among = citing if among is None else among & citing
    versions = {} if request.as_of else await versions_here(env, repository)
    return Search(request, repository, env.time.now(), among, tuning, versions)


def _hits(
    request: Recall, found: Gathered, verdict: Verdict, judgements: dict[str, Judgement]
) -> list[Hit]:
    shown = worth_showing(verdict, request.threshold)
    words = found.shortlist.words
    hits = [
        hit(
            each,
            found.notes[each.id],
            judgements.get(each.id, SOUND),
            verdict.adjustments.get(each.id, ()),
            found.semantic.meaning,
        )
        for each in (shown if request.budget else shown[: request.limit])
    ]
    if request.budget:
        from threadnote.pure.search.budget import within

        hits = within(request.budget, hits, words)[: request.limit]
    return hits


async def _known_elsewhere(env: Env, search: Search) -> bool:
    everywhere = evolve(search.request, all_projects=True, limit=1, budget=None)
    read = await env.store.read(partial(gather, env, evolve(search, request=everywhere)))
    if isinstance(read, Failure):
        return False
    found = read.unwrap()
    verdict = rank(found.shortlist, found.notes, found.query, found.adjustments, {}, search.tuning)
    return verdict.confidence.level != "no_answer"


def _why_empty(request: Recall, found: Gathered, verdict: Verdict, elsewhere: bool) -> str:
    if request.about and not found.shortlist.searched and not elsewhere:
        return f"No note cites {request.about}."
    if verdict.confidence.level != "no_answer":
        if worth_showing(verdict, request.threshold):
            return f"No hit fits in {request.budget} tokens. Raise the budget."
        return f"No hit scores {request.threshold} or more. Lower the threshold."
    place = f" in {', '.join(sorted(found.projects))}" if found.projects else ""
    if elsewhere:
        advice = " Another project has a match: try --all-projects."
    elif verdict.ranked:
        advice = " For the nearest notes, however weak, try --threshold 0."
    else:
        advice = "" if found.shortlist.searched else " There are no notes to search."
    return f"Nothing is known about this{place}.{advice}"
