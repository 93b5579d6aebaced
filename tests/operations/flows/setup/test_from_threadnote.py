import pytest

from tests.support.git import write
from threadnote import ThreadnoteError

V3 = "data/viking/local/user/ann/memories"
V4 = "data/local/user/ann/memories"
OLD = "viking://user/ann/memories"
CART = "durable/projects/shop/cart.md"
MEMORY = """MEMORY
kind: durable
status: active
project: shop
topic: cart
source_agent_client: codex
timestamp: 2026-01-02T03:04:05.000Z
colour: red
evidence: a
evidence: b

Carts expire in 2 h.
"""


@pytest.fixture
def old(tmp_path):
    return tmp_path / "old home"


def migrate(sync, old, apply=True):
    result = sync.migrate(old, from_="threadnote", apply=apply)
    return {each.what: (each.new, each.updated, each.known) for each in result.tallies}


def state_of(folder):
    return {
        it: (it.stat().st_mtime_ns, it.is_file() and it.read_bytes()) for it in folder.rglob("*")
    }


@pytest.mark.parametrize("root", [V3, V4])
def test_a_home_is_previewed_then_copied_and_left_untouched(sync, old, root):
    write(old, {f"{root}/{CART}": MEMORY, f"{root}/durable/.abstract.md": "A summary."})
    before = state_of(old)
    assert migrate(sync, old, apply=False) == {"notes": (1, 0, 0)} and sync.list().total == 0
    assert migrate(sync, old) == {"notes": (1, 0, 0)}
    note = sync.read(f"{OLD}/{CART}")
    assert (note.text, note.project, note.topic) == ("Carts expire in 2 h.", "shop", "cart")
    assert note.created_at.isoformat() == "2026-01-02T03:04:05+00:00"
    assert note.extra == {"colour": "red", "evidence": ["a", "b"]}
    assert state_of(old) == before


def test_repeating_keeps_what_was_edited_or_forgotten_here(sync, old):
    write(old, {f"{V3}/preferences/{name}.md": f"Use {name}." for name in ("a", "b", "c")})
    migrate(sync, old)
    sync.remember("Mine now.", replace=f"{OLD}/preferences/a.md")
    sync.forget(f"{OLD}/preferences/b.md")
    write(old, {f"{V3}/preferences/c.md": "Changed there."})
    assert migrate(sync, old, apply=False) == migrate(sync, old) == {"notes": (0, 1, 2)}
    assert {each.excerpt for each in sync.list().memories} == {"Mine now.", "Changed there."}


def test_a_note_here_on_the_same_topic_is_not_overwritten(sync, old):
    mine = sync.remember("Carts are mine", project="shop", topic="cart")
    write(old, {f"{V3}/{CART}": MEMORY})
    migrate(sync, old)
    assert sync.read(mine.uri).text == "Carts are mine"
    assert sync.read(f"{OLD}/{CART}").text == "Carts expire in 2 h."


def test_folders_say_what_headers_do_not(sync, old):
    path = "handoffs/archived/shop/threadnote-2026-01-02T03-04-05-0123456789ab.md"
    write(old, {f"{V3}/{path}": "HANDOFF\nsource_agent_client: codex\n\ntask: Fix tax"})
    migrate(sync, old)
    note = sync.read(f"{OLD}/{path}")
    assert (note.kind, note.status, note.project, note.topic) == (
        "handoff",
        "archived",
        "shop",
        None,
    )


def test_ids_team_notes_seeded_files_and_the_manifest(sync, old, home):
    named = MEMORY.replace("colour: red", "memory_id: tn_0123")
    manifest = "version: 1\n# mine\nprojects: [{name: shop, path: ~/shop}]\n"
    files = {f"{V4}/{CART}": named, f"share/worktrees/core/{CART}": named}
    files |= {"share/worktrees/core/README.md": "Ours.", "seed-manifest.yaml": manifest}
    write(old, files | {"data/local/resources/repos/shop/README.md": "# Shop\nHats."})
    assert migrate(sync, old) == dict.fromkeys(("notes", "team notes", "seeded files"), (1, 0, 0))
    assert sync.read("tn_0123") == sync.read(f"{OLD}/{CART}")
    shared = sync.read(f"threadnote://user/tester/memories/shared/core/{CART}")
    assert shared.authority == "reviewed_shared"
    assert sync.read("viking://resources/repos/shop/README.md").project == "shop"
    assert (home / "seed-manifest.yaml").read_text() == manifest


def test_one_bad_file_is_named_and_the_rest_come(cli, old):
    secret = "ghp_" + "aB3xY9" * 6
    write(old, {f"{V3}/{CART}": MEMORY + secret, f"{V3}/events/bad.md": ""})
    (old / V3 / "events/bad.md").write_bytes(b"caf\xe9 au lait")
    result = cli("migrate", "--from", "threadnote", old, "--apply")
    assert result.exit_code == 1 and f"Left behind {V3}/events/bad.md" in result.stdout
    assert "[REDACTED" in cli.json("read", f"{OLD}/{CART}")["text"]


def test_the_usual_home_is_found_and_another_folder_is_refused(sync, user_home, tmp_path):
    write(user_home / ".openviking", {f"{V3}/{CART}": MEMORY})
    assert migrate(sync, None) == {"notes": (1, 0, 0)}
    with pytest.raises(ThreadnoteError, match="not a Threadnote home"):
        migrate(sync, tmp_path)


def test_a_folder_that_is_not_lemmas_is_refused(cli, tmp_path):
    result = cli("migrate", "--from", "lemma", tmp_path)
    assert result.exit_code != 0 and "lemma.db" in result.stderr
