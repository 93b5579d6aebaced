"""Notes under the rules: what shows one false, what asks for a look, and what is not judged."""

import json

import pytest
from attrs import evolve

from tests.support.git import commit, git, make_repository, write
from threadnote.client import begin
from threadnote.operations.doubt.baselines import BASELINES, put_baselines
from threadnote.pure.code.baseline import Anchor, Anchoring
from threadnote.pure.doubt.anchors import MAX_READ
from threadnote.pure.doubt.source import Source
from threadnote.pure.outcome import Success

SESSIONS = "SESSION_SECONDS = 30 * 60\n\n\ndef renew(session):\n    return session.touch(1)\n"
EXPIRY = "`SESSION_SECONDS` is 30 minutes"
FILES = {
    "sessions.py": SESSIONS,
    "src/basket.py": "size = 1\n",
    "setup.py": 'setup(name="shop", install_requires=["httpcore"])\n',
}


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", FILES)


def verdict(sync, note, shop):
    return sync.read(note.id, cwd=shop).verdict


@pytest.mark.parametrize(
    ("value", "is_false"), [("30 * 60 * 24", True), ("1800", False), ("from_env()", False)]
)
def test_a_value_is_compared_after_folding(sync, shop, value, is_false):
    note = sync.remember(EXPIRY, cwd=shop)
    write(shop, {"sessions.py": SESSIONS.replace("30 * 60", value)})
    assert (verdict(sync, note, shop) == "false") is is_false


def test_cited_code_that_changed_or_became_a_method_only_asks_for_a_look(sync, shop):
    sync.remember("Activity keeps one signed in", cites=["sessions.py::renew"], cwd=shop)
    as_method = "class Store:\n    def renew(session):\n        return session.touch(1)\n"
    for text in (SESSIONS.replace("touch(1)", "drop()"), as_method):
        write(shop, {"sessions.py": text})
        [checked] = sync.check(cwd=shop).memories
        assert (checked.verdict, checked.changes[0].rule) == ("unchecked", "support-changed")
    write(shop, {"sessions.py": ""})
    [checked] = sync.check(cwd=shop).memories
    assert (checked.verdict, checked.changes[0].rule) == ("false", "citation-gone")


def test_a_member_is_followed_to_another_class(sync, shop):
    holder = "class %s:\n    ESCAPES_HTML = True\n"
    commit(shop, {"a.py": holder % "Codec", "b.py": "class Builder: ...\n"})
    note = sync.remember("Markup is made safe", cites=["a.py::Codec.ESCAPES_HTML"], cwd=shop)
    write(shop, {"a.py": "class Codec: ...\n", "b.py": holder % "Builder"})
    read = sync.read(note.id, cwd=shop)
    assert (read.verdict, read.evidence[0].now) == ("unchecked", "b.py::Builder.ESCAPES_HTML")


def test_a_note_may_outlive_the_file_that_it_cites(sync, shop):
    note = sync.remember("Requests go through `httpcore`", cites=["setup.py"], cwd=shop)
    git(shop, "rm", "setup.py")
    assert verdict(sync, note, shop) == "false"
    write(shop, {"pyproject.toml": '[project]\nname = "shop"\ndependencies = ["httpcore"]\n'})
    assert verdict(sync, note, shop) == "unchecked"


def test_a_path_that_git_now_ignores_is_not_gone(sync, shop):
    note = sync.remember("Baskets are in `src/basket.py`", cwd=shop)
    git(shop, "rm", "src/basket.py")
    assert verdict(sync, note, shop) == "false"
    write(shop, {".gitignore": "src/\n"})
    assert verdict(sync, note, shop) != "false"


def test_a_long_note_is_watched_or_says_that_it_is_not(sync, shop):
    advice, last = "General advice goes here. ", "Baskets are in `src/basket.py`."
    watched = sync.remember(advice * 170 + last, cwd=shop)
    cut = sync.remember(f"{EXPIRY}. " + advice * (MAX_READ // 20) + last, cwd=shop)
    assert (watched.warnings, "20,000 characters" in cut.warnings[0]) == ((), True)
    checked = sync.check(cwd=shop)
    assert checked.inconclusive and cut.id in checked.not_judged[0]
    git(shop, "rm", "src/basket.py")
    assert verdict(sync, watched, shop) == "false"


def test_a_shallow_clone_does_not_pass_an_older_note(cli, shop, tmp_path):
    commit(shop, {"sessions.py": "SESSION_SECONDS = 5\n"})
    git(tmp_path, "clone", "--depth", "1", shop.as_uri(), clone := tmp_path / "ci")
    rows = [{"text": it, "created_at": "2020-01-01"} for it in (EXPIRY, "Be kind in reviews")]
    write(tmp_path, {"notes.jsonl": "\n".join(map(json.dumps, rows))})
    cli("import", tmp_path / "notes.jsonl", cwd=clone)
    [reason] = cli.json("check", cwd=clone, exit_code=2)["not_judged"]
    assert "--unshallow" in reason


def test_a_file_that_can_no_longer_be_read_is_not_judged(sync, shop):
    sync.remember(EXPIRY, cwd=shop)
    (shop / "sessions.py").write_bytes(b"\0")
    checked = sync.check(cwd=shop)
    assert checked.inconclusive and "sessions.py is binary" in checked.not_judged[0]


def test_no_reason_has_a_secret(cli, shop):
    write(shop, {"db.py": 'DB_PASSWORD = "changeme"\nDB_PORT = 5432\n'})
    cli("remember", "`DB_PASSWORD` is `changeme`, and `DB_PORT` is 5432", cwd=shop)
    write(shop, {"db.py": 'DB_PASSWORD = "Xk29vLq8wPz3"\nDB_PORT = 6543\n'})
    for options in ((), ("--json",), ("--format", "sarif")):
        said = cli("check", *options, cwd=shop).stdout
        assert "DB_P" in said and "Xk29" not in said


def test_a_path_cannot_forge_a_line(cli, shop):
    commit(shop, {"a\n::error::forged.py": "WAIT_LIMIT = 3\n"})
    said = cli("remember", "`WAIT_LIMIT` is 3", cwd=shop).stdout
    write(shop, {"a\n::error::forged.py": "WAIT_LIMIT = 4\n"})
    for options in ((), ("--format", "github")):
        said += (checked := cli("check", *options, cwd=shop)).stdout
        assert checked.exit_code == 1
    assert [it for it in said.splitlines() if it.lstrip().startswith("::error::forged")] == []


def as_stored_by_release(sync, note, anchors):
    """Put a note's baseline in the form of the releases before claims and quotes."""

    def rewrite(tx):
        [baseline] = tx.records.get(BASELINES, note.id)
        old = evolve(baseline, anchoring=Anchoring(anchors, {"session": 0.8}), quotes=None)
        put_baselines(tx, tx.notes.get(note.id), [old])
        return Success(None)

    begin(sync, lambda env: env.store.write(rewrite)).wait().unwrap()


def stored_anchors(sync, note):
    read = begin(sync, lambda env: env.store.read(lambda tx: tx.records.get(BASELINES, note.id)))
    return read.wait().unwrap()[0].anchoring.anchors


@pytest.mark.parametrize("was_committed", [True, False])
def test_a_baseline_of_an_earlier_release_is_taken_again(sync, shop, was_committed):
    text = SESSIONS.replace("30 * 60", "2700")
    (commit if was_committed else write)(shop, {"sessions.py": text})
    note = sync.remember("`SESSION_SECONDS` is 2700, and `renew` restarts it", cwd=shop)
    place = {"path": "sessions.py", "digest": Source("sessions.py", text.encode()).digest}
    setting = {"name": "SESSION_SECONDS", "line": 1, "code": "SESSION_SECONDS = 2700"}
    function = {"name": "renew", "line": 4, "code": text.split("\n\n\n")[1].strip()}
    anchors = (
        Anchor(kind="value", value="2700", **setting, **place),
        Anchor(kind="passage", **function, **place),
    )
    as_stored_by_release(sync, note, anchors)
    assert verdict(sync, note, shop) == "holds"
    assert "2700" in [it.value for it in stored_anchors(sync, note) if it.claim]
    write(shop, {"sessions.py": text.replace("touch(1)", "drop()").replace("(session)", "()")})
    assert verdict(sync, note, shop) == "unchecked"
    write(shop, {"sessions.py": text.replace("2700", "60")})
    assert "was 2700, is 60" in sync.read(note.id, cwd=shop).warnings[0]


def test_a_long_lived_client_sees_files_as_they_now_are(sync, shop):
    for number in range(3):
        commit(shop, {"tax.py": f"def rate_{number}():\n    return {number}\n"})
        note = sync.remember(f"See `rate_{number}`, and not `rate_9`", cwd=shop)
        assert note.anchors[0] == f"tax.py::rate_{number}"
    assert [it.verdict for it in sync.check(cwd=shop).memories] == ["false", "false", "holds"]
