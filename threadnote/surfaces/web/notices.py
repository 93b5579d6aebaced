"""What a person is told after an action, and how the action is undone."""

from collections.abc import Callable, Mapping
from typing import Literal

from attrs import field, frozen

from threadnote.operations.doubt.confirm import Confirmed
from threadnote.operations.features.knowledge.guides import SavedGuide
from threadnote.operations.features.links.conflicts import Settled
from threadnote.operations.features.reasoning.approval import Approval
from threadnote.operations.features.workflow.reports import RunSummary
from threadnote.operations.flows.check import Checked
from threadnote.operations.flows.corrections import Corrected
from threadnote.operations.flows.forget import Forgotten
from threadnote.operations.flows.review_decisions import Decided
from threadnote.operations.flows.setup.repair import Repaired
from threadnote.pure.code.assessment import DOUBTFUL
from threadnote.pure.memory.copies import STILL_HELD
from threadnote.pure.memory.summary import Summary
from threadnote.surfaces.web.wording import counted


@frozen
class Undo:
    """The action that reverses another.

    `shown` is the state that the first action left, so the undo applies to that state only.
    """

    action: str
    shown: object
    fields: Mapping[str, object]


@frozen
class Notice:
    """A message shown on the page that follows an action.

    `typed` is the input that a refusal would lose. `saved` names a form and its fields that were
    stored, and `erased` the notes that are gone: the browser drops its drafts of both.
    """

    text: str
    tone: Literal["good", "warn", "bad"] = "good"
    undo: Undo | None = field(default=None, kw_only=True)
    typed: str = field(default="", kw_only=True)
    saved: tuple[str, ...] = field(default=(), kw_only=True)
    erased: tuple[str, ...] = field(default=(), kw_only=True)


RATINGS = {
    "useful": "Marked useful. It will rank higher for questions like this.",
    "dismiss": "Dismissed. It will rank lower for questions like this.",
    "wrong": "Marked wrong. Agents are warned until its text is corrected.",
    "pin": "Pinned. It is now in the project's brief.",
    "unpin": "Unpinned.",
    "clear": "Cleared the note's feedback.",
}


def saying(text: str) -> Callable[[object], Notice]:
    return lambda _: Notice(text)


def removed_secrets(kinds: tuple[str, ...]) -> str:
    return f" Removed what looked like secrets: {', '.join(kinds)}." if kinds else ""


def archived(note: Summary) -> Notice:
    return Notice("Archived.", undo=Undo("restore", note, {"ref": note.id}))


def confirmed(result: Confirmed) -> Notice:
    if result.evidence_state in ("stale", "refuted"):
        return Notice("Only a passing run of its tests can settle this note.", "warn")
    notes = [each for each in (result, *result.others) if each.changed and each.confirmation]
    ids = [each.id for each in notes]
    undo = Undo("unconfirm", notes, {"ref": ids[:1], "others": ids[1:], "undo": "true"})
    return Notice("Confirmed against the present code.", undo=undo if notes else None)


def unconfirmed(result: Confirmed) -> Notice:
    notes = (result, *result.others)
    if not (left := sum(not each.changed for each in notes)):
        return Notice("Took back the confirmation.")
    done = counted(len(notes) - left, "confirmation") if left < len(notes) else "nothing"
    since = "has" if left == 1 else "have"
    said = f"Took back {done}. {counted(left, 'note')} {since} been edited or confirmed since."
    return Notice(said, "warn")


def corrected(note: Corrected) -> Notice:
    undo = Undo("restore", note, {"ref": note.id, "version": note.earlier_version})
    if note.verdict == "false":
        return Notice("Corrected, but something else still makes it false.", "warn", undo=undo)
    return Notice("Corrected.", undo=undo)


def forgotten(result: Forgotten) -> Notice:
    said = "Forgotten"
    said += f", with {len(result.erased):,} of its copies." if result.erased else "."
    if result.restored:
        said += f" Restored {counted(len(result.restored), 'note')} that had been merged with it."
    if result.copies:
        said += f" Its words are still in {counted(len(result.copies), 'other place')}."
    # The page before has listed the copies by their titles.
    warnings = [each for each in result.warnings if not each.startswith(STILL_HELD)]
    tone: Literal["good", "warn"] = "warn" if result.warnings else "good"
    return Notice(" ".join([said, *warnings]), tone, erased=(result.id, *result.erased))


def settled(result: Settled) -> Notice:
    other = result.superseded[0]
    said = "Settled. The other note is superseded, and keeps its history."
    return Notice(said, undo=Undo("restore", other, {"ref": other.id}))


def rejected(result: Decided) -> Notice:
    return Notice("Rejected.", undo=Undo("reopen", result, {"candidate": result.candidate_id}))


def tested(result: Checked) -> Notice:
    tests = [it for note in result.memories for it in note.evidence if it.cite.startswith("test:")]
    if unsettled := [each for each in tests if each.state in DOUBTFUL or each.state == "none"]:
        return Notice(unsettled[0].detail, "warn")
    return Notice("Its tests pass." if tests else "It cites no tests.")


def guide_saved(result: SavedGuide) -> Notice:
    added, removed = result.pitfalls_added, result.pitfalls_removed
    fields = {"name": result.guide.name, "add_pitfalls": removed, "remove_pitfalls": added}
    undo = Undo("restore-pitfalls", result.guide, fields) if added or removed else None
    return Notice("Saved the guide." + removed_secrets(result.redacted), undo=undo)


def answered(run: RunSummary) -> Notice:
    waits = " The run is queued for a worker, or for `threadnote workflow resume`."
    return Notice("Answered." + (waits if run.status == "queued" else ""))


def steps_approved(result: Approval) -> Notice:
    if result.outdated:
        return _steps_changed(result)
    if result.rejected:
        names = ", ".join(each.atom for each in result.rejected)
        return Notice(f"Approved. The rejection of {names} stands.", "warn")
    return Notice("Approved.")


def steps_rejected(result: Approval) -> Notice:
    return _steps_changed(result) if result.outdated else Notice("Sent back to the agent.")


def _steps_changed(result: Approval) -> Notice:
    names = ", ".join(result.outdated)
    return Notice(f"{names} changed after it was shown, so nothing was done. Look again.", "bad")


def rebuilt(result: Repaired) -> Notice:
    if faults := [each.detail for each in result.checks if each.state == "failed"]:
        return Notice(f"Rebuilt the indexes, but a fault remains: {faults[0]}", "warn")
    return Notice("Rebuilt the indexes. The store passes its checks.")
