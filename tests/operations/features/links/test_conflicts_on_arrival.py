"""Conflicts are found however a note is written."""

import json

import pytest

from threadnote.operations.features.exchange.batches import MAX_COMPARED
from threadnote.operations.notes.compare_queue import MOST_COMPARED

OLD, NEW = "Tokens expire after 15 minutes", "Tokens expire after 5 minutes"


def rows(tmp_path, texts):
    path = tmp_path / "notes.jsonl"
    path.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    return path


def test_an_approved_candidate_is_compared_with_the_notes(sync):
    old = sync.remember(OLD, project="shop")
    review = sync.closeout("Auth", outcome="Done", decisions=[NEW], commit="9f2c", project="shop")
    done = sync.approve_candidate(review.candidates[0].candidate_id, operation="create")
    assert [rival.id for rival in done.conflicts] == [old.id]
    first, second = sync.recall("when do tokens expire", project="shop").results
    assert (first.id, second.id, "conflict" in second.warnings[0]) == (done.id, old.id, True)


def test_a_small_import_is_compared_and_the_later_row_is_the_newer(sync, tmp_path):
    assert sync.import_([rows(tmp_path, [OLD, NEW])]).conflicts == 1
    [conflict] = sync.conflicts().conflicts
    assert (conflict.older.title, conflict.newer.title) == (OLD, NEW)


def test_a_large_import_says_how_to_compare_its_notes(cli, tmp_path):
    texts = [OLD, NEW, *(f"filler{number}" for number in range(MAX_COMPARED))]
    assert "conflicts scan" in cli("import", rows(tmp_path, texts)).stdout
    assert cli.json("conflicts", "scan")["found"] == 1


@pytest.mark.parametrize("where", [{"project": "shop"}, {"all_projects": True}])
def test_closeout_flags_what_remember_flags(sync, where):
    old = sync.remember("Sessions expire after 30 minutes", **where)
    new = "Sessions expire after 60 minutes"
    review = sync.closeout("Auth", outcome="Done", decisions=[new], commit="9f2c", project="shop")
    [candidate] = review.candidates
    assert (candidate.comparison, candidate.target.id) == ("contradiction", old.id)
    [rival] = (remembered := sync.remember(new, project="shop")).conflicts
    assert rival.reason == "30 minutes became 60 minutes"
    assert rival.reason in candidate.reason
    sync.forget(remembered.id)
    sync.approve_candidate(candidate.candidate_id, operation="replace")
    corrected = sync.read(old.id)
    assert (new in corrected.text, corrected.project) == (True, old.project)


def test_an_edit_that_makes_a_conflict_is_compared(sync):
    sync.remember(OLD)
    note = sync.remember("Deploys go through helm")
    sync.remember(NEW, replace=note.id)
    sync.remember("Deploys go through argo", replace=note.id)
    assert sync.conflicts().total == 0
    sync.restore(note.id, version=2)
    assert sync.conflicts().total == 1


def test_a_large_import_is_queued_and_compared_a_portion_at_a_time(sync, tmp_path):
    texts = [OLD, NEW, *(f"filler{number}" for number in range(MOST_COMPARED + 98))]
    assert sync.import_([rows(tmp_path, texts)]).conflicts is None
    first, second = sync.conflicts(), sync.conflicts()
    assert (first.total, first.queued, second.total, second.queued) == (0, 100, 1, 0)
    assert second.conflicts[0].newer.title == NEW


def test_a_scan_empties_the_queue(sync, tmp_path):
    sync.import_([rows(tmp_path, [f"filler{number}" for number in range(MOST_COMPARED + 200)])])
    assert sync.scan_conflicts().queued == 0
