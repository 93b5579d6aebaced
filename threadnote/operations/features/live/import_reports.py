"""live import: take in the reports of any test runner."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, NamedTuple

import trio
from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind
from threadnote.effects.sources import Sources, inside
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.test_results.reported import Reported, keep
from threadnote.operations.fields import Cwd, as_optional_path, as_paths
from threadnote.operations.operation import operation
from threadnote.operations.repository.git import Git
from threadnote.operations.repository.source_state import SourceState, source_state
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.source import Source
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.faults import fault_of
from threadnote.pure.live.names import Locator, defined_in
from threadnote.pure.live.outline import digest_of
from threadnote.pure.live.report_files import MAX_REPORT_BYTES, Entry, Run, read_report
from threadnote.pure.outcome import Failure, Invalid, Success, invalid
from threadnote.pure.paths import as_unicode
from threadnote.pure.shape import Spec

_MOST_LISTED = 20
# Runners round their time down to a second.
_ROUNDING_NS = 1_000_000_000
# Two runs practically never take the same time to the millisecond, so a report with such a duration
# identifies a single run.
_TIMED = re.compile(rb'time="\d+\.\d{2,}[1-9]')
# For each undated report, the source's fingerprint when it was first imported. Keyed by checkout
# and the report's digest.
_FIRST_SEEN = Collection("local.live.first_seen", str)


@frozen(kw_only=True)
class ImportReports:
    files: Annotated[
        Sequence[Path], Spec("JUnit XML or `go test -json`, or folders of XML.", minimum=1)
    ] = field(kw_only=False, converter=as_paths)
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class ReportsImported:
    """The result of importing test reports.

    `outdated` reports are older than an edit, so their results prove nothing.

    `unplaced` tests could not be matched to a single file. `errors` name the reports that were not
    read. `flaky` tests both failed and passed, and count as neither.
    """

    passed: int
    failed: int
    skipped: int
    failures: tuple[str, ...]
    unplaced: tuple[str, ...]
    outdated: tuple[str, ...]
    errors: tuple[str, ...]
    flaky: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.errors


class Report(NamedTuple):
    """A test report to import.

    `edited_ns` is when the source last changed, or None if we ran the tests ourselves.
    """

    name: str
    data: bytes
    is_current: bool
    edited_ns: int | None = None


@operation(ImportReports, "writes", local=True)
@fallible
async def import_reports(
    ok: Ok[Invalid | StoreProblem], env: Env, request: ImportReports
) -> ReportsImported:
    """Take in test reports, so that cited tests verify or refute their notes.

    A result holds until the source changes. Cite a test as test:FILE::NAME.

    $ threadnote live import junit.xml
    """
    root, state = ok(await source_here(env, request.cwd))
    paths = await report_files(env, [(request.cwd or Path()) / each for each in request.files])
    own = tuple(filter(None, (inside(root, path) for path in paths)))
    edited = await _last_change(env, [root / each for each in state.blobs if each not in own])
    # A deletion is dated by its folder, which writing a report there also touches.
    deleted = await _last_change(env, [(root / each).parent for each in state.deleted])
    reports, errors = [], []
    for path, stat in zip(paths, await env.files.stat_many(paths), strict=True):
        data = await env.files.read_bytes(path, MAX_REPORT_BYTES)
        if isinstance(data, Failure):
            errors.append(data.failure().message)
        else:
            made = stat.map(lambda it: it.mtime_ns).value_or(0)
            is_current = made >= max(edited, deleted)
            reports.append(Report(as_unicode(path), data.unwrap(), is_current, edited))
    return ok(await store_reports(env, root, state, reports, own, errors))


@fallible
async def source_here(ok: Ok[Invalid], env: Env, cwd: Path | None) -> tuple[Path, SourceState]:
    repository = env.at(cwd).repository
    if repository is None:
        return ok(invalid("cwd", "must be in the git repository whose tests these are"))
    if (state := await source_state(env, repository.root)) is None:
        refusal = await Git(env, repository.root).refusal()
        return ok(invalid("", refusal or "Git could not list the repository's files."))
    return repository.root, state


async def report_files(env: Env, paths: Sequence[Path]) -> list[Path]:
    """Expand folders to the XML files in them. Surefire and Gradle write a report per class."""
    found: list[Path] = []
    for path, stat in zip(paths, await env.files.stat_many(paths), strict=True):
        is_folder = isinstance(stat, Success) and stat.unwrap().kind is FileKind.FOLDER
        walked = (await env.files.walk(path)).value_or(()) if is_folder else ()
        found += [each for each in walked if each.suffix == ".xml"] or [path]
    return list(dict.fromkeys(found))


async def _last_change(env: Env, paths: Sequence[Path]) -> int:
    stats = await env.files.stat_many(paths)
    return max((it.unwrap().mtime_ns for it in stats if isinstance(it, Success)), default=0)


@fallible
async def store_reports(
    ok: Ok[StoreProblem],
    env: Env,
    root: Path,
    state: SourceState,
    reports: Sequence[Report],
    own: tuple[str, ...],
    errors: Sequence[str] = (),
) -> ReportsImported:
    """Parse reports and store their results. `own` are the reports' paths in the repository."""
    defined = await _defined(env, root, state.blobs)
    # Only tracked reports, which are rare, need to be left out of the source's fingerprint.
    own = tuple(each for each in own if each in state.blobs)
    current: list[Reported] = []
    outdated: list[Reported] = []
    unplaced: list[str] = []
    faults, mark = [*errors], state.mark(own)

    keys = {it.name: f"{digest_of(bytes(root))}/{digest_of(it.data)}" for it in reports}
    seen = ok(await env.store.read(lambda tx: tx.records.get_many(_FIRST_SEEN, keys.values())))
    first_seen: dict[str, str] = {}
    old_reports = []

    def is_current(report: Report, run: Run) -> bool:
        """Whether a report describes the current source.

        Copying a report gives it a new mtime, so its own date is checked too. An undated report is
        tied to the source at its first import.
        """
        if report.edited_ns is None or not report.is_current:
            return report.is_current
        if run.began:
            return _latest_reading(run.began) + _ROUNDING_NS >= report.edited_ns
        if _TIMED.search(report.data):
            first_seen[keys[report.name]] = seen.get(keys[report.name], mark)
        return first_seen.get(keys[report.name], mark) == mark

    def read() -> None:
        locator = Locator(state.blobs, defined)
        for report in reports:
            if isinstance(run := read_report(report.data), Failure):
                faults.append(f"{report.name} {run.failure()}.")
                continue
            if not (holds := is_current(report, run.unwrap())):
                old_reports.append(report.name)
            for entry in run.unwrap().entries:
                results = _results(entry, locator, mark if holds else "", own)
                unplaced.extend(" > ".join(each.parts) for each in results if not each.file)
                (current if holds else outdated).extend(results)

    await trio.to_thread.run_sync(read)

    def store(tx: Transaction) -> Success[None]:
        for results in (outdated, current):
            keep(tx, root, [each for each in results if each.file])
        tx.records.put_many(_FIRST_SEEN, first_seen)
        return Success(None)

    ok(await env.store.write(store))
    ids: dict[str, list[str]] = {"passed": [], "failed": [], "skipped": [], "flaky": []}
    for each in (*current, *outdated):
        ids[each.outcome].append(each.id.lstrip(":"))
    return ReportsImported(
        passed=len(ids["passed"]),
        failed=len(ids["failed"]),
        skipped=len(ids["skipped"]),
        failures=tuple(ids["failed"]),
        flaky=tuple(ids["flaky"]),
        unplaced=tuple(unplaced[:_MOST_LISTED]),
        outdated=tuple(old_reports),
        errors=tuple(faults),
    )


def _latest_reading(time: datetime) -> int:
    """Return the latest instant that a report's time could mean, in nanoseconds.

    Runners that give no time zone may mean either UTC or local time.
    """
    readings = (time, time.replace(tzinfo=time.tzinfo or UTC))
    return int(max(each.timestamp() for each in readings) * 1e9)


def _results(entry: Entry, locator: Locator, source: str, own: tuple[str, ...]) -> list[Reported]:
    """A test's result; or, where a whole file or package failed, one for each of its files."""
    places: list[tuple[str | None, tuple[str, ...]]]
    places = [(file, ()) for file in locator.files_failed_by(entry)]
    if not places:
        unnamed = None, entry.places[:1] or ("a test without a name",)
        places = [locator.locate(entry) if entry.name else unnamed]
    return [
        Reported(
            file=file or "",
            parts=tuple(fault_of({"message": each}).message for each in parts),
            outcome=entry.outcome,
            message=fault_of({"message": entry.message}).message,
            source=source,
            reports=own,
        )
        for file, parts in places
    ]


async def _defined(env: Env, root: Path, paths: Iterable[str]) -> Mapping[str, set[str]]:
    """Map each test file to the test names that it defines. Any Rust file may hold tests."""
    found, sources = {}, env.shared(Sources, Sources)
    for path in paths:
        if role_of(path) == "test" or path.endswith(".rs") or "test" in path.lower():
            source = await sources.read(root, path)
            if isinstance(source, Source) and source.text:
                found[path] = defined_in(source.text)
    return found
