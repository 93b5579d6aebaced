from datetime import UTC, datetime

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.decoding import decode
from threadnote.pure.formats.front_matter import write_front_matter
from threadnote.pure.formats.markdown import read_markdown
from threadnote.pure.formats.memory_file import write_memory_file
from threadnote.pure.memory.draft import Draft, tidy_name
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.revision import created, placed
from threadnote.pure.outcome import Failure

NOW = datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)


def note_in(text):
    draft = decode(Draft, read_markdown(text, "name").unwrap()).unwrap()
    return created(draft, draft.id or "tn_new", NOW, "me")


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Intro\n\n## C# tips ##\n\n# Later", "C# tips"),
        ("Deploys\n=======\nWe use helm.", "Deploys"),
        ("```sh\n# a comment\n```\n#hashtag", "name"),
        ("---\nJust prose.\n\n---\nMore.", "name"),
        ("MEMORY\nis a word.", "name"),
        ("    indented code", "name"),
    ],
)
def test_a_plain_file_is_kept_whole_and_titled(text, title):
    assert read_markdown(f"\n{text}\n", "name").unwrap() == {"text": text, "title": title}


@pytest.mark.parametrize(
    ("block", "fields"),
    [
        ("title: Plan: phase 2\ntags:\n- a\n- b", {"title": "Plan: phase 2", "tags": ["a", "b"]}),
        ("title: 2026-01-02", {"title": "2026-01-02"}),
        ("title: [WIP] plan", {"title": "[WIP] plan"}),
        ("tags: [no, 1.10]", {"tags": ["no", "1.10"]}),
        ("TAGS: a, b\nKind: Incident", {"tags": ["a", "b"], "kind": "incident"}),
        ("topic:\ntags:", {}),
        ("owner: {name: no}", {"extra": {"owner": {"name": "no"}}}),
        ("status: accepted\nid: intro", {"extra": {"status": "accepted", "id": "intro"}}),
        ("text: other\nreplace: tn_1", {"extra": {"text": "other", "replace": "tn_1"}}),
        ("a: &p shop\nproject: *p", {"project": "shop", "extra": {"a": "shop"}}),
        ("a: 1\na: 2", {"extra": {"a": ["1", "2"]}}),
        ("a: !!python/name:os.system x", {"extra": {"a": "x"}}),
        ("date: 2026-01-02", {"created_at": "2026-01-02", "extra": {"date": "2026-01-02"}}),
        ("date: 01/02/2026", {"extra": {"date": "01/02/2026"}}),
    ],
)
def test_front_matter(block, fields):
    read = read_markdown(f"---\n{block}\n---\n\nBody\n", "name").unwrap()
    assert read == {"text": "Body", "title": "name"} | fields


def test_broken_front_matter_is_named_by_line():
    assert read_markdown("---\ntitle: a\ntags: [a, b\n---\nBody", "name").failure().line == 3


BOMB = "a0: &a0 x\n" + "\n".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(25))


@pytest.mark.parametrize("block", [BOMB, "a: &a [*a]", "a: " + "[" * 50 + "]" * 50])
def test_front_matter_cannot_grow_without_bound(block):
    assert "too large" in read_markdown(f"---\n{block}\n---\nBody", "name").failure().reason


MEMORY = """\
MEMORY
kind: durable
status: active
project: shop
topic: cart
source_agent_client: codex
timestamp: 2026-01-02T03:04:05.000Z
schema_version: 4
memory_id: tn_0123
source_session_id: s1
evidence: a.py
relation: depends_on threadnote://a
relation: related_to threadnote://b
keywords: carts, baskets
code_citation: {"path": "a.py"}

Carts expire in 2 h.
"""


def test_a_memory_file_is_read_and_its_headers_are_written_back():
    note = note_in(MEMORY + '\n<!-- MEMORY_FIELDS\n{"a": 1}\n-->\n')
    assert (note.id, note.text, note.created_at) == ("tn_0123", "Carts expire in 2 h.", NOW)
    assert (note.project, note.topic, note.source, note.session) == ("shop", "cart", "codex", "s1")
    assert note.keywords == ("carts, baskets",)
    assert note.extra["relation"] == ["depends_on threadnote://a", "related_to threadnote://b"]
    ours = ("created_at", "updated_at", "authority", "trust")
    assert write_memory_file(note, omit=ours) == MEMORY


def test_a_handoff_keeps_its_body():
    body = "repo: shop\ntask: Fix tax\n\nfiles_touched:\n- tax.py"
    note = note_in(f"HANDOFF\ntopic: main\n\n{body}\n")
    assert (note.kind, note.text, note.extra) == ("handoff", body, {})
    assert write_memory_file(note).startswith("HANDOFF\nkind: handoff\n")


AWKWARD = ["no", "null", "a, b", "[]", "---", "a: b", "title", "repo", "timestamp", "extra_json"]
WORDS = st.sampled_from(AWKWARD) | st.text(max_size=8)
NAMES = WORDS.map(tidy_name).filter(bool)
MOMENTS = st.datetimes(timezones=st.just(UTC))
NOTES = st.builds(
    Note,
    id=st.just("tn_1"),
    uri=st.just("threadnote://user/me/memories/durable/projects/general/a.md"),
    text=(WORDS | st.just("a <!-- MEMORY_FIELDS -->")).map(str.strip).filter(bool),
    title=NAMES,
    created_at=st.just(NOW),
    updated_at=st.just(NOW.replace(year=2027, microsecond=7)),
    project=st.none() | NAMES,
    external_id=st.none() | NAMES,
    source=st.none() | NAMES,
    tags=st.lists(NAMES, max_size=3).map(tuple),
    valid_to=st.none() | MOMENTS,
    extra=st.dictionaries(
        WORDS,
        st.recursive(WORDS | st.integers() | st.none(), st.lists, max_leaves=3),
        max_size=3,
    ),
)


@pytest.mark.parametrize("write", [write_front_matter, write_memory_file])
@given(NOTES)
def test_what_is_written_reads_back(write, note):
    read_back = note_in(write(note))
    assert placed(evolve(read_back, uri=""), note.uri) == note


PIECES = st.sampled_from([*"\n\n\n :[]{}\"'#-&*!|>?\\", "---\n", "title: ", "tags: ", "a: ", "```"])


@given(st.sampled_from(["---\na: ", "MEMORY\n", ""]), st.lists(PIECES | st.text(max_size=3)))
def test_any_text_gives_fields_or_names_one_of_its_lines(start, pieces):
    text = start + "".join(pieces) + "\n---\nBody"
    read = read_markdown(text, "name")
    if isinstance(read, Failure):
        assert 1 <= read.failure().line <= text.count("\n")
    else:
        assert read.unwrap()["text"].endswith("Body")
