"""Telling edits made during a test run from files that the tests wrote themselves.

A test's own writes are recorded, but its subprocesses' are not, and rerunning for those would never
end. So a change counts as an edit until it has recurred in several consecutive runs.
"""

from typing import NamedTuple

from attrs import evolve

from threadnote.pure.live import inputs
from threadnote.pure.live.machine import Run, State
from threadnote.pure.live.suite import Suite, outdated, with_stale
from threadnote.pure.live.tree import SETTINGS, Changes, Tree, is_log, touched

_STRIKES = 2
_STRIKES_FOR_AN_INPUT = 4


class FileChanges(NamedTuple):
    edits: set[str]
    strikes: dict[str, int]
    outputs: set[str]


def outdates_run(state: State, tree: Tree) -> bool:
    """Whether an edit has surely outdated the current run. Other changes wait until it ends."""
    before, read = state.suite.tree, set(state.suite.table)

    def may_be_its_doing(path: str) -> bool:
        repeated = path in state.cycle.strikes and _has_unseen_writers(state.suite)
        return repeated and (not path.endswith(".py") or _is_same(path, before, tree))

    return any(
        path.endswith(".py") or path in SETTINGS or inputs.file_input(path) in read
        for path in _unexplained(state, tree)
        if path in before.files and not may_be_its_doing(path)
    )


def classify_changes(state: State, tree: Tree) -> FileChanges:
    """Classify the files that changed during the run that just ended, as edits or test output."""
    suite = state.suite
    strikes = {path: state.cycle.strikes.get(path, 0) + 1 for path in _unexplained(state, tree)}
    suspects = [
        path for path in strikes if strikes[path] >= _STRIKES and _has_unseen_writers(suite)
    ]
    rewritten = {path for path in suspects if _is_same(path, suite.tree, tree)}
    outputs = {
        path
        for path in suspects
        if path not in rewritten and not path.endswith(".py")
        if strikes[path] >= _STRIKES_FOR_AN_INPUT or inputs.file_input(path) not in suite.table
    }
    return FileChanges(strikes.keys() - rewritten - outputs, strikes, outputs)


def stale_after_edits(suite: Suite, run: Run, edits: set[str]) -> Suite:
    """Mark stale the results that depend on a file edited during the run.

    The run may have seen any version of that file, even if the edit has since been undone.
    """
    known = sorted(path for path in edits if path in suite.tree.files)
    used = set(map(inputs.file_input, known))
    if not all(map(is_log, known)):
        used |= {inputs.ANYTHING, inputs.ANY_DATA}
    suite = outdated(suite, Changes(paths=tuple(known), inputs=frozenset(used)), suite.tree)
    if modules := [path for path in known if path.endswith(".py")]:
        # Its lines may have moved, too, so what these tests ran is in doubt.
        reasons = dict.fromkeys(run.reported, f"{modules[0]} was saved while it ran")
        return evolve(with_stale(suite, reasons), collected=False)
    return suite


def _unexplained(state: State, tree: Tree) -> set[str]:
    return touched(state.suite.tree, tree) - state.cycle.written - state.outputs


def _has_unseen_writers(suite: Suite) -> bool:
    return inputs.ANYTHING in suite.table or inputs.ANY_DATA in suite.table


def _is_same(path: str, before: Tree, after: Tree) -> bool:
    old, new = before.files.get(path), after.files.get(path)
    return old is not None and new is not None and old.digest == new.digest
