"""The pages without a browser, which is also how they work with scripts turned off."""

import html
import re
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from attrs import evolve

import threadnote
from tests.support.git import make_repository, write
from tests.support.pages import opened
from tests.support.postgres import BOTH, store_for
from tests.support.teams import Remote, homes, publish
from tests.support.web import served
from threadnote.operations.notes import compare_queue
from threadnote.operations.notes.versions import ENRICHED
from threadnote.pure.outcome import Success
from threadnote.surfaces.web.wording import run_state
from threadnote.testing import FakeEmbedder
from threadnote.testing.model import FakeModel

SECTIONS = ["/", "/inbox", "/search", "/notes", "/merge", "/guides", "/sessions", "/reasoning"]
SECTIONS += ["/tests", "/workflows"]


async def post(http, path, /, **fields):
    return html.unescape((await http.post(path, data=fields, follow_redirects=True)).text)


async def test_an_empty_page_says_how_to_begin(tn, tmp_path):
    async with served(tn, tmp_path) as http:
        for path in SECTIONS:
            for query in ({}, {"project": "unheard of"}):
                reply = await http.get(path, params=query)
                assert (reply.status_code, 'class="card empty"' in reply.text) == (200, True), path


@pytest.mark.parametrize("odd", ["-1", "9" * 30, "\0", "²", "\"'<", "x" * 3000, "0000-00-00"])
async def test_a_bad_address_gets_a_page_that_says_so(tn, tmp_path, odd):
    note = f"/notes/{(await tn.remember('zebra')).unwrap().id}"
    details = [note, f"{note}/history", f"{note}/graph", "/guide", "/open", "/workflows/run"]
    async with served(tn, tmp_path) as http:
        for names in (
            ["project"],
            ["offset"],
            ["show", "id", "name", "ref", "depth", "as_of", "q"],
        ):
            for path in [*SECTIONS, *details, "/reasoning/graph", "/nowhere"]:
                reply = await http.get(path, params=dict.fromkeys(names, odd))
                assert reply.status_code in (200, 400, 404), (path, names)
                assert "<main" in reply.text


@pytest.mark.parametrize("start", ["/notes", "/search?q=zebra&weak=on"])
async def test_following_next_reaches_every_note_once(tn, start):
    ids = [(await tn.remember(f"zebra {n}")).unwrap().id for n in range(35)]
    seen, pages, address = [], 0, start
    async with served(tn) as http:
        while address:
            text = (await http.get(address)).text
            seen += re.findall(r'data-row href="/notes/(\w+)', text)
            following = re.search(r'rel="next" href="([^"]+)', text)
            address, pages = following and html.unescape(following[1]), pages + 1
    assert (sorted(seen), pages > 1) == (sorted(ids), True)


async def test_looking_neither_runs_tests_nor_counts_as_use(tn, tmp_path):
    ran = tmp_path / "ran"
    files = {"conftest.py": f"open({str(ran)!r}, 'w')", "test_a.py": "def test_a(): pass"}
    repository = make_repository(tmp_path / "app", files)
    note = (await tn.remember("zebra", cites=["test:test_a.py::test_a"], cwd=repository)).unwrap()
    async with served(tn, repository) as http:
        for path in [*SECTIONS, "/search?q=zebra", f"/notes/{note.id}", "/doctor"]:
            (await http.get(path)).raise_for_status()
        inbox = await opened(http, "/inbox")
        assert "Run its tests" in inbox.buttons and "--run" not in inbox.text
    assert not ran.exists()
    assert (await tn.analytics(project="app")).unwrap().projects[0].recent[0].reads == 0


async def test_a_long_queue_of_imported_notes_is_compared_on_request(tn, tmp_path, monkeypatch):
    monkeypatch.setattr(compare_queue, "MOST_COMPARED", 150)
    rows = tmp_path / "rows.jsonl"
    async with served(tn) as http:
        for batch, size in enumerate((120, 160)):
            rows.write_text("".join(f'{{"text": "n{batch}x{n}"}}\n' for n in range(size)))
            (await tn.import_(rows)).unwrap()
            page = await opened(http, "/inbox?show=conflicts")
            assert ("not yet compared with the others: 160." in page.text) == (size > 150)
        assert "not yet compared" not in (await page.press("Compare them now")).text


async def test_editing_the_words_keeps_everything_else(tn, tmp_path):
    repository = make_repository(tmp_path / "app", {"a.py": "x = 1"})
    fields = {"title": "Mine", "tags": ["a,b"], "topic": "t", "cites": ["a.py"], "cwd": repository}
    note = (await tn.remember("old", status="archived", **fields)).unwrap()
    write(repository, {"a.py": "x = 2"})
    form = {"title": "Mine", "tags": "a,b", "cites": "a.py", "kind": "durable", "type": "fact"}
    async with served(tn, repository) as http:
        assert "Saved." in await post(
            http, f"/notes/{note.id}/edit", text="a\r\nb", version=1, **form
        )
    saved = (await tn.read(note.id, cwd=repository)).unwrap()
    assert (saved.text, saved.title, saved.tags, saved.topic) == ("a\nb", "Mine", ("a,b",), "t")
    assert (saved.status, saved.evidence_state) == ("archived", "stale")


async def test_no_refusal_loses_what_was_typed(tn):
    one, other = [(await tn.remember(it)).unwrap().id for it in ("one", "other")]
    form = {"text": "my long text", "kind": "durable", "type": "fact", "version": 1}
    async with served(tn) as http:
        replies = [
            await post(http, "/notes/new", **form, cites="nowhere.py"),
            await post(http, f"/notes/{one}/edit", **form, title="x" * 5000),
            await post(http, f"/notes/{one}/edit", **form | {"version": ""}),
            await post(http, "/notes/forgotten/edit", **form),
            await post(http, "/merge", **form, ref=[one, other], seen=f"{one}@1 {other}@0"),
            await post(http, "/merge", **form, ref=[one, "gone"], seen=f"{one}@1 gone@1"),
            await post(http, "/do/approve", **form, candidate="gone"),
        ]
    assert all("\nmy long text</textarea>" in each for each in replies)
    assert {each.excerpt for each in (await tn.list()).unwrap().memories} == {"one", "other"}


async def test_a_model_drafts_a_merge_once_it_is_allowed_to(home):
    model = FakeModel({"draft": "Use port 8081."}, "not JSON", is_local=False)
    async with threadnote.open(home, model=model) as tn, served(tn) as http:
        refs = [(await tn.remember(it)).unwrap().id for it in ("Use port 8080.", "Mind the port.")]
        page = await opened(http, f"/merge?ref={refs[0]}&ref={refs[1]}")
        asked = await page.press("Draft with the model", text="my long text")
        assert "It has been sent nothing yet" in asked.text and model.prompts == []
        drafted = await asked.press("Send it these notes")
        assert "\nUse port 8081.</textarea>" in drafted.html and "leaves out: 8080" in drafted.text
        failed = await asked.press("Send it these notes")
        assert "The model's reply" in failed.text
        assert all("\nmy long text</textarea>" in each.html for each in (asked, drafted, failed))
        assert {each.id for each in (await tn.list()).unwrap().memories} == set(refs)
        # Consent is for one request.
        assert "Send it these notes" in (await drafted.press("Draft with the model")).buttons
        assert "Merged 2" in (await drafted.press("Merge")).notice
        assert [each.excerpt for each in (await tn.list()).unwrap().memories] == ["Use port 8081."]


async def test_keywords_added_meanwhile_do_not_stop_a_merge(tn):
    one, other = [(await tn.remember(it)).unwrap().id for it in ("one", "other")]

    def enrich(tx):
        note = tx.notes.get(one)
        return Success(tx.notes.save(note, evolve(note, version=2), action=ENRICHED, by="model"))

    (await tn.env.store.write(enrich)).unwrap()
    async with served(tn) as http:
        seen = f"{one}@1 {other}@1"
        assert "Merged 2" in await post(http, "/merge", text="both", ref=[one, other], seen=seen)


async def test_without_a_model_none_is_offered(tn):
    refs = [(await tn.remember(it)).unwrap().id for it in ("one", "other")]
    async with served(tn) as http:
        assert "/merge/draft" not in (await http.get("/merge", params={"ref": refs})).text


@pytest.mark.parametrize(
    ("typed", "searched"), [("Idemp", "idempotency"), ("idemp ", None), ("xyl", None), ("?", None)]
)
async def test_a_half_typed_word_is_finished(tn, typed, searched):
    await tn.remember("Every payment carries an idempotency key.")
    async with served(tn) as http:
        page = (await http.get("/search", params={"q": typed})).text
    assert re.findall("for “(.*)”", page) == ([searched] if searched else [])
    assert ("Every payment" in page) == bool(searched)


async def test_hits_are_described_for_a_person(tn):
    one, other = [(await tn.remember(it)).unwrap().id for it in ("zebra herd", "zebra, zebra")]
    await tn.relate(one, other)
    await tn.handoff(task="Count the zebra", next_step="Buy a tally", blockers="Fog")
    async with served(tn) as http:
        page = (await http.get("/search?q=zebra&weak=on")).text
    assert "linked with “zebra" in page and "Next: Buy a tally<" in page


async def test_a_secret_is_removed_and_the_writer_told(tn):
    async with served(tn) as http:
        text = "Use postgres://app:hunter2hunter2@db/app"
        page = await post(http, "/notes/new", text=text, kind="durable", type="fact")
    assert "looked like secrets" in page and "hunter2" not in page


async def test_doubts_are_counted_over_every_note_and_paged(tn, tmp_path):
    repository = make_repository(tmp_path / "app", {"a.py": "x = 1", "b.py": "y = 1"})
    for number, name in enumerate("abbbbbaaab"):
        (
            await tn.remember(f"{name}{number}: `x` is 1", cites=[f"{name}.py"], cwd=repository)
        ).unwrap()
    write(repository, {"a.py": "x = 2"})
    found, offset = [], 0
    while offset is not None:
        page = (await tn.doubts(limit=2, offset=offset, cwd=repository)).unwrap()
        assert (page.citing, page.examined, page.total) == (10, 10, 4)
        found, offset = found + [each.title[:2] for each in page.memories], page.next_offset
    assert sorted(found) == ["a0", "a6", "a7", "a8"]


async def test_projects_are_named_in_order(tn, tmp_path):
    repository = make_repository(tmp_path / "app")
    for project in ("c", None, "b", "c"):
        await tn.remember(f"in {project}", project=project)
    first = (await tn.projects(limit=1, cwd=repository)).unwrap()
    assert (first.names, first.more, first.here) == (("b",), True, None)
    await tn.remember("here", cwd=repository)
    rest = (await tn.projects(after="b", cwd=repository)).unwrap()
    assert (rest.names, rest.more, rest.here) == (("c",), False, "app")


async def test_search_by_meaning(home):
    async with threadnote.open(home, embedder=FakeEmbedder(["car automobile"])) as tn:
        await tn.remember("Wash the car")
        async with served(tn) as http:
            assert "Wash the" not in (await http.get("/search?q=automobile")).text
            await tn.embeddings_install()
            found = await opened(http, "/search?q=automobile")
            assert "Wash the car" in found.text and "by words and meaning" in found.text
            assert (await found.press("Useful")).tone == "good"


@pytest.mark.parametrize("database", BOTH)
async def test_doctor_examines_backs_up_and_rebuilds(home, tmp_path, database):
    async with threadnote.open(home, store=store_for(database)) as tn, served(tn) as http:
        await tn.remember("Wash the car")
        await tn.env.store.write(lambda tx: threadnote.Success(tx.index.clear()))
        examined = await (await opened(http, "/doctor")).press("Examine the store")
        assert "threadnote repair" in examined.text
        rebuilt = await examined.press("Rebuild the indexes")
        assert "Every note is indexed (1)" in (await rebuilt.press("Examine the store")).text
        assert "Wash the car" in (await opened(http, "/")).text
        copy = tmp_path / "copy/threadnote.db"
        copy.parent.mkdir()
        assert f"Backed up to {copy}" in (await rebuilt.press("Back up now", path=str(copy))).notice
    async with threadnote.open(copy.parent, store="") as restored:
        assert (await restored.recall("car")).unwrap().results


async def test_doctor_reports_on_a_team(tmp_path):
    remote = Remote(tmp_path / "remote")
    async with homes(tmp_path, remote, "ann") as [tn], served(tn) as http:
        await publish(tn, "Deploys go through helm")
        doctor = await opened(http, "/doctor")
        assert f"{remote.url}, notes: 1" in (await doctor.press("Examine the store")).text
        [shared] = (await tn.list(project="shop")).unwrap().memories
        await (await opened(http, f"/notes/{shared.id}/edit")).press(
            "Save", text="Deploys go through flux", kind="durable", type="fact"
        )
        assert "lacks changes of yours" in (await doctor.press("Examine the store")).text


def test_a_run_whose_lease_has_passed_is_not_called_running():
    now = datetime(2026, 1, 1, tzinfo=UTC)
    leases = (now + timedelta(seconds=seconds) for seconds in (1, -1))
    runs = (SimpleNamespace(status="running", lease_until=until) for until in leases)
    assert [run_state(run, now) for run in runs] == ["running", "stalled"]
