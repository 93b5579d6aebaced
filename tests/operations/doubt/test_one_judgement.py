"""However a note came to be doubted, every reader says the same of it."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.git import make_repository, write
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
