"""Notes that cite code, in real repositories."""

import json
import os
import shutil
import sys

import pytest

import threadnote
from tests.support.git import commit, git, make_repository, write
from tests.support.mcp import embedded_agent
from threadnote.effects import sources
from threadnote.operations.doubt import about as about_code
from threadnote.operations.doubt import evidence

CART = """\
RATE = 0.2


def total(items):
    net = sum(items)
    tax = net * RATE
    return round(net + tax, 2)


def main():
    print("cart")
"""
EDITED = CART.replace(", 2)", ", 3)")
TOTAL = "src/cart.py::total"
TEXT = "Totals are rounded to cents"
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    files = {"src/cart.py": CART, "src/tool.py": 'def main():\n    print("cart")\n'}
    return make_repository(tmp_path_factory.mktemp("template"), {**files, ".gitignore": "local*\n"})


@pytest.fixture
def shop(template, tmp_path):
    return shutil.copytree(template, tmp_path / "shop")


@pytest.fixture
def note(sync, shop):
    return sync.remember(TEXT, cites=[TOTAL], cwd=shop)


def evidence_of(sync, note, cwd=None):
    [found] = sync.read(note.id, cwd=cwd).evidence
    return found


def states(sync, cwd):
    return [each.evidence_state for each in sync.check(cwd=cwd).memories]


def stored_bytes(home):
    return b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file())


def test_a_note_goes_stale_and_reverting_makes_it_fresh(sync, shop, note):
    fresh = sync.recall(TEXT, cwd=shop)
    assert (fresh.confidence.level, fresh.results[0].evidence_state) == ("high", "fresh")
    write(shop, {"src/cart.py": EDITED})
    stale = sync.recall(TEXT, cwd=shop)
    assert stale.confidence.level != "high"
    assert stale.results[0].evidence_state == "stale"
    [warning] = stale.results[0].warnings
    assert warning.startswith(f"{TOTAL} has changed: `return round(net + tax, 2)` is no longer")
    assert warning.endswith(f"tax, 3)` (changed since {git(shop, 'rev-parse', 'HEAD')[:7]})")
    assert stale.results[0].verdict == "unchecked"
    assert stale.results[0].score < fresh.results[0].score
    write(shop, {"src/cart.py": f"# Carts.\n{CART}"})
    assert sync.recall(TEXT, cwd=shop).results[0].evidence_state == "fresh"


def test_doubtful_notes_rank_below_their_equals(sync, shop):
    for topic, cite in {"a": "src/cart.py::RATE", "b": TOTAL, "c": "src/tool.py"}.items():
        sync.remember(TEXT, topic=topic, cites=[cite], cwd=shop)
    write(shop, {"src/cart.py": EDITED})
    (shop / "src/tool.py").unlink()
    hits = sync.recall("rounded totals", cwd=shop, threshold=0).results
    assert [hit.evidence_state for hit in hits] == ["fresh", "stale", "missing"]


def test_check_shows_the_diff_and_confirm_accepts_it(cli, shop):
    note = cli.json("remember", TEXT, "--cite", "cart.py::total", cwd=shop / "src")
    cli("remember", "No citation", cwd=shop)
    assert cli("check", cwd=shop).stdout.splitlines() == [
        *(f"0.00 {note['id']} {TEXT}", f"  fresh: {TOTAL}", ""),
        "Checked 1 note in shop: 0 doubted, 1 fresh.",
    ]
    write(shop, {"src/cart.py": EDITED})
    failed = cli("check", cwd=shop)
    assert failed.exit_code == 1
    assert "-    return round(net + tax, 2)\n    +    return round(net + tax, 3)" in failed.stdout
    assert f"stale: {TOTAL} has changed" in cli("read", note["id"]).stdout
    assert cli.json("confirm", note["id"], cwd=shop)["changed"]
    assert not cli.json("confirm", note["id"], cwd=shop)["changed"]
    assert cli("check", cwd=shop).exit_code == 0
    cli("restore", note["id"], "--version", 1)
    assert cli("check", cwd=shop).exit_code == 1
    cli("archive", note["id"])
    assert cli("check", cwd=shop).exit_code == 0


def test_confirm_moves_a_range_with_its_code(sync, shop):
    note = sync.remember(TEXT, cites=["src/cart.py:5-7"], cwd=shop)
    write(shop, {"src/cart.py": "import math\n" + CART.replace("net * RATE", "RATE * net")})
    assert [each.cite for each in sync.confirm(note.id).evidence] == ["src/cart.py:6-8"]
    assert states(sync, shop) == ["fresh"]


def test_what_is_gone_is_not_confirmed_unless_dropped(sync, shop):
    note = sync.remember(TEXT, cites=[TOTAL, "src/tool.py"], cwd=shop)
    (shop / "src/tool.py").unlink()
    with pytest.raises(threadnote.ThreadnoteError, match=r"src/tool\.py is gone"):
        sync.confirm(note.id)
    confirmed = sync.confirm(note.id, drop_missing=True)
    assert (confirmed.dropped, confirmed.evidence_state) == (("src/tool.py",), "fresh")


def test_a_file_that_does_not_parse_is_stale_and_cannot_be_confirmed(sync, shop, note):
    write(shop, {"src/cart.py": CART + "def ("})
    found = evidence_of(sync, note)
    assert found.state == "stale"
    assert "does not parse (line 12" in found.detail
    with pytest.raises(threadnote.ThreadnoteError, match="does not parse"):
        sync.confirm(note.id)


def test_what_repeating_and_replacing_keep(sync, shop, note):
    commit(shop, {"other.txt": "x"})
    assert sync.remember(TEXT, cites=[TOTAL], cwd=shop).version == 1
    write(shop, {"src/cart.py": EDITED})
    sync.remember(TEXT, cwd=shop)
    sync.remember("Rounded to mils", replace=note.id)
    assert states(sync, shop) == ["stale"]
    again = sync.remember("Rounded to mils", cites=["src/tool.py", TOTAL], cwd=shop)
    assert (again.status, again.cites) == ("duplicate", (TOTAL, "src/tool.py"))
    assert states(sync, shop) == ["fresh"]
    assert sync.remember("Rounded", replace=note.id, cites=[]).cites == ()
    assert states(sync, shop) == []


@pytest.mark.parametrize(
    ("cite", "reason"),
    [
        ("src/none.py", "does not exist"),
        ("src:3", "is a folder"),
        ("", "must name a file"),
        ("a\nb", "must name a file"),
        ("x" * 300, "cannot be read"),
        ("src/cart.py::totl", "did you mean total"),
        ("src/cart.py::", "must give a name"),
        ("src/cart.py::a\nb", "on one line"),
        ("src/cart.py:5-99", "ends at line 11"),
        ("src/cart.py:7-5", "the lower first"),
        ("src/cart.py:0", "from 1 up"),
        ("src/cart.py:2-3", "is blank"),
        (".gitignore::x", "you can still cite lines"),
        (".git/config", "git's own"),
        ("../outside.py", "leads out"),
        ("link.py", "leads out"),
        ("up/outside.py", "leads out"),
        ("test:../outside.py::test_a", "leads out"),
        ("pipe", "is not a file"),
        ("image.png:1", "binary"),
        ("huge.bin", "over 32 MiB"),
        (".env:1", "may hold secrets"),
    ],
)
def test_a_bad_citation_is_refused_and_nothing_is_stored(sync, shop, cite, reason):
    write(shop, {"../outside.py": "x = 1\n", "image.png": "\0\1", ".env": "A=1\n", "huge.bin": ""})
    os.truncate(shop / "huge.bin", 33 << 20)
    (shop / "link.py").symlink_to("../outside.py")
    (shop / "up").symlink_to("..")
    os.mkfifo(shop / "pipe")
    with pytest.raises(threadnote.ThreadnoteError, match=reason):
        sync.remember(TEXT, cites=[TOTAL, cite], cwd=shop)
    assert sync.list(all_projects=True).total == 0


def test_citing_needs_a_repository(sync, tmp_path):
    with pytest.raises(threadnote.ThreadnoteError, match="needs a git repository"):
        sync.remember(TEXT, cites=["a.py"], cwd=tmp_path)


def test_paths_run_from_the_folder_or_the_root_and_are_stored_portably(sync, shop):
    cites = ["cart.py:1", "src/cart.py:4", str(shop / "src/tool.py"), "../.gitignore"]
    note = sync.remember(TEXT, cites=cites, cwd=shop / "src")
    assert note.cites == ("src/cart.py:1", "src/cart.py:4", "src/tool.py", ".gitignore")
    assert str(shop) not in repr(sync.read(note.id).cites)


def test_a_repository_without_commits(sync, tmp_path):
    write(tmp_path, {"new/a.py": CART})
    git(tmp_path / "new", "init")
    note = sync.remember(TEXT, cites=["a.py::total"], cwd=tmp_path / "new")
    (tmp_path / "new/a.py").rename(tmp_path / "new/b.py")
    assert evidence_of(sync, note).now == "b.py::total"


def test_whole_files_ignore_line_endings_but_binary_ones_do_not(sync, shop):
    (shop / "a.bin").write_bytes(b"\0\n")
    note = sync.remember(TEXT, cites=["src/cart.py", "a.bin"], cwd=shop)
    (shop / "src/cart.py").write_bytes(CART.replace("\n", "\r\n").encode())
    (shop / "a.bin").write_bytes(b"\0\r\n")
    assert [(it.state, it.diff) for it in sync.read(note.id).evidence] == [
        ("fresh", None),
        ("stale", None),
    ]


def test_two_saves_in_one_tick_of_the_file_systems_clock(sync, shop, monkeypatch):
    monkeypatch.setattr(sources, "version_of", lambda found: (found.st_size,))
    note = sync.remember(TEXT, cites=[TOTAL], cwd=shop)
    write(shop, {"src/cart.py": EDITED})
    assert evidence_of(sync, note).state == "stale"


def test_a_settled_file_is_not_read_again_until_it_changes(sync, shop, monkeypatch):
    monkeypatch.setattr(sources, "TICK_NS", -(10**12))
    note = sync.remember(TEXT, cites=[TOTAL], cwd=shop)
    with monkeypatch.context() as patch:
        patch.delattr(sources, "_load")
        assert evidence_of(sync, note, shop).state == "fresh"
    write(shop, {"src/cart.py": EDITED + "\n"})
    assert evidence_of(sync, note, shop).state == "stale"


def test_a_file_that_becomes_a_link_to_elsewhere_is_not_read(sync, shop):
    note = sync.remember(TEXT, cites=["src/tool.py"], cwd=shop)
    write(shop, {"../private.py": "private words"})
    (shop / "src/tool.py").unlink()
    (shop / "src/tool.py").symlink_to(shop.parent / "private.py")
    found = evidence_of(sync, note)
    assert found.state == "missing"
    assert "private words" not in found.diff


@pytest.mark.parametrize("how", ["unstaged", "staged", "committed", "twice"])
def test_a_renamed_file_is_followed_and_then_its_edits(sync, shop, how):
    note = sync.remember(TEXT, cites=[TOTAL, "src/cart.py:5-7", "src/cart.py"], cwd=shop)
    old = "src/cart.py"
    if how == "twice":
        git(shop, "mv", old, old := "src/between.py")
        commit(shop)
    (shop / old).rename(shop / "new cärt.py")
    if how != "unstaged":
        git(shop, "add", "--all")
    if how in ("committed", "twice"):
        commit(shop)
    moved = ["new cärt.py::total", "new cärt.py:5-7", "new cärt.py"]
    for state in ("fresh", "stale"):
        found = sync.read(note.id).evidence
        assert [(each.state, each.now) for each in found] == [(state, each) for each in moved]
        assert sync.recall(about="new cärt.py", cwd=shop).results[0].cites == tuple(moved)
        write(shop, {"new cärt.py": EDITED})
    assert [each.cite for each in sync.confirm(note.id).evidence] == moved


def test_a_symbol_is_followed_to_another_file(sync, shop, note):
    write(shop, {"src/cart.py": "from sums import total\n"})
    assert evidence_of(sync, note).state == "missing"
    for text, state in ((CART, "fresh"), (EDITED, "stale")):
        write(shop, {"src/sums.py": text})
        found = evidence_of(sync, note)
        assert (found.state, found.now) == (state, "src/sums.py::total")
    write(shop, {"src/sums.py": "def total():\n    return 'something else'\n"})
    assert evidence_of(sync, note).state == "missing"


def test_a_namesake_that_was_always_there_is_not_where_a_symbol_went(sync, shop):
    note = sync.remember(TEXT, cites=["src/cart.py::main"], cwd=shop)
    write(shop, {"src/cart.py": "RATE = 1\n"})
    assert evidence_of(sync, note).state == "missing"


async def test_a_slow_search_is_rested_by_recall_but_not_by_check(tn, shop, monkeypatch):
    monkeypatch.setattr(evidence, "_SLOW_SECONDS", -1)
    await tn.remember(TEXT, cites=[TOTAL], cwd=shop)

    async def recalled():
        return (await tn.recall(TEXT, cwd=shop)).unwrap().results[0].evidence_state

    write(shop, {"src/cart.py": ""})
    assert await recalled() == "missing"
    write(shop, {"src/sums.py": CART})
    assert await recalled() == "missing"
    assert (await tn.check(cwd=shop)).unwrap().ok
    assert await recalled() == "fresh"


def test_a_note_is_checked_where_it_was_cited_from_anywhere(sync, home, shop, note, tmp_path):
    other = make_repository(tmp_path / "other", {"src/cart.py": "x = 1\n"})
    with threadnote.open_sync(home) as later:
        for state, text in (("fresh", CART), ("stale", EDITED)):
            write(shop, {"src/cart.py": text})
            for cwd in (None, tmp_path, other):
                assert (
                    later.recall(TEXT, project="shop", cwd=cwd).results[0].evidence_state == state
                )
        assert later.check(cwd=other).memories == ()
        assert not later.check(cwd=other, all_projects=True).ok
        shutil.rmtree(shop)
        [hit] = later.recall(TEXT, project="shop", cwd=other).results
        assert hit.evidence_state == "none"
        assert "was not checked" in hit.warnings[0]


def test_each_worktree_answers_for_itself(sync, shop, note, tmp_path):
    git(shop, "worktree", "add", tree := tmp_path / "feature")
    write(tree, {"src/cart.py": EDITED})
    there = sync.remember("Rounded to mils", cites=[TOTAL], cwd=tree)
    for cwd, expected in ((shop, "fresh stale"), (tree, "stale fresh"), (None, "fresh fresh")):
        assert [evidence_of(sync, each, cwd).state for each in (note, there)] == expected.split()
    git(shop, "worktree", "remove", "--force", tree)
    assert evidence_of(sync, there).state == "stale"


def test_an_ignored_file_is_missing_only_where_it_was_cited(sync, shop, tmp_path):
    write(shop, {"local.cfg": "x"})
    sync.remember(TEXT, cites=["local.cfg"], cwd=shop)
    git(shop, "worktree", "add", tree := tmp_path / "feature")
    (shop / "local.cfg").unlink()
    assert (states(sync, shop), states(sync, tree)) == (["missing"], ["none"])


def test_a_moved_repository_is_known_by_its_commits(sync, shop, note, tmp_path):
    moved = shop.rename(tmp_path / "moved")
    assert states(sync, moved) == ["fresh"]


def test_check_takes_in_other_projects_notes_that_cite_this_repository(sync, shop):
    sync.remember(TEXT, project="billing", cites=[TOTAL], cwd=shop)
    sync.remember(TEXT, all_projects=True, cites=["src/tool.py"], cwd=shop)
    assert states(sync, shop) == ["fresh", "fresh"]
    assert len(sync.check(project="billing").memories) == 1
    assert len(sync.check(about="src/tool.py", cwd=shop).memories) == 1


def test_recall_about_a_file_reads_no_notes_about_other_code(sync, shop, note, monkeypatch):
    tool = sync.remember("The tool prints", cites=["src/tool.py"], cwd=shop)
    weighed, bears_on = [], about_code._matches
    monkeypatch.setattr(
        about_code, "_matches", lambda *it: weighed.append(it[-1].id) or bears_on(*it)
    )
    assert [hit.id for hit in sync.recall(about="src/tool.py", cwd=shop).results] == [tool.id]
    assert weighed == [tool.id]


def test_recall_about_a_symbol_s_new_file(sync, shop):
    write(shop, {"a.py": "class A:\n    def moved(self):\n        return 41 + 1\n"})
    note = sync.remember("It answers", cites=["a.py::A.moved"], cwd=shop)
    write(shop, {"b.py": (shop / "a.py").read_text(), "a.py": "x = 1\n"})
    assert [hit.id for hit in sync.recall(about="b.py", cwd=shop).results] == [note.id]


def test_recall_about_a_file_folder_or_symbol(sync, shop, note, tmp_path):
    tool = sync.remember("The tool prints", cites=["src/tool.py::main"], cwd=shop)
    other = make_repository(tmp_path / "other", {"src/cart.py": "x = 1\n"})
    sync.remember("Another cart", all_projects=True, cites=["src/cart.py"], cwd=other)

    def about(path, query="", cwd=shop):
        return {hit.id for hit in sync.recall(query, about=str(path), cwd=cwd).results}

    assert about("src/cart.py") == about("cart.py", cwd=shop / "src") == about(TOTAL) == {note.id}
    assert about(shop / "src/cart.py", cwd=None) == {note.id}
    assert len(sync.recall(about="src/tool.py", project="shop", cwd=other).results) == 1
    assert about("src/") == about(".") == {note.id, tool.id}
    assert about("src", "what prints") == {tool.id}
    assert about("src/car") == about("src/cart.py::main") == set()
    with pytest.raises(threadnote.ThreadnoteError, match="leads out"):
        about("../x")


def test_kept_code_and_diffs_are_redacted_and_forgotten(sync, home, shop):
    write(shop, {"a.py": f'def zebra_stripes():\n    return "{TOKEN}"\n'})
    note = sync.remember(TEXT, cites=["a.py"], cwd=shop)
    write(shop, {"a.py": f'def zebra_stripes(x):\n    return x, "{TOKEN}"\n'})
    assert note.redacted
    diff = evidence_of(sync, note).diff
    assert "+def zebra_stripes(x)" in diff
    assert TOKEN not in diff
    assert b"zebra_stripes" in stored_bytes(home)
    assert TOKEN.encode() not in stored_bytes(home)
    sync.forget(note.id)
    assert b"zebra_stripes" not in stored_bytes(home)


def test_lines_from_inside_a_key_are_not_kept(sync, home, shop):
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
    key = "-----{0} PRIVATE KEY-----\n"
    write(shop, {"a.txt": key.format("BEGIN") + f"{body}\n" * 3 + key.format("END")})
    sync.remember(TEXT, cites=["a.txt:2-3"], cwd=shop)
    assert body.encode() not in stored_bytes(home)


@pytest.mark.parametrize("name", [".env", "local.cfg"])
def test_secret_and_ignored_files_are_watched_but_never_quoted(sync, home, shop, name):
    commit(shop, {name: "opensesame\n"})
    note = sync.remember(TEXT, cites=[name], cwd=shop)
    write(shop, {name: "abracadabra\n"})
    found = evidence_of(sync, note)
    assert (found.state, found.diff) == ("stale", None)
    assert b"opensesame" not in stored_bytes(home)


def test_long_code_is_not_kept_and_its_diff_comes_from_git(sync, shop):
    long = "".join(f"line {n}\n" for n in range(2000))
    commit(shop, {"long.txt": long})
    note = sync.remember(TEXT, cites=["long.txt"], cwd=shop)
    assert sync.read(note.id).cites[0].code is None
    write(shop, {"long.txt": long.replace("line 999\n", "new\n")})
    assert "@@ line 998 @@\n line 997\n line 998\n-line 999\n+new" in evidence_of(sync, note).diff


@pytest.mark.parametrize("format", ["jsonl", "markdown", "threadnote"])
@pytest.mark.parametrize("cites", [[TOTAL], [TOTAL, "src/cart.py:5-7", "src/tool.py"]])
def test_citations_survive_export_to_a_teammates_clone(sync, shop, tmp_path, format, cites):
    note = sync.remember(TEXT, cites=cites, cwd=shop)
    sync.export(out := tmp_path / "out.jsonl", format=format)
    git(tmp_path, "clone", shop, clone := tmp_path / "theirs")
    with threadnote.open_sync(tmp_path / "their-home") as theirs:
        assert theirs.import_(out).imported == 1
        assert theirs.read(note.id).cites == sync.read(note.id).cites
        assert states(theirs, None) == ["none"]
        assert states(theirs, clone) == ["fresh"]
        write(clone, {"src/cart.py": EDITED})
        assert states(theirs, clone) == ["stale"]


def test_imported_rows_may_cite_in_plain_words(sync, shop, tmp_path):
    cites = [[TOTAL], "./src/cart.py:1", ["src/none.py"], [{"path": "../x", "fingerprint": "0"}]]
    cites += [[{"path": "src/cart.py", "fingerprint": "0", "commit": "--help"}], [7]]
    rows = [json.dumps({"text": f"Row {n}", "cites": each}) for n, each in enumerate(cites)]
    (file := tmp_path / "rows.jsonl").write_text("\n".join(rows))
    imported = sync.import_(file, cwd=shop)
    assert (imported.imported, [each.line for each in imported.errors]) == (2, [3, 4, 5, 6])
    assert states(sync, shop) == ["fresh", "fresh"]
    assert sync.import_(file, cwd=shop).skipped == 2
    assert "needs a git repository" in sync.import_(file).errors[0].message


def test_a_papers_citations_are_not_ours(sync, tmp_path):
    (file := tmp_path / "paper.md").write_text("---\ncites: [knuth84]\n---\nLiterate programs.")
    sync.import_(file)
    note = sync.read(sync.list().memories[0].id)
    assert (note.cites, note.extra) == ((), {"cites": ["knuth84"]})


def test_a_cited_test_is_settled_by_running_it_and_not_by_confirming(cli, shop):
    test = "from cart import total\n\ndef test_cents():\n    assert total([0.111]) == 0.13\n"
    commit(shop, {"src/test_cart.py": test})
    refused = cli("remember", TEXT, "--cite", "test:src/test_cart.py::test_none", cwd=shop)
    assert refused.exit_code != 0
    note = cli.json("remember", TEXT, "--cite", "test:test_cart.py::test_cents", cwd=shop / "src")
    assert note["cites"] == ["test:src/test_cart.py::test_cents"]
    assert cli.json("confirm", note["id"], cwd=shop)["evidence_state"] == "stale"
    for text, state, status in ((CART, "verified", 0), (EDITED, "refuted", 1)):
        write(shop, {"src/cart.py": text})
        ran = cli.json("check", "--run", "--python", sys.executable, cwd=shop, exit_code=status)
        assert ran["memories"][0]["evidence_state"] == state
        assert cli.json("recall", TEXT, cwd=shop)["results"][0]["evidence_state"] == state


async def test_an_agent_cites_and_is_told_what_changed(tn, shop):
    async with embedded_agent(tn, cwd=shop) as agent:
        note = await agent.call("remember_context", text=TEXT, cites=TOTAL)
        assert "did you mean" in await agent.error(
            "remember_context", text="x", cites=[TOTAL + "s"]
        )
        write(shop, {"src/cart.py": EDITED})
        assert f"{TOTAL} has changed" in await agent.text("recall_context", about="src/cart.py")
        assert "+    return round(net + tax, 3)" in await agent.text("read_context", uri=note["id"])
