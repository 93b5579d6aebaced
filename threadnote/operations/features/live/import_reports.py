"""live import: take in the reports of any test runner."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import trio
from attrs import field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileKind
from threadnote.effects.sources import Sources, inside
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.test_results.reported import Reported, keep
from threadnote.operations.fields import Cwd, as_optional_path, as_paths
from threadnote.operations.operation import operation
from threadnote.operations.repository.source_state import SourceState, source_state
from threadnote.pure.anchors.file import role_of
from threadnote.pure.doubt.source import Source
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.live.faults import fault_of
from threadnote.pure.live.names import Locator, defined_in
from threadnote.pure.live.report_files import MAX_REPORT_BYTES, Entry, read_report
from threadnote.pure.outcome import Failure, Invalid, Success, invalid
from threadnote.pure.paths import as_unicode
from threadnote.pure.shape import Spec

_MOST_LISTED = 20


@frozen(kw_only=True)
class ImportReports:
    files: Annotated[
        Sequence[Path], Spec("JUnit XML or `go test -json`, or folders of XML.", minimum=1)
    ] = field(kw_only=False, converter=as_paths)
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class ReportsImported:
    """`outdated` reports are older than an edit, so their results prove nothing.

    No one file was found for the `unplaced` tests. `errors` name the reports that were not read.
    """

    passed: int
    failed: int
    skipped: int
    failures: tuple[str, ...]
    unplaced: tuple[str, ...]
    outdated: tuple[str, ...]
    errors: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.errors


class Report(NamedTuple):
    name: str
    data: bytes
    is_current: bool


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
    edited = await _last_edit(env, root, state, own)
    reports, errors = [], []
    for path, stat in zip(paths, await env.files.stat_many(paths), strict=True):
        data = await env.files.read_bytes(path, MAX_REPORT_BYTES)
        if isinstance(data, Failure):
            errors.append(data.failure().message)
        else:
            made = stat.map(lambda it: it.mtime_ns).value_or(0)
            reports.append(Report(as_unicode(path), data.unwrap(), made >= edited))
    return ok(await take_in(env, root, state, reports, own, errors))


@fallible
async def source_here(ok: Ok[Invalid], env: Env, cwd: Path | None) -> tuple[Path, SourceState]:
    repository = env.at(cwd).repository
    if repository is None or (state := await source_state(env, repository.root)) is None:
        return ok(invalid("cwd", "must be in the git repository whose tests these are"))
    return repository.root, state


async def report_files(env: Env, paths: Sequence[Path]) -> list[Path]:
    """Surefire and Gradle write a report for each class."""
    found: list[Path] = []
    for path, stat in zip(paths, await env.files.stat_many(paths), strict=True):
        is_folder = isinstance(stat, Success) and stat.unwrap().kind is FileKind.FOLDER
        walked = (await env.files.walk(path)).value_or(()) if is_folder else ()
        found += [each for each in walked if each.suffix == ".xml"] or [path]
    return list(dict.fromkeys(found))


async def _last_edit(env: Env, root: Path, state: SourceState, own: Sequence[str]) -> int:
    """A deletion is dated by its folder."""
    paths = [root / each for each in state.blobs if each not in own]
    stats = await env.files.stat_many([*paths, *((root / each).parent for each in state.deleted)])
    return max((it.unwrap().mtime_ns for it in stats if isinstance(it, Success)), default=0)


@fallible
async def take_in(
    ok: Ok[StoreProblem],
    env: Env,
    root: Path,
    state: SourceState,
    reports: Sequence[Report],
    own: tuple[str, ...],
    errors: Sequence[str] = (),
) -> ReportsImported:
    """`own` are the reports' paths, where they lie in the repository."""
    defined = await _defined(env, root, state.blobs)
    # Few are ever tracked, and only those need be left out of the mark.
    own = tuple(each for each in own if each in state.blobs)
    current: list[Reported] = []
    outdated: list[Reported] = []
    faults, unplaced, mark = [*errors], [], state.mark(own)

    def read() -> None:
        locator = Locator(state.blobs, defined)
        for report in reports:
            if isinstance(entries := read_report(report.data), Failure):
                faults.append(f"{report.name} {entries.failure()}.")
            for entry in entries.value_or([]):
                result = _result(entry, locator, mark * report.is_current, own)
                if not result.file:
                    unplaced.append(" > ".join(result.parts))
                (current if report.is_current else outdated).append(result)

    await trio.to_thread.run_sync(read)

    def store(tx: Transaction) -> Success[None]:
        for results in (outdated, current):
            keep(tx, root, [each for each in results if each.file])
        return Success(None)

    ok(await env.store.write(store))
    counts = Counter(each.outcome for each in (*current, *outdated))
    return ReportsImported(
        passed=counts["passed"],
        failed=counts["failed"],
        skipped=counts["skipped"],
        failures=tuple(it.id.lstrip(":") for it in (*current, *outdated) if it.outcome == "failed"),
        unplaced=tuple(unplaced[:_MOST_LISTED]),
        outdated=tuple(each.name for each in reports if not each.is_current),
        errors=tuple(faults),
    )


def _result(entry: Entry, locator: Locator, source: str, own: tuple[str, ...]) -> Reported:
    file, parts = locator.locate(entry)
    return Reported(
        file=file or "",
        parts=tuple(fault_of({"message": each}).message for each in parts),
        outcome=entry.outcome,
        message=fault_of({"message": entry.message}).message,
        source=source,
        reports=own,
    )


async def _defined(env: Env, root: Path, paths: Iterable[str]) -> Mapping[str, set[str]]:
    """Rust keeps its tests beside its code."""
    found, sources = {}, env.shared(Sources, Sources)
    for path in paths:
        if role_of(path) == "test" or path.endswith(".rs") or "test" in path.lower():
            source = await sources.read(root, path)
            if isinstance(source, Source) and source.text:
                found[path] = defined_in(source.text)
    return found
