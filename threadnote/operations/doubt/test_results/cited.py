"""Citations of tests. Nothing here runs any of the project's code.

`top` is a repository's top folder, and node ids are relative to it. A node id may name a file, a
class, a test with all its parameters, or one parameter set. pytest's own root may be any folder
between `top` and the test's file.
"""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing, Files
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.test_results.present import present_part
from threadnote.operations.doubt.test_results.reported import HOW, assess_reported
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.evidence import TestEvidence, evidence_of
from threadnote.pure.live.names import absence_in
from threadnote.pure.live.node_ids import absence_of
from threadnote.pure.live.suite import Suite, file_of, named_by
from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success

_MOST_BYTES = 8 << 20


@frozen
class TestNotFound(Problem):
    __test__ = False
    code = "test_not_found"
    blame = Blame.MISSING

    reason: str

    @property
    def message(self) -> str:
        return self.reason


def roots_above(top: Path, node_id: str) -> dict[Path, str]:
    """Each folder that pytest might be run in, the nearest first, with the test's id there."""
    return {
        top.resolve() / folder: node_id.removeprefix(f"{folder}/")
        for folder in PurePosixPath(file_of(node_id)).parents
    }


async def find_test(env: Env, top: Path, node_id: str) -> Outcome[str, TestNotFound]:
    """Normalise a test's node id. Fails if its file or stored results show it does not exist."""
    node_id = node_id.strip().removeprefix("./").removesuffix("()")
    assessed = await assess_tests(env, top, [node_id])
    if isinstance(assessed, Failure):
        reason = await _why_missing(env.files, top, node_id)
    else:
        evidence = assessed.unwrap()[node_id]
        reason = evidence.detail if evidence.state == "missing" else None
    return Failure(TestNotFound(reason)) if reason else Success(node_id)


@fallible
async def assess_tests(
    ok: Ok[StoreProblem], env: Env, top: Path, node_ids: Sequence[str]
) -> dict[str, TestEvidence]:
    """Assess each test from its stored results, given the current files."""
    places = {node_id: roots_above(top, node_id) for node_id in node_ids}
    suites = {}
    for root in {root for each in places.values() for root in each}:
        wanted = [ids[root] for ids in places.values() if root in ids]
        if (suite := ok(await present_part(env, root, wanted))) is not None:
            suites[root] = suite
    assessed, reported = {}, ok(await assess_reported(env, top, node_ids))
    for node_id, ids in places.items():
        is_pytest = file_of(node_id).endswith(".py")
        known = [_evidence(suites[root], each) for root, each in ids.items() if root in suites]
        known = [*filter(None, [reported.get(node_id)]), *known]
        # Where a report and the watcher differ on the same source, a failure decides.
        current = sorted(
            (it for it in known if it.state != "stale"), key=lambda it: it.state != "refuted"
        )
        unrun = evidence_of(node_id, (), ()) if is_pytest else evidence_of(node_id, (), (), HOW)
        evidence = next(iter(current or known), unrun)
        if evidence.state == "stale" and (reason := await _why_missing(env.files, top, node_id)):
            evidence = TestEvidence("missing", reason)
        assessed[node_id] = evidence
    return assessed


def _evidence(suite: Suite, node_id: str) -> TestEvidence:
    cases = [case for case in suite.cases.values() if named_by({node_id}, case.id)]
    test = node_id.partition("[")[0]
    if not cases and suite.collected and not suite.errors:
        siblings = [each for each in suite.cases if named_by({test}, each)]
        if siblings:
            return TestEvidence("missing", f"There is no {node_id}. There is {siblings[0]}.")
    errors = [each for each in suite.errors if each.id is None or named_by({each.id}, node_id)]
    return evidence_of(node_id, cases, errors)


async def _why_missing(files: Files, top: Path, node_id: str) -> str | None:
    match await files.read_bytes(top / file_of(node_id), _MOST_BYTES):
        case Success(source):
            path, _, name = node_id.partition("::")
            if path.endswith(".py"):
                return absence_of(node_id, source)
            is_code = name and role_of(path) in ("code", "test")
            return absence_in(path, name, source.decode(errors="replace")) if is_code else None
        case Failure(FileMissing()):
            return f"There is no file {file_of(node_id)}."
    return None
