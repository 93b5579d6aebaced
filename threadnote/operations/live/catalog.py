"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.live import control, reports
else:
    control = LazyModule(__package__, "control")
    reports = LazyModule(__package__, "reports")


class LiveOperations:
    """Live tests"""

    enable_live_testing = listed(lambda: control.enable_live_testing, "-")
    disable_live_testing = listed(lambda: control.disable_live_testing, "-")
    run_tests = listed(lambda: control.run_tests, "-")
    live_test_status = listed(lambda: reports.live_test_status, "live status")
    list_tests = listed(lambda: reports.list_tests, "live list")
    explain_test_failure = listed(lambda: reports.explain_test_failure, "live explain")
    test_trace = listed(lambda: reports.test_trace, "live trace")
    set_run_policy = listed(lambda: control.set_run_policy, "live policy")
