"""The buttons of the pages. Each calls one operation, and says what came of it."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Generic, TypeAlias, TypeVar

from attrs import field, frozen

from threadnote.operations.doubt.confirm import confirm
from threadnote.operations.doubt.feedback import feedback
from threadnote.operations.features.knowledge.guides import update_guide
from threadnote.operations.features.links import conflicts, relations
from threadnote.operations.features.live import control
from threadnote.operations.features.live.command_watch import watch_command
from threadnote.operations.features.live.own_command import allow_command
from threadnote.operations.features.reasoning import approval, conclusions
from threadnote.operations.features.review.reviews import refresh_review
from threadnote.operations.features.workflow import control as runs
from threadnote.operations.flows import review_decisions as decisions
from threadnote.operations.flows.check import check
from threadnote.operations.flows.corrections import accept_correction
from threadnote.operations.flows.forget import forget
from threadnote.operations.flows.setup.backup import backup
from threadnote.operations.flows.setup.repair import repair
from threadnote.operations.notes import lifecycle
from threadnote.operations.operation import Operation
from threadnote.pure.outcome import Invalid, Outcome, Success, invalid
from threadnote.pure.search.terms import digest
from threadnote.surfaces.web import notices, versions
from threadnote.surfaces.web.notices import Notice, removed_secrets, saying
from threadnote.surfaces.web.versions import Version

R = TypeVar("R")

Arguments: TypeAlias = dict[str, Any]

_HOME = re.compile(r"^(~|\$HOME|\$\{HOME\})(?=/|$)")


@frozen
class Action(Generic[R]):
    """A button: its operation, the version that it must carry, and the report of its result.

    The server's folder is not passed to an operation that would infer its project from it, unless
    `in_folder` says that it needs the code there. `prepare` checks or completes what a person
    typed.
    """

    operation: Operation[..., R, Any]
    version: Version
    report: Callable[[R], Notice]
    in_folder: bool = field(default=False, kw_only=True)
    prepare: Callable[[Arguments], Outcome[Arguments, Invalid]] = field(
        default=Success, kw_only=True
    )


def _without_objection(arguments: Arguments) -> Outcome[Arguments, Invalid]:
    if arguments.get("comment"):
        return invalid("", "You typed an objection, so nothing was approved. Send it, or clear it")
    return Success(arguments)


def _with_a_whole_path(arguments: Arguments) -> Outcome[Arguments, Invalid]:
    """Require an absolute or home-relative path for a backup.

    No shell expands the field, and a relative path would usually land in a repository.
    """
    path = _HOME.sub("~", arguments.get("path", "").strip())
    if not path.startswith(("/", "~/")) and path != "~" and not Path(path).is_absolute():
        return invalid("path", "must start with / or ~/")
    # A name without a suffix is meant as a folder, so no file may be created under that name.
    is_folder = path.endswith("/") or not Path(path).suffix
    return Success(arguments | {"path": path, "into_folder": is_folder})


ACTIONS: Mapping[str, Action[Any]] = {
    "archive": Action(lifecycle.archive, versions.NOTE, notices.archived),
    "restore": Action(lifecycle.restore, versions.NOTE, saying("Restored.")),
    "forget": Action(forget, versions.NOTE, notices.forgotten),
    "confirm": Action(confirm, versions.NOTE_AND_CODE, notices.confirmed),
    "unconfirm": Action(confirm, versions.CONFIRMATION, notices.unconfirmed),
    "correct": Action(accept_correction, versions.CORRECTION, notices.corrected),
    "compare": Action(conflicts.scan_conflicts, versions.UNVERSIONED, saying("Compared them all.")),
    "check": Action(check, versions.UNVERSIONED, notices.tested, in_folder=True),
    "feedback": Action(feedback, versions.NOTE, lambda it: Notice(notices.RATINGS[it.action])),
    "relate": Action(
        relations.relate, versions.NOTE, lambda it: Notice("Linked." + removed_secrets(it.redacted))
    ),
    "unrelate": Action(relations.unrelate, versions.NOTE, saying("Removed the link.")),
    "settle": Action(conflicts.settle_conflict, versions.NOTE, notices.settled),
    "dismiss": Action(conflicts.dismiss_conflict, versions.NOTE, saying("Kept both notes.")),
    "approve": Action(
        decisions.approve_candidate,
        versions.REVIEW,
        lambda it: Notice("Approved." + removed_secrets(it.redacted)),
    ),
    "reject": Action(decisions.reject_candidate, versions.REVIEW, notices.rejected),
    "reopen": Action(decisions.reopen_candidate, versions.REVIEW, saying("It waits again.")),
    "refresh": Action(refresh_review, versions.UNVERSIONED, saying("Compared again.")),
    "update-guide": Action(update_guide, versions.GUIDE, notices.guide_saved),
    "restore-pitfalls": Action(update_guide, versions.GUIDE, saying("Took back the change.")),
    "approve-atoms": Action(
        approval.approve, versions.GRAPH, notices.steps_approved, prepare=_without_objection
    ),
    "reject-atoms": Action(approval.reject, versions.GRAPH, notices.steps_rejected),
    "save-conclusion": Action(
        conclusions.save_conclusion,
        versions.GRAPH,
        lambda it: Notice("Proposed as a note." if it.candidates else it.message),
    ),
    "answer": Action(runs.answer_run, versions.RUN, notices.answered),
    "cancel": Action(runs.cancel_run, versions.RUN, saying("Cancelled the run.")),
    "fork": Action(runs.fork_run, versions.RUN, lambda it: Notice(f"Forked as {it.id}.")),
    "watch": Action(
        control.enable_live_testing, versions.UNVERSIONED, saying("Watching for saves.")
    ),
    "unwatch": Action(
        control.disable_live_testing, versions.UNVERSIONED, saying("Stopped watching.")
    ),
    "run-tests": Action(control.run_tests, versions.UNVERSIONED, saying("Started the tests.")),
    "allow-command": Action(allow_command, versions.COMMAND, saying("Allowed, until it changes.")),
    "watch-command": Action(
        watch_command,
        versions.UNVERSIONED,
        lambda it: Notice("Started the tests." if it.watching else "Stopped watching."),
    ),
    "backup": Action(
        backup,
        versions.UNVERSIONED,
        lambda it: Notice(f"Backed up to {it.path} ({it.bytes / 1e6:,.1f} MB)."),
        prepare=_with_a_whole_path,
    ),
    "repair": Action(repair, versions.UNVERSIONED, notices.rebuilt),
}


def form_fields(action: str, shown: object, fields: Mapping[str, object]) -> dict[str, object]:
    """A form's hidden fields: those given, the version of what was `shown`, and its `draft`.

    `draft` identifies the form across renderings of the page, whatever its version.
    """
    draft = f"{action} {digest(repr(sorted(fields.items()))):x}"
    return {**fields, **ACTIONS[action].version.of(shown), "draft": draft}
