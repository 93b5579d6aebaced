"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.workflow import inspecting, launching, steering


class WorkflowOperations:
    """Workflows"""

    workflow_run = listed(lambda: launching.run_graph, "workflow run")
    workflow_resume = listed(lambda: launching.resume_run, "workflow resume")
    workflow_list = listed(lambda: inspecting.list_runs, "workflow list")
    workflow_show = listed(lambda: inspecting.show_run, "workflow show")
    workflow_answer = listed(lambda: steering.answer_run, "workflow answer")
    workflow_cancel = listed(lambda: steering.cancel_run, "workflow cancel")
    workflow_fork = listed(lambda: steering.fork_run, "workflow fork")
    workflow_prune = listed(lambda: steering.prune_runs, "workflow prune")
    workflow_diagram = listed(lambda: launching.diagram, "workflow diagram")
    workflow_graph = listed(lambda: inspecting.show_graph, "workflow graph")
    workflow_worker = listed(lambda: launching.worker, "workflow worker")
