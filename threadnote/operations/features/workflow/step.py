"""Taking one step: running a node of any kind, and choosing the edge after it.

Nothing here depends on timing. Every branch starts from the same context, runs to its end even
if another fails, and is merged in the order in which it was declared.
"""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import iscoroutine
from itertools import chain
from typing import Any, NamedTuple

from attrs import evolve

from threadnote.effects import user_code
from threadnote.effects.concurrency import gather, retry
from threadnote.effects.time import TimedOut, within
from threadnote.errors import ThreadnoteError
from threadnote.operations.features.workflow.turn import Attempt, Halt, StepProblem, Turn, Waiting
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.patch import ABSENT, Patch, PatchRefused, keys_of, value_at
from threadnote.pure.workflow.branches import Branch, find_conflict
from threadnote.pure.workflow.context import Context, applied, changed, prepared, state_of
from threadnote.pure.workflow.graph import Graph, Node
from threadnote.pure.workflow.problems import GraphInvalid, NodeFailed, StepLimitReached
from threadnote.pure.workflow.run import Question
from threadnote.pure.workflow.steps import Step, advance, dump_step, load_step, replayed, routed


class Place(NamedTuple):
    """The position of a node in a run.

    `label` is its path through the enclosing nodes. `address` also distinguishes its visits.
    """

    label: str
    address: str

    def inner(self, name: str, visit: int | None = None) -> "Place":
        mark = name if visit is None else f"{visit}:{name}"
        return Place(f"{self.label}/{name}", f"{self.address}/{mark}")


class Stepped(NamedTuple):
    step: Step
    ctx: Context


async def take_step(
    turn: Turn, graph: Graph, name: str, ctx: Context
) -> Outcome[Stepped, StepProblem]:
    """The run's next step, not yet stored."""
    done = await _perform_named(turn, graph, name, ctx, Place(name, f"{ctx.version + 1}:{name}"))
    if not isinstance(done, Success):
        return done
    step = done.unwrap()
    if turn.memos or turn.errors:
        patches = step.patches + turn.recorded_effects(ctx, name)
        step = step._replace(patches=patches, errors=turn.errors)
    return conclude(graph, name, ctx, step)


def conclude(
    graph: Graph, name: str, ctx: Context, step: Step
) -> Outcome[Stepped, NodeFailed | PatchRefused]:
    """Apply a step, and follow the first of its node's edges that applies."""
    if not isinstance(state := applied(ctx, step.patches), Success):
        return state
    after = advance(ctx, step, state.unwrap())
    for edge in graph.edges:
        if edge.source == name:
            holds = _evaluate(edge.when, after, step.node) if edge.when else Success(True)
            if not isinstance(holds, Success):
                reason = f"in the guard of its edge to {edge.target!r}, {holds.failure().reason}"
                return Failure(evolve(holds.failure(), reason=reason))
            if holds.unwrap():
                return Success(Stepped(step._replace(next=edge.target), routed(after, edge.target)))
    return Success(Stepped(step, after))


def _evaluate(function: Callable[..., Any], ctx: Context, label: str) -> Outcome[Any, NodeFailed]:
    """Call a guard or an `over`, which only look at the context."""
    try:
        answer = function(ctx)
    except Exception as error:
        return Failure(NodeFailed(label, user_code.describe(error), error))
    if iscoroutine(answer):
        answer.close()
        return Failure(NodeFailed(label, "an async function was given where a plain one is needed"))
    return Success(answer)


async def _perform_named(
    turn: Turn, graph: Graph, name: str, ctx: Context, place: Place
) -> Outcome[Step, StepProblem]:
    for node in graph.nodes:
        if node.name == name:
            return await _perform(turn, node, ctx, place)
    return Failure(
        GraphInvalid(graph.name, (f"the run is at {name!r}, which is no longer a node",))
    )


async def _perform(
    turn: Turn, node: Node, ctx: Context, place: Place
) -> Outcome[Step, StepProblem]:
    if turn.owner.run.questions and (questions := turn.unanswered(place.address)):
        return Failure(Waiting(questions))
    if node.retry is None:
        return await _attempt(turn, node, ctx, place)
    return await retry(
        turn.owner.host.time,
        node.retry,
        lambda: _attempt(turn, node, ctx, place),
        when=lambda why: isinstance(why, NodeFailed) and isinstance(why.cause, node.retry_on),
    )


async def _attempt(
    turn: Turn, node: Node, ctx: Context, place: Place
) -> Outcome[Step, StepProblem]:
    if turn.plugins:
        await turn.notify("before_node", evolve(ctx, running=place.label))
    run = partial(_RUNNERS[node.kind], turn, node, ctx, place)
    done: Outcome[Step, StepProblem | TimedOut]
    done = await (within(turn.owner.host.time, node.timeout, run) if node.timeout else run())
    if isinstance(done, Success):
        return done
    problem = done.failure()
    if isinstance(problem, TimedOut):
        problem = NodeFailed(place.label, f"it took more than {problem.seconds:g} s", problem)
    # A failure is counted where it happens, not again by each node around it.
    if isinstance(problem, NodeFailed) and problem.node == place.label:
        turn.errors += 1
        await turn.notify("on_error", problem)
    return Failure(problem)


async def _run_action(
    turn: Turn, node: Node, ctx: Context, place: Place
) -> Outcome[Step, StepProblem]:
    given = changed(ctx, running=place.label, engine=Attempt(turn, ctx, *place))
    arguments = (given, ctx.item) if node.takes_item else (given,)
    try:
        result = await user_code.call(node.body, *arguments, abandon=True)
        if type(result) is Failure:
            return Failure(NodeFailed(place.label, str(result.failure()), result.failure()))
        patches = _patches_in(result.unwrap() if type(result) is Success else result, given)
    except (Exception, Halt, BaseExceptionGroup) as error:
        return Failure(_problem_in(error, place.label))
    return Success(Step(place.label, ctx.now, tuple(patches), (place.label,)))


def _patches_in(result: object, given: Context) -> Sequence[Patch]:
    if isinstance(result, Context):
        uncommitted = result.version == given.version
        if result.engine is not given.engine or (uncommitted and result.data is not given.data):
            raise TypeError("a node must return the context that it was given, with `propose`")
        return result.journal.since(given.journal)
    if result is None or isinstance(result, Patch):
        result = [result] if result else []
    if isinstance(result, list | tuple):
        return [prepared(given, patch) for patch in result]
    raise TypeError(
        f"a node returns propose(ctx, ...), patches or None, not {type(result).__name__}"
    )


def _problem_in(error: BaseException, label: str) -> StepProblem:
    """Convert a node's exception or exception group to a failure. Cancellation is re-raised."""
    if isinstance(error, BaseExceptionGroup):
        if stray := error.split((Exception, Halt))[1]:
            raise stray
        return _combined([_problem_in(each, label) for each in error.exceptions])
    if isinstance(error, Halt):
        return error.problem
    if isinstance(error, ThreadnoteError):
        return NodeFailed(label, error.failure.message, error.failure)
    return NodeFailed(label, user_code.describe(error), error)


def _combined(problems: Sequence[StepProblem]) -> StepProblem:
    """The first fault, or else all of the questions."""
    questions: list[Question] = []
    for problem in problems:
        if not isinstance(problem, Waiting):
            return problem
        questions += problem.questions
    return Waiting(tuple(questions))


@fallible
async def _run_subgraph(
    ok: Ok[StepProblem], turn: Turn, node: Node, ctx: Context, place: Place
) -> Step:
    graph: Graph = node.body
    name: str | None = graph.nodes[0].name
    steps: list[Step] = []
    while name is not None:
        visit = len(steps) + 1
        inner = place.inner(name, visit)
        if visit > turn.owner.run.max_steps:
            ok.fail(StepLimitReached(turn.owner.run.max_steps, inner.label))
        step, ctx = ok(await _take_inner_step(turn, graph, name, ctx, inner))
        steps.append(step)
        name = step.next
    return _joined(steps, ctx, place)


@fallible
async def _take_inner_step(
    ok: Ok[StepProblem], turn: Turn, graph: Graph, name: str, ctx: Context, place: Place
) -> Stepped:
    if place.address in turn.memos:
        step = load_step(turn.memos[place.address], ctx)
        return Stepped(step, replayed(ctx, step))
    done = await _perform_named(turn, graph, name, ctx, place)
    taken = ok(conclude(graph, name, ctx, ok(done)))
    ok(await turn.keep(place.address, dump_step(taken.step, ctx)))
    return taken


async def _run_parallel(
    turn: Turn, node: Node, ctx: Context, place: Place
) -> Outcome[Step, StepProblem]:
    branches = [(branch, ctx, place.inner(branch.name)) for branch in node.branches]
    return await _fan_out(turn, branches, node.limit, ctx, place)


@fallible
async def _run_map(ok: Ok[StepProblem], turn: Turn, node: Node, ctx: Context, place: Place) -> Step:
    if callable(node.over):
        items = ok(_evaluate(node.over, ctx, place.label))
    else:
        items = value_at(state_of(ctx), keys_of(node.over or ""))
    if isinstance(items, str | bytes) or not isinstance(items, Sequence):
        what = "nothing" if items is ABSENT else type(items).__name__
        where = f" at {node.over}" if isinstance(node.over, str) else ""
        ok.fail(NodeFailed(place.label, f"it maps over a list, but found {what}{where}"))
    # Only the address has the item's index, so that the metrics do not grow with the list.
    label = place.inner(node.branches[0].name).label
    branches = [
        (node.branches[0], changed(ctx, item=item), Place(label, f"{place.address}/{index}"))
        for index, item in enumerate(items)
    ]
    return ok(await _fan_out(turn, branches, node.limit, ctx, place))


async def _fan_out(
    turn: Turn,
    branches: Sequence[tuple[Node, Context, Place]],
    limit: int | None,
    ctx: Context,
    place: Place,
) -> Outcome[Step, StepProblem]:
    async def settle(*branch: Any) -> Success[Outcome[Branch, StepProblem]]:
        return Success(await _run_branch(turn, *branch))

    works = [partial(settle, *branch) for branch in branches]
    outcomes = (await gather(works, limit=limit)).unwrap()
    if problems := [each.failure() for each in outcomes if isinstance(each, Failure)]:
        return Failure(_combined(problems))
    finished = [each.unwrap() for each in outcomes]
    if conflict := find_conflict(finished):
        return Failure(conflict)
    return Success(_joined([branch.step for branch in finished], ctx, place))


@fallible
async def _run_branch(
    ok: Ok[StepProblem], turn: Turn, node: Node, ctx: Context, place: Place
) -> Branch:
    memo = turn.memos.get(place.address)
    done = load_step(memo, ctx) if memo else ok(await _perform(turn, node, ctx, place))
    state = ok(applied(ctx, done.patches))
    if not memo:
        ok(await turn.keep(place.address, dump_step(done, ctx)))
    return Branch(place.address.rpartition("/")[2], done, state)


def _joined(steps: Sequence[Step], ctx: Context, place: Place) -> Step:
    return Step(
        place.label,
        ctx.now,
        patches=tuple(chain.from_iterable(step.patches for step in steps)),
        visits=(place.label, *chain.from_iterable(step.visits for step in steps)),
        traversals=sum(step.traversals + (step.next is not None) for step in steps),
    )


_RUNNERS = {
    "action": _run_action,
    "subgraph": _run_subgraph,
    "parallel": _run_parallel,
    "map": _run_map,
}
