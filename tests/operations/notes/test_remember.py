from datetime import UTC, datetime, timedelta

import pytest
import trio

from threadnote.pure.memory.limits import MAX_TEXT_BYTES

ROOT = "threadnote://user/tester/memories/"
SECRETS = [
    "sk-" + "ant-api03-" + "Zq3xK9fL2mW8vB5nR7tY1cD4gH6jP0sA" * 2,
    "github_" + "pat_" + "11ABCDEFG0" + "Zq3xK9fL2mW8vB5nR7tY1cD4gH6jP0sA" * 2,
    "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxMjM0NTY3ODkwIn0" + ".Zq3xK9fL2mW8vB5nR7tY1cD4gH6jP0sA",
    "postgres://app:" + "Zq3xK9fL2mW8vB5n" + "@db.example.com/app",
]


def on_disk(home):
    return b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file()).lower()


def texts(sync, ref):
    return [revision.text for revision in sync.history(ref).revisions]


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"project": "shop", "topic": "Cart Rules"}, "durable/projects/shop/cart-rules.md"),
        ({"topic": "cart"}, "durable/projects/general/cart.md"),
        ({"kind": "handoff", "project": "shop", "topic": "main"}, "handoffs/active/shop/main.md"),
        ({"kind": "incident", "project": "shop", "topic": "tax"}, "incidents/active/shop/tax.md"),
        ({"kind": "preference", "topic": "tabs"}, "preferences/tabs.md"),
        ({"kind": "smoke", "topic": "ping"}, "smoke/active/threadnote-2026-01-01T00-00-00-"),
        ({"project": "shop", "status": "archived"}, "durable/archived/shop/threadnote-"),
    ],
)
async def test_a_note_lives_where_its_kind_project_and_topic_say(tn, fields, place):
    assert (await tn.remember("text", **fields)).unwrap().uri.startswith(ROOT + place)


def test_a_note_reads_back_as_it_was_given(sync):
    text = "  Indented\r\nwith a NUL \0 and 😀\n"
    stored = sync.remember(text, project="p", title="T", tags=["b", "a", "b"], session="s")
    note = sync.read(stored.id)
    assert (note.text, note.title, note.tags, note.session) == (text, "T", ("b", "a"), "s")
    assert sync.read(stored.uri.replace("threadnote://", "viking://")) == note


def test_the_same_text_twice_is_one_note_that_gains_the_new_tags(sync):
    first = sync.remember("use pnpm", project="p", tags=["js"])
    again = sync.remember("use pnpm\n", project="p", tags=["tools"])
    assert (again.status, again.id) == ("duplicate", first.id)
    assert sync.read(first.id).tags == ("js", "tools")
    assert sync.list().total == 1


@pytest.mark.parametrize("other", [{"project": "q"}, {"project": "p", "topic": "t"}, {}])
def test_the_same_text_in_another_project_or_topic_is_another_note(sync, other):
    sync.remember("use pnpm", project="p")
    assert sync.remember("use pnpm", **other).status == "created"


def test_text_that_was_archived_can_be_remembered_again(sync):
    sync.archive(sync.remember("use pnpm").id)
    assert sync.remember("use pnpm").status == "created"


def test_a_merely_similar_note_is_stored_and_reported(sync):
    first = sync.remember("use pnpm for installs")
    second = sync.remember("use pnpm for installs, always")
    assert (second.status, [note.id for note in second.similar]) == ("created", [first.id])


def test_a_correction_is_stored_and_not_taken_for_a_duplicate(sync):
    first = sync.remember("use pnpm for installs")
    second = sync.remember("do not use pnpm for installs")
    assert (second.status, [note.id for note in second.conflicts]) == ("created", [first.id])
    assert sync.list().total == 2


def test_a_second_text_on_a_topic_replaces_the_first_which_stays_in_history(sync):
    first = sync.remember("Carts last 2 h", project="shop", topic="cart", tags=["web"])
    second = sync.remember("Carts last 3 h", project="shop", topic="cart")
    assert (second.status, second.id, second.uri) == ("replaced", first.id, first.uri)
    assert texts(sync, first.id) == ["Carts last 2 h", "Carts last 3 h"]
    assert (sync.read(first.id).title, sync.read(first.id).tags) == ("Carts last 3 h", ("web",))


def test_a_retried_replacement_adds_no_version(sync):
    note = sync.remember("one")
    sync.remember("two", replace=note.id)
    assert sync.remember("two", replace=note.id).status == "duplicate"
    assert texts(sync, note.id) == ["one", "two"]


def test_an_external_id_names_one_note_in_each_project(sync):
    first = sync.remember("same", external_id="1", project="p")
    assert sync.remember("same", external_id="2", project="p").status == "created"
    assert sync.remember("other", external_id="1", project="q").status == "created"
    assert sync.remember("newer", external_id="1", project="p").id == first.id


@pytest.mark.parametrize("field", ["topic", "project"])
def test_names_that_slug_alike_get_different_and_safe_uris(sync, field):
    names = ["C++ tips", "C# tips", "缓存", "部署", "../x", "x", "..", "a/b", "a-b", "general"]
    notes = [sync.remember(f"about {name}", **{"topic": "t", field: name}) for name in names]
    assert len({note.uri for note in notes}) == len(names)
    for name, note in zip(names, notes, strict=True):
        assert sync.read(note.uri).text == f"about {name}"
        segments = note.uri.removeprefix(ROOT).split("/")
        assert len(segments) == 4
        assert note.uri.isascii()
        assert not any(".." in segment or segment.startswith(".") for segment in segments)


def test_an_old_uri_never_passes_to_a_note_on_another_topic(sync):
    old = sync.remember("templates", topic="C++ tips")
    sync.archive(old.id)
    sync.remember("generics", topic="C# tips")
    assert sync.read(old.uri).id == old.id
    assert sync.remember("concepts", topic="C++ tips").uri == old.uri


async def test_a_near_miss_changes_nothing(tn):
    note = (await tn.remember("plan", topic="plan-a")).unwrap()
    for ref in (
        note.uri.replace("plan-a", "plan-z"),
        note.id[:-1] + "z",
        "plan",
        "tn_",
        "%",
        "a\0b",
    ):
        assert (await tn.forget(ref)).failure().code == "note_not_found"
        assert (await tn.archive(ref)).failure().code == "note_not_found"
        assert (await tn.remember("new", replace=ref)).failure().code == "note_not_found"
    assert (await tn.list()).unwrap().total == 1
    assert (await tn.read(note.id)).unwrap().version == 1


async def test_a_replacement_cannot_take_the_topic_or_external_id_of_another_note(tn):
    await tn.remember("one", topic="a", external_id="1")
    other = (await tn.remember("two", topic="b")).unwrap().id
    assert (await tn.remember("x", replace=other, topic="a")).failure().code == "topic_taken"
    refused = await tn.remember("x", replace=other, external_id="1")
    assert refused.failure().code == "external_id_taken"


async def test_saving_over_someone_elses_change_is_refused_on_request(tn):
    note = (await tn.remember("one")).unwrap()
    await tn.remember("theirs", replace=note.id, if_version=1)
    assert (
        await tn.remember("mine", replace=note.id, if_version=1)
    ).failure().code == "note_changed"
    assert (await tn.read(note.id)).unwrap().text == "theirs"


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({}, "text"),
        ({"text": ""}, "text"),
        ({"text": " \n"}, "text"),
        ({"text": "é" * (MAX_TEXT_BYTES // 2 + 1)}, "text"),
        ({"text": "a", "kind": "nope"}, "kind"),
        ({"text": "a", "confidence": 85}, "confidence"),
        ({"text": "a", "tags": "abc"}, "tags"),
        ({"text": "a", "topic": "t" * 501}, "topic"),
        ({"text": "a", "created_at": "soon"}, "created_at"),
        ({"text": "a", "replace": " "}, "replace"),
        ({"text": "a", "project": "p", "all_projects": True}, "project"),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_a_bad_call_names_the_field_and_stores_nothing(tn, arguments, field):
    assert [error.field for error in (await tn.remember(**arguments)).failure().errors] == [field]
    assert (await tn.list(include_archived=True)).unwrap().total == 0


def test_a_note_at_the_size_limit_is_kept_whole(sync):
    text = "word " * (MAX_TEXT_BYTES // 5) + "x"
    assert len(text) == MAX_TEXT_BYTES
    assert sync.read(sync.remember(text).id).text == text


@pytest.mark.parametrize("secret", SECRETS, ids=lambda secret: secret[:8])
def test_secrets_are_redacted_in_every_field_before_anything_is_written(sync, home, secret):
    names = ["title", "topic", "project", "session", "source", "external_id"]
    fields = [{name: secret} for name in names] + [{"tags": [secret]}, {"references": [secret]}]
    results = [sync.remember(f"note {n}", **each) for n, each in enumerate(fields)]
    results.append(sync.remember(f"the key is {secret}"))
    results.append(sync.remember(f"now it is {secret}", replace=sync.remember("clean").id))
    assert all(result.redacted for result in results)
    assert b"zq3xk9fl2mw8" not in on_disk(home)


def test_prose_and_git_hashes_are_left_alone(sync):
    text = "The password reset broke in 9fceb02d0ae598e95dc970b74767f19372d61af8; see task-1234."
    result = sync.remember(text)
    assert (result.redacted, sync.read(result.id).text) == ((), text)


async def test_calls_made_without_waiting_are_all_stored(tn):
    async with trio.open_nursery() as nursery:
        for number in range(20):
            nursery.start_soon(tn.remember, f"note {number}")
            nursery.start_soon(tn.remember, "the same note")
    assert (await tn.list()).unwrap().total == 21


async def test_recall_as_of_sees_the_notes_as_they_were(tn, clock):
    start = clock.now()
    await tn.remember("deploys use capistrano", topic="deploys")
    clock.advance(timedelta(days=10))
    note = (await tn.remember("deploys use helm", topic="deploys")).unwrap()
    clock.advance(timedelta(days=10))
    await tn.archive(note.id)

    async def found(day):
        recalled = await tn.recall("deploys", as_of=start + timedelta(days=day))
        return [hit.title for hit in recalled.unwrap().results]

    assert await found(-1) == []
    assert await found(5) == ["deploys use capistrano"]
    assert await found(15) == ["deploys use helm"]
    assert await found(25) == []


def test_history_never_runs_backwards(sync):
    note = sync.remember("one", created_at=datetime(2999, 1, 1, tzinfo=UTC))
    sync.remember("two", replace=note.id, created_at=datetime(2000, 1, 1, tzinfo=UTC))
    first, second = sync.history(note.id).revisions
    assert first.at <= second.at
