import sys

from tests.support.live import CALCULATOR, PATIENCE, quick_start, replace, write  # noqa: F401
from tests.support.mcp import embedded_agent


async def test_an_agent_edits_a_file_and_learns_what_broke(tn, tmp_path):
    root = write(tmp_path / "project", CALCULATOR)
    async with embedded_agent(tn, "live", cwd=tmp_path) as agent:
        assert (await agent.call("get_live_test_status"))["DiscoveryState"] == "disabled"
        assert "enable_live_testing" in await agent.error("run_tests")

        enabled = await agent.call("enable_live_testing", python=sys.executable, cwd=str(root))
        assert "(cold)" in enabled["message"] and "get_live_test_status" in enabled["message"]
        assert (enabled["DiscoveryState"], enabled["DiscoveryRequiresEval"]) == (
            "discovering",
            False,
        )
        status = await agent.call("get_live_test_status", wait_seconds=PATIENCE)
        assert (status["DiscoveryState"], status["Summary"]["Passed"]) == ("ready_with_tests", 2)

        replace(root / "calc.py", "a * b", "a - b")
        assert (await agent.call("get_live_test_status"))["verdict"] != "all_passed"
        status = await agent.call("get_live_test_status", file="calc.py", wait_seconds=PATIENCE)
        assert [each["Status"] for each in status["Tests"]] == ["Passed", "Failed"]
        assert status["FailedTests"][0]["Location"] == {"File": "test_calc.py", "Line": 7}
        assert "1 ran: it ran calc.py::mul" in await agent.text("get_test_trace")
        assert "assert -1 == 6" in await agent.text("explain_test_failure", test_name="test_mul")
        assert "1 more: call again with offset 1" in await agent.text("list_tests", limit=1)

        ran = await agent.call("run_tests", pattern="add", wait_seconds=PATIENCE)
        assert (ran["finished"], ran["summary"]["passed"], ran["failed"]) == (True, 1, [])
        assert "policy" in await agent.error("set_run_policy", category="unit", policy="often")
        await agent.call("set_run_policy", category="browser", policy="demand")
        assert (await agent.call("get_test_trace"))["Policies"]["browser"] == "demand"
        assert (await agent.call("disable_live_testing"))["activation"] == "inactive"
        assert "(warm)" in await agent.text("enable_live_testing")
