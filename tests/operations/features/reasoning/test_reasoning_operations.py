import json

import threadnote
from tests.support.atoms import TYPES
from tests.support.git import make_repository, write
from threadnote.effects.store.records import Records

SECRET = "sk-ant-api03-" + "aB3x" * 20


def add(client, name, *dependencies, text=None, graph="g", **given):
    fields = {"id": name, "type": TYPES[name[0]], "dependencies": dependencies, "graph": graph}
    return client.reason_add(text or f"Step {name}", **fields, **given)


def states(client):
    return {each.id: each.state for each in client.reason_show("g").atoms}


def on_disk(home, word):
    return [it.name for it in home.rglob("*") if it.is_file() and word.encode() in it.read_bytes()]


def test_changed_code_spreads_doubt_until_it_is_cited_again(sync, tmp_path):
    repo = make_repository(tmp_path / "app", {"a.py": "def f():\n    return 1\n"})
    assert add(sync, "P1", cites=["a.py::f"], cwd=repo).atom.evidence_state == "fresh"
    add(sync, "C1", "P1", verified=True)
    add(sync, "P2")
    write(repo, {"a.py": "def f():\n    return 22\n"})
    assert states(sync) == {"P1": "doubted", "C1": "doubted", "P2": "open"}
    conclusion = sync.reason_show("g").atoms[1]
    assert (conclusion.doubt_from, conclusion.supported_confidence) == ("P1", 0.35)
    add(sync, "P1", cites=["a.py::f"], cwd=repo)
    assert states(sync)["C1"] == "claimed"


def test_without_live_testing_a_cited_test_is_not_run(sync, tmp_path):
    repo = make_repository(tmp_path / "app", {"test_a.py": "def test_a():\n    open('ran', 'w')\n"})
    add(sync, "H1")
    added = add(sync, "V1", "H1", verified=True, cites=["test:test_a.py::test_a"], cwd=repo)
    assert "has not been run" in added.atom.evidence[0].detail
    assert states(sync) == {"H1": "claimed", "V1": "claimed"}
    assert not (repo / "ran").exists()


def test_a_cited_note_that_is_rewritten_or_archived_brings_doubt(sync):
    one, other = sync.remember("Use helm", topic="deploy"), sync.remember("Use pnpm")
    add(sync, "P1", cites=[one.uri])
    add(sync, "P2", cites=[other.id])
    assert states(sync) == {"P1": "open", "P2": "open"}
    sync.remember("Use kustomize", replace=one.id)
    sync.archive(other.id)
    assert states(sync) == {"P1": "doubted", "P2": "doubted"}


def test_a_forgotten_note_leaves_no_quotation(sync, home):
    note = sync.remember("zebra")
    add(sync, "H1", text="As zebra says", cites=[note.id], confidence=0.9, mode="fast")
    add(sync, "P1", text=f"See {note.uri}, on zebra.")
    add(sync, "R1", "H1")
    sync.reason_reject("g", ["H1"], comment="Not zebra")
    page = sync.reason_view("g", browser=False).path
    sync.forget(sync.remember("Unrelated").id)
    assert page.exists()
    sync.forget(note.id)
    assert on_disk(home, "zebra") == []
    assert "zebra" not in repr((sync.reason_show("g"), sync.reason_list()))
    assert set(states(sync).values()) == {"doubted"}


def test_forgetting_a_saved_conclusion_erases_it_from_its_graph(sync, home):
    add(sync, "H1", text="It was the zebra", confidence=0.9, mode="fast")
    add(sync, "V1", "C1", verified=True)
    candidate = sync.reason_save("g").candidates[0]
    sync.approve_candidate(candidate.candidate_id)
    sync.forget(sync.list().memories[0].id)
    assert on_disk(home, "zebra") == []
    assert sync.reason_show("g").atoms[2].content == "Step V1"


def test_secrets_are_redacted_everywhere(sync, home):
    sync.reason_new("g", title=SECRET)
    assert add(sync, "P1", text=f"The key is {SECRET}").redacted
    sync.reason_approve("g", comment=SECRET)
    assert on_disk(home, SECRET) == []


def test_adding_to_a_large_graph_writes_and_reads_no_more(sync, monkeypatch):
    for number in range(60):
        add(sync, f"P{number}")
    touched = []
    for name in ("put_raw", "scan"):
        real = getattr(Records, name)

        def spy(*args, name=name, real=real, **kwargs):
            touched.append(name)
            return real(*args, **kwargs)

        monkeypatch.setattr(Records, name, spy)
    add(sync, "R1", "P0")
    assert touched == ["put_raw"] * 3


def test_another_client_s_changes_are_seen(sync, home):
    add(sync, "P1")
    with threadnote.open_sync(home) as other:
        add(other, "R1", "P1")
    assert add(sync, "R2", "R1").atom_count == 3


async def test_graphs_are_kept_apart_by_id_and_project(tn):
    await add(tn, "P1", graph="a", project="one")
    await add(tn, "P2", graph="a/b", project="two")
    assert (await add(tn, "P3", graph="a", project="two")).failure().code == "graph_taken"
    assert (await add(tn, "P1", graph=SECRET)).failure().code == "invalid"
    await tn.reason_delete("a")
    assert (await tn.reason_show("a")).failure().code == "graph_not_found"
    assert (await tn.reason_show("a/b")).unwrap().atom_count == 1


def test_lists_are_paged_and_know_what_awaits_approval(sync):
    def listed(**given):
        page = sync.reason_list(**given)
        return [each.id for each in page.graphs], page.total

    for name, project in (("a", "one"), ("b", "one"), ("c", "two")):
        add(sync, "C1", graph=name, project=project, verified=True)
    assert listed(project="one", limit=1, offset=1) == (["a"], 2)
    page = sync.reason_view("a", browser=False).path
    assert (listed(awaiting=True), listed(awaiting=True, project="two")) == ((["a"], 1), ([], 0))
    assert sync.reason_reject("a").status == "NEEDS_REVISION"
    assert (listed(awaiting=True), sync.reason_show("a").best) == (([], 0), None)
    add(sync, "C1", graph="a", text="Revised")
    assert listed(awaiting=True) == (["a"], 1)
    sync.reason_delete("a")
    assert (listed(awaiting=True), page.exists()) == (([], 0), False)


def test_the_command_line(cli):
    assert "No reasoning graphs" in cli("reason", "list").stdout
    cli.json("reason", "add", 'a "<b>" \x1b[31m', "--id", "end", "--type", "premise")
    conclusion = ["--id", "C1", "--type", "conclusion", "--dependency", "end", "--verified"]
    cli.json("reason", "add", "So", *conclusion, "--graph", "default")
    assert "2 atoms" in cli("reason", "list").stdout
    assert "Best conclusion: C1 (claimed) So" in cli("reason", "show", "default").stdout
    assert "needs revision" in cli("reason", "reject", "default", "end", "--comment", "No").stdout
    shown = cli("reason", "show", "default").stdout
    assert "rejected: No" in shown and "Best conclusion" not in shown
    assert cli.json("reason", "approve", "default")["status"] == "NEEDS_REVISION"
    assert cli.json("reason", "approve", "default", "end")["status"] == "APPROVED"
    exported = json.loads(cli("reason", "export", "default").stdout)
    assert exported["nodes"][0]["content"] == 'a "<b>" \x1b[31m'
    chart = cli("reason", "export", "default", "--format", "mermaid").stdout
    assert "n0 --> n1" in chart and "<b>" not in chart
    assert "review approve" in cli("reason", "save", "default").stdout
    assert cli("reason", "show", "nope").exit_code == 1
