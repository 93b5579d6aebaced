"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import listed

if TYPE_CHECKING:
    from threadnote.operations.reasoning import (
        adding,
        approving,
        inspecting,
        remembering,
        sessions,
        viewing,
    )


class ReasoningOperations:
    """Reasoning"""

    reason_list = listed(lambda: inspecting.list_graphs, "reason list")
    reason_show = listed(lambda: inspecting.show_graph, "reason show")
    reason_view = listed(lambda: viewing.view_graph, "reason view")
    reason_export = listed(lambda: inspecting.export_graph, "reason export")
    reason_approve = listed(lambda: approving.approve, "reason approve")
    reason_reject = listed(lambda: approving.reject, "reason reject")
    reason_approval = listed(lambda: approving.check_approval, "reason approval")
    reason_save = listed(lambda: remembering.save_conclusion, "reason save")
    reason_new = listed(lambda: sessions.new_graph, "reason new")
    reason_add = listed(lambda: adding.add_atom, "reason add")
    reason_decompose = listed(lambda: sessions.decompose, "reason decompose")
    reason_complete = listed(lambda: sessions.complete, "reason complete")
    reason_limit = listed(lambda: sessions.limit_depth, "reason limit")
    reason_reset = listed(lambda: sessions.reset_graph, "reason reset")
    reason_delete = listed(lambda: sessions.delete_graph, "reason delete")
