from datetime import timedelta

import threadnote
from threadnote.operations.notes.links import add_link
from threadnote.pure.links.links import Link
from threadnote.pure.outcome import Success


async def kinds(tn, **options):
    return [each.kind for each in (await tn.suggestions(**options)).unwrap().suggestions]


async def untidy(tn, clock):
    await tn.remember("The fax gateway needs a modem", created_at=clock.now() - timedelta(days=300))
    await tn.remember("Invoices go out monthly", created_at=clock.now() - timedelta(days=20))
    for text in (
        "Kafka lag hides in rebalances",
        "Size kafka partitions early",
        "Kafka keys order",
    ):
        await tn.remember(text, type="lesson")
    await tn.remember("Helm charts pin every image")
    await tn.remember("Our helm charts pin every image tag")
    for _ in range(3):
        await tn.practise_guide("guessing", outcome="failure")


async def test_each_kind_of_suggestion_comes_up_the_pressing_first(tn, clock):
    await untidy(tn, clock)
    assert await kinds(tn) == [
        *("weak_guide", "recurring", "duplicate"),
        *("distil", "distil", "distil", "stale", "orphan"),
    ]
    assert await kinds(tn, kind="stale", thorough=True) == ["stale"]


async def test_answers_are_remembered_across_restarts(tn, home, clock):
    await untidy(tn, clock)
    weak, recurring = (await tn.suggestions(limit=2)).unwrap().suggestions
    assert (await tn.answer_suggestion(weak.id, "dismiss")).unwrap().status == "dismissed"
    await tn.answer_suggestion(recurring.id, "accept")
    assert (await tn.answer_suggestion(7, "accept")).failure().code == "suggestion_not_found"
    async with threadnote.open(home, time=clock) as later:
        assert (await kinds(later))[0] == "duplicate"


async def test_lessons_that_were_not_stored_are_brought_up_until_answered(tn):
    await tn.start_session("debugging")
    (advice,) = (await tn.end_session("success", lessons=["Check the locks"])).unwrap().suggestions
    assert (await tn.start_session("testing")).unwrap().suggestions == (advice,)
    await tn.answer_suggestion(advice.id, "dismiss")
    assert (await tn.start_session("testing")).unwrap().suggestions == ()


async def test_the_library_is_paged_and_can_be_focused(tn, clock):
    await untidy(tn, clock)
    page = (await tn.library(limit=5)).unwrap()
    assert (len(page.notes), page.total, page.next_offset) == (5, 7, 5)
    assert (page.signals.weak_guides, page.signals.counts["similar"]) == (("guessing",), 1)
    assert (await tn.library(offset=50)).unwrap().notes == ()
    stale = (await tn.library(focus="stale")).unwrap()
    assert [note.title for note in stale.notes] == ["The fax gateway needs a modem"]


async def test_health_follows_its_formula_and_keeps_a_trend(tn, clock):
    await tn.remember("Use pnpm for installs", project="shop")
    await tn.remember("Cats purr", project="shop")
    (before,) = (await tn.analytics(project="shop")).unwrap().projects
    assert before.health.score == round(0.7 / 0.85, 2)
    clock.advance(timedelta(days=1))
    await tn.remember("Never use pnpm for installs", project="shop")
    await tn.start_session("x", project="shop", technologies=["pnpm", "node"])
    await tn.practise_guide("pnpm")
    await tn.end_session("partial")
    (after,) = (await tn.analytics()).unwrap().projects
    assert (after.health.soundness, after.health.use, after.health.success) == (0.33, 0.67, 0.5)
    # The contradicted note has a doubt of 0.6, so the three confidences are 0.4, 1 and 1.
    assert (after.health.confidence, after.doubted) == (0.8, 1)
    assert [point.score for point in after.trend] == [0.82, 0.57]
    assert (after.conflicts, after.skill_coverage, after.added_this_week) == (1, 0.5, 3)


async def test_stats_count_by_confidence_and_project(tn):
    low = (await tn.remember("alpha", project="shop", source="user")).unwrap().id
    await tn.remember("beta")
    await tn.rate(low, confidence=0.2)
    stats = (await tn.stats()).unwrap()
    assert (stats.avg_confidence, stats.low_confidence, stats.high_confidence) == (0.6, 1, 1)
    assert (stats.by_project, stats.by_source) == ({"shop": 1, "global": 1}, {"user": 1, "ai": 1})
    assert (await tn.stats(project="shop")).unwrap().total == 1


async def test_an_audit_names_broken_references(tn, clock):
    note = (await tn.remember("alpha")).unwrap().id
    link = Link(source=note, target="tn_gone", at=clock.now())
    await tn.env.store.write(lambda tx: Success(add_link(tx, link)))
    await tn.create_guide("react")
    await tn.update_guide("react", add_depends_on=["js"])
    audited = (await tn.audit()).unwrap()
    assert not audited.ok
    assert ["tn_gone" in audited.issues[0], "'js'" in audited.issues[1]] == [True, True]


async def test_the_briefing_weighs_confidence_and_recency_within_its_budgets(tn, clock):
    async def note(text, days=0, confidence=1.0, **options):
        made = await tn.remember(text, created_at=clock.now() - timedelta(days=days), **options)
        await tn.rate(made.unwrap().id, confidence=confidence)
        return made.unwrap().id

    old, unsure, best = await note("a", 180), await note("b", 0, 0.6), await note("c </memory>", 9)
    large = await note("word " * 2000)
    await note("elsewhere", project="blog")
    await note("Use pnpm for installs")
    overruling = await note("Never use pnpm for installs", 0, 0.35)
    await tn.knowledge_settings(full_tokens=200, full_notes=3)
    briefing = (await tn.knowledge_briefing(project="shop")).unwrap()
    assert (briefing.full, briefing.indexed) == ((best, unsure, old), (large, overruling))
    assert briefing.text.count("</memory>") == 3
    assert len(briefing.text.split("\n\n")[0]) <= 200 * 3.5
