"""Presents set-up and care."""

from collections.abc import Iterable, Iterator, Sequence

from threadnote.operations.edits import Change, Changes
from threadnote.operations.flows.setup.about import InstalledVersion
from threadnote.operations.flows.setup.backup import BackedUp
from threadnote.operations.flows.setup.doctor import Diagnosis
from threadnote.operations.flows.setup.pack_export import Packed
from threadnote.operations.flows.setup.pack_import import Unpacked
from threadnote.operations.flows.setup.repair import Repaired
from threadnote.pure.setup.reports import Check, Migrated
from threadnote.surfaces.presenters.lines import (
    DRY_RUN,
    NOT_APPLIED,
    Line,
    Wording,
    bad,
    bold,
    counted,
    diff_lines,
    dim,
    facts,
    good,
    indented,
    plain,
    redactions,
    table,
    tallied,
    view,
    warning,
)


@view.register
def _changes(result: Changes) -> Iterator[str]:
    for change in result.changes:
        yield from _change(change, result.applied)
    pending = any(change.action not in ("none", "refused") for change in result.changes)
    if not result.changes:
        yield "There is nothing to change."
    yield from map(plain, result.remarks)
    if not result.applied and not result.ok:
        yield "Nothing was changed. Correct that file, and run it again."
    elif not result.applied and pending:
        yield bold(NOT_APPLIED)


def _change(change: Change, applied: bool) -> Iterator[str]:
    place = f"{plain(change.path)} {dim(f'({change.what})')}"
    if change.action == "delete" and not change.diff:
        place = f"{change.what}: {plain(change.path)}"
    if change.action == "none":
        yield f"{dim('Unchanged')} {place}"
    elif change.action == "refused":
        yield f"{bad('Left alone')} {place}: {plain(change.reason)}"
    elif applied:
        yield f"{good(change.action.capitalize() + 'd')} {place}"
    else:
        yield f"{bold(f'Would {change.action}')} {place}"
        yield from indented(diff_lines(change.diff))


@view.register
def _diagnosis(result: Diagnosis) -> Iterator[Line]:
    yield facts(f"threadnote {result.version}", result.home)
    yield Wording(agent="It is healthy." if result.healthy else "It is not healthy.")
    yield from _checks(result.checks)


def _checks(checks: Sequence[Check]) -> Iterable[str]:
    styles = {"ok": good, "warning": warning, "failed": bad}
    rows = []
    for check in checks:
        rows.append([styles[check.state](check.state), bold(check.name), plain(check.detail)])
        if check.advice:
            rows.append(["", "", plain(check.advice)])
    return table(rows)


@view.register
def _repaired(result: Repaired) -> Iterator[str]:
    for step in result.steps:
        yield f"Would {step}." if result.dry_run else f"{good('Done:')} {step}."
    yield from _checks(result.checks)


@view.register
def _backed_up(result: BackedUp) -> Iterator[str]:
    yield f"{good('Backed up')} to {plain(result.path)} ({result.bytes / 1e6:,.1f} MB)."


@view.register
def _installed(result: InstalledVersion) -> Iterator[str]:
    yield f"threadnote {result.version}"
    yield facts(f"Python {result.python}", result.system, f"home {result.home}")


@view.register
def _packed(result: Packed) -> Iterator[str]:
    what = f"{counted(result.notes, 'note')} and {counted(result.records, 'other record')}"
    yield f"{good('Packed')} {what} into {plain(result.path)}."
    if result.versions_left_out:
        earlier = counted(result.versions_left_out, "earlier version")
        yield f"Left out the text of {earlier}. To move your own history, add --with-history."
    yield from redactions(result.redacted)


@view.register
def _unpacked(result: Unpacked) -> Iterator[str]:
    notes = counted(result.added + result.updated + result.archived, "note")
    updated = f" ({result.updated:,} updated)" if result.updated else ""
    known = f"; {result.known:,} already here" if result.known else ""
    verb = "Would import" if result.dry_run else good("Imported")
    yield f"{verb} {notes}{updated} and {counted(result.records, 'other record')}{known}."
    if result.archived:
        yield warning(f"Archived, since a note here has the same topic or id: {result.archived:,}")
    if result.differing:
        yield warning(f"Changed in both homes, and kept as they are here: {result.differing:,}")
    yield from indented(map(plain, result.conflicts))
    if result.records_skipped:
        yield dim(
            f"Other records that differ, and stay as they are here: {result.records_skipped:,}"
        )
    yield from redactions(result.redacted)
    if result.dry_run:
        yield dim(DRY_RUN)


@view.register
def _migrated(result: Migrated) -> Iterator[str]:
    verb = good("Migrated") if result.applied else bold("Would migrate")
    yield f"{verb} from {plain(result.path)}:"
    rows = []
    for tally in result.tallies:
        counts = {"new": tally.new, "updated": tally.updated, "already here": tally.known}
        rows.append([plain(tally.what), tallied(counts) or "none"])
    yield from indented(table(rows))
    for error in result.errors:
        yield f"{bad('Left behind')} {plain(error.place)}: {plain(error.message)}"
    if unlisted := result.failed - len(result.errors):
        yield dim(f"... and {unlisted:,} more")
    yield from redactions(result.redacted)
    yield from map(plain, result.remarks)
    if not result.applied:
        yield bold(NOT_APPLIED)
