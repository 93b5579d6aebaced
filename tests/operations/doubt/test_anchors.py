"""Notes that are tied to code by their own words, and doubted by what a change touches."""

import json
import os
import shutil

import pytest

import threadnote
from tests.support.git import commit, git, make_repository, write
from tests.support.mcp import embedded_agent

PAYMENTS = """\
MAX_WAIT = 30
SCHEMES = ("http", "https")


def retry_delays(base=0.5, jitter=False):
    attempts = 3
    return [base * 2**n for n in range(attempts)]


def _cents(amount):
    return round(amount, 2)


def total(items):
    net = sum(items)
    return _cents(net)


class Gateway:
    def charge(self, card, amount):
        log("charging")
        token = self.vault.tokenise(card)
        receipt = self.bank.send(token, amount)
        self.ledger.append(receipt)
        self.metrics.count("charges")
        self.audit.write(receipt)
        self.mailer.queue(receipt)
        self.cache.clear()
        return receipt
"""
FILES = {
    "payments.py": PAYMENTS,
    "src/cart/basket.py": "def add_item(basket, item):\n    basket.append(item)\n",
    "Makefile": "test:\n\tpytest\nlint:\n\truff check\n",
    "package.json": '{\n  "scripts": {\n    "build": "tsc"\n  },\n  "dependencies": {\n'
    '    "pino": "^8.1.0",\n    "lodash": "^4.0.0"\n  }\n}\n',
    "CHANGELOG.md": "retry_delays, add_item and lodash were added.\n",
    ".gitignore": "local*\n",
}
RETRIES = "A failed payment is retried three times"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    return make_repository(tmp_path_factory.mktemp("template"), FILES)


@pytest.fixture
def shop(template, tmp_path):
    return shutil.copytree(template, tmp_path / "shop")


def edit(shop, old, new, path=None):
    [path] = [path] if path else [it for it in FILES if old in FILES[it] and it != "CHANGELOG.md"]
    write(shop, {path: (shop / path).read_text().replace(old, new)})


def short(shop):
    return git(shop, "rev-parse", "HEAD")[:7]


FALSIFIED = [
    (RETRIES, "attempts = 3", "attempts = 5", "`attempts` was 3, is 5, payments.py:6"),
    ("We wait at most 30 seconds (MAX_WAIT)", "= 30", "= 45", "`MAX_WAIT` was 30, is 45"),
    ("Use add_item to fill a basket", "add_item", "add_entry", "; it is now `add_entry`"),
    ("Run `make lint` first", "lint:", "check:", "`lint` is gone from Makefile"),
    ("Build with npm run build", '"build"', '"compile"', "`build` is gone from package.json"),
    ("Deep copies use lodash", "lodash", "ramda", "`lodash` is no longer a dependency"),
    ("We are on pino 8", "^8.1.0", "^9.0.0", "`pino` was ^8.1.0, is ^9.0.0"),
    ("Call `retry_delays(jitter=True)`", ", jitter=False", "", "no longer takes `jitter`"),
    ("`SCHEMES` allows only http and https", '"https")', '"https", "ftp")', "is http, https, ftp"),
    (
        "Gateway has no refund method; see `Gateway.charge`",
        "    def charge",
        "    def refund(self): ...\n    def charge",
        "`Gateway.refund` was absent",
    ),
]


@pytest.mark.parametrize(("text", "old", "new", "evidence"), FALSIFIED)
def test_a_change_to_what_a_note_says_doubts_it(sync, shop, text, old, new, evidence):
    note = sync.remember(text, cwd=shop)
    assert note.anchors
    assert sync.read(note.id, cwd=shop).doubt == 0
    edit(shop, old, new)
    commit(shop)
    culprit = short(shop)
    commit(shop, {"other.py": "x = 1\n"})
    read = sync.read(note.id, cwd=shop)
    assert (read.doubt >= 0.5, read.evidence_state) == (True, "none")
    assert evidence in read.warnings[0]
    assert read.warnings[0].endswith(f"(since {culprit})")


@pytest.mark.parametrize(
    ("text", "cite", "old", "new"),
    [
        (RETRIES, "payments.py::retry_delays", "base=0.5", "base: float = 0.5"),
        ("Totals are rounded to cents", "payments.py::total", "net", "subtotal"),
        (
            "Cards are tokenised by the vault",
            "payments.py::Gateway.charge",
            "self.cache.clear()",
            "pass",
        ),
        ("Logging goes through pino", "package.json", "^4.0.0", "^5.0.0"),
        ("Logging goes through pino", "package.json", "^8.1.0", "^8.2.0"),
        ("The basket code is in src/cart", "src/cart", "add_item", "put"),
    ],
)
def test_a_change_that_does_not_touch_it_counts_for_little(sync, shop, text, cite, old, new):
    note = sync.remember(text, cites=[cite], cwd=shop)
    edit(shop, old, new)
    read = sync.read(note.id, cwd=shop)
    assert read.verdict in ("holds", "unchecked")
    assert sync.check(min_doubt=0.5, cwd=shop).ok


def test_a_changed_callee_asks_for_a_look(sync, shop):
    note = sync.remember("Totals are rounded to cents", cites=["payments.py::total"], cwd=shop)
    edit(shop, "amount, 2", "amount, 3")
    read = sync.read(note.id, cwd=shop)
    assert (read.evidence_state, read.verdict) == ("fresh", "unchecked")


def test_a_renamed_symbol_names_its_successor_and_confirming_follows_it(sync, shop):
    note = sync.remember("Backoff doubles", cites=["payments.py::retry_delays"], cwd=shop)
    edit(shop, "retry_delays", "pauses")
    assert sync.read(note.id, cwd=shop).evidence[0].now == "payments.py::pauses"
    assert [it.cite for it in sync.confirm(note.id, cwd=shop).evidence] == ["payments.py::pauses"]


def test_a_moved_file_is_named(sync, shop):
    note = sync.remember("Baskets live in src/cart/basket.py", cwd=shop)
    git(shop, "mv", "src/cart", "src/shopping")
    assert "src/shopping/basket.py" in sync.read(note.id, cwd=shop).warnings[0]


def test_the_writer_is_warned_of_what_does_not_exist(sync, shop):
    write(shop, {"local.py": "x = 1\n"})
    text = "PostgreSQL and Node.js: see src/gone.py, local.py and load_conf() or add_item"
    assert sync.remember(text, cwd=shop).warnings == tuple(
        f"`{name}` does not exist in this repository" for name in ("src/gone.py", "load_conf")
    )


@pytest.mark.parametrize("options", [{"cites": []}, {"all_projects": True}, {"kind": "handoff"}])
def test_some_notes_are_not_anchored(sync, shop, options):
    note = sync.remember(RETRIES, cwd=shop, **options)
    edit(shop, "attempts = 3", "attempts = 5")
    assert (note.anchors, sync.read(note.id, cwd=shop).doubt) == ((), 0)
    assert sync.check(cwd=shop).memories == ()


def test_uncommitted_code_is_anchored_and_found_by_about(sync, shop):
    write(shop, {"tax.py": "VAT_RATE = 19\n"})
    note = sync.remember("VAT_RATE is 19", cwd=shop)
    assert [hit.id for hit in sync.recall(about="tax.py", cwd=shop).results] == [note.id]
    write(shop, {"tax.py": "VAT_RATE = 21\n"})
    assert sync.read(note.id).doubt >= 0.5


def commit_at(shop, date, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setitem(os.environ, "GIT_COMMITTER_DATE", date)
        commit(shop)


def test_old_and_imported_notes_are_anchored_at_their_date(sync, tmp_path, monkeypatch):
    git(shop := tmp_path, "init")
    write(shop, FILES)
    commit_at(shop, "2024-01-01T00:00:00Z", monkeypatch)
    edit(shop, "attempts = 3", "attempts = 5")
    commit_at(shop, "2025-01-01T00:00:00Z", monkeypatch)
    project = sync.remember("Hello", cwd=shop).project
    old = sync.remember(RETRIES, project=project, created_at="2024-06-01")
    row = {"text": "Payments get 3 attempts", "created_at": "2024-06-01", "external_id": "a"}
    write(shop, {"local.jsonl": json.dumps(row)})
    sync.import_(shop / "local.jsonl", cwd=shop)
    assert sync.read(old.id, cwd=shop).doubt >= 0.5
    assert sync.check(min_doubt=0.5, cwd=shop).doubtful == 2


def test_check_groups_notes_by_change_and_exits_by_doubt(cli, shop):
    for text in (RETRIES, "Payments get 3 attempts", "Run `make test`"):
        cli("remember", text, cwd=shop)
    edit(shop, "attempts = 3", "attempts = 5")
    checked = cli("check", cwd=shop)
    assert (checked.exit_code, checked.stdout.count("+attempts = 5")) == (1, 1)
    assert "2 doubted" in checked.stdout
    assert len(cli.json("check", "--min-doubt", 0.5, cwd=shop, exit_code=1)["memories"]) == 2


def test_since_gives_only_what_a_branch_made_doubtful(cli, shop):
    for text in (RETRIES, "Run `make lint` first"):
        cli("remember", text, cwd=shop)
    edit(shop, "attempts = 3", "attempts = 5")
    commit(shop)
    git(shop, "switch", "-c", "work")
    assert cli("check", "--since", "main", cwd=shop).exit_code == 0
    edit(shop, "lint:", "check:")
    found = cli("check", "--since", "main", "--format", "github", cwd=shop)
    [line] = [it for it in found.stdout.splitlines() if it.startswith("::")]
    assert (found.exit_code, line.startswith("::warning file=Makefile")) == (1, True)


def test_a_confirmation_holds_only_for_the_code_that_was_shown(sync, shop):
    first, second = (sync.remember(it, cwd=shop).id for it in (RETRIES, "Run `make lint` first"))
    edit(shop, "attempts = 3", "attempts = 5")
    edit(shop, "lint:", "check:")
    seen = [note.seen for note in sync.check(cwd=shop).memories]
    edit(shop, "attempts = 5", "attempts = 9", "payments.py")
    for options in ({}, {"seen": seen}):
        with pytest.raises(threadnote.ThreadnoteError, match="was 3, is 9"):
            sync.confirm(second, [first], cwd=shop, **options)
    assert sync.check(cwd=shop).doubted == 2
    sync.confirm(second, [first], cwd=shop)
    assert sync.check(cwd=shop).doubted == 0
    sync.confirm(first, undo=True, cwd=shop)
    assert sync.read(first, cwd=shop).doubt >= 0.5


@pytest.mark.parametrize("cites", [None, ["payments.py::retry_delays"]])
def test_confirming_on_a_branch_leaves_the_main_line_alone(sync, shop, cites):
    note = sync.remember("retry_delays makes 3 attempts", cites=cites, cwd=shop)
    git(shop, "switch", "-c", "work")
    edit(shop, "attempts = 3", "attempts = 5")
    commit(shop)
    sync.confirm(note.id, cwd=shop)
    for branch in ("main", "work"):
        git(shop, "switch", branch)
        assert (sync.read(note.id, cwd=shop).doubt, sync.check(cwd=shop).ok) == (0, True)


def test_a_topic_replaced_on_a_branch_waits_for_its_merge(sync, shop):
    old, new = "Mail goes through Postmark", "Sendgrid delivers it now"
    note = sync.remember(old, topic="mail", cwd=shop)
    git(shop, "switch", "-c", "work")
    assert sync.remember(new, topic="mail", cwd=shop).displaced == old

    def texts():
        hits = sync.recall("postmark sendgrid", threshold=0, cwd=shop).results
        listed = sync.list(cwd=shop).memories
        return {sync.read(note.id, cwd=shop).text, *(it.excerpt for it in (*hits, *listed))}

    assert texts() == {new}
    git(shop, "switch", "main")
    assert texts() == {old}
    assert sync.recall("postmark", cwd=shop).results[0].id == note.id
    git(shop, "switch", "work")
    commit(shop, {"mail.py": "x = 1\n"})
    git(shop, "switch", "main")
    assert texts() == {old}
    git(shop, "merge", "work")
    assert texts() == {new}


def test_a_seeded_section_follows_its_file(cli, shop):
    readme = "# Shop\nIntro.\n## Deploys\nDeploys go through helm.\n## Tax\nTax is added last.\n"
    commit(shop, {"README.md": readme})
    cli("init-manifest", cwd=shop)
    cli("seed", cwd=shop)
    write(shop, {"README.md": readme.replace("helm", "argo")})
    deploys, tax = (
        cli.json("recall", it, cwd=shop)["results"][0] for it in ("deploys", "tax added")
    )
    assert (deploys["doubt"] >= 0.5, tax["doubt"]) == (True, 0)
    assert "threadnote seed" in deploys["warnings"][0]
    cli("seed", cwd=shop)
    assert cli.json("recall", "deploys", cwd=shop)["results"][0]["doubt"] == 0


async def test_an_agent_settles_many_notes_in_one_call(tn, shop):
    texts = (RETRIES, "Payments get 3 attempts", "Run `make lint` first")
    ids = [(await tn.remember(text, cwd=shop)).unwrap().id for text in texts]
    edit(shop, "attempts = 3", "attempts = 5")
    edit(shop, "lint:", "check:")
    notes = [
        {"uri": ids[0], "verdict": "still_true"},
        {"uri": ids[1], "verdict": "corrected", "text": "Payments get 5 attempts"},
        {"uri": ids[2], "verdict": "retired"},
        {"uri": "tn_0000000000000000", "verdict": "retired"},
    ]
    async with embedded_agent(tn, cwd=shop) as agent:
        reply = await agent.call("settle_context", notes=notes)
    assert [row["settled"] for row in reply["notes"]] == [True, True, True, False]
    checked = (await tn.check(cwd=shop)).unwrap()
    assert (len(checked.memories), checked.doubted) == (2, 0)


def test_forget_erases_the_code_that_anchors_kept(sync, home, shop):
    sync.forget(sync.remember("Cards are charged in `Gateway.charge`", cwd=shop).id)
    assert b"tokenise" not in b"".join(it.read_bytes() for it in home.rglob("*") if it.is_file())


def test_no_anchor_keeps_a_secret_or_a_private_file(sync, home, shop):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    write(
        shop,
        {
            "auth.py": f'API_TOKEN = "{token}"\n',
            ".env": "DB_WORD=okapi\n",
            "local.py": "MY_PIN = 4711\n",
        },
    )
    sync.remember("API_TOKEN, DB_WORD in .env, and MY_PIN are set by hand", cwd=shop)
    stored = b"".join(it.read_bytes() for it in home.rglob("*") if it.is_file())
    assert [it for it in (token, "okapi", "4711") if it.encode() in stored] == []


CITABLE = [
    (
        "a.toml",
        '[project]\nname = "a"\nrequires-python = ">=3.9"\n',
        "project.requires-python",
        "3.9",
        '"a"',
    ),
    (
        "a.json",
        '{\n\t"scripts": {"lint:fix": "x", // why\n "b": "y"}\n}',
        "scripts.lint:fix",
        '"x"',
        '"y"',
    ),
    ("a.yml", "jobs:\n  test:\n    os: [linux]\n  lint: {os: mac}\n", "jobs.test", "linux", "mac"),
    ("a.md", "# A\n## Set up\nRun it.\n## Use\nCall.\n", "set-up", "Run", "Call"),
    (
        "a.js",
        "Reply.prototype.send = function () { return 1 }\nlet b = 2",
        "Reply.prototype.send",
        "1",
        "2",
    ),
    ("b.js", "module.exports = function override () { return 1 }\nlet b = 2", "override", "1", "2"),
    ("a.py", "def outer():\n    def hook():\n        return 1\n    return 2\n", "hook", "1", "2"),
    (
        "b.py",
        'type Money = int\ndef f[T](d: T):\n    return f"{d["a"]}" * 1\nB = 2\n',
        "f",
        "1",
        "2",
    ),
    ("a.go", "package a\n\n//go:embed one.txt\nvar Page string\n\nvar B = 2\n", "Page", "one", "2"),
    ("a.php", "<?php\nclass A { function f() { return 1; } const B = 2; }", "A::f", "1", "2"),
    ("a.rb", "class A\n  def paid?\n    1\n  end\n  B = 2\nend\n", "A#paid?", "1", "2"),
    ("a.cs", "namespace N; class A { int F() => 1; int B = 2; }", "A.F", "1", "2"),
    ("a.kt", "class A {\n  fun f() = 1\n  val b = 2\n}\n", "A.f", "1", "2"),
    ("a.swift", "extension A {\n  func f() -> Int { 1 }\n}\nlet b = 2\n", "A.f", "1", "2"),
    ("a.c", "static int f(void) { return 1; }\nint b = 2;\n", "f", "1", "2"),
    ("a.cpp", "namespace n { class A { A() {} int a = 1; }; int b = 2; }", "A", "1", "2"),
]


@pytest.mark.parametrize(("path", "text", "symbol", "inside", "outside"), CITABLE)
def test_what_can_be_cited(sync, shop, path, text, symbol, inside, outside):
    write(shop, {path: text})
    note = sync.remember("It is so", cites=[f"{path}::{symbol}"], cwd=shop)
    for part, state in ((outside, "fresh"), (inside, "stale")):
        write(shop, {path: text.replace(part, '"7"' if '"' in part else "7")})
        assert sync.read(note.id, cwd=shop).evidence_state == state


def test_a_cited_folder_is_its_list_of_files(sync, shop):
    note = sync.remember("One module for each part", cites=["src/cart/"], cwd=shop)
    write(shop, {"src/cart/tax.py": ""})
    assert "+src/cart/tax.py" in sync.read(note.id, cwd=shop).evidence[0].diff
    shutil.rmtree(shop / "src/cart")
    read = sync.read(note.id, cwd=shop)
    assert (read.evidence_state, read.doubt >= 0.5) == ("missing", True)


def test_as_many_notes_as_can_be_confirmed_can_be_given_as_seen(sync, shop):
    note = sync.remember(RETRIES, cwd=shop).id
    seen = [sync.read(note, cwd=shop).seen] * 201
    assert sync.confirm(note, others=[note] * 200, seen=seen, cwd=shop).id == note
