"""lint and export --agents-md, on real repositories."""

import json
import re

import pytest

from tests.support.git import commit, git, make_repository, write

CLAUDE = """\
# Shop

- Run the tests with `make test`.
- Baskets are in `src/basket.py`; see `add_item`.
- Keep functions small, and make sure that they are tested.

| setting | value |
|---|---|
| `MAX_ITEMS` | 50 |

```sh
# Before a commit
make lint
```

```
src/
├── basket.py  # baskets
└── tax.py     # tax
```
"""
FILES = {
    "CLAUDE.md": CLAUDE,
    "Makefile": "test:\n\tpytest\nlint:\n\truff check\n",
    "src/basket.py": "MAX_ITEMS = 50\n\n\ndef add_item(basket, item):\n    basket.append(item)\n",
    "src/tax.py": "RATE = 0.2\n",
}


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", FILES)


def findings(cli, shop, *words):
    result = cli("lint", *words, "--json", cwd=shop)
    found = [it for it in json.loads(result.stdout)["statements"] if it["doubt"] >= 0.5]
    assert result.exit_code == bool(found)
    return {(it["path"], it["line_start"]): it for it in found}


def lines(cli, shop, *words):
    return [line for _, line in findings(cli, shop, *words)]


def test_it_needs_no_home_and_writes_nothing(cli, shop, home):
    assert "No finding in" in cli("lint", cwd=shop).stdout
    assert not home.exists()
    assert git(shop, "status", "--porcelain", "--ignored") == ""


def test_a_finding_reads_like_a_compilers(cli, shop):
    git(shop, "mv", "Makefile", "justfile")
    commit(shop)
    culprit = git(shop, "rev-parse", "HEAD")[:7]
    commit(shop, {"other.py": ""})
    first = cli("lint", cwd=shop).stdout.splitlines()[0]
    reason = "`make test`: `test` is gone from Makefile; there is `just test`"
    assert first == f"CLAUDE.md:3: {reason} (since {culprit})"
    assert lines(cli, shop) == [3, 13]


def test_a_table_row_and_a_line_of_a_tree_are_statements(cli, shop):
    write(shop, {"src/basket.py": FILES["src/basket.py"].replace("50", "80")})
    (shop / "src/tax.py").unlink()
    assert lines(cli, shop) == [9, 19]


def test_a_statement_that_was_edited_later_is_judged_from_then(cli, shop):
    commit(shop, {"src/basket.py": FILES["src/basket.py"].replace("50", "80")})
    commit(shop, {"CLAUDE.md": CLAUDE.replace("| 50 |", "| 80 |")})
    assert lines(cli, shop) == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_fix_previews_and_makes_only_certain_renames(cli, shop, encoding, newline):
    def saved(text):
        return text.replace("\n", newline).encode(encoding)

    (shop / "CLAUDE.md").write_bytes(saved(CLAUDE))
    commit(shop)
    git(shop, "mv", "src/basket.py", "src/cart.py")
    git(shop, "mv", "Makefile", "justfile")
    commit(shop)
    assert "+- Baskets are in `src/cart.py`" in cli("lint", "--fix", cwd=shop).stdout
    assert (shop / "CLAUDE.md").read_bytes() == saved(CLAUDE)
    cli("lint", "--fix", "--apply", cwd=shop)
    assert (shop / "CLAUDE.md").read_bytes() == saved(CLAUDE.replace("src/basket", "src/cart"))


def test_a_comment_silences_one_statement(cli, shop):
    silence = "<!-- threadnote: ignore -->"
    commit(shop, {"CLAUDE.md": CLAUDE.replace("test`.", f"test`. {silence}")})
    git(shop, "rm", "Makefile")
    assert lines(cli, shop) == [13]
    write(shop, {"CLAUDE.md": CLAUDE.replace("```sh", f"{silence}\n```sh")})
    assert lines(cli, shop) == [3]


def test_every_instruction_file_is_found_and_a_linked_one_is_read_once(cli, shop, tmp_path):
    names = ["src/AGENTS.md", "GEMINI.md", ".github/copilot-instructions.md"]
    names += [".cursor/rules/a.mdc", ".claude/skills/a/SKILL.md", "docs/more.md"]
    write(shop, dict.fromkeys([*names, "README.md"], "Hello\n") | {"GEMINI.md": "@docs/more.md"})
    (shop / "AGENTS.md").symlink_to("CLAUDE.md")
    write(tmp_path, {"private.md": "Not the repository's"})
    (shop / "src/CLAUDE.md").symlink_to(tmp_path / "private.md")
    assert sorted(cli.json("lint", cwd=shop)["files"]) == sorted(["CLAUDE.md", *names])
    assert cli.json("lint", "../docs", "../README.md", cwd=shop / "src")["files"] == [
        *("docs/more.md", "README.md")
    ]


def test_without_history_the_present_tree_decides_and_it_says_so(cli, shop, tmp_path):
    write(shop, {"CLAUDE.md": f"{CLAUDE}\n- See `src/gone.py`.\n- Run `make deploy`.\n"})
    assert [it["basis"] for it in findings(cli, shop).values()] == ["uncommitted"] * 2
    commit(shop)
    git(tmp_path, "clone", "--depth=1", shop.as_uri(), "shallow")
    shown = cli("lint", cwd=tmp_path / "shallow").stdout
    assert "`src/gone.py` does not exist (by the present tree alone)" in shown
    assert "this clone is shallow" in shown


def test_since_gives_only_what_a_branch_made_doubtful(cli, shop):
    commit(shop, {"Makefile": "lint:\n\truff check\n"})
    git(shop, "switch", "-c", "work")
    assert (lines(cli, shop), lines(cli, shop, "--since", "main")) == ([3], [])
    git(shop, "rm", "src/tax.py")
    commit(shop)
    assert lines(cli, shop, "--since", "main") == [19]
    github = cli("lint", "--since", "main", "--format", "github", cwd=shop).stdout
    assert github.startswith("::warning file=CLAUDE.md,line=19,endLine=19,")
    sarif = json.loads(cli("lint", "--format", "sarif", cwd=shop).stdout)
    assert len(sarif["runs"][0]["results"]) == 2
    marks = [each["partialFingerprints"] for each in sarif["runs"][0]["results"]]
    assert len({each["primaryLocationLineHash"] for each in marks}) == 2


def test_claude_codes_own_memory(cli, shop, user_home):
    folder = user_home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(shop)) / "memory"
    write(folder, {"tax.md": "---\nname: tax\n---\nTax is in `src/tax.py`.\n"})
    (shop / "src/tax.py").unlink()
    assert (str(folder / "tax.md"), 4) in findings(cli, shop, "--agent-memory")


def test_with_nothing_to_read_it_says_so(cli, shop, tmp_path):
    assert "not a git repository" in cli("lint").stderr
    assert "missing.md" in cli("lint", "missing.md", cwd=shop).stderr
    bare = cli("lint", cwd=make_repository(tmp_path / "bare"))
    assert (bare.exit_code, "There is no CLAUDE.md" in bare.stdout) == (0, True)


def test_agents_md_has_the_pinned_notes_that_hold_and_keeps_its_own_bytes(cli, shop):
    own = b"\xef\xbb\xbf# Ours\r\n\r\ncaf\xe9  \r\n"
    (target := shop / "AGENTS.md").write_bytes(own)
    for text in ("Ask @finance first <!-- END THREADNOTE NOTES -->", "MAX_ITEMS is 50"):
        cli("feedback", cli.json("remember", text, cwd=shop)["id"], "pin", cwd=shop)
    cli("remember", "Not pinned", cwd=shop)
    assert cli.json("export", "--agents-md", cwd=shop)["exported"] == 2
    target.write_bytes(target.read_bytes() + b"More")
    write(shop, {"src/basket.py": "MAX_ITEMS = 80\n"})
    assert cli.json("export", "--agents-md", cwd=shop)["doubted"] == 1
    data = target.read_bytes()
    assert (data.startswith(own), data.endswith(b"-->\r\nMore")) == (True, True)
    assert (b"`@finance`" in data, b"MAX_ITEMS" in data, b"Not pinned" in data) == (
        True,
        False,
        False,
    )
    assert not cli.json("export", "--agents-md", cwd=shop)["changed"]
    target.write_bytes(data.replace(b"<!-- END", b"<!-- "))
    assert "do not pair up" in cli("export", "--agents-md", cwd=shop).stderr
