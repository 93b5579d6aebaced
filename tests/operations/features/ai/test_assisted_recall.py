"""What a model may do to a recall, and what it may not."""

import json
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
import trio
from attrs import evolve

import threadnote
from tests.support.models import (
    NOTES,
    SURE,
    UNKNOWN,
    WEAK,
    choosing,
    completion,
    fill,
    model_that,
    raising,
    serving,
    topics,
    use_provider,
)
from threadnote.operations.features.ai import answers
from threadnote.operations.flows.recall import answer
from threadnote.operations.search.request import Recall
from threadnote.testing import FakeHttp, FakeTime
from threadnote.testing.model import FakeModel

REMOTE = "https://models.example/v1"
SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


@pytest.fixture
def opened(home, clock):
    @asynccontextmanager
    async def opened(notes=NOTES, **services):
        async with threadnote.open(home, **{"time": clock, **services}) as tn:
            await fill(tn, notes)
            yield tn

    return opened


async def recalled(tn, query, **options):
    return (await tn.recall(query, project="shop", **options)).unwrap()


async def plain(tn, query, **options):
    return (await answer(tn.env, Recall(query, project="shop", **options))).unwrap()[1]


def assert_fell_back(helped, unhelped, why):
    assert unhelped.results and evolve(helped, warnings=()) == unhelped
    [warning] = helped.warnings
    assert warning.startswith("The model was left out") and why in warning


async def test_high_confidence_never_calls_the_model(opened):
    async with opened(model=(model := model_that())) as tn:
        assert (await recalled(tn, SURE)).confidence.level == "high"
    assert model.prompts == []


def test_with_ai_off_none_of_it_is_imported(home):
    program = f"""
import sys, threadnote
with threadnote.open_sync({str(home)!r}) as tn:
    tn.remember("The pager rotates on Mondays")
    assert tn.recall("shipping").confidence.level == "no_answer"
print([it for it in sys.modules if ".ai." in it or it.endswith("effects.model")])
"""
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert loaded.strip() == "[]"


async def test_a_picked_note_is_found_through_its_name(opened):
    model = model_that(picks=choosing("helm-releases"), keeps=choosing("helm-releases", sure=True))
    async with opened(model=model) as tn:
        assert not (await plain(tn, UNKNOWN)).results
        found = await recalled(tn, UNKNOWN)
    [hit] = found.results
    assert (hit.topic, found.confidence.level, found.message) == ("helm-releases", "low", None)
    assert "helm-releases" in hit.reasons[-1].detail
    assert sum(each.contribution for each in hit.reasons) == pytest.approx(hit.score, abs=0.01)


async def test_a_rewrite_with_no_term_of_the_shortlist_is_discarded(opened):
    # The ranker would find a note for either, by its stem.
    model = model_that(rewrites=["rotating", "helm upgrade"])
    async with opened(model=model) as tn:
        assert (await plain(tn, "rotating")).results
        await recalled(tn, UNKNOWN)
    assert [each["topic"] for each in model.prompts[-1].data["candidates"]] == ["helm-releases"]


async def test_no_answer_gets_two_rewrites_and_medium_one(opened):
    model = model_that(rewrites=["pager", "helm", "invoice"], is_local=False)
    async with opened(model=model) as tn:
        assert sorted(topics(await recalled(tn, UNKNOWN))) == ["helm-releases", "on-call"]
        medium = await recalled(tn, "cache")
        assert medium.confidence.level == "medium"
        assert "on-call" in topics(medium) and "helm-releases" not in topics(medium)


async def test_the_filter_keeps_two_anchors_and_cannot_reorder(opened):
    async with opened(model=model_that()) as tn:
        first, second, third, fourth = topics(await plain(tn, WEAK))
    for chosen, kept in [((fourth, third), [third, fourth]), ((fourth,), [fourth])]:
        model = model_that(keeps=choosing(*chosen, sure=True))
        model.fingerprint = str(chosen)
        async with opened(model=model) as tn:
            assert topics(await recalled(tn, WEAK)) == [first, second, *kept]


async def test_the_model_sees_24_short_candidates_and_keeps_8(opened):
    notes = {
        f"t{n}": f"Cache {n} is flushed nightly. {'Filler words here. ' * 99}" for n in range(40)
    }
    everything = {"ids": [f"c{n}" for n in range(1, 41)], "sure": True}
    async with opened(notes, model=(model := model_that(keeps=everything))) as tn:
        unhelped = await plain(tn, "cache", limit=40)
        assert len(unhelped.results) == 40
        assert (await recalled(tn, "cache", limit=40)).results == unhelped.results[:8]
    for prompt in model.prompts:
        assert len(prompt.data.get("candidates") or prompt.data["shortlist"]) == 24
        assert len(json.dumps(prompt.data)) < 6000


async def test_a_sure_empty_choice_is_no_answer_except_at_threshold_0(opened):
    async with opened(model=model_that(keeps={"ids": [], "sure": True})) as tn:
        unhelped = await plain(tn, WEAK, threshold=0)
        assert await recalled(tn, WEAK, threshold=0) == unhelped
        found = await recalled(tn, WEAK)
    assert (found.results, found.confidence.level) == ((), "no_answer")
    assert "--threshold 0" in found.message


async def test_an_unsure_empty_choice_changes_nothing(opened):
    async with opened(model=model_that(picks=choosing("on-call"))) as tn:
        unhelped = await plain(tn, WEAK)
        assert await recalled(tn, WEAK) == unhelped


async def test_rewrites_stay_within_the_project_and_filters(opened):
    model = model_that(rewrites=["pager"], is_local=False)
    async with opened(model=model) as tn:
        await tn.remember("The pager of the blog is off.", project="blog")
        assert topics(await recalled(tn, UNKNOWN)) == ["on-call"]
        assert not (await recalled(tn, UNKNOWN, kind="incident")).results


async def test_the_shortlist_stays_within_the_project(opened):
    async with opened() as tn:
        await tn.remember("The blog is static.", project="blog")
    async with opened(model=(model := model_that())) as tn:
        await recalled(tn, UNKNOWN)
    assert {each["topic"] for each in model.prompts[0].data["candidates"]} == set(NOTES)


async def test_answers_are_cached_across_clients_by_query_project_and_model(opened):
    model = model_that(rewrites=["pager"], is_local=False)
    for _ in range(2):
        async with opened(model=model) as tn:
            assert topics(await recalled(tn, UNKNOWN)) == ["on-call"]
    assert len(model.prompts) == 1
    async with opened(model=model) as tn:
        await recalled(tn, f"{UNKNOWN} else")
        await tn.recall(UNKNOWN)
        model.fingerprint = "another"
        await recalled(tn, UNKNOWN)
    assert len(model.prompts) == 4


async def test_the_cache_is_bounded_and_forgets_with_a_note(opened, monkeypatch):
    monkeypatch.setattr(answers, "MOST_ANSWERS", 3)

    async def cached():
        return (await tn.env.store.read(lambda tx: tx.records.count(answers.ANSWERS))).unwrap()

    async with opened(model=model_that(picks=choosing("on-call"))) as tn:
        for number in range(3):
            await recalled(tn, f"{UNKNOWN} {number}")
        assert await cached() == 3
        await tn.forget((await plain(tn, "pager")).results[0].id)
        assert await cached() == 0


@pytest.mark.parametrize("stage", range(3))
async def test_each_stage_gives_up_after_five_seconds(opened, clock, stage):
    model = FakeModel(*[{"ids": []}, {"queries": ["pager"]}][:stage], None)
    async with opened(model=model) as tn:
        unhelped = await plain(tn, WEAK)
        assert_fell_back(await recalled(tn, WEAK), unhelped, "in 5 s")
    assert (clock.monotonic(), len(model.prompts)) == (5, stage + 1)


async def test_a_model_that_is_late_twice_is_left_alone_for_a_while(opened, clock):
    async with opened(model=(model := FakeModel(None))) as tn:
        for _ in range(4):
            assert (await recalled(tn, WEAK)).warnings
        assert (len(model.prompts), clock.monotonic()) == (2, 10)
        clock.advance(31)
        await recalled(tn, WEAK)
    assert len(model.prompts) == 3


@pytest.mark.parametrize(
    ("scripted", "why"),
    [
        ((500, b"out of memory"), "answered 500"),
        ((200, b"<html>"), "is not JSON"),
        ((200, b"[" * 100_000), "is not JSON"),
        ((200, {"choices": []}), "no chat completion"),
        ((200, completion('{"ids": ["c1"')), "not complete JSON"),
        ((200, completion({"ids": "c1"})), "does not fit the schema"),
        ((200, completion({"ids": ["tn_0123456789abcdef", "c99"]})), "names no note"),
        ((307, b"", ("location", "/elsewhere")), "answered 307"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
async def test_a_server_that_goes_wrong_leaves_the_plain_result(opened, monkeypatch, scripted, why):
    with serving(lambda request: scripted) as server:
        use_provider(monkeypatch, f"{server.url}/v1")
        async with opened(time=FakeTime(autojump=False)) as tn:
            unhelped = await plain(tn, WEAK)
            assert_fell_back(await recalled(tn, WEAK), unhelped, why)
    assert [each.path for each in server.requests] == ["/v1/chat/completions"]


async def test_a_server_that_hangs_leaves_the_plain_result(opened, monkeypatch):
    clock = FakeTime(autojump=False)
    with serving(lambda request: clock.advance(5)) as server, trio.fail_after(120):
        use_provider(monkeypatch, server.url)
        async with opened(time=clock) as tn:
            helped = await recalled(tn, WEAK)
            assert_fell_back(helped, await plain(tn, WEAK), "in 5 s")


async def test_a_programs_own_model_that_raises_leaves_the_plain_result(opened):
    async with opened(model=FakeModel(raising)) as tn:
        unhelped = await plain(tn, WEAK)
        helped = await recalled(tn, WEAK)
    assert_fell_back(helped, unhelped, "raised ConnectionError")
    assert "hunter2" not in helped.warnings[0]


async def test_a_filter_that_invents_every_id_undoes_the_rewrites_too(opened):
    model = model_that(picks=choosing("on-call"), keeps={"ids": ["c77"], "sure": True})
    async with opened(model=model) as tn:
        unhelped = await plain(tn, WEAK)
        assert_fell_back(await recalled(tn, WEAK), unhelped, "names no note")


async def test_a_remote_provider_is_sent_the_query_and_the_project_alone(opened, monkeypatch, home):
    use_provider(monkeypatch, REMOTE, key="k-1")
    (http := FakeHttp()).on(REMOTE, json=completion({"queries": ["pager"]}))
    async with opened(http=http) as tn:
        assert "on-call" in topics(await recalled(tn, f"{WEAK} {SECRET}"))
        await tn.remember("Backups are nightly.", project="shop")
        await tn.env.time.sleep(60)
    [sent] = http.requests
    assert (sent.url, sent.follow_redirects) == (f"{REMOTE}/chat/completions", False)
    assert sent.headers["authorization"] == "Bearer k-1"
    said = json.loads(json.loads(sent.body)["messages"][1]["content"])
    assert said.keys() == {"query", "project"} and said["project"] == "shop"
    assert said["query"].startswith(WEAK) and SECRET.encode() not in sent.body

    # The bytes owe nothing to the store: an empty one sends the same.
    async with threadnote.open(home.with_name("empty"), http=http) as empty:
        await recalled(empty, f"{WEAK} {SECRET}")
    assert http.requests[1] == sent


@pytest.mark.parametrize(
    ("variables", "asked"),
    [
        ({"": "0", "_MODEL": "m", "_API_URL": REMOTE}, None),
        ({"_MODEL": "m", "_API_URL": REMOTE}, None),
        ({"": "1", "_MODEL": "m", "_API_URL": REMOTE}, REMOTE),
        ({"": "1", "_MODEL": "m"}, "https://api.openai.com/v1"),
    ],
)
async def test_only_the_switch_turns_a_provider_on(opened, monkeypatch, variables, asked):
    for suffix, value in variables.items():
        monkeypatch.setenv(f"THREADNOTE_EFFECT_AI{suffix}", value)
    async with opened(http=(http := FakeHttp())) as tn:
        await recalled(tn, WEAK)
    assert [each.url for each in http.requests] == ([f"{asked}/chat/completions"] if asked else [])


async def test_a_provider_with_no_model_is_a_warning(opened, monkeypatch):
    monkeypatch.setenv("THREADNOTE_EFFECT_AI", "1")
    async with opened(http=FakeHttp()) as tn:
        unhelped = await plain(tn, WEAK)
        assert_fell_back(await recalled(tn, WEAK), unhelped, "THREADNOTE_EFFECT_AI_MODEL")
        assert "_MODEL" in str((await tn.doctor(quick=True)).unwrap().checks[-1])
