"""Conflicts are found however a note is written."""

import json

from threadnote.operations.exchange.import_notes import MAX_COMPARED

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
