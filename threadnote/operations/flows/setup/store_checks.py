"""Doctor's checks that the store exists, is sound and writable, and has current indexes."""

from collections.abc import Sequence
from itertools import islice

from threadnote.effects.env import Env, Settings
from threadnote.effects.store.damage import GARBLED, damage_in
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.effects.store.salvage import damaged_rows
from threadnote.effects.store.service import (
    INDEX,
    WRITABLE,
    StoreBusy,
    StoreDamaged,
    StoreProblem,
    StoreTooNew,
    Transaction,
)
from threadnote.effects.time import TimedOut, within
from threadnote.pure.memory.labels import labels_of
from threadnote.pure.outcome import Failure, Outcome
from threadnote.pure.search.terms import label
from threadnote.pure.setup.reports import Check

_PROBE = Collection("local.setup.probe", bool)
_PROBE_SECONDS = 2.0
_MOST_LISTED = 100
_REPAIR = "Run `threadnote repair`."
RESTORE = (
    "Stop your agents, move threadnote.db and any threadnote.db-* files out of the home, and put "
    "a backup there as threadnote.db. Without a backup, try `threadnote export` first, or "
    "`sqlite3 threadnote.db .recover`."
)


async def check_store(env: Env) -> Sequence[Check]:
    """Check that the store exists and is sound and, if so, that it is writable and indexed."""
    examined = await env.store.examine()
    if isinstance(examined, Failure):
        return [_check_for("store", examined.failure())]
    if (report := examined.unwrap()) is None:
        return [_absent(env.settings)]
    if report.faults:
        detail = f"{report.place} is damaged: {report.faults[0]}."
        return [Check("store", "failed", detail, f"{_REPAIR} If that fails: {RESTORE}")]
    sound = Check("store", "ok", f"{report.place} is sound ({report.size / 1e6:,.1f} MB).")
    indexed = await env.store.read(_check_indexes)
    index = (
        _check_for("index", indexed.failure()) if isinstance(indexed, Failure) else indexed.unwrap()
    )
    return [sound, await _check_writing(env), index]


def _absent(settings: Settings) -> Check:
    if settings.variables.get("THREADNOTE_STORE", "").strip():
        place, to_check = "at THREADNOTE_STORE", "that address"
    else:
        place, to_check = f"in {settings.home}", "--home and THREADNOTE_HOME"
    advice = f"The first note makes it. If you have notes, check {to_check}."
    return Check("store", "warning", f"There is no store {place}.", advice)


def _check_for(name: str, problem: StoreProblem) -> Check:
    """Report a problem of the store as a check, with advice."""
    match problem:
        case StoreDamaged(place, detail):
            said = f"{place} is damaged, or is not a threadnote store ({detail})."
            return Check(name, "failed", said, RESTORE)
        case StoreTooNew():
            advice = "Upgrade threadnote, or choose another home with --home."
            return Check(name, "failed", problem.message, advice)
        case StoreBusy():
            return Check(name, "warning", problem.message)
    advice = "Give your user write access to the home and its files, or free some disk space."
    if problem.advice != WRITABLE:
        advice = problem.advice
    return Check(name, "failed", f"Cannot use {problem.place}: {problem.detail}.", advice)


async def _check_writing(env: Env) -> Check:
    """Check that the store can be written, by a write that is rolled back."""

    def write_and_roll_back(tx: Transaction) -> Outcome[None, None]:
        tx.records.put(_PROBE, "probe", True)
        return Failure(None)

    tried = await within(env.time, _PROBE_SECONDS, lambda: env.store.write(write_and_roll_back))
    if not isinstance(tried, Failure) or (problem := tried.failure()) is None:
        return Check("writing", "ok", "The store can be written.")
    if isinstance(problem, TimedOut):
        advice = "If no import or seed is running, stop the program that holds it."
        return Check("writing", "warning", "Another program is writing to the store.", advice)
    return _check_for("writing", problem)


def listed(items: Sequence[str]) -> str:
    """Join the first items into one line, with a count of the rest."""
    more = len(items) - _MOST_LISTED
    return "; ".join(items[:_MOST_LISTED]) + (f"; and {more:,} more" if more > 0 else "")


def _check_indexes(tx: Transaction) -> Check:
    """Check that every note can be read, and is in the search and label indexes."""
    if damaged := damaged_rows(tx):
        named = listed([it.what for it in damaged])
        advice = f"{_REPAIR} For what it cannot restore, you need a backup."
        return Check("index", "failed", f"Damaged: {named}.", advice)
    labelled = tx.notes.ids_under("")
    notes = tx.notes.each(Selection())
    count = unindexed = 0
    while True:
        try:
            page = list(islice(notes, 1000))
        except GARBLED:
            return Check("index", "failed", "A stored note cannot be read.", RESTORE)
        if not page:
            break
        try:
            postings = tx.index.reader().postings([label("id", note.id) for note in page])
        except GARBLED:
            return Check("index", "failed", "The search index cannot be read.", _REPAIR)
        count += len(page)
        unindexed += sum(
            not len(found) or bool(labels_of(note)) != (note.id in labelled)
            for note, found in zip(page, postings, strict=True)
        )
    if unindexed:
        return Check(
            "index", "failed", f"The indexes miss {unindexed:,} of {count:,} notes.", _REPAIR
        )
    if damage := damage_in(tx):
        advice = _REPAIR if damage.startswith(INDEX) else RESTORE
        return Check("index", "failed", f"{damage.capitalize()}.", advice)
    return Check("index", "ok", f"Every note is indexed ({count:,}).")
