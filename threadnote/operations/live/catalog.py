"""This subject's operations."""

from typing import TYPE_CHECKING

from threadnote.operations.listing import LazyModule, listed

if TYPE_CHECKING:
    from threadnote.operations.live import control, import_reports, own_command, reports
else:
    control = LazyModule(__package__, "control")
    import_reports = LazyModule(__package__, "import_reports")
    own_command = LazyModule(__package__, "own_command")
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
    live_import = listed(lambda: import_reports.import_reports, "live import")
    live_allow = listed(lambda: own_command.allow_command, "live allow")
    set_run_policy = listed(lambda: control.set_run_policy, "live policy")
