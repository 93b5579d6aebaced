"""Every transition of live testing: a state and a message give a state and effects.

A cycle starts with an edit or a request, and runs pytest until no result that should be current is
stale. Then it stores the results and gives the verdict. Each run has a generation, and whatever a
cancelled one still reports is dropped.
"""

from collections.abc import Collection
from typing import TypeAlias, assert_never

from attrs import evolve

from threadnote.pure.live import events, inputs, overlap
from threadnote.pure.live import machine as m
from threadnote.pure.live.policy import policy_of, runs_unasked
from threadnote.pure.live.query import Query, matching
from threadnote.pure.live.ranking import likeliest_first, suspects
from threadnote.pure.live.results import BLOCKED, with_discovery, with_results
from threadnote.pure.live.suite import (
    Case,
    Suite,
    all_stale,
    compacted,
    due,
    needed,
    outdated,
    with_stateful_tests,
)
from threadnote.pure.live.tree import Tree, changes_between, is_log, touched

Step: TypeAlias = tuple[m.State, list[m.Effect]]

ASKED = "it was asked for"
REPEATED = "it leaves state behind that later tests may need"
_RAN_ALONE = "it last ran without the tests before it"

_STORED_AT_ONCE = 20


def update(state: m.State, message: m.Message) -> Step:
    match message:
        case m.Enabled():
            return (state, []) if state.enabled else _enabled(state, message)
        case m.PolicySet(category, policy):
            state = evolve(state, policies={**state.policies, category: policy})
            return _go_on(state) if state.enabled and not state.busy else (state, [])
        case _ if not state.enabled:
            return state, []
        case m.Disabled():
            state = evolve(state, enabled=False, run=None)
            save = [m.Save()] if state.scanned else []
            return state, [m.Watch(False), *save, events.discovery(state)]
        case m.Requested(query):
            state = evolve(state, wanted=(*state.wanted, query))
            return (state, []) if state.busy else _go_on(state)
        case m.Scanned(tree):
            return _while_idle(state, tree) if state.run is None else _while_running(state, tree)
        case m.Wrote(paths):
            cycle = evolve(state.cycle, written=state.cycle.written | paths)
            return evolve(state, cycle=cycle), []
        case _ if state.run is None or state.run.generation != message.generation:
            return state, []
        case m.Scouted(_, result):
            cycle = evolve(state.cycle, early={**state.cycle.early, result.id: result})
            return evolve(state, cycle=cycle), [events.test(result, provisional=True)]
        case m.Collected():
            return _collected(state, state.run, message)
        case m.Reported():
            return _reported(state, state.run, message)
        case m.Ended():
            return _ended(state, state.run, message)
        case _:
            assert_never(message)


def _enabled(state: m.State, message: m.Enabled) -> Step:
    suite = compacted(message.suite)
    if suite.python != message.python:
        suite = all_stale(suite, "the interpreter is another")
    state = m.State(
        enabled=True,
        only_wanted=message.only is not None,
        wanted=(message.only,) if message.only else (),
        suite=evolve(suite, python=message.python),
        policies=message.policies,
        generation=state.generation,
    )
    return state, [events.discovery(state), m.Watch(True)]


def _while_idle(state: m.State, tree: Tree) -> Step:
    paths = touched(state.suite.tree, tree)
    if not state.scanned:
        # Collect even if nothing has changed: the environment may have.
        suite = evolve(state.suite, collected=False)
        return _edited(evolve(state, scanned=True, suite=suite), tree, paths, quietly=True)
    read = set(state.suite.table)
    if all(is_log(path) and inputs.file_input(path) not in read for path in paths):
        return evolve(state, suite=evolve(state.suite, tree=tree)), []
    return _edited(evolve(state, outputs=state.outputs - paths), tree, paths)


def _while_running(state: m.State, tree: Tree) -> Step:
    """Cancel the run if it is surely outdated. Other changes are judged when it ends."""
    return _end_run(state, tree) if overlap.outdates_run(state, tree) else (state, [])


def _ended(state: m.State, run: m.Run, message: m.Ended) -> Step:
    if not message.errors:
        return _end_run(state, message.tree)
    # Only a new edit or request can clear these errors, so abandon the rest of this cycle.
    errors = (*(state.suite.errors if run.reasons else ()), *message.errors)
    cases = {
        case.id: evolve(case, stale=BLOCKED) if case.stale or case.alone else case
        for case in state.suite.cases.values()
    }
    suite = evolve(state.suite, cases=cases, errors=errors, collected=True)
    given_up = evolve(state, suite=suite, wanted=(), run=evolve(run, asked=frozenset()))
    state, effects = _end_run(given_up, message.tree)
    return state, [*map(events.error, message.errors), *effects]


def _end_run(state: m.State, tree: Tree) -> Step:
    """End the run, and tell the edits that were made during it from the tests' own writes."""
    assert state.run is not None
    paths, strikes, outputs = overlap.classify_changes(state, tree)
    owed = state.run.asked - state.run.reported
    state = evolve(
        state,
        run=None,
        wanted=(*state.wanted, Query(node_ids=owed)) if owed else state.wanted,
        suite=overlap.stale_after_edits(state.suite, state.run, paths),
        cycle=evolve(state.cycle, strikes=strikes),
        outputs=state.outputs | outputs,
    )
    state, effects = _edited(state, tree, paths)
    said = "changes whenever the tests run, so changes to it during a run are now ignored."
    return state, [*(events.notice(f"{path} {said}") for path in sorted(outputs)), *effects]


def _edited(state: m.State, tree: Tree, paths: set[str], quietly: bool = False) -> Step:
    before = state.suite.tree
    changes = changes_between(before, tree, paths)
    state = evolve(state, suite=outdated(state.suite, changes, tree))
    if not paths or not before.files:
        return _go_on(state)
    changed = tuple(dict.fromkeys([*state.cycle.changed, *sorted(paths)]))
    state = evolve(state, cycle=evolve(state.cycle, changed=changed, early={}))
    known = [case for case in _due(state) if case.outcome in ("passed", "failed")]
    first = likeliest_first(state.suite, known, suspects(changes, before, tree)) if known else []
    state, effects = _go_on(state, tuple(first))
    return state, [*([] if quietly else [events.change(tuple(sorted(paths)))]), *effects]


def _due(state: m.State) -> list[Case]:
    if state.only_wanted:
        return []
    return [case for case in due(state.suite, state.policies) if case.stale != BLOCKED]


def _go_on(state: m.State, first: tuple[str, ...] = ()) -> Step:
    """Start the next run, or else end the cycle."""
    if state.wanted or _due(state) or not (state.suite.collected or state.only_wanted):
        generation = state.generation + 1
        state = evolve(state, generation=generation, run=m.Run(generation=generation))
        return state, [m.Start(generation, first)]
    suite = evolve(state.suite, last_changed=state.cycle.changed, last_ran=state.cycle.ran)
    return evolve(state, suite=suite, cycle=m.Cycle()), [m.Save(), events.verdict(state)]


def _collected(state: m.State, run: m.Run, message: m.Collected) -> Step:
    suite = with_discovery(state.suite, message.discovery)
    present = message.discovery.tests
    asked = [
        case.id
        for query in state.wanted
        for case in matching(suite, query)
        if case.id in present and policy_of(case.category, state.policies) != "disabled"
    ]
    reasons = dict.fromkeys(asked, ASKED)
    if not state.only_wanted:
        stale = (case for case in needed(suite, state.policies) if case.id in present)
        reasons |= {case.id: case.stale or _RAN_ALONE for case in stale}
        chosen = with_stateful_tests(suite, reasons, state.policies)
        reasons = {each: reasons.get(each, REPEATED) for each in chosen}
    run = evolve(run, reasons=reasons, asked=frozenset(asked))
    after = evolve(state, suite=suite, wanted=(), run=run)
    news = (after.discovery, len(suite.cases)) != (state.discovery, len(state.suite.cases))
    return after, [
        m.Execute(tuple(reasons)) if state.only_wanted else _orders(after, reasons, present),
        *([events.discovery(after)] if news else []),
        *map(events.error, suite.errors),
        events.run(len(reasons), len(suite.cases)),
    ]


def _orders(state: m.State, chosen: Collection[str], present: Collection[str]) -> m.Execute:
    cases = state.suite.cases
    others = (cases[each] for each in present if each not in chosen)
    reserve = (case.id for case in others if runs_unasked(policy_of(case.category, state.policies)))
    affected = (cases[each] for each in chosen if cases[each].affected)
    expected = {case.id: case.left if case.leaves_state else None for case in affected}
    return m.Execute(tuple(chosen), tuple(reserve), expected)


def _reported(state: m.State, run: m.Run, message: m.Reported) -> Step:
    results = [result for result in message.results if result.id in state.suite.cases]
    done = {result.id for result in results}
    suite = with_results(state.suite, results, run.reasons, alone=state.only_wanted)
    early = {each: result for each, result in state.cycle.early.items() if each not in done}
    state = evolve(
        state,
        suite=suite,
        run=evolve(run, reported=run.reported | done),
        cycle=evolve(state.cycle, ran=state.cycle.ran | done, early=early),
    )
    told = [events.test(each, flaky=suite.cases[each.id].flaky) for each in results]
    # A failure refutes its notes at once. Past the first few, storing each would slow the run.
    has_failure = any(each.outcome == "failed" for each in results)
    is_news = has_failure and _failures_in(suite, state.cycle.ran - done) < _STORED_AT_ONCE
    return state, [*told, m.Save()] if is_news else [*told]


def _failures_in(suite: Suite, ids: frozenset[str]) -> int:
    return sum(each in suite.cases and suite.cases[each].failing for each in ids)
