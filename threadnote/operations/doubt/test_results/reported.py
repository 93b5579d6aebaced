"""The results that came from test reports, and what they say of a cited test."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.sources import Sources
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.repository.source_state import source_state
from threadnote.pure.doubt.source import Source
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.declared import declared_cases, declared_tests, display_names
from threadnote.pure.live.evidence import TestEvidence, evidence_of
from threadnote.pure.live.names import is_named, unreported, within_file
from threadnote.pure.live.outline import digest_of
from threadnote.pure.live.report_files import Ending
from threadnote.pure.live.results import BLOCKED
from threadnote.pure.live.suite import Case, Fault

HOW = "Run it and `threadnote live import` its report, or see `threadnote live allow --help`."


_GAPS = {(".py", ".rs"): "::", (".go",): "/", (".cc", ".cpp", ".cxx"): "."}


@frozen(kw_only=True)
class Reported:
    """One test's result, imported from a report.

    `source` is a hash of the files that it ran on, except the `reports`, and is empty if unknown. A
    result with no `parts` is a failure of the whole file. `varies` means that the test has both
    passed and failed on this source.
    """

    file: str
    parts: tuple[str, ...]
    outcome: Ending
    message: str
    source: str
    reports: tuple[str, ...]
    varies: bool = False

    @property
    def id(self) -> str:
        gap = next((it for suffixes, it in _GAPS.items() if self.file.endswith(suffixes)), " > ")
        return f"{self.file}::{gap.join(self.parts)}".removesuffix("::")


# By checkout and file.
_RESULTS = Collection("local.live.reported", list[Reported])


def _key(root: Path, file: str) -> str:
    return f"{digest_of(bytes(root))}/{file}"


def keep(tx: Transaction, root: Path, results: Sequence[Reported]) -> None:
    """Store reported results. Other tests' results for the same source are kept."""
    by_file: dict[str, list[Reported]] = {}
    for each in results:
        by_file.setdefault(each.file, []).append(each)
    for file, new in by_file.items():
        old, named = tx.records.get(_RESULTS, _key(root, file)) or [], {it.parts for it in new}
        if source := new[0].source:
            old = [each for each in old if each.source == source]
            varying = _varying([*old, *new])
            new = [evolve(it, varies=True) if it.parts in varying else it for it in new]
            # Drop any failure of the whole file, since the file has now run again.
            old = [each for each in old if each.parts and each.parts not in named]
        # An outdated report never replaces a stored result, which may be current.
        taken = {each.parts for each in old}
        added = [each for each in new if each.parts not in taken]
        tx.records.put(_RESULTS, _key(root, file), old + added)


def _varying(results: Sequence[Reported]) -> set[tuple[str, ...]]:
    failed = {each.parts for each in results if each.outcome in ("failed", "flaky") or each.varies}
    return {each.parts for each in results if each.outcome == "passed" or each.varies} & failed


@fallible
async def assess_reported(
    ok: Ok[StoreProblem], env: Env, root: Path, node_ids: Sequence[str]
) -> dict[str, TestEvidence]:
    """Assess the tests that have reported results. Other tests are left out."""
    places = {each: each.partition("::")[::2] for each in node_ids}
    keys = {_key(root, file) for file, _ in places.values()}
    if not (stored := ok(await env.store.read(lambda tx: tx.records.get_many(_RESULTS, keys)))):
        return {}
    state = await source_state(env, root)
    lists = {each.reports for results in stored.values() for each in results}
    marks = {reports: state.mark(reports) for reports in lists} if state else {}
    found = {}
    for node_id, (file, name) in places.items():
        if results := stored.get(_key(root, file)):
            source = await env.shared(Sources, Sources).read(root, file)
            text = source.text or "" if isinstance(source, Source) else ""
            if evidence := _evidence(node_id, within_file(file, name), results, text, marks):
                found[node_id] = evidence
    return found


@fallible
async def reported_cases(ok: Ok[StoreProblem], env: Env, root: Path) -> list[Case]:
    """List every reported result in a checkout, except those whose files are gone."""
    stored = ok(await env.store.read(lambda tx: tx.records.scan(_RESULTS, _key(root, ""))))
    if not stored or (state := await source_state(env, root)) is None:
        return []
    results = [it for each in stored.values() for it in each if it.file in state.blobs]
    marks = {reports: state.mark(reports) for reports in {each.reports for each in results}}
    return [_as_case(each, marks[each.reports]) for each in results]


def _evidence(
    node_id: str,
    name: str,
    results: Sequence[Reported],
    text: str,
    marks: Mapping[tuple[str, ...], str],
) -> TestEvidence | None:
    """What a file's results say of the tests that `name` covers. `text` is the file's."""
    methods = display_names(text)
    name = methods.get(name, name)
    results = [evolve(it, parts=tuple(methods.get(n, n) for n in it.parts)) for it in results]
    current = [each for each in results if each.source == marks.get(each.reports)]
    named = [each for each in results if each.parts and is_named(name, each.parts)]
    cases = [_as_case(each, marks.get(each.reports)) for each in named]
    if errors := [Fault(message=it.message or "it failed") for it in current if not it.parts]:
        blocked = [case if case.failing else evolve(case, stale=BLOCKED) for case in cases]
        return evidence_of(node_id, blocked, errors, HOW)
    if not cases:
        return None
    if (evidence := evidence_of(node_id, cases, (), HOW)).state != "verified":
        return evidence
    if flaky := next((each for each in named if each.outcome == "flaky"), None):
        why = flaky.message.partition("\n")[0][:200]
        return TestEvidence(
            "stale", f"{flaky.id} is flaky: it both failed and passed. {why}".strip()
        )
    declared = declared_tests(results[0].file, text)
    lacking = unreported(declared, [each.parts for each in current])
    if missing := [each for each in lacking if is_named(name, each)]:
        more = f" (and {len(missing) - 1} more)" if len(missing) > 1 else ""
        first = evolve(results[0], parts=missing[0]).id
        return TestEvidence("stale", f"{first}{more} is in no report of the present code. {HOW}")
    ran = Counter("::".join(each.parts).partition("[")[0] for each in current)
    for parts, written in declared_cases(results[0].file, text).items():
        if parts in declared and is_named(name, parts) and (got := ran["::".join(parts)]) < written:
            test = evolve(results[0], parts=parts).id
            return TestEvidence("stale", f"Only {got} of {written} cases of {test} have run. {HOW}")
    return evidence


def _as_case(result: Reported, source: str | None) -> Case:
    return Case(
        id=result.id,
        outcome="passed" if result.outcome == "flaky" else result.outcome,
        fault=Fault(message=result.message) if result.message else None,
        stale=None if result.source == source else "the source has changed since its report",
        flaky=result.varies,
    )
