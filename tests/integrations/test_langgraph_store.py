import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from langgraph.store.base import GetOp, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

import threadnote
from tests.support.postgres import BOTH, store_for
from threadnote import ThreadnoteError
from threadnote.integrations.langgraph import ThreadnoteStore
from threadnote.testing import Sandbox, strategies

# Labels and keys that are prefixes of each other, or that look like our separators.
LABELS = st.sampled_from(["a", "ab", 'a"/"b', "é"])
NAMESPACES = st.lists(LABELS, min_size=1, max_size=3).map(tuple)
PREFIXES = st.lists(LABELS, max_size=1).map(tuple) | NAMESPACES
KEYS = st.sampled_from(["k", "K", "", "b/c.d", "\0"])
FIELDS = strategies.json_values()
VALUES = st.fixed_dictionaries(
    {"n": st.integers(0, 3)}, optional={"a": FIELDS, "text": strategies.queries()}
)
ORDERS = st.dictionaries(st.sampled_from(["$gt", "$gte", "$lt", "$lte"]), st.integers(0, 3))
EQUALITIES = st.dictionaries(st.sampled_from(["$eq", "$ne"]), FIELDS, min_size=1)
FILTERS = st.none() | st.fixed_dictionaries(
    {}, optional={"n": st.integers(0, 3) | ORDERS, "a": FIELDS | EQUALITIES}
)
CONDITIONS = st.builds(
    MatchCondition,
    st.sampled_from(["prefix", "suffix"]),
    st.lists(LABELS | st.just("*"), min_size=1, max_size=2).map(tuple),
)
INDEXES = st.sampled_from([None, False, ["text"], ["$"]])
PAGES = {"limit": st.integers(0, 4), "offset": st.integers(0, 2)}
PUTS = st.builds(PutOp, NAMESPACES, KEYS, VALUES, INDEXES)
GETS = st.builds(GetOp, NAMESPACES, KEYS)
SEARCHES = st.builds(SearchOp, PREFIXES, FILTERS, query=st.none(), **PAGES)
LISTINGS = st.builds(
    ListNamespacesOp,
    st.lists(CONDITIONS, max_size=2).map(tuple),
    st.none() | st.integers(1, 3),
    **PAGES,
)


def plain(result):
    """As text, so that 1, 1.0 and True differ."""
    if isinstance(result, list):
        return [plain(each) for each in result]
    return repr((result.namespace, result.key, result.value)) if hasattr(result, "key") else result


@pytest.fixture
def store(memory):
    return ThreadnoteStore(memory)


@given(st.lists(PUTS, min_size=3, max_size=12), st.lists(SEARCHES | LISTINGS, min_size=5))
def test_pages_are_those_of_the_in_memory_store(puts, reads):
    with Sandbox().open_sync() as tn:
        ours, theirs = ThreadnoteStore(tn), InMemoryStore()
        for batch in (puts[:2], puts[2:], reads):
            assert plain(ours.batch(batch)) == plain(theirs.batch(batch))


@given(st.lists(PUTS, min_size=1, max_size=4), st.data())
def test_any_batches_leave_the_items_of_the_in_memory_store(firsts, data):
    again = st.sampled_from(firsts)
    ops = st.one_of(
        again,
        st.builds(lambda op, *rest: PutOp(*op[:2], *rest), again, st.none() | VALUES, INDEXES),
        again.map(lambda op: GetOp(op.namespace, op.key)),
        GETS,
    )
    with Sandbox().open_sync() as tn:
        ours, theirs = ThreadnoteStore(tn), InMemoryStore()
        for batch in [firsts, *data.draw(st.lists(st.lists(ops, max_size=4), max_size=5))]:
            assert plain(ours.batch(batch)) == plain(theirs.batch(batch))
        asked = {"filter": data.draw(FILTERS), "query": data.draw(strategies.queries())}
        found = [sorted(plain(each.search((), **asked))) for each in (ours, theirs)]
        assert found[0] == found[1]
        assert ours.list_namespaces() == sorted({item.namespace for item in theirs.search(())})


@pytest.mark.parametrize("database", BOTH)
def test_a_query_ranks_what_passes_the_filter_and_survives_a_restart(home, database):
    url = store_for(database)
    with threadnote.open_sync(home, store=url) as tn:
        store = ThreadnoteStore(tn)
        store.put(("users", "ann"), "hidden", {"text": "pizza"}, index=False)
        store.put(("users", "ann"), "pet", {"text": "Has a cat", "aside": "pizza"}, index=["text"])
        store.put(("users", "ann"), "food", {"text": "Loves pizza", "stars": 5})
        store.put(("users", "bob"), "food", {"text": "Loves pizza", "stars": 2})
    with threadnote.open_sync(home, store=url) as tn:
        store = ThreadnoteStore(tn)
        found = store.search(("users", "ann"), query="who likes pizzas?")
        assert [(it.key, it.score is None) for it in found] == [
            ("food", False),
            ("hidden", True),
            ("pet", True),
        ]
        [only] = store.search((), query="pizza", filter={"stars": {"$lt": 3}}, limit=1)
        assert (only.namespace, only.score > 0) == (("users", "bob"), True)


def test_an_item_is_a_note_with_a_history_and_goes_with_it(store, memory, clock):
    store.put(("users",), "food", {"text": "Loves pizza"})
    clock.advance(timedelta(days=1))
    store.put(("users",), "food", {"text": "Loves sushi"})
    item, [hit] = store.get(("users",), "food"), memory.recall("sushi").results
    assert item.updated_at - item.created_at == timedelta(days=1)
    assert [it.text for it in memory.history(hit.id).revisions] == ["Loves pizza", "Loves sushi"]
    assert memory.recall("sushi", project="shop").results == ()
    assert ThreadnoteStore(memory, project="shop").search(()) == []
    memory.forget(hit.id)
    assert store.search(()) == []


@pytest.mark.parametrize("index", [None, False])
def test_secrets_and_deleted_items_are_in_no_file(sync, home, index):
    def on_disk(word):
        return any(word in path.read_bytes() for path in home.iterdir() if path.is_file())

    store = ThreadnoteStore(sync)
    store.put(("a",), "k", {"animal": "zebra", "password": "hunter" + "2hunter2"}, index=index)
    assert not on_disk(b"hunter2")
    store.delete(("a",), "k")
    assert not on_disk(b"zebra")


@pytest.mark.parametrize("bad", [{1, 2}, float("nan"), "\ud800", "x" * 2**20], ids=type)
def test_a_batch_with_a_bad_value_stores_nothing(store, bad):
    with pytest.raises(ThreadnoteError, match="value: "):
        store.batch([PutOp(("a",), "good", {"n": 1}), PutOp(("a",), "bad", {"n": bad})])
    assert store.search(()) == []


@pytest.mark.parametrize("index", [None, False])
def test_what_cannot_be_stored_or_searched_for_is_named(store, index):
    def nested(depth):
        return json.loads('{"a":' * depth + '"pizza"' + "}" * depth)

    store.put(("a",), "k", nested(64), index=index)
    for said, arguments in [
        (r"namespace\[1\]: is not valid Unicode", (("a", "\ud83d"), "k", nested(1))),
        ("key: is not valid Unicode", (("a",), "\ud83d", nested(1))),
        ("value.*: is nested more than 64 deep", (("a",), "k", nested(66))),
        ("value.*: is nested more than 64 deep", (("a",), "k", nested(600))),
    ]:
        with pytest.raises(ThreadnoteError, match=said):
            store.put(*arguments, index=index)
    assert [item.value for item in store.search(())] == [nested(64)]
    store.put(("a",), "k", nested(1))
    with pytest.raises(ThreadnoteError, match="query: is not valid Unicode"):
        store.search((), query="pizza \ud83d")


@pytest.mark.parametrize("after", [False, True])
def test_a_cancelled_batch_is_kept_whole_or_not_at_all(sandbox, store, after):
    sandbox.faults.cancel("store.write", after=after)
    with pytest.raises(ThreadnoteError, match="cancelled langgraph_batch"):
        store.batch([PutOp(("a",), key, {"n": 1}) for key in "ab"])
    assert [item.key for item in store.search(())] == (["a", "b"] if after else [])


def test_an_order_skips_items_without_the_number_and_an_unknown_operator_is_named(store):
    store.batch([PutOp(("a",), str(n), {"n": n}) for n in (1, None, "many")])
    assert [item.key for item in store.search((), filter={"n": {"$gt": 0}})] == ["1"]
    with pytest.raises(ValueError, match=r"\$in is not one of"):
        store.search((), filter={"n": {"$in": [1]}})


def test_threads_and_tasks_can_share_it(store):
    async def from_tasks():
        await asyncio.gather(*(store.aput(("tasks",), str(n), {"n": n}) for n in range(10)))
        return await store.asearch((), limit=99)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: store.put(("threads",), str(n), {"n": n}), range(10)))
    assert len(asyncio.run(from_tasks())) == 20


def test_a_compiled_graph_hands_it_to_its_nodes(store):
    graphs = pytest.importorskip("langgraph.graph")

    def count(state, *, store):
        visits = store.get(("visits",), "ann")
        store.put(("visits",), "ann", {"n": visits.value["n"] + 1 if visits else 1})
        return state

    graph = graphs.StateGraph(dict).add_node(count).set_entry_point("count").compile(store=store)
    graph.invoke({})
    asyncio.run(graph.ainvoke({}))
    assert store.get(("visits",), "ann").value == {"n": 2}


def test_without_langgraph_the_error_says_what_to_install():
    script = "import sys; sys.modules['langgraph'] = None; import threadnote.integrations.langgraph"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "pip install 'threadnote[langgraph]'" in done.stderr


def test_the_caller_chooses_what_becomes_of_a_secret(sync, caplog):
    value = {"password": "hunter2x", "next_page_token": "CiAKGjBpNDd2Nmp2Zml2"}
    ThreadnoteStore(sync).put(("a",), "k", value)
    stored = ThreadnoteStore(sync).get(("a",), "k").value
    assert stored == value | {"password": "[REDACTED:password]"} and "redacted" in caplog.text
    with pytest.raises(ThreadnoteError, match="secret"):
        ThreadnoteStore(sync, secrets="refuse").put(("a",), "k", value)
    ThreadnoteStore(sync, secrets="keep").put(("a",), "k", value)
    assert ThreadnoteStore(sync).get(("a",), "k").value == value
    assert sync.recall("hunter2x", project="langgraph").results == ()


def test_a_dotted_filter_reaches_into_a_value(sync):
    store = ThreadnoteStore(sync)
    for key, value in enumerate([{"user": {"role": "admin"}}, {"user.role": "admin"}, {"user": 1}]):
        store.put(("a",), str(key), value)
    assert [it.key for it in store.search(("a",), filter={"user.role": "admin"})] == ["0", "1"]
