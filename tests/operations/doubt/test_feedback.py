from datetime import timedelta

import pytest

from threadnote.operations.doubt import feedback
from threadnote.operations.doubt.feedback import feedback_on
from threadnote.pure.trust.feedback import MOST_MARKS

ASKED = "how do we deploy the api"


@pytest.fixture
async def notes(tn):
    texts = {
        "kubectl": "Deploy the api with kubectl",
        "helm": "Each release is a helm chart, which the pipeline will deploy after its checks",
        "logs": "Logs are kept for a week",
    }
    return {
        k: (await tn.remember(v, project="shop", topic=k)).unwrap().id for k, v in texts.items()
    }


async def hits(tn, query=ASKED, project="shop", **options):
    found = await tn.recall(query, project=project, threshold=0, **options)
    return {hit.topic: hit for hit in found.unwrap().results}


async def effect(tn, topic, query=ASKED, **options):
    """The factor by which feedback has changed a note's score."""
    reasons = (await hits(tn, query, **options))[topic].reasons
    total = sum(each.contribution for each in reasons)
    return total / sum(each.contribution for each in reasons if each.code != "feedback")


@pytest.mark.parametrize(
    "query",
    [ASKED, "Deploying the API?", "api deploy steps for staging and production", "deploy kubectl"],
)
async def test_wrong_unseats_a_first_hit_for_similar_questions(tn, notes, query):
    assert next(iter(await hits(tn, query))) == "kubectl"
    await tn.feedback(notes["kubectl"], "wrong", query=ASKED)
    found = await hits(tn, query)
    assert list(found) == ["helm", "kubectl"]
    assert "marked wrong" in found["kubectl"].warnings[0]


async def test_wrong_outweighs_a_pin_and_earlier_praise(tn, notes, clock):
    await tn.feedback(notes["kubectl"], "pin")
    for _ in range(5):
        await tn.feedback(notes["kubectl"], "useful", query=ASKED)
        clock.advance(7200)
    await tn.feedback(notes["kubectl"], "wrong", query=ASKED)
    assert list(await hits(tn)) == ["helm", "kubectl"]


async def test_a_wrong_note_that_stands_alone_is_not_given_with_high_confidence(tn, notes):
    asked = "how long are logs kept"
    await tn.feedback(notes["logs"], "wrong")
    found = (await tn.recall(asked, project="shop", threshold=0)).unwrap()
    assert found.confidence.level != "high"
    assert found.results[0].warnings


async def test_wrong_ends_with_a_correction_a_change_of_mind_or_clear(tn, notes):
    undo = [
        lambda: tn.remember("Deploy the api with argo", replace=notes["kubectl"]),
        lambda: tn.feedback(notes["kubectl"], "useful", query="deploying the api"),
        lambda: tn.feedback(notes["kubectl"], "clear"),
    ]
    for step in undo:
        await tn.feedback(notes["kubectl"], "wrong", query=ASKED)
        assert next(iter(await hits(tn))) == "helm"
        (await step()).unwrap()
        assert next(iter((await hits(tn)).values())).id == notes["kubectl"]
        assert not (await hits(tn))["kubectl"].warnings


async def test_useful_and_dismiss_hold_only_for_similar_questions(tn, notes):
    await tn.feedback(notes["helm"], "useful", query=ASKED)
    await tn.feedback(notes["kubectl"], "dismiss", query=ASKED)
    assert await effect(tn, "helm", "api deploys") == pytest.approx(1.15, abs=0.02)
    assert await effect(tn, "kubectl", "api deploys") == pytest.approx(0.75, abs=0.02)
    assert await effect(tn, "helm", "helm chart") == await effect(tn, "kubectl", "kubectl") == 1


async def test_it_fades_and_is_absent_from_the_past(tn, notes, clock):
    before = clock.now()
    clock.advance(60)
    await tn.feedback(notes["kubectl"], "dismiss", query=ASKED)
    assert await effect(tn, "kubectl", as_of=before) == 1
    clock.advance(timedelta(days=90))
    assert await effect(tn, "kubectl") == pytest.approx(0.875, abs=0.02)
    clock.advance(timedelta(days=276))
    assert await effect(tn, "kubectl") == 1


async def test_repeats_count_once_an_hour_and_are_bounded(tn, notes, clock):
    said = [(await tn.feedback(notes["helm"], "useful", query=ASKED)).unwrap() for _ in range(2)]
    assert [each.recorded for each in said] == [True, False]
    for _ in range(MOST_MARKS + 5):
        clock.advance(3600)
        await tn.feedback(notes["helm"], "useful", query=ASKED)
    assert await effect(tn, "helm") == pytest.approx(1.5, abs=0.02)
    stored = await tn.env.store.read(lambda tx: tx.records.get(feedback.MARKS, notes["helm"]))
    assert len(stored.unwrap().marks) == MOST_MARKS


async def test_the_oldest_feedback_makes_room_but_pins_stay(tn, notes, clock, monkeypatch):
    monkeypatch.setattr(feedback, "MOST_RATED", 1)
    for topic, action in (("logs", "pin"), ("kubectl", "wrong"), ("helm", "wrong")):
        await tn.feedback(notes[topic], action)
        clock.advance(1)
    kept = await tn.env.store.read(lambda tx: set(tx.records.scan(feedback.MARKS)))
    assert kept.unwrap() == {notes["logs"], notes["helm"]}


async def test_a_pin_on_a_global_note_is_for_one_project(tn, notes):
    style = (await tn.remember("Indent with tabs, in any language", topic="style")).unwrap().id
    assert "project" in str((await tn.feedback(style, "pin")).failure())
    await tn.feedback(style, "pin", project="shop")
    assert await effect(tn, "style", "tabs or spaces") > 1.1
    assert await effect(tn, "style", "tabs or spaces", project="blog") == 1
    assert "style" not in await hits(tn)
    await tn.feedback(style, "unpin", project="shop")
    assert await effect(tn, "style", "tabs or spaces") == 1


async def test_no_word_of_a_query_is_stored(tn, notes, secret, on_disk):
    await tn.feedback(notes["kubectl"], "wrong", query=f"deploy zebra {secret}")
    assert b"zebra" not in on_disk()
    assert b"a1b2c3" not in on_disk()


async def test_refusals(tn, notes):
    assert (await tn.feedback("tn_0", "wrong")).failure().code == "note_not_found"
    assert "query" in str((await tn.feedback(notes["helm"], "useful")).failure())


def test_feedback_on_has_no_command_and_so_no_example():
    assert feedback_on.examples == []
