"""Enrichment, asked for and unasked, and consolidation drafts."""

import json

import pytest
from attrs import evolve

import threadnote
from tests.support.models import (
    completion,
    eventually,
    fill,
    raising,
    serving,
    use_provider,
)
from tests.support.teams import FOLDER, Remote, homes, notes_of, publish, sync
from threadnote.effects.http import BadStatus, Unreachable
from threadnote.operations.features.ai.queue import QUEUE
from threadnote.operations.flows.hooks.snapshot import Snapshot, take_snapshot
from threadnote.testing import FakeConsole, FakeHttp
from threadnote.testing.model import FakeModel

SHIP = {"keywords": ["ship", "roll out"]}
DOWN = Unreachable("http://model.invalid", "refused")
THREE = {"a": "Deploys go through helm.", "b": "Totals round up.", "c": "The pager rotates."}


@pytest.fixture
def using(home, clock):
    """Another client on the home of `tn`, which has a model."""
    return lambda model, **services: threadnote.open(home, time=clock, model=model, **services)


async def keywords_of(tn):
    return {note.topic: note.keywords for note in await notes_of(tn, "active", "archived")}


async def test_a_preview_needs_no_model_and_changes_nothing(tn):
    await fill(tn, THREE)
    before = await notes_of(tn)
    preview = (await tn.enrich_memories(install_local_ai=True)).unwrap()
    assert (preview.applied, preview.selected, await notes_of(tn)) == (False, 3, before)
    assert (await tn.enrich_memories(apply=True)).failure().code == "no_model"


async def test_only_the_keywords_change_and_they_find_the_note(tn, using, clock):
    await fill(tn, {"a": THREE["a"]})
    [before] = await notes_of(tn)
    clock.advance(86_400)
    words = ("ship", *(f"word{n}" for n in range(11)))
    async with using(FakeModel({"keywords": words}), console=(console := FakeConsole())) as helped:
        (await helped.enrich_memories(apply=True)).unwrap()
    assert await notes_of(tn) == [evolve(before, keywords=words[:8], version=2)]
    assert console.messages == [f"[1/1] {THREE['a']}: {', '.join(words[:8])}"]
    assert [hit.id for hit in (await tn.recall("ship")).unwrap().results] == [before.id]


async def test_active_notes_go_first_and_a_run_resumes(tn, using, clock):
    await fill(tn, THREE)
    clock.advance(60)
    await tn.remember("The old way.", topic="old", status="archived")
    async with using(model := FakeModel(SHIP)) as helped:
        first = (await helped.enrich_memories(apply=True, limit=3)).unwrap()
        assert first.remaining == 1 and not (await keywords_of(tn))["old"]
        second = (await helped.enrich_memories(apply=True)).unwrap()
        assert (second.enriched, second.skipped, len(model.prompts)) == (1, 3, 4)
    async with using(FakeModel({"keywords": ["fresh"]})) as helped:
        await helped.enrich_memories(apply=True, force=True)
    assert set((await keywords_of(tn)).values()) == {("fresh",)}


@pytest.mark.parametrize("useless", ["not JSON", {"keywords": "x"}, {"keywords": ["", "the"]}])
async def test_a_useless_reply_is_no_failure_and_holds_up_no_other_note(tn, using, useless):
    await fill(tn, THREE)
    before = await notes_of(tn)
    async with using(FakeModel(useless, SHIP)) as helped:
        first = (await helped.enrich_memories(apply=True, limit=1)).unwrap()
        assert (first.ok, first.unusable, await notes_of(tn)) == (True, 1, before)
        second = (await helped.enrich_memories(apply=True, limit=2)).unwrap()
    assert second.enriched == 2 and first.notes[0].id not in [each.id for each in second.notes]


async def test_a_provider_that_is_down_fails_the_run_early(tn, using):
    await fill(tn)
    async with using(FakeModel(SHIP, DOWN)) as helped:
        done = (await helped.enrich_memories(apply=True)).unwrap()
    assert (done.ok, done.enriched, done.failed, done.remaining) == (False, 1, 3, 6)


async def test_a_note_edited_meanwhile_is_not_overwritten(tn, using):
    class Interrupted(FakeModel):
        async def complete(self, prompt):
            await tn.remember("Deploys go through argo.", topic="a", project="shop")
            return await super().complete(prompt)

    await fill(tn, {"a": THREE["a"]})
    async with using(Interrupted(SHIP)) as helped:
        done = (await helped.enrich_memories(apply=True)).unwrap()
    [note] = await notes_of(tn)
    assert (note.text, note.keywords, done.failed) == ("Deploys go through argo.", (), 1)


async def test_shared_notes_stay_local_changes_until_a_sync(tmp_path):
    remote = Remote(tmp_path / "remote")
    async with homes(tmp_path, remote, "ann") as [ann]:
        await publish(ann, THREE["a"])
        commits = remote.commits()
        async with threadnote.open(tmp_path / "ann", model=FakeModel(SHIP)) as helped:
            done = (await helped.enrich_memories(apply=True)).unwrap()
        assert (done.teams, remote.commits()) == (("default",), commits)
        await sync(ann)
    assert "keywords: roll out" in remote.read(f"{FOLDER}/deploys.md")


async def test_a_remote_provider_is_never_given_notes_to_enrich(home, monkeypatch):
    use_provider(monkeypatch, "https://localhost.example/v1")
    async with threadnote.open(home, http=(http := FakeHttp())) as tn:
        await tn.remember(THREE["a"])
        assert (await tn.enrich_memories(apply=True)).failure().code == "model_is_remote"
        assert (await tn.env.store.read(lambda tx: tx.records.count(QUEUE))).unwrap() == 0
    assert http.requests == []


async def test_new_notes_are_enriched_after_the_write_has_returned(using, clock):
    async with using(model := FakeModel(SHIP)) as tn:
        refs = [(await tn.remember(text, topic=it)).unwrap().id for it, text in THREE.items()]
        await tn.handoff("Fix the rounding", topic="work")
        await tn.merge(refs[1:], text="Totals round up, and the pager rotates.")
        assert model.prompts == []
        await clock.sleep(60)
        assert [note.keywords for note in await notes_of(tn)] == [("ship", "roll out")] * 3


async def test_a_snapshot_before_compaction_is_never_enriched(using, clock, tmp_path):
    transcript = tmp_path / "transcript.jsonl"
    said = {"type": "user", "message": {"role": "user", "content": "Fix the rounding of totals"}}
    transcript.write_text(json.dumps(said) + "\n")
    async with using(model := FakeModel(SHIP)) as tn:
        request = Snapshot(transcript=transcript)
        (await take_snapshot(tn.env, request, "claude", always=True)).unwrap()
        await clock.sleep(60)
        assert (len(await notes_of(tn)), model.prompts) == (1, [])


async def test_notes_wait_out_an_outage_but_not_a_note_that_the_model_refuses(using, clock):
    refused = BadStatus("http://model.invalid", 400, "too long")
    async with using(FakeModel(DOWN, refused, SHIP)) as tn:
        for topic in "ab":
            await tn.remember(THREE[topic], topic=topic)
        await clock.sleep(60)
        await tn.remember(THREE["c"], topic="c")
        await clock.sleep(60)
        assert sorted(map(len, (await keywords_of(tn)).values())) == [0, 2, 2]


async def test_a_model_that_raises_in_the_background_does_not_close_the_client(using, clock):
    async with using(FakeModel(raising, raising, SHIP)) as tn:
        first = (await tn.remember(THREE["a"], topic="a")).unwrap()
        await clock.sleep(60)
        second = (await tn.remember(THREE["b"], topic="b")).unwrap()
        assert (await tn.consolidate([first.id, second.id])).failure().code == "model_raised"
        await clock.sleep(60)
        assert await keywords_of(tn) == dict.fromkeys("ab", ("ship", "roll out"))


async def test_gaining_keywords_is_no_edit_to_whoever_saw_the_note_before(using, clock):
    async with using(FakeModel(SHIP)) as tn:
        note = (await tn.remember(THREE["a"])).unwrap()
        await clock.sleep(60)
        assert (await tn.read(note.id)).unwrap().version == 2
        (await tn.remember("Use argo.", replace=note.id, if_version=1)).unwrap()
        for stale in (1, 2, 9):
            refused = await tn.remember("Use flux.", replace=note.id, if_version=stale)
            assert refused.failure().code == "note_changed"


def test_a_command_ends_before_the_model_answers_and_its_note_is_enriched(cli, monkeypatch):
    ended = []
    with serving(lambda _: eventually(lambda: ended) and (200, completion(SHIP))) as server:
        use_provider(monkeypatch, server.url)
        ended.append(cli.json("remember", THREE["a"])["id"])
        assert eventually(lambda: cli.json("read", ended[0])["keywords"]) == SHIP["keywords"]


async def test_a_draft_removes_nothing_and_says_what_it_lost(tn, using):
    await fill(tn, {"a": "The API is on port 8080.", "b": "It is started by run.py."})
    before = await notes_of(tn)
    async with using(FakeModel({"draft": "run.py starts the API on port 8081."})) as helped:
        drafted = (await helped.consolidate([note.uri for note in before])).unwrap()
    assert drafted.warnings == ("The draft leaves out: 8080", "No note says: 8081")
    assert await notes_of(tn) == before


@pytest.mark.parametrize(
    ("reply", "code"), [({"draft": " "}, "bad_reply"), ({}, "bad_reply"), (None, "timed_out")]
)
async def test_a_draft_that_goes_wrong_is_a_failure(tn, using, reply, code):
    await fill(tn, THREE)
    async with using(FakeModel(reply)) as helped:
        failed = await helped.consolidate([note.id for note in await notes_of(tn)])
    assert failed.failure().code == code


async def test_a_remote_model_drafts_only_when_allowed(tn, using):
    await fill(tn, THREE)
    refs = [note.id for note in await notes_of(tn)]
    async with using(model := FakeModel({"draft": "All three."}, is_local=False)) as helped:
        assert (await helped.consolidate(refs)).failure().code == "model_is_remote"
        assert model.prompts == []
        assert (await helped.consolidate(refs, allow_remote=True)).unwrap().draft == "All three."


def test_on_the_command_line(cli, monkeypatch):
    ids = [cli.json("remember", text)["id"] for text in THREE.values()]
    assert "Would enrich 3 notes" in cli("enrich-memories").stdout
    assert "local-ai install" in cli("consolidate", *ids).stderr
    with serving(lambda _: (200, completion(SHIP))) as server:
        use_provider(monkeypatch, server.url)
        done = cli("enrich-memories", "--apply", "--limit", 2)
        assert "[2/2]" in done.stderr and "1 note to go" in done.stdout
        server.script = lambda _: (200, completion({"draft": "All in one."}))
        assert "All in one." in cli("consolidate", *ids).stdout
        server.script = lambda _: (503, b"")
        assert cli("enrich-memories", "--apply").exit_code == 1
