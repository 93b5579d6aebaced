"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.workflow import control, launch, reports
else:
    control = LazyModule(__package__, "control")
    launch = LazyModule(__package__, "launch")
    reports = LazyModule(__package__, "reports")


class WorkflowOperations:
    """Workflows"""

    workflow_run = listed(lambda: launch.run_graph, "workflow run")
    workflow_resume = listed(lambda: launch.resume_run, "workflow resume")
    workflow_list = listed(lambda: reports.list_runs, "workflow list")
    workflow_show = listed(lambda: reports.show_run, "workflow show")
    workflow_answer = listed(lambda: control.answer_run, "workflow answer")
    workflow_cancel = listed(lambda: control.cancel_run, "workflow cancel")
    workflow_fork = listed(lambda: control.fork_run, "workflow fork")
    workflow_prune = listed(lambda: control.prune_runs, "workflow prune")
    workflow_diagram = listed(lambda: launch.diagram, "workflow diagram")
    workflow_graph = listed(lambda: reports.show_graph, "workflow graph")
    workflow_worker = listed(lambda: launch.run_worker, "workflow worker")
