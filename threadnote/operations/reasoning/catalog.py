"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.reasoning import add, approval, conclusions, reports, sessions, view
else:
    add = LazyModule(__package__, "add")
    approval = LazyModule(__package__, "approval")
    conclusions = LazyModule(__package__, "conclusions")
    reports = LazyModule(__package__, "reports")
    sessions = LazyModule(__package__, "sessions")
    view = LazyModule(__package__, "view")


class ReasoningOperations:
    """Reasoning"""

    reason_list = listed(lambda: reports.list_graphs, "reason list")
    reason_show = listed(lambda: reports.show_graph, "reason show")
    reason_view = listed(lambda: view.view_graph, "reason view")
    reason_export = listed(lambda: reports.export_graph, "reason export")
    reason_approve = listed(lambda: approval.approve, "reason approve")
    reason_reject = listed(lambda: approval.reject, "reason reject")
    reason_approval = listed(lambda: approval.check_approval, "reason approval")
    reason_save = listed(lambda: conclusions.save_conclusion, "reason save")
    reason_new = listed(lambda: sessions.new_graph, "reason new")
    reason_add = listed(lambda: add.add_atom, "reason add")
    reason_decompose = listed(lambda: sessions.decompose, "reason decompose")
    reason_complete = listed(lambda: sessions.complete, "reason complete")
    reason_limit = listed(lambda: sessions.limit_depth, "reason limit")
    reason_reset = listed(lambda: sessions.reset_graph, "reason reset")
    reason_delete = listed(lambda: sessions.delete_graph, "reason delete")
