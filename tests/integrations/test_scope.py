"""The host sets the scope: nothing that a model or a caller sends reaches beyond it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import threadnote
from tests.support.git import make_repository
from tests.support.postgres import BOTH, store_for
from threadnote import ThreadnoteError
from threadnote.effects.store import tables
from threadnote.integrations.tools import Toolbox
from threadnote.operations.notes.usage import flush_reads
from threadnote.pure.outcome import Success
from threadnote.pure.schema import object_schema
from threadnote.pure.shape import fields_of
from threadnote.surfaces.mcp.toolsets import NAMES
from threadnote.testing import FakeReader

# It is in every text outside the scope, and in nothing that the model sends.
MARK = "zebra"
# They run the project's programs or wait for a person, which no scope bears on.
SLOW = {"enable_live_testing", "run_tests"}


@pytest.fixture(params=BOTH)
def tn(request, home):
    with threadnote.open_sync(home, store=store_for(request.param)) as client:
        yield client


def outside(tn, elsewhere):
    """Bob's notes, review, session and graph, and a global note. Gives the words that name them."""
    (elsewhere / "secret.py").write_text(f"def {MARK}():\n    return 1\n")
    notes = [
        tn.remember(f"The {MARK} service uses port 8080", project="bob", topic="port", tags=[MARK]),
        tn.remember(f"The {MARK} service uses port 9090", project="bob", external_id="x"),
        tn.remember(f"Every service has a {MARK} stripe", topic="stripes"),
        tn.remember(f"The service calls {MARK}", cites=["secret.py"], cwd=elsewhere),
        tn.handoff(task=f"Move the {MARK} service", project="bob"),
    ]
    tn.feedback(notes[0].id, "pin", project="bob")
    review = tn.closeout(
        task=MARK, outcome="Done", session="s", decisions=[f"A {MARK} service"], project="bob"
    )
    session = tn.start_session("service", approach=MARK, project="bob").session
    tn.reason_new("theirs", project="bob")
    tn.reason_add(f"The {MARK} service is slow", graph="theirs", id="P1", type="premise")
    tn.create_guide("service", category="ops", description=MARK)
    ids = [review.review_id, *(it.candidate_id for it in review.candidates), session.id]
    folders = [notes[0].uri.rpartition("/")[0], "threadnote://", str(elsewhere)]
    refs = [ref for note in notes for ref in (note.id, note.uri)]
    return [*refs, *ids, *folders, "bob", "BOB", "global", "theirs", "port", "secret.py"]


def rows(tn):
    async def read(env):
        await flush_reads(env)
        kept = [it for it in tables.TABLES if not it.name.startswith(("index", "vectors"))]
        return await env.store.read(
            lambda tx: {repr(row) for it in kept for page in tables.pages(tx, it) for row in page}
        )

    return tn.run(read)


def values(schema, words):
    """Values that fit a schema, in which the texts aim outside the scope."""
    kinds = schema.get("type", "string")
    if choices := [each for each in schema.get("enum", ()) if each]:
        return st.sampled_from(choices)
    if "boolean" in kinds:
        return st.booleans()
    if "array" in kinds:
        return st.lists(values(schema.get("items", {}), words), min_size=1, max_size=2)
    if "object" in kinds:
        fields = {name: values(it, words) for name, it in schema.get("properties", {}).items()}
        needed = {name: fields.pop(name) for name in schema.get("required", ())}
        extra = st.lists(st.sampled_from(sorted(fields)), max_size=2) if fields else st.just([])
        return extra.flatmap(
            lambda names: st.fixed_dictionaries(needed | {it: fields[it] for it in names})
        )
    if "string" not in kinds:
        return st.sampled_from([0, 1])
    return st.sampled_from(["service port", "**", *words])


@pytest.mark.parametrize("toolset", NAMES)
def test_no_tool_reads_or_changes_anything_outside_the_project(tn, tmp_path, toolset):
    words = outside(tn, make_repository(tmp_path / "elsewhere"))
    theirs = rows(tn)
    ours = tn.remember("The service uses port 7070", project="ann", topic="port")
    tools = Toolbox(tn, toolset, project="ann", cwd=make_repository(tmp_path / "here"))
    # With the arguments that the definitions leave out, which a model may send all the same.
    schemas = {it.name: object_schema(fields_of(it.arguments)) for it in tools._offered.tools}

    for name in sorted(schemas.keys() - SLOW):

        @settings(max_examples=settings().max_examples // 5)
        @given(arguments=values(schemas[name], [*words, ours.id]), name=st.just(name))
        def call(arguments, name):
            arguments = {k: v for k, v in arguments.items() if k not in ("viz", "waitSeconds")}
            result = tools.call(name, arguments)
            assert MARK not in (result.text + json.dumps(result.data)).lower()

        call()

    # The one counter that numbers every project's graphs is all that may have moved.
    assert {row for row in theirs - rows(tn) if "reasoning.counters" not in row} == set()
    assert set(tn.projects().names) <= {"ann", "bob", "elsewhere"}
    assert tn.list(project="bob").total == 3


def test_the_tools_work_within_the_scope(sync):
    sync.closeout(task="Bob's", outcome="Done", session="s", decisions=["Use tabs"], project="bob")
    tools = Toolbox(sync, "full", "lemma", "atoms", project="ann")

    def call(name, **arguments):
        result = tools.call(name, arguments)
        assert not result.is_error, result.text
        return result

    call("remember_context", text="Ann likes green tea", topic="tea")
    assert "green tea" in call("recall_context", query="what tea does Ann like?").text
    call("handoff_context", task="Order tea")
    call(
        "review_session_context",
        task="Tea",
        outcome="Done",
        sourceSessionId="s",
        decisions=["Buy loose leaves"],
    )
    call("session_start", task_type="shopping")
    call("memory_add", fragment="Ann takes no sugar")
    call("session_end", outcome="success")
    call("AoT-fast", atomId="P1", content="Tea is out", atomType="premise")
    assert {note.project for note in sync.list().memories} == {"ann"}
    assert [review.task for review in sync.reviews(project="ann").reviews] == ["Tea"]
    assert sync.review_audit().total == 2
    assert tools.call("remember_context", {"text": "Spam", "allProjects": True}).is_error


def test_a_folder_gives_its_project_and_the_global_notes_unless_the_host_widens_it(sync, tmp_path):
    shop = make_repository(tmp_path / "shop")
    for project in ("shop", "bank", None):
        sync.remember(f"Deploys of {project or 'everything'} go through helm", project=project)

    def found(**scope):
        asked = {"query": "deploys helm", "allProjects": True, "threshold": 0}
        text = Toolbox(sync, **scope).call("recall_context", asked).text
        return {name for name in ("shop", "bank", "everything") if f"of {name}" in text}

    assert found(cwd=shop) == {"shop", "everything"}
    assert found(cwd=tmp_path) == {"everything"}
    assert found(cwd=shop, all_projects=True) == found() == {"shop", "bank", "everything"}
    assert found(project="Bank") == {"bank"}
    assert found(project="bank", global_notes=True) == {"bank", "everything"}


def test_a_note_is_tied_to_the_code_and_settled_within_a_folders_scope(sync, tmp_path):
    shop = make_repository(tmp_path / "shop")
    (shop / "cart.py").write_text("def total():\n    return 1\n")
    tools = Toolbox(sync, cwd=shop)
    assert not tools.call("remember_context", {"text": "It is 1", "cites": ["cart.py"]}).is_error
    (shop / "cart.py").write_text("def total():\n    return 1.0\n")
    [note] = sync.check(cwd=shop).memories
    assert note.evidence_state == "stale"
    assert not tools.call("read_context", {"uri": note.id}).is_error
    settled = tools.call("settle_context", {"notes": [{"uri": note.id, "verdict": "still_true"}]})
    assert not settled.is_error, settled.text
    assert sync.read(note.id, cwd=shop).evidence_state == "fresh"


def test_a_read_only_toolbox_changes_nothing(sync):
    note = sync.remember("Ann likes green tea", project="ann")
    before, tools = rows(sync), Toolbox(sync, "full", "lemma", project="ann", read_only=True)
    assert "remember_context" not in {each["name"] for each in tools.for_anthropic()}
    assert tools.call("forget", {"uri": note.id}).is_error
    assert "green tea" in tools.call("recall_context", {"query": "green tea"}).text
    assert "green tea" in tools.call("memory_read", {"query": "green tea"}).text
    assert rows(sync) == before


def test_a_client_has_a_fixed_project_and_a_read_only_mode(sync, home):
    theirs = sync.remember("Bob likes coffee", project="bob")
    with threadnote.open_sync(home, project="ann") as ann:
        assert ann.remember("Ann likes tea").project == "ann"
        assert ann.list(all_projects=True).total == 1
        with pytest.raises(ThreadnoteError, match="No note"):
            ann.forget(theirs.id)
        with pytest.raises(ThreadnoteError, match="the client's own"):
            Toolbox(ann, project="bob")
        assert "coffee" not in Toolbox(ann, all_projects=True).call("list_context").text
    with threadnote.open_sync(home, read_only=True) as reader:
        assert reader.list().total == 2
        with pytest.raises(ThreadnoteError, match="read-only"):
            reader.remember("Nothing")
        with pytest.raises(ThreadnoteError, match="read-only"):
            reader.run(lambda env: env.store.write(lambda _: Success(None)))


def test_a_client_with_a_project_cannot_change_the_set_up_of_all(home):
    with threadnote.open_sync(home, project="ann") as ann:
        switch = home / "local-ai" / "enabled"
        switch.parent.mkdir()
        switch.touch()
        for upkeep in (ann.local_ai_disable, ann.embeddings_remove, ann.install, ann.uninstall):
            with pytest.raises(ThreadnoteError, match="needs access to all"):
                upkeep()
        assert switch.exists()


def test_a_client_with_a_project_keeps_its_reader_and_takes_in_reports(home, tmp_path):
    shop = make_repository(tmp_path / "shop", {"test_cart.py": "def test_total():\n    assert 1\n"})
    report, reader = tmp_path / "junit.xml", FakeReader("true")
    with threadnote.open_sync(home, project="shop", reader=reader) as tn:
        note = tn.remember("The total is tested", cites=["test_cart.py"], cwd=shop)
        tn.verify(note.id, cwd=shop)
        assert len(reader.batches) == 1
        report.write_text('<testsuite><testcase name="test_total" time="0.123"/></testsuite>')
        assert tn.live_import(report, cwd=shop).passed == 1


def test_output_that_is_not_unicode_still_brings_its_note(sync):
    sync.remember("Migrate first", project="ann", when=["$ deploy"])
    assert "Migrate first" in Toolbox(sync, project="ann").cued(command="deploy", error="\udcff")


def test_no_reader_is_asked_about_a_note_that_the_scope_only_reads(sync, home, tmp_path):
    shop = make_repository(tmp_path / "shop", {"cart.py": "def total():\n    return 1\n"})
    note = sync.remember("The total is 1", cites=["cart.py"], cwd=shop, all_projects=True)
    reader = FakeReader("false")
    with threadnote.open_sync(home, project="shop", global_notes=True, reader=reader) as tn:
        assert tn.verify(all=True, cwd=shop).ok
        with pytest.raises(ThreadnoteError, match="only reads the global notes"):
            tn.verify(note.id, cwd=shop)
    assert reader.batches == []
