"""The results that came from test reports, and what they say of a cited test."""

from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.repository.source_state import source_state
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.evidence import TestEvidence, evidence_of
from threadnote.pure.live.names import is_named
from threadnote.pure.live.outline import digest_of
from threadnote.pure.live.report_files import Ending
from threadnote.pure.live.suite import Case, Fault

HOW = "Run it and `threadnote live import` its report, or see `threadnote live allow --help`."


@frozen(kw_only=True)
class Reported:
    """`source` marks the files that it ran on, but for the `reports`. It is empty if unknown."""

    file: str
    parts: tuple[str, ...]
    outcome: Ending
    message: str
    source: str
    reports: tuple[str, ...]

    @property
    def id(self) -> str:
        gap = (
            "::"
            if self.file.endswith((".py", ".rs"))
            else "/"
            if self.file.endswith(".go")
            else " > "
        )
        return f"{self.file}::{gap.join(self.parts)}"


# By checkout and file.
_RESULTS = Collection("local.live.reported", list[Reported])


def _key(root: Path, file: str) -> str:
    return f"{digest_of(bytes(root))}/{file}"


def keep(tx: Transaction, root: Path, results: Sequence[Reported]) -> None:
    """A report of a few tests leaves the others of the same source as they were."""
    by_file: dict[str, list[Reported]] = {}
    for each in results:
        by_file.setdefault(each.file, []).append(each)
    for file, new in by_file.items():
        old, named = tx.records.get(_RESULTS, _key(root, file)) or [], {it.parts for it in new}
        if source := new[0].source:
            old = [each for each in old if each.source == source and each.parts not in named]
        # An outdated report takes the place of no result, which may be current.
        taken = {each.parts for each in old}
        added = [each for each in new if each.parts not in taken]
        tx.records.put(_RESULTS, _key(root, file), old + added)


@fallible
async def assess_reported(
    ok: Ok[StoreProblem], env: Env, root: Path, node_ids: Sequence[str]
) -> dict[str, TestEvidence]:
    """For those of the tests that a report has had."""
    places = {each: each.partition("::")[::2] for each in node_ids}
    keys = {_key(root, file) for file, _ in places.values()}
    if not (stored := ok(await env.store.read(lambda tx: tx.records.get_many(_RESULTS, keys)))):
        return {}
    state = await source_state(env, root)
    lists = {each.reports for results in stored.values() for each in results}
    marks = {reports: state.mark(reports) for reports in lists} if state else {}
    found = {}
    for node_id, (file, name) in places.items():
        if named := [it for it in stored.get(_key(root, file), ()) if is_named(name, it.parts)]:
            cases = [_as_case(each, marks.get(each.reports)) for each in named]
            found[node_id] = evidence_of(node_id, cases, (), HOW)
    return found


def _as_case(result: Reported, source: str | None) -> Case:
    return Case(
        id=result.id,
        outcome=result.outcome,
        fault=Fault(message=result.message) if result.message else None,
        stale=None if result.source == source else "the source has changed since its report",
    )
