"""`POST /do/<name>`: the buttons that each call one operation, and say what came of it."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from attrs import frozen
from starlette.exceptions import HTTPException
from starlette.responses import Response

from threadnote.operations.code.checking import Checked, check
from threadnote.operations.code.confirming import Confirmed, confirm
from threadnote.operations.daily import deciding, rating, reviewing
from threadnote.operations.knowledge import conflicting, guiding, relating
from threadnote.operations.live import control
from threadnote.operations.memory import retiring
from threadnote.operations.operation import Operation
from threadnote.operations.reasoning import approving, remembering
from threadnote.operations.setup import backing_up, repairing
from threadnote.operations.workflow import steering
from threadnote.operations.workflow.inspecting import RunSummary
from threadnote.pure.code.assessment import DOUBTFUL
from threadnote.pure.loosening import loosen
from threadnote.pure.outcome import Failure
from threadnote.pure.shape import fields_of
from threadnote.surfaces.web.addresses import local
from threadnote.surfaces.web.visit import Notice, Visit

R = TypeVar("R")

_TYPED = ("text", "answer", "comment", "description")
_RATINGS = {
    "useful": "Marked useful. It will rank higher for questions like this.",
    "dismiss": "Dismissed. It will rank lower for questions like this.",
    "wrong": "Marked wrong. Agents are warned until its text is corrected.",
    "pin": "Pinned. It is now in the project's brief.",
    "unpin": "Unpinned.",
    "clear": "Cleared the note's feedback.",
}


@frozen
class Action(Generic[R]):
    """The server's folder is kept from an operation that would take its project from it, unless
    the operation `runs_code` there."""

    operation: Operation[..., R, Any]
    report: Callable[[R], Notice]
    runs_code: bool = False


def removed_secrets(kinds: tuple[str, ...]) -> str:
    return f" Removed what looked like secrets: {', '.join(kinds)}." if kinds else ""


def _confirmed(result: Confirmed) -> Notice:
    if result.evidence_state in ("stale", "refuted"):
        return Notice("Only a passing run of its tests can settle this note.", "warn")
    undo = ("restore", {"ref": result.id, "version": result.version - 1})
    return Notice("Confirmed against the present code.", undo=undo if result.changed else None)


def _tested(result: Checked) -> Notice:
    tests = [it for note in result.memories for it in note.evidence if it.cite.startswith("test:")]
    if unsettled := [each for each in tests if each.state in DOUBTFUL or each.state == "none"]:
        return Notice(unsettled[0].detail, "warn")
    return Notice("Its tests pass." if tests else "It cites no tests.")


def _answered(run: RunSummary) -> Notice:
    waits = " The run is queued for a worker, or for `threadnote workflow resume`."
    return Notice("Answered." + (waits if run.status == "queued" else ""))


def _decided(said: str) -> Callable[[approving.Approval], Notice]:
    def report(result: approving.Approval) -> Notice:
        if result.outdated:
            names = ", ".join(result.outdated)
            return Notice(f"{names} changed after you opened the page. Look again.", "warn")
        return Notice(said)

    return report


ACTIONS: Mapping[str, Action[Any]] = {
    "archive": Action(
        retiring.archive, lambda it: Notice("Archived.", undo=("restore", {"ref": it.id}))
    ),
    "restore": Action(retiring.restore, lambda _: Notice("Restored.")),
    "forget": Action(
        retiring.forget,
        lambda it: Notice(
            " ".join(["Forgotten.", *it.warnings]), "warn" if it.warnings else "good"
        ),
    ),
    "confirm": Action(confirm, _confirmed),
    "check": Action(check, _tested, runs_code=True),
    "feedback": Action(rating.feedback, lambda it: Notice(_RATINGS[it.action])),
    "relate": Action(relating.relate, lambda it: Notice("Linked." + removed_secrets(it.redacted))),
    "unrelate": Action(relating.unrelate, lambda _: Notice("Removed the link.")),
    "settle": Action(
        conflicting.settle_conflict,
        lambda _: Notice("Settled. The other note is superseded, and keeps its history."),
    ),
    "dismiss": Action(conflicting.dismiss_conflict, lambda _: Notice("Kept both notes.")),
    "approve": Action(
        deciding.approve_candidate, lambda it: Notice("Approved." + removed_secrets(it.redacted))
    ),
    "reject": Action(deciding.reject_candidate, lambda _: Notice("Rejected.")),
    "refresh": Action(reviewing.refresh_review, lambda _: Notice("Compared again.")),
    "update-guide": Action(
        guiding.update_guide, lambda it: Notice("Saved the guide." + removed_secrets(it.redacted))
    ),
    "approve-atoms": Action(approving.approve, _decided("Approved.")),
    "reject-atoms": Action(approving.reject, _decided("Sent back to the agent.")),
    "save-conclusion": Action(
        remembering.save_conclusion,
        lambda it: Notice("Proposed as a note." if it.candidates else it.message),
    ),
    "answer": Action(steering.answer_run, _answered),
    "cancel": Action(steering.cancel_run, lambda _: Notice("Cancelled the run.")),
    "fork": Action(steering.fork_run, lambda it: Notice(f"Forked as {it.id}.")),
    "watch": Action(control.enable_live_testing, lambda _: Notice("Watching for saves.")),
    "unwatch": Action(control.disable_live_testing, lambda _: Notice("Stopped watching.")),
    "run-tests": Action(control.run_tests, lambda _: Notice("Started the tests.")),
    "backup": Action(
        backing_up.backup, lambda it: Notice(f"Backed up to {it.path} ({it.bytes / 1e6:,.1f} MB).")
    ),
    "repair": Action(
        repairing.repair, lambda it: Notice(" ".join(it.steps), "good" if it.ok else "warn")
    ),
}


async def act(visit: Visit) -> Response:
    """The form's `back` is where to return to, and its `then` where to go instead on success."""
    if (action := ACTIONS.get(visit.subject)) is None:
        raise HTTPException(404)
    outcome = await action.operation.run(visit.env, _arguments(visit, action))
    if isinstance(outcome, Failure):
        typed = "\n".join(filter(None, map(visit.given, _TYPED)))
        return visit.go(visit.back(), Notice(outcome.failure().message, "bad", typed=typed))
    return visit.go(local(visit.form.get("then"), visit.back()), action.report(outcome.unwrap()))


def _arguments(visit: Visit, action: Action[Any]) -> dict[str, object]:
    """A field left blank is not sent."""
    shapes = {each.name: each.shape for each in fields_of(action.operation.request)}
    arguments: dict[str, object] = {
        name: loosen(shape, visit.all_given(name) if shape.item else visit.given(name))
        for name, shape in shapes.items()
        if visit.given(name).strip() and name != "cwd"
    }
    in_folder = action.runs_code or ("cwd" in shapes and "project" not in shapes)
    return arguments | ({"cwd": visit.cwd} if in_folder else {})
