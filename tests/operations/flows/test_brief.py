from tests.support.git import write
from threadnote.operations.flows import brief
from threadnote.operations.flows.hooks.snapshot import Snapshot, take_snapshot
from threadnote.pure.briefing.brief import brief_lines


async def text_of(tn, cwd):
    return "\n".join(brief_lines((await tn.brief(cwd=cwd)).unwrap()))


async def test_it_is_short_however_much_is_stored(tn, shop):
    await tn.handoff("t " * 9000, next_step="n " * 9000, cwd=shop)
    for n in range(20):
        note = await tn.remember(f"Fact {n}\n" + "long " * 500, cites=["tax.py::vat"], cwd=shop)
        if n < 10:
            await tn.feedback(note.unwrap().id, "pin")
    write(shop, {"tax.py": "RATES = {}\n"})
    found = (await tn.brief(cwd=shop)).unwrap()
    assert (found.pinned_total, found.doubtful_total) == (10, 20 - len(found.pinned))
    assert {each.evidence_state for each in (*found.pinned, *found.doubtful)} == {"missing"}
    assert len(await text_of(tn, shop)) < 5500


async def test_a_snapshot_is_shown_beside_the_handoff_only_while_it_is_later(tn, shop, clock):
    await tn.remember("Ship on Monday.\ntests: later", kind="handoff", cwd=shop)
    clock.advance(7200)
    await take_snapshot(tn.env.at(shop), Snapshot(cwd=shop), "claude", always=True)
    text = await text_of(tn, shop)
    assert "Last handoff (2 hours ago" in text
    assert "Ship on Monday" in text
    assert "Automatic snapshot (just now" in text
    clock.advance(60)
    await tn.handoff("Fix VAT", cwd=shop)
    assert "snapshot" not in await text_of(tn, shop)


async def test_it_shows_nothing_of_other_projects(tn, shop, tmp_path):
    await tn.handoff("Draft a post", project="blog")
    await tn.feedback((await tn.remember("Posts are short", project="blog")).unwrap().id, "pin")
    assert await text_of(tn, shop) == "threadnote for shop on main: 0 notes."
    assert await text_of(tn, tmp_path) == "threadnote: 0 notes."


async def test_a_pinned_note_that_was_marked_wrong_says_so(tn, shop):
    note = (await tn.remember("VAT is 5%", cwd=shop)).unwrap()
    await tn.feedback(note.id, "pin")
    await tn.feedback(note.id, "wrong")
    assert "marked wrong" in await text_of(tn, shop)


async def test_it_says_what_it_left_unchecked(tn, shop, monkeypatch):
    monkeypatch.setattr(brief, "_MOST_CHECKED", 1)
    for n in range(3):
        await tn.remember(f"Fact {n}", cites=["tax.py"], cwd=shop)
    assert "2 notes with citations were not checked" in await text_of(tn, shop)


async def test_a_note_that_there_is_no_time_to_examine_is_unchecked(tn, shop, monkeypatch):
    note = (await tn.remember("VAT is flat", cites=["tax.py"], cwd=shop)).unwrap()
    await tn.feedback(note.id, "pin")
    monkeypatch.setattr(brief, "_CHECKING_SECONDS", 0)
    [pinned] = (await tn.brief(cwd=shop)).unwrap().pinned
    assert pinned.verdict == "unchecked"
    assert "not examined" in pinned.warning
