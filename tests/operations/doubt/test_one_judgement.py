"""However a note came to be doubted, every reader says the same of it."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.git import commit, git, make_repository, write
from threadnote import ThreadnoteError
from threadnote.testing import Sandbox

TEXT = "A payment is tried 3 times"
EVENTS = {
    "edit": lambda tn, note, shop: write(shop, {"pay.py": "ATTEMPTS = 5\n"}),
    "remove": lambda tn, note, shop: write(shop, {"pay.py": "OTHER = []\n"}),
    "revert": lambda tn, note, shop: write(shop, {"pay.py": "ATTEMPTS = 3\n"}),
    "wrong": lambda tn, note, shop: tn.feedback(note, action="wrong", query="pay", cwd=shop),
    "rated": lambda tn, note, shop: tn.rate(note, confidence=0.1),
    "contradicted": lambda tn, note, shop: tn.remember("A payment is tried 7 times", cwd=shop),
}


def readings(tn, note, shop):
    def ours(views):
        return next(each for each in views if each.id == note)

    return [
        tn.read(note, cwd=shop),
        ours(tn.recall("payment tried", threshold=0, cwd=shop).results),
        ours(tn.list(cwd=shop).memories),
        ours(each.note for each in tn.browse(cwd=shop).results),
        ours(each.note for each in tn.browse("payment", cwd=shop).results),
        tn.study([note], peek=True, cwd=shop).notes[0].note,
        ours(tn.analytics(cwd=shop).projects[0].recent),
        ours(tn.library(cwd=shop).notes),
        ours(each.note for each in tn.semantic_search("payment tried", cwd=shop).results),
    ]


def assert_reports_agree(tn, shop):
    """Each report's totals are those of the notes, taken one by one."""
    notes = [each.note for each in tn.browse(cwd=shop).results]
    confidences = [each.confidence for each in notes]
    mean = sum(confidences) / len(notes)
    doubted = {each.id for each in notes if each.doubt >= 0.5}

    stats = tn.stats(cwd=shop)
    assert stats.avg_confidence == pytest.approx(mean, abs=0.001)
    assert stats.low_confidence == sum(each < 0.3 for each in confidences)
    assert stats.high_confidence == sum(each > 0.8 for each in confidences)
    everywhere = tn.analytics(all_projects=True, cwd=shop)
    for report in (*tn.analytics(cwd=shop).projects, *everywhere.projects, everywhere.overall):
        assert report.doubted == stats.doubted == len(doubted)
        assert report.health.confidence == pytest.approx(mean, abs=0.006)
        assert report.health.soundness <= 1 - len(doubted) / len(notes) + 0.006
        assert (report.health.soundness == 1) == (not doubted)
    assert tn.status(cwd=shop).doubted == len(doubted)
    signals = tn.library(cwd=shop).signals
    assert set(signals.doubted) == doubted
    advised = tn.suggestions(kind="distil", cwd=shop).suggestions
    lessons = {each.id for each in notes if each.type == "lesson"}
    assert {it.notes[0] for it in advised} == set(signals.to_distil) == lessons - doubted


@settings(max_examples=settings().max_examples // 2)
@given(st.lists(st.sampled_from(sorted(EVENTS)), max_size=4))
def test_no_two_readers_disagree(events):
    sandbox = Sandbox()
    with tempfile.TemporaryDirectory() as folder, sandbox.open_sync(Path(folder, "home")) as tn:
        shop = make_repository(Path(folder, "shop"), {"pay.py": "ATTEMPTS = 3\n"})
        note = tn.remember(TEXT, type="lesson", cites=["pay.py::ATTEMPTS"], cwd=shop).id
        for event in events:
            sandbox.time.advance(60)
            EVENTS[event](tn, note, shop)

        assert_reports_agree(tn, shop)
        [(doubt, warnings)] = {(it.doubt, it.warnings) for it in readings(tn, note, shop)}
        in_code = [each for each in events if each in ("edit", "remove", "revert")]
        doubted = in_code[-1:] not in ([], ["revert"]) or len(in_code) < len(events)
        assert (doubt >= 0.5) == bool(warnings) == doubted

        briefing = tn.knowledge_briefing(cwd=shop)
        assert (TEXT in briefing.text + briefing.headlines) != doubted
        for listed in (briefing.doubtful, tn.list(doubted=True, cwd=shop).memories):
            assert [it.doubt for it in listed if it.id == note] == [doubt] * doubted
        if doubted:
            assert tn.recall(TEXT, cwd=shop).results[0].id != note or (
                tn.recall(TEXT, cwd=shop).confidence.level != "high"
            )
            assert tn.study([note], cwd=shop).notes[0].note.confidence <= 1 - doubt + 1e-4


def test_a_report_on_all_projects_sees_every_projects_feedback(sync, tmp_path, monkeypatch):
    monkeypatch.setattr("threadnote.operations.features.knowledge.stats._BATCH", 1)
    blog = make_repository(tmp_path / "blog")
    note = sync.remember("Deploys go through helm", project="shop").id
    sync.remember("Posts are Markdown", cwd=blog)
    sync.feedback(note, action="wrong", query="deploy", project="shop")

    stats = sync.stats(all_projects=True, cwd=blog)
    assert (stats.total, stats.doubted, stats.avg_confidence) == (2, 1, 0.55)
    assert sync.analytics(all_projects=True, cwd=blog).overall.health.soundness == 0.5


def doubted_by_each(tn, shop):
    """How many notes each command calls doubted and unchecked."""
    status, listed = tn.status(cwd=shop), tn.list(doubted=True, cwd=shop)
    checked = tn.check(cwd=shop)
    paged = [tn.doubts(verdict=it, cwd=shop).total for it in ("false", "unchecked")]
    return {
        (status.doubted, status.unchecked),
        (listed.total, listed.unchecked),
        (checked.doubted, sum(it.verdict == "unchecked" for it in checked.memories)),
        (tn.stats(cwd=shop).doubted, status.unchecked),
        tuple(paged),
    }


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", {"pay.py": "ATTEMPTS = 3\n"})


def test_every_command_counts_every_cause_of_doubt(sync, cli, shop):
    sync.remember(TEXT, cites=["pay.py::ATTEMPTS"], cwd=shop)
    wrong = sync.remember("Deploys go through helm", cwd=shop).id
    sync.remember("Sessions expire after 30 minutes", cwd=shop)
    assert cli("list", "--doubted", cwd=shop).stdout == "No note is doubted in shop.\n"
    sync.remember("Sessions expire after 60 minutes", cwd=shop)
    sync.feedback(wrong, action="wrong", cwd=shop)
    write(shop, {"pay.py": "OTHER = []\n"})

    assert doubted_by_each(sync, shop) == {(3, 0)}
    one = cli("check", wrong, cwd=shop)
    assert one.exit_code == 1 and "marked wrong" in one.stdout
    assert f"Doubted: {wrong}" in cli("check", "--format", "github", cwd=shop).stdout


def test_a_note_of_an_unmerged_branch_counts_only_if_it_is_marked_wrong(sync, shop):
    git(shop, "switch", "-c", "work")
    write(shop, {"retry.py": "def backoff():\n    return 2\n"})
    note = sync.remember("Retries wait by `backoff` in `retry.py`", cwd=shop).id
    commit(shop)
    git(shop, "switch", "main")
    assert doubted_by_each(sync, shop) == {(0, 0)}
    sync.feedback(note, action="wrong", cwd=shop)
    assert doubted_by_each(sync, shop) == {(1, 0)}


def test_notes_from_outside_the_project_count_where_their_code_is(sync, shop, tmp_path):
    blog = make_repository(tmp_path / "blog", {"post.py": "WIDTH = 80\n"})
    sync.remember(TEXT, cites=["pay.py::ATTEMPTS"], project="ops", cwd=shop)
    sync.remember("`ATTEMPTS` caps payments", cites=["pay.py"], all_projects=True, cwd=shop)
    (shop / "pay.py").unlink()
    assert (doubted_by_each(sync, shop), doubted_by_each(sync, blog)) == ({(2, 0)}, {(0, 0)})
    sync.feedback(sync.remember("Tabs are four wide").id, action="wrong")
    assert (doubted_by_each(sync, shop), doubted_by_each(sync, blog)) == ({(3, 0)}, {(1, 0)})


def test_a_least_doubt_of_zero_fails_only_for_notes_with_some_doubt(sync, shop):
    sync.remember("Payments are careful", cites=["pay.py"], cwd=shop)
    sound = sync.check(min_doubt=0, cwd=shop)
    assert (sound.ok, sound.doubtful, len(sound.memories)) == (True, 0, 1)
    assert sync.check(min_doubt=0, since="main", cwd=shop).ok
    write(shop, {"pay.py": "ATTEMPTS = 3\nDELAY = 1\n"})
    assert sync.check(min_doubt=0.5, cwd=shop).ok
    assert sync.check(min_doubt=0, cwd=shop).failing == 1
    assert sync.check(min_doubt=0, since="main", cwd=shop).failing == 1


def test_stats_and_status_count_the_same_notes(sync, cli, shop):
    sync.remember("Deploys go through helm", cwd=shop)
    sync.remember("Tabs are four wide")
    for where, total in (({"cwd": shop}, 2), ({"project": "shop"}, 1), ({}, 2)):
        assert sync.stats(**where).total == sync.status(**where).notes == total
    assert "2 notes in shop, 1 of them global" in cli("stats", cwd=shop).stdout


def test_a_note_that_was_studied_is_confirmed_only_as_it_was_shown(sync, shop):
    note = sync.remember(TEXT, cites=["pay.py::ATTEMPTS"], cwd=shop).id
    write(shop, {"pay.py": "ATTEMPTS = 5\n"})
    assert "+ ATTEMPTS = 5" in sync.study([note], cwd=shop).notes[0].note.changed_lines
    write(shop, {"pay.py": "ATTEMPTS = 70\n"})
    with pytest.raises(ThreadnoteError, match="changed"):
        sync.confirm(note, cwd=shop)
