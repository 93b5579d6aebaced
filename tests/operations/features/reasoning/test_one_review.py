"""A review has one state, whether it was made on the page, in the manager or by a command."""

import json

import pytest


@pytest.fixture
def graph(sync):
    sync.reason_add("Totals are off", id="P", type="premise", graph="g")
    sync.reason_add("Tax is rounded twice", id="H", type="hypothesis", graph="g")
    return sync.reason_show("g")


def save_rejection(folder, graph):
    body = {"sessionId": "g", "graphKey": graph.key, "step": graph.step}
    body |= {"status": "NEEDS_REVISION", "rejections": [{"nodeId": "H", "feedback": "No"}]}
    folder.mkdir(exist_ok=True)
    (path := folder / "aot-approval-1.json").write_text(json.dumps(body))
    return path


def test_approving_all_reads_a_saved_rejection_first(sync, graph, user_home):
    save_rejection(user_home / "Downloads", graph)
    done = sync.reason_approve("g")
    assert (done.status, [it.atom for it in done.rejected]) == ("NEEDS_REVISION", ["H"])
    assert sync.reason_approve("g", ["H"]).status == "APPROVED"
    assert sync.reason_approval("g").status == "APPROVED"


def test_a_rejection_that_is_found_later_still_beats_approving_all(sync, graph, tmp_path):
    save_rejection(tmp_path / "elsewhere", graph)
    assert sync.reason_approve("g").status == "APPROVED"
    found = sync.reason_approval("g", downloads=tmp_path / "elsewhere")
    assert (found.status, found.rejected[0].comment) == ("NEEDS_REVISION", "No")


def test_approving_all_of_a_changed_graph_approves_nothing(sync, graph):
    sync.reason_add("Drop the table", id="H", type="hypothesis", graph="g")
    done = sync.reason_approve("g", step=graph.step)
    assert (done.outdated, done.approved) == (("H",), ())
