import json
import sys

import trio

import threadnote
from tests.support.git import make_repository
from tests.support.web import served

PROJECT = {
    "cart.py": "def total():\n    return 3\n",
    "test_cart.py": "from cart import total\n\ndef test_total():\n    assert total() == 3\n",
}


async def next_verdict(lines):
    async for line in lines:
        if line.startswith("data: ") and (event := json.loads(line[6:])).get("event") == "verdict":
            return event
    raise AssertionError("the stream ended without a verdict")


async def test_a_client_enables_live_testing_and_hears_what_an_edit_broke(home, tmp_path):
    shop = make_repository(tmp_path / "shop", PROJECT)
    async with threadnote.open(home) as tn, served(tn, shop) as http:
        refused = await http.post("/api/live-testing/run")
        assert (refused.is_success, refused.json()["success"]) == (False, False)
        assert (await http.get("/api/live-testing/status")).json()["DiscoveryState"] == "disabled"

        async with http.stream("GET", "/events") as stream:
            lines = stream.aiter_lines()
            assert await anext(lines) == "event: test_summary"
            enabled = await http.post("/api/live-testing/enable", json={"python": sys.executable})
            assert (enabled.json()["success"], enabled.json()["activation"]) == (True, "active")
            with trio.fail_after(120):
                assert (await next_verdict(lines))["verdict"] == "all_passed"
                (shop / "cart.py").write_text("def total():\n    return 4\n")
                assert (await next_verdict(lines))["failed"] == ["test_cart.py::test_total"]

        status = (await http.get("/api/live-testing/status?file=test_cart.py")).json()
        assert [test["Status"] for test in status["Tests"]] == ["Failed"]
        assert (await http.get("/api/live-testing/tests?limit=1")).json()["total"] == 1
        margin = await http.get("/api/live-testing/file-annotations?file=cart.py")
        [total] = margin.json()["functions"]
        assert (total["function"], total["first_line"], total["last_line"]) == ("total", 1, 2)
        assert (total["tests"], total["failed"]) == (1, ["test_cart.py::test_total"])
        assert (await http.get("/api/live-testing/file-annotations")).status_code == 400
        assert (await http.get("/api/live-testing/pipeline-trace")).json()["Enabled"]
        assert (await http.post("/api/live-testing/disable")).json()["activation"] == "inactive"
