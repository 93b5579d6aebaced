"""recall: find the notes that answer a question, and say how sure that is."""

from collections.abc import Sequence
from functools import partial
from typing import TypeAlias

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.store.service import QuickRead, StoreProblem, Transaction
from threadnote.operations.doubt.judge import judge_all
from threadnote.operations.doubt.shown import remember_shown
from threadnote.operations.features import in_use
from threadnote.operations.notes import usage
from threadnote.operations.operation import operation
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.branches import versions_here
from threadnote.operations.search.candidates import (
    Candidates,
    Search,
    gather,
    is_light,
    question_of,
)
from threadnote.operations.search.request import Question, Recall, Recalled
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import SOUND, Judgement
from threadnote.pure.outcome import Failure, Invalid, invalid
from threadnote.pure.search.adjustment import Adjustment, Nomination
from threadnote.pure.search.hits import Hit
from threadnote.pure.search.tuning import TUNING, Tuning
from threadnote.pure.search.verdict import Verdict, hit, rank, worth_showing
from threadnote.pure.trust.ranking import by_code

RecallProblem: TypeAlias = Invalid | StoreProblem


@operation(Recall, "reads")
@fallible
async def recall(ok: Ok[RecallProblem], env: Env, request: Recall) -> Recalled:
    """Find the notes that answer a question, and say how sure the first one is.

    In a git repository it searches that project's notes and the global ones.

    $ threadnote recall "how do we deploy this service?"
    $ threadnote recall --about src/cart.py
    $ threadnote recall "flaky test last week" --kind incident --all-projects --budget 400
    """
    question, result = ok(await answer(env, request))
    if env.ai_is_on and result.confidence.level != "high":
        from threadnote.operations.features.ai.assist import assisted

        result = await assisted(env, request, result, partial(answer, env, alone=True))
    if request.as_of is None:
        # A hit from an external system has its URI as its id, and its uses are not counted here.
        ours = [each.id for each in result.results if each.id != each.uri]
        usage.served(env, question.query, ours)
    return result


@fallible
async def answer(
    ok: Ok[RecallProblem],
    env: Env,
    request: Recall,
    tuning: Tuning = TUNING,
    *,
    among: frozenset[str] | None = None,
    alone: bool = False,
    seeds: bool = True,
) -> tuple[Question, Recalled]:
    """Search, judge and rank. Unlike `recall`, it asks no language model and counts no use.

    `among` are the only ids to search. With `alone`, a connected OpenViking server is not asked.
    Without `seeds`, only the notes that someone wrote are searched.
    """
    search = ok(await _prepare(env, request, tuning, among))
    search = search if seeds else evolve(search, seeds=False)
    read = QuickRead(partial(_find, env, search), partial(is_light, search))
    found, has_server = ok(await env.store.read(read))
    warnings = found.semantic.warnings
    if has_server and not alone:
        found, outage = await _with_server_hits(env, search, found)
        warnings += outage
    if (model := found.semantic.model) and (model.unsaved or found.semantic.waiting):
        from threadnote.operations.search.backlog import keep_up

        keep_up(env, model, backlog=found.semantic.waiting > 0)

    judgements = await judge_all(env, found.recorded, search.repository)
    adjustments = [*found.adjustments, *by_code(judgements)]
    verdict = rank(found.shortlist, found.notes, found.query, adjustments, judgements, tuning)
    judgements |= await _with_changed_lines(env, request, found, verdict, judgements)
    hits = _hits(request, found, verdict, judgements)
    if found.recorded.baselines and (warned := [each.id for each in hits if each.warnings]):
        await remember_shown(env, [(found.notes[it], judgements.get(it, SOUND)) for it in warned])

    message = None
    if not hits:
        unknown = verdict.confidence.level == "no_answer"
        elsewhere = (
            unknown and bool(found.question.projects) and await _known_elsewhere(env, search)
        )
        message = _why_empty(request, found, verdict, elsewhere)
    result = Recalled(
        query=request.query,
        project=found.question.project,
        mode="hybrid" if found.semantic.meaning else "lexical",
        confidence=verdict.confidence,
        results=tuple(hits),
        message=message,
        warnings=warnings,
    )
    return (found.question, result)


@fallible
async def _prepare(
    ok: Ok[RecallProblem],
    env: Env,
    request: Recall,
    tuning: Tuning,
    among: frozenset[str] | None,
) -> Search:
    """Validate the request, and get from git what the read transaction will need."""
    filtered = request.about or request.uri or request.tags or request.kind
    if not request.query.strip() and not filtered:
        return ok(invalid("query", "must not be empty; to see the newest notes, use list"))
    if request.workset:
        from threadnote.operations.features.seeding.worksets import projects_of

        members = ok(await projects_of(env, request.workset))
        request = evolve(request, projects=(*request.projects, *members))
    repository = env.repository
    if request.about:
        from threadnote.operations.doubt.about import ids_about

        citing = ok(await ids_about(env, request.about, repository, request.cwd))
        among = citing if among is None else among & citing
    versions = {} if request.as_of else await versions_here(env, repository)
    return Search(request, repository, env.time.now(), among, tuning, versions)


def _find(
    env: Env, search: Search, tx: Transaction, nominated: Sequence[Nomination] = ()
) -> tuple[Candidates, bool]:
    """Run a recall's read transaction. Returns the candidates, and whether OpenViking is in use."""
    question = question_of(tx, search)
    if in_use.handoffs(tx, question.query):
        from threadnote.operations.features.handoffs import nominations

        latest = nominations(
            tx, question.query, question.project, env.repository, search.request.cwd
        )
        nominated = [*latest, *nominated]
    found = gather(env, tx, search, question, nominated)
    notes = list(found.notes.values())
    more = _weighed_by_features(env, tx, question, notes)
    if search.request.kind != "handoff" and any(note.kind == "handoff" for note in notes):
        from threadnote.operations.features.handoffs import idle_snapshots

        more += idle_snapshots(notes, nominated)
    if more:
        found = evolve(found, adjustments=[*found.adjustments, *more])
    return found, in_use.openviking(tx)


def _weighed_by_features(
    env: Env, tx: Transaction, question: Question, notes: Sequence[Note]
) -> list[Adjustment]:
    """Favour projects that are dependency neighbours, and mark other branches' handoffs."""
    adjustments = []
    if in_use.dependencies(tx, notes):
        from threadnote.pure.seeding import nearness

        edges, here = tx.records.scan(in_use.DEPENDENCIES), project_of(tx, None, env.repository)
        adjustments += nearness.adjustments(edges, here, question.query, notes)
    if env.repository and any(note.kind == "handoff" for note in notes):
        from threadnote.operations.features.handoffs import from_other_branches

        adjustments += from_other_branches(env.repository, notes)
    return adjustments


async def _with_server_hits(
    env: Env, search: Search, found: Candidates
) -> tuple[Candidates, tuple[str, ...]]:
    """Add an OpenViking server's hits to the candidates, with a warning if the server is down."""
    from threadnote.operations.features.viking.outside import ask_server, with_server_notes

    advice = await ask_server(env, search, found)
    if advice.nominations:
        again = await env.store.read(partial(_find, env, search, nominated=advice.nominations))
        found = found if isinstance(again, Failure) else again.unwrap()[0]
    return with_server_notes(found, advice), (advice.warning,) if advice.warning else ()


async def _with_changed_lines(
    env: Env, request: Recall, found: Candidates, verdict: Verdict, judged: dict[str, Judgement]
) -> dict[str, Judgement]:
    """Judge again, with diffs, the unchecked hits that have no changed lines to show."""
    if not any(each.verdict == "unchecked" for each in judged.values()):
        return {}
    shown = [each.id for each in verdict.ranked[: request.limit] if each.id in judged]
    bare = [it for it in shown if judged[it].code.has_changed and not judged[it].changed_lines]
    notes = [found.notes[it] for it in bare if judged[it].verdict == "unchecked"]
    return await judge_all(env, found.recorded._replace(notes=notes), env.repository, diffs=True)


def _hits(
    request: Recall, found: Candidates, verdict: Verdict, judgements: dict[str, Judgement]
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
    """Whether another project would answer what this one cannot."""
    everywhere = evolve(search.request, all_projects=True, limit=1, budget=None)
    read = await env.store.read(partial(_find, env, evolve(search, request=everywhere)))
    if isinstance(read, Failure):
        return False
    found, _ = read.unwrap()
    verdict = rank(found.shortlist, found.notes, found.query, found.adjustments, {}, search.tuning)
    return verdict.confidence.level != "no_answer"


def _why_empty(request: Recall, found: Candidates, verdict: Verdict, elsewhere: bool) -> str:
    if request.about and not found.shortlist.searched and not elsewhere:
        return f"No note cites {request.about}."
    if verdict.confidence.level != "no_answer":
        if worth_showing(verdict, request.threshold):
            return f"No hit fits in {request.budget} tokens. Raise the budget."
        return f"No hit scores {request.threshold} or more. Lower the threshold."
    projects = found.question.projects
    place = f" in {', '.join(sorted(projects))}" if projects else ""
    if elsewhere:
        advice = " Another project has a match: try --all-projects."
    elif verdict.ranked:
        advice = " For the nearest notes, however weak, try --threshold 0."
    else:
        advice = "" if found.shortlist.searched else " There are no notes to search."
    return f"Nothing is known about this{place}.{advice}"
