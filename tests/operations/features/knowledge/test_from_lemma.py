import json
import sqlite3
from contextlib import closing

import pytest

SECRET = "ghp_" + "a1B2c3" * 6
DAY = "2025-06-01 10:00:00"

# Each table, with the schema version that brought it.
TABLES = {
    "memories": (
        1,
        [
            {
                "id": 1,
                "legacy_id": "m0000000000a1",
                "title": "Deploys",
                "fragment": "Deploys use helm",
                "description": "How we ship",
                "type": "pattern",
                "project": "/home/me/Shop",
                "source": "user",
                "confidence": 0.1,
                "context_tags": '["ops"]',
                "access_count": 7,
                "last_accessed_at": "2025-07-01T00:00:00.000Z",
                "negative_feedback": 2,
                "associated_with": '["m0000c3"]',
                "related_guides": '["helm"]',
                "created_at": "2025-05-01",
            },
            {
                "id": 2,
                "legacy_id": "m0000000000b2",
                "title": f"Key {SECRET}",
                "type": "fact",
                "fragment": "Deploys use kubectl",
                "project": "global",
                "created_at": DAY,
            },
            {
                "id": 3,
                "legacy_id": "m0000c3",
                "title": "Old",
                "fragment": "Hidden wombat",
                "created_at": DAY,
                "invalidated_at": DAY,
            },
            {"id": 4, "legacy_id": "seed_tips", "title": "Tips", "fragment": "Built in"},
        ],
    ),
    "relations": (
        1,
        [
            {"id": 1, "source_id": 1, "target_id": 2, "type": "supersedes", "note": "newer"},
            {
                "id": 2,
                "source_id": 2,
                "target_id": 1,
                "type": "superseded_by",
                "note": "Auto-reverse of: newer",
            },
            {"id": 3, "source_id": 1, "target_id": 4, "type": "related_to"},
        ],
    ),
    "guides": (
        1,
        [
            {
                "id": 9,
                "guide": "helm",
                "category": "ops",
                "description": "Charts",
                "mission": "Ship",
                "pitfalls": '["Mutable tags"]',
                "usage_count": 4,
                "success_count": 3,
                "failure_count": 1,
                "source_memories": '["m0000000000a1"]',
            },
        ],
    ),
    "guide_contexts": (1, [{"id": 1, "guide_id": 9, "context": "charts"}]),
    "guide_learnings": (1, [{"id": 1, "guide_id": 9, "learning": "Deploys use helm"}]),
    "guide_memory_links": (1, [{"guide_id": 9, "memory_id": 2, "link_type": "validated_by"}]),
    "sessions": (
        1,
        [
            {
                "id": "s01",
                "task_type": "debugging",
                "technologies": '["helm"]',
                "outcome": "failure",
                "lessons": '["Pin tags"]',
                "status": "completed",
                "project": "Shop",
                "started_at": DAY,
            },
            {"id": "s02", "task_type": "testing", "status": "active", "started_at": DAY},
        ],
    ),
    "session_guide_usage": (1, [{"session_id": "s01", "guide_id": 9}]),
    "session_memory_links": (
        1,
        [{"session_id": "s01", "memory_id": 1, "interaction_type": "read"}],
    ),
    "feedback_log": (1, [{"id": 1, "memory_id": 1, "useful": 1, "context": "release"}]),
    "session_attempts": (
        2,
        [
            {
                "id": 1,
                "session_id": "s01",
                "seq": 1,
                "approach": "Restart pods",
                "outcome": "rejected",
                "related_memory_id": 2,
            },
        ],
    ),
    "improvement_suggestions": (
        2,
        [
            {"id": 5, "session_id": "s01", "suggestion": "Refine helm", "status": "offered"},
            {"id": 6, "suggestion": "No", "status": "dismissed"},
        ],
    ),
    "fragment_history": (
        5,
        [
            {
                "id": 1,
                "memory_id": 1,
                "title": "Deploys",
                "fragment": "Deploys use scp",
                "changed_at": DAY,
            },
        ],
    ),
    "fragments_archive": (
        6,
        [
            {
                "id": 1,
                "legacy_id": "m0000000000d4",
                "title": "Cold",
                "fragment": "Evicted",
                "heat": 0.1,
            },
        ],
    ),
    "memory_evidence": (
        7,
        [
            {
                "id": 1,
                "memory_id": 1,
                "file_path": "deploy.sh",
                "symbol": "ship",
                "snippet": "helm up",
            },
        ],
    ),
}


def insert(db, table, rows, *, without=()):
    columns = [name for name in {k: 0 for row in rows for k in row} if name not in without]
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(columns)})")
    for row in rows:
        statement = (
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES (?{',?' * (len(columns) - 1)})"
        )
        db.execute(statement, [row.get(name) for name in columns])


def database(folder, version=8):
    db = sqlite3.connect(folder / "lemma.db", isolation_level=None)
    db.execute("PRAGMA journal_mode=wal")
    db.execute("PRAGMA synchronous=off")
    insert(db, "schema_version", [{"version": n} for n in (-1, *range(1, version + 1))])
    for table, (since, rows) in TABLES.items():
        if since <= version:
            insert(db, table, rows, without=["invalidated_at"] if version < 5 else [])
    return closing(db)


@pytest.fixture
def lemma(tmp_path):
    (tmp_path / "lemma").mkdir()
    return tmp_path / "lemma"


async def migrate(tn, folder, apply=True):
    return (await tn.migrate(folder, from_="lemma", apply=apply)).unwrap()


def counts(result, fate="new"):
    return {each.what: getattr(each, fate) for each in result.tallies if getattr(each, fate)}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_every_table_arrives_and_the_source_is_untouched(tn, lemma):
    (lemma / "config.json").write_text('{"token_budget": {"full_content": 900}, "decay": {}}')
    (lemma / "sessions").mkdir()
    calls = [{"tool": "memory_read"}] * 2
    virtual = {
        "id": "vs_1",
        "started_at": DAY,
        "tool_calls": calls,
        "memories_accessed": ["m0000c3"],
    }
    (lemma / "sessions" / "vs_1.json").write_text(json.dumps(virtual))
    with database(lemma):
        before = contents(lemma)
        result = await migrate(tn, lemma)
        assert contents(lemma) == before
    assert (result.errors, len(result.redacted)) == ((), 1)
    assert counts(result) == {
        "notes": 4,
        "relations": 2,
        "guides": 1,
        "sessions": 3,
        "attempts": 1,
        "suggestions": 2,
        "settings": 1,
    }

    note = (await tn.read("m0000000000a1")).unwrap()
    assert (note.project, note.type, note.description) == ("shop", "pattern", "How we ship")
    assert note.extra["lemma"]["evidence"][0]["snippet"] == "helm up"
    revisions = (await tn.history(note.id)).unwrap().revisions
    assert [each.text for each in revisions] == ["Deploys use scp", "Deploys use helm"]
    standing = (await tn.study(note.id, peek=True)).unwrap().notes[0].note
    assert (standing.confidence, standing.reads, standing.useful) == (0.1, 7, 1)
    assert (standing.unhelpful, standing.contexts) == (2, ("ops", "release"))
    links = (await tn.relations(note.id)).unwrap().relations
    assert [(x.type, x.comment) for x in links] == [("supersedes", "newer"), ("related_to", None)]
    assert SECRET not in (await tn.read("m0000000000b2")).unwrap().title
    for hidden in ("m0000c3", "m0000000000d4"):
        assert (await tn.read(hidden)).unwrap().status == "archived"
    assert (await tn.list()).unwrap().total == 2

    guide = (await tn.read_guide("helm")).unwrap()
    assert (guide.description, guide.success_rate) == ("Charts\n\n### Mission\nShip", 0.75)
    assert (guide.contexts, guide.pitfalls) == (("charts",), ("Mutable tags",))
    assert (guide.learnings, guide.source_notes) == (("Deploys use helm",), (note.id,))
    assert (guide.validated_by, guide.related_notes) == (("m0000000000b2",), (note.id,))

    report = (await tn.read_session("s01")).unwrap()
    assert (report.session.guides, report.session.lessons) == (("helm",), ("Pin tags",))
    assert (report.notes[0].note, report.attempts[0].note) == (note.id, "m0000000000b2")
    assert (await tn.read_session("s02")).unwrap().session.outcome == "abandoned"
    assert (await tn.read_session("vs_1")).unwrap().session.tool_calls == {"memory_read": 2}
    started = (await tn.start_session("debugging", project="shop")).unwrap()
    assert [each.approach for each in started.dead_ends] == ["Restart pods"]
    assert [each.id for each in started.suggestions] == [5]
    assert (await tn.knowledge_settings()).unwrap().full_tokens == 900
    assert (await tn.audit()).unwrap().ok


@pytest.mark.parametrize("version", range(1, 9))
async def test_every_schema_is_read(tn, lemma, version):
    with database(lemma, version):
        pass
    result = await migrate(tn, lemma)
    assert result.ok
    assert counts(result)["notes"] == (4 if version >= 6 else 3)
    assert [path.name for path in lemma.iterdir()] == ["lemma.db"]


async def test_a_dry_run_counts_and_writes_nothing(tn, lemma):
    with database(lemma):
        planned = await migrate(tn, lemma, apply=False)
        assert (await tn.list()).unwrap().total == 0
        assert planned.tallies == (await migrate(tn, lemma)).tallies


async def test_a_repeat_undoes_nothing_and_takes_only_what_changed(tn, lemma):
    with database(lemma) as db:
        first = await migrate(tn, lemma)
        await tn.forget("m0000c3")
        await tn.remember("Deploys use argo", replace="m0000000000a1")
        again = await migrate(tn, lemma)
        assert (counts(again), counts(again, "updated"), again.errors) == ({}, {}, ())
        assert counts(again, "known")["notes"] == counts(first)["notes"]
        db.execute("UPDATE memories SET fragment = 'Changed there' WHERE id IN (2, 3)")
        db.execute("UPDATE guides SET usage_count = 5")
        await migrate(tn, lemma)
    assert (await tn.read("m0000c3")).failure().code == "note_not_found"
    assert (await tn.read("m0000000000a1")).unwrap().text == "Deploys use argo"
    assert (await tn.read("m0000000000b2")).unwrap().text == "Changed there"
    assert (await tn.read_guide("helm")).unwrap().uses == 5


@pytest.mark.parametrize("suffix", ["", ".migrated.bak"])
async def test_the_files_of_old_versions_arrive_and_bad_lines_are_named(tn, lemma, suffix):
    def write(name, *records):
        lines = (each if isinstance(each, str) else json.dumps(each) for each in records)
        (lemma / f"{name}.jsonl{suffix}").write_text("\n".join(lines))

    write(
        "memory",
        {"id": "ma1", "fragment": "one", "created": "2025-01-02", "accessed": 3, "tags": ["x"]},
        "{broken",
        {"id": "mb2", "fragment": "two \ud83d", "relations": [{"id": "ma1", "type": "supports"}]},
        {"id": "mc3", "title": "no text"},
        {"id": "odd id!", "fragment": "three", "confidence": 85},
        {"id": "ma1", "fragment": "again"},
    )
    write("guides", {"guide": "Git", "known_pitfalls": ["Force"], "learnings": ["Rebase"]}, "[]")
    write("skills", {"skill": "vim", "usage_count": 2})
    write(
        "sessions",
        {"id": "x", "session_id": "s1", "technology": "git, vim", "task_outcome": "success"}
        | {"memories_read": ["ma1"], "attempts": [{"approach": "guess", "outcome": "rejected"}]},
    )
    result = await migrate(tn, lemma)
    assert sorted(each.place.replace(suffix, "") for each in result.errors) == [
        "guides.jsonl:2",
        *(f"memory.jsonl:{line}" for line in (2, 4, 5, 6)),
    ]
    assert counts(result) == {"notes": 3, "relations": 1, "guides": 2, "sessions": 1, "attempts": 1}
    assert (await tn.read("odd id!")).unwrap().text == "three"
    assert (await tn.read("ma1")).unwrap().created_at.isoformat().startswith("2025-01-02")
    assert (await tn.read_guide("git")).unwrap().pitfalls == ("Force",)
    assert (await tn.read_session("s1")).unwrap().session.technologies == ("git", "vim")


async def test_a_wrong_folder_or_a_damaged_database_is_refused(tn, lemma):
    assert (await tn.migrate(lemma, from_="lemma")).failure().code == "not_a_lemma_home"
    (lemma / "lemma.db").write_bytes(b"not a database" * 100)
    assert (await tn.migrate(lemma, from_="lemma")).failure().code == "database_unreadable"


async def test_uses_of_a_guide_here_and_in_lemma_add_up(tn, lemma):
    with database(lemma) as db:
        db.execute("UPDATE guides SET usage_count = 10")
        await migrate(tn, lemma)
        for _ in range(3):
            (await tn.practise_guide("helm")).unwrap()
        db.execute("UPDATE guides SET usage_count = 12")
        await migrate(tn, lemma)
        await migrate(tn, lemma)
    assert (await tn.read_guide("helm")).unwrap().uses == 15


async def test_importing_two_homes_in_turn_adds_no_uses(tn, lemma):
    with database(lemma) as db:
        for uses in (10, 2, 10, 2, 10):
            db.execute("UPDATE guides SET usage_count = ?", (uses,))
            await migrate(tn, lemma)
    assert (await tn.read_guide("helm")).unwrap().uses == 10
