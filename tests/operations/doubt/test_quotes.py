"""Quotes prove a note, a verdict says what is known of it, and a case lets a reader settle it."""

import json
import shutil

import pytest

import threadnote
from tests.support.git import commit, make_repository, write
from tests.support.mcp import embedded_agent
from threadnote.operations.doubt.confirm import record_verdict
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.doubt import quotes

KEY = "AKIA" + "Q7ZP4XW2LM9RT3VB"
DELIVERY = """\
def deliver(parcel, courier):
    if parcel.is_fragile:
        wrap_in_foam(parcel)
    courier.hand_over(parcel, signature=True)
    return parcel.tracking_code


def wrap_in_foam(parcel):
    parcel.layers.append("foam")
"""
FILES = {
    "src/delivery.py": DELIVERY,
    "src/settings.py": f'SESSION_SECONDS = 30 * 60\nCLOUD_KEY = "{KEY}"\n',
    "tests/test_delivery.py": "def test_fragile_parcels_get_foam():\n    assert deliver(vase)\n",
    "CONTRIBUTING.md": "Fragile parcels are the commonest complaint.\n",
    ".gitignore": "local*\n",
    ".env": "FRAGILE_PARCEL_PADDING=plumcake\n",
}
NOTE = "Fragile parcels are padded before the courier takes them"
QUOTE = {"path": "src/delivery.py", "text": "if parcel.is_fragile: wrap_in_foam(parcel)"}
BROKEN = DELIVERY.replace("parcel.is_fragile:", "parcel.is_insured:")


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return make_repository(tmp_path_factory.mktemp("template"), FILES)


@pytest.fixture
def shop(template, tmp_path):
    return shutil.copytree(template, tmp_path / "shop")


@pytest.fixture
def note(sync, shop):
    return sync.remember(NOTE, quotes=[QUOTE], cwd=shop).id


def verdict(sync, note, shop):
    return sync.read(note, cwd=shop).verdict


def stored_bytes(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_a_lost_quote_leaves_a_note_unchecked_until_the_code_returns(sync, shop, note):
    assert sync.recall("fragile parcels padded", cwd=shop).confidence.level == "high"
    write(shop, {"src/delivery.py": BROKEN})
    found = sync.recall("fragile parcels padded", cwd=shop)
    [hit] = found.results
    assert (hit.verdict, found.confidence.level) == ("unchecked", "medium")
    assert hit.changed_lines == "- if parcel.is_fragile:\n+ if parcel.is_insured:"
    assert hit.doubt < 0.5
    write(shop, {"src/delivery.py": "pass\n"})
    assert verdict(sync, note, shop) != "holds"
    write(shop, {"src/delivery.py": DELIVERY})
    assert verdict(sync, note, shop) == "holds"


def test_a_quote_is_followed_to_a_new_file_but_not_to_a_test(sync, shop, note):
    write(shop, {"src/delivery.py": "pass\n", "tests/test_moved.py": DELIVERY})
    assert verdict(sync, note, shop) != "holds"
    write(shop, {"src/shipping/courier.py": DELIVERY.replace("    ", "\t")})
    assert verdict(sync, note, shop) == "holds"


def test_a_denial_needs_a_look_when_its_words_arrive(sync, shop):
    quotes = [{"path": "src/delivery.py", "text": "courier.hand_over("}]
    note = sync.remember("Nothing caps the weight of a parcel", quotes=quotes, cwd=shop).id
    write(shop, {"src/delivery.py": f"# Any weight.\nRETRIES = 2\n{DELIVERY}"})
    assert verdict(sync, note, shop) == "holds"
    write(shop, {"src/delivery.py": f"MAX_WEIGHT = 20\n{DELIVERY}"})
    assert sync.read(note, cwd=shop).changed_lines == "+ MAX_WEIGHT = 20"


def test_a_copy_that_was_always_there_is_not_where_a_quote_went(sync, shop):
    write(shop, {"src/returns.py": DELIVERY})
    commit(shop)
    note = sync.remember(NOTE, quotes=[QUOTE], cwd=shop).id
    write(shop, {"src/delivery.py": BROKEN, "src/returns.py": f"import os\n{DELIVERY}"})
    assert verdict(sync, note, shop) == "unchecked"


def test_an_invented_quote_is_reported_and_mended_by_sending_it_again(sync, shop):
    invented = {"path": "settings.py", "text": "SESSION_SECONDS = 15 * 60"}
    written = sync.remember("Logins are short", quotes=[invented], cwd=shop / "src")
    assert "the nearest is src/settings.py:1: `SESSION_SECONDS = 30 * 60`" in written.warnings[0]
    assert verdict(sync, written.id, shop) == "unchecked"
    mended = invented | {"text": "SESSION_SECONDS=30*60"}
    assert sync.remember("Logins are short", quotes=[mended], cwd=shop / "src").warnings == ()
    assert verdict(sync, written.id, shop) == "holds"


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [("../out.py", "x", "leads out"), (".git/config", "x", "git's own"), ("a.py", " ", "a.py::")],
)
def test_an_unusable_quote_is_refused(sync, shop, path, text, said):
    with pytest.raises(threadnote.ThreadnoteError, match=said):
        sync.remember(NOTE, quotes=[{"path": path, "text": text}], cwd=shop)
    assert sync.list(cwd=shop).total == 0


def test_no_secret_is_kept_or_shown_and_forget_erases_quotes(sync, shop, home):
    write(shop, {"local.py": "fragile_parcel_padding = 'seedcake'\n"})
    quotes = [
        {"path": ".env", "text": "PADDING=plumcake"},
        {"path": "local.py", "text": "'seedcake'"},
        {"path": "src/settings.py", "text": f'"{KEY}"'},
        QUOTE,
    ]
    written = sync.remember(NOTE, quotes=quotes, cwd=shop)
    assert len(written.warnings) == 2
    assert written.redacted
    assert verdict(sync, written.id, shop) == "holds"
    seen = (
        stored_bytes(home).decode("latin-1")
        + sync.verify(cases=True, all=True, cwd=shop).cases[0].text
    )
    assert [word for word in ("plumcake", "seedcake", KEY) if word in seen] == []
    sync.confirm(written.id, reason="wrap_in_foam pads it", cwd=shop)
    sync.forget(written.id)
    assert b"wrap_in_foam" not in stored_bytes(home)


@pytest.mark.parametrize("format", ["jsonl", "markdown", "threadnote"])
def test_quotes_travel_to_another_home(sync, shop, note, tmp_path, format):
    sync.export(tmp_path / "out", format=format)
    with threadnote.open_sync(tmp_path / "theirs") as theirs:
        theirs.import_(tmp_path / "out", cwd=shop)
        assert theirs.read(note).quotes == sync.read(note).quotes
        assert verdict(theirs, note, shop) == "holds"
        write(shop, {"src/delivery.py": BROKEN})
        assert verdict(theirs, note, shop) == "unchecked"


def test_the_command_line_and_import_take_quotes_as_people_write_them(cli, shop, tmp_path):
    rows = [
        {"text": NOTE, "quotes": ["src/delivery.py::wrap_in_foam(parcel)"]},
        {"text": "A saying", "quotes": ["Haste makes waste"]},
    ]
    write(tmp_path, {"rows.jsonl": "\n".join(map(json.dumps, rows))})
    assert cli.json("import", tmp_path / "rows.jsonl", cwd=shop)["imported"] == 2
    cli.json(
        "remember",
        "Couriers ask for a name",
        "--quote",
        "src/delivery.py::signature=True",
        cwd=shop,
    )
    write(shop, {"src/delivery.py": DELIVERY.replace("True", "False")})
    case = next(
        it for it in cli.json("verify", "--cases", cwd=shop)["cases"] if "a name" in it["text"]
    )
    assert "signature=True" in case["text"]
    assert "signature=False" in case["text"]
    assert len(cli.json("verify", "--cases", "--all", cwd=shop)["cases"]) == 3


def test_without_quotes_source_lines_are_picked_and_advice_is_untied(sync, shop):
    note = sync.remember(NOTE, cwd=shop).id
    advice = sync.remember("Ask Ann before you promise a release date", cwd=shop).id
    write(shop, {"tests/test_delivery.py": "pass\n", "CONTRIBUTING.md": "Hello\n"})
    assert (verdict(sync, note, shop), verdict(sync, advice, shop)) == ("holds", "untied")
    write(shop, {"src/delivery.py": BROKEN})
    assert verdict(sync, note, shop) in ("unchecked", "false")


@pytest.mark.parametrize("where", ["in the repository", "elsewhere"])
@pytest.mark.parametrize("quotes", [None, [{"path": "src/settings.py", "text": "= 30 * 60"}]])
def test_a_tag_or_a_typo_settles_nothing_and_a_correction_does(sync, shop, quotes, where):
    text = "SESSION_SECONDS gives a sesion 30 minutes"
    note = sync.remember(text, quotes=quotes, cwd=shop).id
    write(shop, {"src/settings.py": "SESSION_SECONDS = 45 * 60\n"})
    commit(shop)
    was, cwd = sync.read(note, cwd=shop), shop if where == "in the repository" else None
    assert was.verdict in ("unchecked", "false")
    for edit in (text, text.replace("sesion", "session") + "."):
        sync.remember(edit, replace=note, tags=["auth"], cwd=cwd)
        now = sync.read(note, cwd=shop)
        assert (now.verdict, now.doubt) == (was.verdict, was.doubt)
    sync.remember("SESSION_SECONDS gives a session 45 minutes", replace=note, cwd=shop)
    assert verdict(sync, note, shop) == "holds"


def test_a_typo_does_not_take_back_feedback(sync, shop):
    note = sync.remember("Deploys go thruogh helm", project="ops").id
    sync.feedback(note, action="wrong")
    sync.remember("Deploys go through helm", replace=note)
    assert sync.read(note).verdict == "false"


def test_a_confirmation_renews_the_quotes_and_can_be_undone(sync, shop, note):
    reworked = DELIVERY.replace("parcel.is_fragile:", "parcel.is_fragile():")
    write(shop, {"src/delivery.py": reworked})
    assert sync.confirm(note, reason="It became a method", cwd=shop).verdict == "holds"
    after = sync.read(note, cwd=shop)
    assert "is_fragile():" in after.quotes[0].text
    assert (after.ruling.verdict, after.ruling.reason) == ("true", "It became a method")
    write(shop, {"src/delivery.py": BROKEN})
    assert (verdict(sync, note, shop), sync.read(note, cwd=shop).ruling) == ("unchecked", None)
    write(shop, {"src/delivery.py": reworked})
    sync.confirm(note, undo=True, cwd=shop)
    assert verdict(sync, note, shop) == "unchecked"


def test_a_note_whose_repository_is_away_is_unchecked(sync, shop, note):
    shutil.rmtree(shop)
    away = sync.read(note)
    assert away.verdict == "unchecked"
    assert "not examined" in away.warnings[0]
    with pytest.raises(threadnote.ThreadnoteError, match="no checkout"):
        sync.confirm(note)


async def test_a_readers_verdict_is_kept_until_the_evidence_changes(tn, shop):
    note = (await tn.remember(NOTE, quotes=[QUOTE], cwd=shop)).unwrap().id
    env = tn.env.at(shop)
    ruling = Ruling(verdict="false", by="reader", at=env.time.now(), reason="Only insured ones are")

    async def cases():
        return (await tn.verify(cases=True, cwd=shop)).unwrap().cases

    write(shop, {"src/delivery.py": BROKEN})
    [case] = await cases()
    write(shop, {"src/delivery.py": DELIVERY})
    late = await record_verdict(env, note, ruling, [case.seen])
    assert late.failure().code == "changed_since_shown"

    write(shop, {"src/delivery.py": BROKEN})
    _, judged = (await record_verdict(env, note, ruling, [case.seen])).unwrap()
    assert judged.verdict == "false"
    assert "reader judged this false" in judged.reason
    write(shop, {"src/delivery.py": f"{BROKEN}\n# A comment.\n", "src/other.py": "x = 1\n"})
    assert await cases() == ()
    write(shop, {"src/delivery.py": BROKEN.replace("is_insured", "is_heavy")})
    assert [each.verdict for each in await cases()] == ["unchecked"]
    write(shop, {"src/delivery.py": DELIVERY})
    assert (await tn.read(note, cwd=shop)).unwrap().verdict == "holds"


async def test_a_verdict_of_true_watches_the_line_that_decided_it(tn, shop):
    note = (await tn.remember(NOTE, quotes=[QUOTE], cwd=shop)).unwrap().id
    env, line = tn.env.at(shop), 'parcel.layers.append("foam")'
    ruling = Ruling(verdict="true", by="reader", at=env.time.now(), line=line)
    assert (await record_verdict(env, note, ruling)).unwrap()[1].ruling.by == "reader"
    write(shop, {"src/delivery.py": DELIVERY.replace(line, "pass")})
    assert (await tn.read(note, cwd=shop)).unwrap().verdict == "unchecked"


def test_a_case_has_what_its_code_calls_and_its_tests(sync, shop):
    sync.remember(NOTE, cwd=shop)
    write(shop, {"src/delivery.py": BROKEN + "\n\n" + "def pad_parcel():\n    pass\n" * 900})
    case = sync.verify(cases=True, cwd=shop).cases[0].text
    earlier, _, now = case.partition("THE CODE NOW")
    assert len(case) <= 5000
    assert "is_fragile" in earlier
    wanted = ("is_insured", "return parcel.tracking_code", '"foam"', "def test_", "commonest")
    assert [each for each in wanted if each not in now] == []


async def test_an_agent_gets_changed_lines_and_on_request_the_case(tn, shop):
    async with embedded_agent(tn, cwd=shop) as agent:
        note = (await agent.call("remember_context", text=NOTE, quotes=[QUOTE]))["id"]
        write(shop, {"src/delivery.py": BROKEN})
        shown = await agent.text("recall_context", query="fragile parcels padded")
        assert "unchecked" in shown
        assert "+ if parcel.is_insured:" in shown
        [asked] = (await agent.call("settle_context", notes=[{"uri": note}]))["notes"]
        assert not asked["settled"]
        assert "def wrap_in_foam" in asked["result"]
        correction = {
            "uri": note,
            "verdict": "corrected",
            "text": NOTE.replace("Fragile", "Insured"),
            "quotes": [{"path": "src/delivery.py", "text": "if parcel.is_insured:"}],
        }
        await agent.call("settle_context", notes=[correction])
        assert (await agent.call("read_context", uri=note))["verdict"] == "holds"


def test_changed_lines_show_what_stands_in_a_quotes_place(sync, shop):
    quotes = [{"path": "src/delivery.py", "text": "return parcel.tracking_code"}]
    note = sync.remember("Delivering gives a code", quotes=quotes, cwd=shop).id
    write(shop, {"src/delivery.py": DELIVERY.replace("return parcel.tracking_code", "log(1)")})
    assert sync.read(note, cwd=shop).changed_lines == "- return parcel.tracking_code\n+ log(1)"


def test_status_and_list_do_not_pass_an_unchecked_note(cli, shop, note):
    write(shop, {"src/delivery.py": BROKEN})
    assert "1 unchecked note" in cli("status", cwd=shop).stdout
    assert f"[unchecked] {NOTE}" in cli("list", cwd=shop).stdout
    assert "Unchecked, and not listed: 1" in cli("list", "--doubted", cwd=shop).stdout


def test_a_preference_is_tied_to_no_code_that_merely_has_its_words(sync, shop):
    wish = sync.remember("Wrap fragile parcels in foam", kind="preference", cwd=shop).id
    write(shop, {"src/delivery.py": BROKEN})
    assert verdict(sync, wish, shop) == "untied"


def test_a_denial_needs_a_look_when_its_words_meet_on_a_line(sync, shop):
    modes = "class Mode:\n    FAST_AIR = 1\n    SLOW_SEA = 2\n"
    commit(shop, {"src/modes.py": modes})
    quotes = [{"path": "src/modes.py", "text": "FAST_AIR = 1"}]
    note = sync.remember("Nothing goes fast by sea", quotes=quotes, cwd=shop).id
    write(shop, {"src/modes.py": f"{modes}DEFAULT = SLOW_SEA\n"})
    assert verdict(sync, note, shop) == "holds"
    write(shop, {"src/modes.py": f"{modes}    FAST_SEA = 3\n"})
    assert verdict(sync, note, shop) == "unchecked"


def test_a_case_shows_where_a_quote_stood_and_that_its_name_is_gone(sync, shop):
    padding = "".join(f"def step_{n}():\n    return {n}\n" for n in range(300))
    clock = "def stamp(text):\n    cleaned = text.strip()\n{}\n    return moment.isoformat()\n"
    commit(shop, {"src/TimeStamps.py": padding + clock.format("    moment = arrow.get(cleaned)")})
    quotes = [{"path": "src/TimeStamps.py", "text": "arrow.get("}]
    sync.remember("Dates are parsed with arrow", quotes=quotes, cwd=shop)
    (shop / "src/TimeStamps.py").unlink()
    write(shop, {"src/time_stamps.py": padding + clock.format("    moment = pendulum.now()")})
    [case] = sync.verify(cases=True, cwd=shop).cases
    assert "No source file has the word arrow" in case.text and "pendulum.now()" in case.text


def test_two_quoted_lines_that_swap_are_shown_in_both_orders(sync, shop):
    first, second = "charge_the_card(order)", "reserve(order)"
    commit(shop, {"src/order.py": f"def place(order):\n    {first}\n    {second}\n"})
    quotes = [{"path": "src/order.py", "text": f"{first} {second}"}]
    note = sync.remember("We take the money first", quotes=quotes, cwd=shop).id
    write(shop, {"src/order.py": f"def place(order):\n    {second}\n    {first}\n"})
    shown = sync.read(note, cwd=shop).changed_lines
    assert shown == f"- {first}\n- {second}\n+ {second}\n+ {first}"


SHIP = "def ship(box):\n    if box.big:\n        flag(box)\n    bill(box)\n    send(box)\n"
IDLE = "\n\ndef idle(box):\n    rest(box)\n"


@pytest.mark.parametrize(
    ("now", "says"),
    [
        (SHIP.replace("bill(box)\n    send(box)", "send(box)\n    bill(box)"), "now comes after"),
        (SHIP.replace("    bill", "        bill"), "is under more conditions"),
        (SHIP.replace("    send(box)\n", "") + IDLE + "    send(box)\n", "is no longer in `ship`"),
        (SHIP.replace("bill", "FREE or bill"), "a longer expression"),
        (SHIP.replace("bill(box)", "bill(box) is None"), "a longer expression"),
        (SHIP.replace("bill(box)", "bill(box), refund(box)"), "a longer expression"),
        (SHIP.replace("send", "idle") + IDLE + "    send(box)\n", None),
        (IDLE + SHIP.replace("ship", "dispatch").replace("    ", "\t"), None),
    ],
)
def test_a_quote_that_stands_elsewhere_needs_a_look(sync, shop, now, says):
    write(shop, {"src/ship.py": SHIP + IDLE})
    quotes = [{"path": "src/ship.py", "text": it} for it in ("bill(box)", "send(box)")]
    note = sync.remember("Customers pay first", quotes=quotes, cwd=shop).id
    write(shop, {"src/ship.py": now})
    [hit] = sync.recall("customers pay first", cwd=shop).results
    assert hit.verdict == ("unchecked" if says else "holds")
    if says:
        assert says in " ".join(hit.warnings)
        sync.confirm(note, cwd=shop)
        assert verdict(sync, note, shop) == "holds"


def test_swapped_lines_of_one_quote_are_both_shown(sync, shop):
    write(shop, {"src/a.py": "def fulfil(o):\n    charge_card(o)\n    reserve_stock(o)\n"})
    quote = {"path": "src/a.py", "text": "charge_card(o) reserve_stock(o)"}
    note = sync.remember("Customers pay first", quotes=[quote], cwd=shop).id
    write(shop, {"src/a.py": "def fulfil(o):\n    reserve_stock(o)\n    charge_card(o)\n"})
    assert sync.read(note, cwd=shop).changed_lines.endswith("+ reserve_stock(o)\n+ charge_card(o)")


def test_an_incident_is_not_tied_by_its_words(sync, shop):
    text = "The courier lost a fragile parcel on Friday"
    assert verdict(sync, sync.remember(text, kind="incident", cwd=shop).id, shop) == "untied"
    assert verdict(sync, sync.remember(text, topic="lost", cwd=shop).id, shop) == "holds"


def test_a_lost_quote_is_traced_once_for_each_version_of_its_file(sync, tmp_path, monkeypatch):
    folder = make_repository(tmp_path / "pay", {"pay.py": "retry(card, attempts=3)\n"})
    note = sync.remember(
        "Cards are retried", quotes=[{"path": "pay.py", "text": "attempts=3"}], cwd=folder
    )
    traced, trace = [], quotes._traced
    monkeypatch.setattr(quotes, "_traced", lambda *args: traced.append(args) or trace(*args))
    for attempts in (5, 7):
        write(folder, {"pay.py": f"retry(card, attempts={attempts})\n"})
        assert f"attempts={attempts}" in sync.read(note.id, cwd=folder).changed_lines
        traced.clear()
        assert f"attempts={attempts}" in sync.read(note.id, cwd=folder).changed_lines
        assert traced == []
