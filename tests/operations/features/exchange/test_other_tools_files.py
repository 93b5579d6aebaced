import json

import pytest

from tests.support.git import write
from threadnote.pure.formats.markdown import read_markdown


@pytest.mark.parametrize(
    ("header", "meant"),
    [
        ("description: PR #41 showed it", {"description": "PR #41 showed it"}),
        ("description: use # for comments", {"description": "use # for comments"}),
        (
            "description: PR #41 showed\n  that it fails",
            {"description": "PR #41 showed that it fails"},
        ),
        ("title: Bug #12\nproject: shop  # ours", {"title": "Bug #12", "project": "shop"}),
        ("tags: #a #b/c", {"tags": ["a", "b/c"]}),
        ("tags: [#a, #b]", {"tags": ["a", "b"]}),
        ("title:\xa0Plan\nproject:\xa0shop", {"title": "Plan", "project": "shop"}),
        (
            "name: Wombat policy\nmetadata:\n  type: feedback",
            {"title": "Wombat policy", "kind": "preference"},
        ),
        ("status: Superseded by ADR-7", {"status": "superseded"}),
        (
            "status: deprecated\nlast-updated: 2024-03-01",
            {"status": "archived", "updated_at": "2024-03-01"},
        ),
    ],
)
def test_a_header_means_what_its_writer_meant(header, meant):
    fields = read_markdown(f"---\n{header}\n---\nBody.", "file").unwrap()
    assert {name: fields.get(name) for name in meant} == meant and fields["text"] == "Body."


@pytest.mark.parametrize(
    "between",
    [
        "Note: this is a draft\nand more follows",
        "\n# Plan\n\nWarning: it is late\n",
        "Tip: read it all twice.",
    ],
)
def test_text_between_rules_is_text(between):
    text = f"---\n{between}\n---\nBody."
    assert read_markdown(text, "file").unwrap()["text"] == text


def test_properties_alone_are_a_note(sync, tmp_path):
    write(tmp_path, {"Harbour Cafe.md": "---\ncity: Porto\nrating: 6\n---\n"})
    sync.import_(tmp_path / "Harbour Cafe.md")
    assert [it.title for it in sync.recall("Porto").results] == ["Harbour Cafe"]


def linked_with(sync, title):
    [note] = [it for it in sync.list().memories if it.title == title]
    return {it.note.title: it.comment for it in sync.relations(note.id).relations}


def test_wiki_links_become_links_and_an_index_is_no_note(sync, tmp_path):
    pages = {
        "MEMORY.md": "# Memory\n- [Deploys](deploys.md) — how\n",
        "deploys.md": "# Deploys\n- part_of [[the-shop|us]]\nSee [[Nowhere]], `[[ -f x ]]`.",
        "z.md": "---\nname: The shop\n---\nWe sell hats.",
    }
    write(tmp_path / "vault", pages)
    done = sync.import_(tmp_path / "vault")
    assert (done.imported, done.links, done.failed) == (2, 1, 0)
    assert linked_with(sync, "Deploys") == {"The shop": "part_of"}
    assert sync.import_(tmp_path / "vault").links == 0


@pytest.mark.parametrize("name", ["memory.jsonl", "memory.json"])
def test_the_memory_servers_graph(sync, tmp_path, name):
    rows = [
        {"type": "relation", "from": "shop", "to": "Ann", "relationType": "owned_by"},
        {"type": "entity", "name": "shop", "entityType": "Project", "observations": ["Uses helm"]},
        {"type": "entity", "name": "Ann", "entityType": "Person", "observations": []},
        {"type": "relation", "from": "shop", "to": "nobody", "relationType": "knows"},
    ]
    write(tmp_path, {name: "\n".join(map(json.dumps, rows))})
    done = sync.import_(tmp_path / name)
    assert (done.imported, [it.line for it in done.errors]) == (2, [4])
    assert linked_with(sync, "shop") == {"Ann": "owned_by"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_mem0s_export(sync, tmp_path, encoding):
    row = {"id": "m1", "memory": "Prefers green tea", "user_id": "ann", "categories": ["food"]}
    path = tmp_path / "mem0.json"
    for text in ("Prefers green tea", "Prefers black tea"):
        path.write_text(json.dumps({"results": [row | {"memory": text}]}, indent=2), encoding)
        sync.import_(path)
    [note] = sync.list().memories
    assert (note.excerpt, note.tags) == ("Prefers black tea", ("food",))
    assert sync.read(note.id).extra["user_id"] == "ann"
