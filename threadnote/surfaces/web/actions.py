"""`POST /do/<name>`: the buttons that each call one operation, and say what came of it."""

from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from attrs import evolve, frozen
from starlette.exceptions import HTTPException
from starlette.responses import Response

from threadnote.operations.doubt import feedback
from threadnote.operations.doubt.confirm import ChangedSinceShown, Confirmed, confirm
from threadnote.operations.features.knowledge import guides
from threadnote.operations.features.links import conflicts, relations
from threadnote.operations.features.live import control
from threadnote.operations.features.reasoning import approval, conclusions
from threadnote.operations.features.review import reviews
from threadnote.operations.features.workflow import control as runs
from threadnote.operations.features.workflow.reports import RunSummary
from threadnote.operations.flows import review_decisions as decisions
from threadnote.operations.flows.check import Checked, check
from threadnote.operations.flows.forget import Forgotten, forget
from threadnote.operations.flows.setup import backup, repair
from threadnote.operations.notes import lifecycle
from threadnote.operations.operation import Operation
from threadnote.pure.code.assessment import DOUBTFUL
from threadnote.pure.loosening import loosen
from threadnote.pure.memory.problems import NoteChanged
from threadnote.pure.outcome import Failure, Problem
from threadnote.pure.review.review import ReviewChanged, TargetChanged
from threadnote.pure.shape import fields_of
from threadnote.surfaces.web.addresses import local
from threadnote.surfaces.web.visit import Notice, Visit

R = TypeVar("R")

_TYPED = ("text", "answer", "comment", "description")
_APPROVED = "Approved."
_OUTDATED = "That has changed since it was shown, so nothing was done. This is how it stands now."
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
    if result.undone:
        return Notice("Took back the confirmation.")
    if result.evidence_state in ("stale", "refuted"):
        return Notice("Only a passing run of its tests can settle this note.", "warn")
    ids = [each.id for each in (result, *result.others) if each.changed]
    undo = ("confirm", {"ref": ids[:1], "others": ids[1:], "undo": "true"})
    return Notice("Confirmed against the present code.", undo=undo if ids else None)


def _forgotten(result: Forgotten) -> Notice:
    said = (
        f"Forgotten, with {len(result.erased):,} of its copies." if result.erased else "Forgotten."
    )
    return Notice(" ".join([said, *result.warnings]), "warn" if result.warnings else "good")


def _settled(result: conflicts.Settled) -> Notice:
    said = "Settled. The other note is superseded, and keeps its history."
    return Notice(said, undo=("restore", {"ref": result.superseded[0].id}))


def _tested(result: Checked) -> Notice:
    tests = [it for note in result.memories for it in note.evidence if it.cite.startswith("test:")]
    if unsettled := [each for each in tests if each.state in DOUBTFUL or each.state == "none"]:
        return Notice(unsettled[0].detail, "warn")
    return Notice("Its tests pass." if tests else "It cites no tests.")


def _answered(run: RunSummary) -> Notice:
    waits = " The run is queued for a worker, or for `threadnote workflow resume`."
    return Notice("Answered." + (waits if run.status == "queued" else ""))


def _decided(said: str) -> Callable[[approval.Approval], Notice]:
    def report(result: approval.Approval) -> Notice:
        if result.outdated:
            names = ", ".join(result.outdated)
            return Notice(f"{names} changed after you opened the page. Look again.", "bad")
        if said == _APPROVED and result.rejected:
            names = ", ".join(each.atom for each in result.rejected)
            return Notice(f"{said} The rejection of {names} stands.", "warn")
        return Notice(said)

    return report


ACTIONS: Mapping[str, Action[Any]] = {
    "archive": Action(
        lifecycle.archive, lambda it: Notice("Archived.", undo=("restore", {"ref": it.id}))
    ),
    "restore": Action(lifecycle.restore, lambda _: Notice("Restored.")),
    "forget": Action(forget, _forgotten),
    "confirm": Action(confirm, _confirmed),
    "check": Action(check, _tested, runs_code=True),
    "feedback": Action(feedback.feedback, lambda it: Notice(_RATINGS[it.action])),
    "relate": Action(relations.relate, lambda it: Notice("Linked." + removed_secrets(it.redacted))),
    "unrelate": Action(relations.unrelate, lambda _: Notice("Removed the link.")),
    "settle": Action(conflicts.settle_conflict, _settled),
    "dismiss": Action(conflicts.dismiss_conflict, lambda _: Notice("Kept both notes.")),
    "approve": Action(
        decisions.approve_candidate, lambda it: Notice("Approved." + removed_secrets(it.redacted))
    ),
    "reject": Action(
        decisions.reject_candidate,
        lambda it: Notice("Rejected.", undo=("reopen", {"candidate": it.candidate_id})),
    ),
    "reopen": Action(decisions.reopen_candidate, lambda _: Notice("It waits again.")),
    "refresh": Action(reviews.refresh_review, lambda _: Notice("Compared again.")),
    "update-guide": Action(
        guides.update_guide, lambda it: Notice("Saved the guide." + removed_secrets(it.redacted))
    ),
    "approve-atoms": Action(approval.approve, _decided(_APPROVED)),
    "reject-atoms": Action(approval.reject, _decided("Sent back to the agent.")),
    "save-conclusion": Action(
        conclusions.save_conclusion,
        lambda it: Notice("Proposed as a note." if it.candidates else it.message),
    ),
    "answer": Action(runs.answer_run, _answered),
    "cancel": Action(runs.cancel_run, lambda _: Notice("Cancelled the run.")),
    "fork": Action(runs.fork_run, lambda it: Notice(f"Forked as {it.id}.")),
    "watch": Action(control.enable_live_testing, lambda _: Notice("Watching for saves.")),
    "unwatch": Action(control.disable_live_testing, lambda _: Notice("Stopped watching.")),
    "run-tests": Action(control.run_tests, lambda _: Notice("Started the tests.")),
    "backup": Action(
        backup.backup, lambda it: Notice(f"Backed up to {it.path} ({it.bytes / 1e6:,.1f} MB).")
    ),
    "repair": Action(
        repair.repair, lambda it: Notice(" ".join(it.steps), "good" if it.ok else "warn")
    ),
}


async def act(visit: Visit) -> Response:
    """The form's `back` is where to return to, and its `then` where to go instead on success."""
    if (action := ACTIONS.get(visit.subject)) is None:
        raise HTTPException(404)
    outcome = await action.operation.run(visit.env, _arguments(visit, action))
    failed = isinstance(outcome, Failure)
    notice = _refusal(outcome.failure()) if failed else action.report(outcome.unwrap())
    if notice.tone == "bad":
        typed = "\n".join(filter(None, map(visit.given, _TYPED)))
        return visit.go(visit.back(), evolve(notice, typed=typed))
    return visit.go(local(visit.form.get("then"), visit.back()), notice)


def _refusal(problem: Problem) -> Notice:
    """Versions and revisions mean nothing to someone who can see the page."""
    is_outdated = isinstance(
        problem, NoteChanged | ReviewChanged | TargetChanged | ChangedSinceShown
    )
    return Notice(_OUTDATED if is_outdated else problem.message, "bad")


def _arguments(visit: Visit, action: Action[Any]) -> dict[str, object]:
    """A field left blank is not sent."""
    shapes = {each.name: each.shape for each in fields_of(action.operation.request)}
    arguments: dict[str, object] = {
        name: loosen(shape, visit.all_given(name) if shape.item else visit.given(name))
        for name, shape in shapes.items()
        if visit.given(name).strip() and name != "cwd"
    }
    if "by_user" in shapes:
        arguments["by_user"] = True
    in_folder = action.runs_code or ("cwd" in shapes and "project" not in shapes)
    return arguments | ({"cwd": visit.cwd} if in_folder else {})
