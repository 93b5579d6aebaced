import json
from datetime import timedelta

import pytest

OLD, NEW = "Tokens expire after 15 minutes", "Tokens expire after 5 minutes"


@pytest.fixture
async def pair(tn, clock):
    old = (await tn.remember(OLD, project="shop")).unwrap()
    clock.advance(60)
    return old, (await tn.remember(NEW, project="shop")).unwrap()


async def open_conflicts(tn, **where):
    return [(x.older.id, x.newer.id) for x in (await tn.conflicts(**where)).unwrap().conflicts]


async def warnings(tn, query="tokens expire", **options):
    hits = (await tn.recall(query, threshold=0, **options)).unwrap().results
    return {hit.id: hit.warnings for hit in hits}


async def test_a_write_reports_its_conflict_and_so_does_a_retry(tn, pair):
    old, new = pair
    assert old.conflicts == ()
    assert [(x.id, x.reason, x.newer) for x in new.conflicts] == [
        (old.id, "15 minutes became 5 minutes", False)
    ]
    assert (await tn.remember(NEW, project="shop")).unwrap().conflicts == new.conflicts


async def test_recall_puts_the_newer_first_even_when_asked_in_the_olders_words(tn, pair):
    old, new = pair
    for limit in (1, 10):
        found = await warnings(tn, OLD, limit=limit)
        assert next(iter(found)) == new.id
    assert found[new.id] == ()
    assert NEW in found[old.id][0]


async def test_the_past_knows_nothing_of_a_later_conflict(tn, clock, pair):
    assert await warnings(tn, as_of=clock.now() - timedelta(seconds=30)) == {pair[0].id: ()}


async def test_a_backdated_note_is_the_older(tn, clock):
    first = (await tn.remember(NEW)).unwrap()
    second = (await tn.remember(OLD, created_at=clock.now() - timedelta(days=9))).unwrap()
    assert second.conflicts[0].newer
    assert await open_conflicts(tn) == [(second.id, first.id)]


async def test_a_new_tag_does_not_make_a_note_the_newer(tn, clock, pair):
    old, new = pair
    clock.advance(60)
    await tn.remember(OLD, project="shop", tags=["auth"])
    await tn.archive(new.id)
    await tn.restore(new.id)
    assert await open_conflicts(tn) == [(old.id, new.id)]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("change", ["edit", "archive", "forget"])
async def test_a_conflict_ends_with_a_change_to_either_note(tn, pair, side, change):
    if change == "edit":
        await tn.remember("Tokens are signed by the gateway", replace=pair[side].id)
    else:
        await getattr(tn, change)(pair[side].id)
    assert await open_conflicts(tn) == []
    assert not any((await warnings(tn)).values())
    assert (await tn.audit()).unwrap().ok


async def test_settling_retires_the_other_note_until_it_is_restored(tn, pair):
    old, new = pair
    settled = (await tn.settle_conflict(old.id)).unwrap()
    assert [(x.id, x.status) for x in settled.superseded] == [(new.id, "superseded")]
    assert await warnings(tn) == {old.id: ()}
    assert (await tn.settle_conflict(old.id)).failure().code == "no_conflict"
    await tn.restore(new.id)
    assert await open_conflicts(tn) == [(old.id, new.id)]
    assert (await warnings(tn))[new.id] == ()


async def test_a_dismissal_outlasts_scans_but_not_an_edit(tn, pair):
    old, new = pair
    await tn.dismiss_conflict(old.id, new.id)
    assert (await tn.scan_conflicts()).unwrap().total == 0
    edited = (await tn.remember("Tokens expire after 2 minutes", replace=new.id)).unwrap()
    assert [each.id for each in edited.conflicts] == [old.id]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"project": "a"}, {"project": "b"}),
        ({"kind": "incident"}, {}),
        ({"title": "Staging"}, {"title": "Production"}),
    ],
)
async def test_notes_about_other_projects_times_or_places_do_not_conflict(tn, first, second):
    await tn.remember(OLD, **first)
    assert (await tn.remember(NEW, **second)).unwrap().conflicts == ()


async def test_a_scan_finds_what_was_imported_and_pages_it(tn, tmp_path):
    rows = [{"text": f"Filler {n} describes widget w{n}"} for n in range(520)]
    rows[3:3] = [{"text": OLD, "external_id": "old"}, {"text": "Use pnpm for installs"}]
    rows += [{"text": NEW, "external_id": "new"}, {"text": "Never use pnpm for installs"}]
    (tmp_path / "n.jsonl").write_text("\n".join(map(json.dumps, rows)))
    await tn.import_(tmp_path / "n.jsonl")
    scan = (await tn.scan_conflicts(limit=1)).unwrap()
    assert (scan.scanned, scan.found, scan.total, scan.next_offset) == (524, 2, 2, 1)
    both = (await tn.scan_conflicts()).unwrap()
    assert both.found == 0
    assert ("old", "new") in [(x.older.external_id, x.newer.external_id) for x in both.conflicts]
