"""A token cannot reach another project, by any operation, id or URI."""

import json
from datetime import timedelta
from itertools import product

import pytest
import trio

import threadnote
from tests.support.postgres import BOTH, store_for
from tests.support.team_server import team_server
from threadnote.effects.store import tables
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.records import Collection
from threadnote.operations.catalog import LISTED
from threadnote.operations.features.fleet.tokens import authenticate
from threadnote.pure.encoding import encode
from threadnote.pure.outcome import Success
from threadnote.pure.schema import schema_of
from threadnote.surfaces.team.guests import guest_env
from threadnote.surfaces.team.offer import operations_for
from threadnote.testing import FakeEmbedder, FakeIds, FakeTime

# It is in every text of the other project, and in nothing that a caller sends.
MARK = "zebra"
WORDS = Collection("test.words", str)


@pytest.fixture(params=BOTH)
async def tn(request, home, clock):
    services = {"store": store_for(request.param), "time": clock, "embedder": FakeEmbedder()}
    async with threadnote.open(home, **services) as client:
        yield client


async def write(tn, text, project, **options):
    return (await tn.remember(text, project=project, **options)).unwrap()


@pytest.fixture
async def world(tn, clock):
    """Our note, a global one, and the other project's notes, tied to both in every way there is."""
    ours = await write(tn, "The service uses port 8080", "shop", topic="port")
    common = await write(tn, "Every service needs a health check", None)
    moved = await write(tn, "The service was ours once", "shop", topic="moved")
    then = clock.now() + timedelta(seconds=1)
    await clock.sleep(60)
    theirs = [
        await write(tn, f"The service is {MARK}'s now", "bank", replace=moved.id),
        await write(tn, f"The {MARK} service uses port 8080", "bank", topic="port", tags=[MARK]),
        await write(tn, f"The {MARK} service uses port 9090", "bank", external_id="x"),
        await write(tn, f"The {MARK} service is old", "bank", status="archived"),
        await write(tn, f"A {MARK} service in a project that slugs alike", "shop!", topic="alike"),
        (await tn.handoff(task=f"Move the {MARK} service", project="bank")).unwrap(),
    ]
    for other in (ours, common):
        (await tn.relate(theirs[1].id, other.id, type="contradicts", comment=MARK)).unwrap()
    (await tn.feedback(theirs[1].id, "pin", project="bank")).unwrap()
    (await tn.feedback(common.id, "useful", query=f"{MARK} service", project="bank")).unwrap()
    (
        await tn.closeout(task=MARK, outcome="Done", decisions=[MARK], project="bank", session="s")
    ).unwrap()
    (await tn.create_guide("service", category="ops", description=MARK)).unwrap()
    (await tn.start_session("service", approach=MARK, project="bank")).unwrap()
    (await tn.embeddings_install()).unwrap()
    return ours, common, theirs, moved.uri, then


async def rows_about(tn, ids):
    """Everything stored that names one of these notes, or holds the mark."""

    def look(tx):
        kept = [it for it in tables.TABLES if not it.name.startswith(("index", "vectors"))]
        rows = (repr(row) for it in kept for page in tables.pages(tx, it) for row in page)
        return {row for row in rows if MARK in row or any(each in row for each in ids)}

    return (await tn.env.store.read(look)).unwrap()


def attempts(schema, world):
    """Arguments that aim each field of an operation in turn at the other project."""
    ours, _, theirs, old_uri, then = world
    refs = [theirs[1].id, theirs[1].uri, theirs[1].uri.replace("threadnote:", "viking:"), old_uri]
    folder = theirs[1].uri.rpartition("/")[0]
    texts = [*refs, theirs[-1].id, folder, "bank", "shop!"]
    fields, required = schema["properties"], schema.get("required", ())

    def values(name):
        kinds = fields[name].get("type", "")
        if "enum" in fields[name]:
            return [each for each in fields[name]["enum"] if each]
        if "boolean" in kinds:
            return [True]
        if "array" in kinds:
            return [["bank"], [theirs[1].id, ours.id]]
        if name in ("as_of", "since", "until", "created_at"):
            return [then.isoformat()]
        if "string" not in kinds:
            return [0] if name == "threshold" else [1]
        aimed = ("ref", "uri", "replace", "project", "source", "target", "keep", "other", "id")
        return texts if name.lower().removesuffix("uri") in (*aimed, "") else ["port", "x"]

    usual = {"query": "service port", "pattern": "**", "text": "The service", "task": "service"}
    base = {name: usual.get(name, "service") for name in fields if name in usual}
    base |= {name: values(name)[0] for name in required if name not in base}
    yield base
    for name in fields:
        yield from (base | {name: value} for value in values(name))
    pairs = [name for name in required if values(name) == texts]
    if len(pairs) == 2:
        for chosen in product([ours.id, theirs[1].id], repeat=2):
            yield base | dict(zip(pairs, chosen, strict=True))


def assert_tells_nothing(answer, sent, theirs):
    """An answer may repeat what was sent, and nothing else of theirs."""
    telling = [MARK, "bank", *(each.id for each in theirs), *(each.uri for each in theirs)]
    sent = json.dumps(sent).replace("viking:", "threadnote:")
    assert [each for each in telling if each in answer and each not in sent] == [], (sent, answer)


def has_own_text(arguments):
    """Their ids in our own notes' fields would come back later, and are no leak."""
    return any(
        arguments.get(name)
        for name in ("references", "files", "tags", "when", "source", "sourceAgentClient")
    )


async def test_no_operation_offered_over_http_or_mcp_reaches_it(tn, world):
    theirs = world[2]
    before, answered = await rows_about(tn, [each.id for each in theirs]), set()
    async with team_server(tn) as team:
        caller = await team.caller("tester", "shop")
        for name, entry in operations_for(caller.token).items():
            for arguments in attempts(schema_of(entry.operation.request), world):
                if name in ("remember", "handoff") and has_own_text(arguments):
                    continue
                response = await caller.post(name, **arguments)
                assert response.status_code < 500, (name, arguments, response.text)
                assert_tells_nothing(response.text, arguments, theirs)
                answered.add((name, response.status_code))
        async with caller.agent() as agent:
            for name, tool in agent.tools.items():
                for arguments in attempts(tool.input_schema, world):
                    if not has_own_text(arguments):
                        reply = (await agent.reply(name, **arguments)).model_dump_json()
                        assert "hit a bug" not in reply
                        assert_tells_nothing(reply, arguments, theirs)
    assert {("recall", 200), ("remember", 200), ("read", 404), ("relate", 404)} <= answered
    assert await rows_about(tn, [each.id for each in theirs]) == before


async def guest(tn, *projects):
    made = await tn.token_create("tester", projects=projects)
    token = (await authenticate(tn.env, made.unwrap().secret)).unwrap()
    return threadnote.client.Client(guest_env(tn.env, token, tn.env.log))


async def test_nor_would_any_that_is_not_offered_yet(tn, world):
    theirs, ours = world[2], await guest(tn, "shop")
    before = await rows_about(tn, [each.id for each in theirs])
    offered = operations_for((await tn.token_list()).unwrap().tokens[0])
    for name, entry in LISTED.items():
        if name in offered or entry.operation.local:
            continue
        for arguments in attempts(schema_of(entry.operation.request), world):
            with trio.fail_after(60):
                outcome = await entry.operation.run(ours.env, arguments)
            assert_tells_nothing(repr(outcome), arguments, theirs)
    assert await rows_about(tn, [each.id for each in theirs]) == before


async def test_global_notes_are_read_but_not_changed(tn, world):
    (mine, common, *_), ours = world, await guest(tn, "shop")
    assert (await ours.recall("health check")).unwrap().results[0].id == common.id
    for outcome in (
        await ours.remember("For everyone", all_projects=True),
        await ours.remember("Changed", replace=common.id),
        await ours.remember("Taken", replace=common.id, project="shop"),
        await ours.remember("Given away", replace=mine.id, project="bank"),
        await ours.archive(common.id),
        await ours.forget(common.id),
        await ours.feedback(common.id, "wrong", query="health"),
    ):
        assert outcome.failure().code == "forbidden"


async def test_a_uri_that_a_hidden_note_has_is_not_given_out(tn, world):
    note = (
        await (await guest(tn, "shop")).remember("Ours", project="shop", topic="alike")
    ).unwrap()
    assert note.status == "created" and note.uri != world[2][4].uri


async def test_forgetting_our_note_also_erases_the_hidden_records_about_it(tn, world):
    (await (await guest(tn, "shop")).forget(world[0].id)).unwrap()
    assert not any(world[0].id in row for row in await rows_about(tn, [world[0].id]))


async def test_sql_that_the_narrowing_does_not_understand_is_refused(tn, world):
    store = (await guest(tn, "shop")).env.store
    assert await store.read(lambda tx: tx.notes.count(Selection(projects=["bank"]))) == Success(0)
    for work in (
        lambda tx: tx.sql.rows("SELECT data FROM index_segments"),
        lambda tx: tx.sql.rows("SELECT b.body FROM labels, notes AS b"),
        lambda tx: tx.sql.rows("DELETE FROM notes RETURNING body"),
        lambda tx: tx.sql.run("DELETE FROM notes"),
        lambda tx: tx.notes.rebuild(),
        lambda tx: tx.records.put(WORDS, "key", "about no note"),
        lambda tx: tx.records.delete_under(WORDS, ""),
    ):
        outcome = await store.write(lambda tx, work=work: Success(work(tx)))
        assert outcome.failure().code == "forbidden"


async def test_scores_and_confidence_do_not_depend_on_what_other_projects_hold(tmp_path):
    async def answers(name, secret):
        async with threadnote.open(tmp_path / name, time=FakeTime(), ids=FakeIds()) as tn:
            await write(tn, "The merger of the two caches is done", "shop")
            await write(tn, "The cache is cleared on deploy", "shop")
            for number in range(5):
                await write(tn, f"{secret} {number}", "bank")
            ours = await guest(tn, "shop")
            queries = ("merger with acme", "acme", "cache merger")
            return [encode((await ours.recall(it, all_projects=True)).unwrap()) for it in queries]

    assert await answers("a", "The merger with Acme") == await answers("b", "Lunch is at noon")
