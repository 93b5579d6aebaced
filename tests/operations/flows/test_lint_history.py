"""lint's use of history: dating statements, dead references, fixes, and what it cannot judge."""

import json

import pytest
import trio

import threadnote
from tests.support.git import commit, git, make_repository, write
from threadnote.effects.command import CommandTimedOut, LiveCommand
from threadnote.pure.outcome import Failure

RETRIES = "* When a payment fails, `MAX_RETRIES` is 3 for every\n  kind of card.\n"
GUIDE = "# Guide\n\n## Releasing\n\nTag it, and push the tag.\n"


@pytest.fixture
def shop(tmp_path):
    files = {"pay.py": "MAX_RETRIES = 3\n", "docs/guide.md": GUIDE, "docs/index.md": "Index\n"}
    return make_repository(tmp_path / "shop", files)


@pytest.fixture
def stale(shop):
    commit(shop, {"CLAUDE.md": RETRIES})
    commit(shop, {"pay.py": "MAX_RETRIES = 5\n"})
    return shop


def found(cli, shop, *words):
    result = json.loads(cli("lint", *words, "--json", cwd=shop).stdout)
    assert result["not_judged"] == []
    return [(it["path"], it["rule"]) for it in result["statements"] if it["doubt"] >= 0.5]


def fixed(cli, shop, name="CLAUDE.md"):
    cli("lint", "--fix", "--apply", cwd=shop)
    return (shop / name).read_bytes().decode()


def test_a_statement_keeps_its_date_through_reformatting_and_moves(cli, stale):
    commit(stale, {"CLAUDE.md": RETRIES.replace("* ", "- ")})
    reflowed = "1. When a payment *fails*,\n   `MAX_RETRIES` is 3 for every kind of card.\n"
    commit(stale, {"CLAUDE.md": f"# Shop\n\n{reflowed}"})
    git(stale, "mv", "CLAUDE.md", "AGENTS.md")
    commit(stale)
    assert found(cli, stale) == [("AGENTS.md", "value-changed")]
    write(stale, {"AGENTS.md": "# Shop\n", ".claude/rules/pay.md": RETRIES})
    assert found(cli, stale) == [(".claude/rules/pay.md", "value-changed")]
    commit(stale)
    assert found(cli, stale) == [(".claude/rules/pay.md", "value-changed")]


def test_a_statement_from_a_branch_is_dated_there_and_not_at_the_merge(cli, shop):
    commit(shop, {"CLAUDE.md": "# Shop\n\nBe brief.\n\nBe kind.\n"})
    git(shop, "switch", "-c", "work")
    commit(shop, {"CLAUDE.md": f"# Shop\n\nBe brief.\n\nBe kind.\n\n{RETRIES}"})
    git(shop, "switch", "main")
    commit(shop, {"CLAUDE.md": "# Store\n\nBe brief.\n\nBe kind.\n", "pay.py": "MAX_RETRIES = 5\n"})
    git(shop, "merge", "work", "-m", "Merge")
    assert found(cli, shop) == [("CLAUDE.md", "value-changed")]


def test_gits_settings_for_blame_and_log_change_nothing(cli, stale):
    git(stale, "config", "blame.ignoreRevsFile", "missing")
    git(stale, "config", "log.showRoot", "false")
    git(stale, "config", "log.decorate", "full")
    git(stale, "config", "color.ui", "always")
    assert found(cli, stale) == [("CLAUDE.md", "value-changed")]


def test_dead_links_headings_imports_and_globs(cli, shop):
    live = "[a](docs/guide.md#releasing)\n\n[b](docs/Old%20Notes.md)\n\n@docs/index.md\n"
    rule = "---\nglobs: api/**/*.py, **/*.rs\n---\nAnnotate every function.\n"
    files = {"CLAUDE.md": live, "docs/Old Notes.md": "Old\n", "api/a.py": "a = 1\n"}
    commit(shop, files | {".cursor/rules/api.mdc": rule})
    assert found(cli, shop) == []
    git(shop, "rm", "docs/Old Notes.md")
    git(shop, "mv", "api", "server")
    write(shop, {"docs/guide.md": GUIDE.replace("Releasing", "Shipping")})
    write(shop, {"CLAUDE.md": live.replace("index", "indxe")})
    rules = [rule for _, rule in found(cli, shop)]
    assert rules == ["dead-heading", "dead-link", "dead-import", "dead-glob"]


def test_a_link_is_reported_once_and_as_it_was_written(cli, shop):
    commit(shop, {".cursor/rules/a.mdc": "- [docs/guide.md](mdc:docs/guide.md)\n"})
    git(shop, "rm", "docs/guide.md")
    commit(shop, {".cursor/rules/b.mdc": "- [b](mdc:docs/guide.md)\n"})
    statements = json.loads(cli("lint", "--json", cwd=shop).stdout)["statements"]
    assert [it["reason"] for it in statements] == ["the link to `docs/guide.md` leads nowhere"] * 2
    assert all(it["commit"] for it in statements)


def test_what_is_generated_or_in_another_repository_is_not_dead(cli, shop):
    text = "- `gen/api.py`\n- [api](gen/api.py)\n- [b](../other/b.md)\n- [c](lib/c.md)\n"
    text += "- [On the site](/guide.md) ![Built](/logo.png)\n"
    text += "- `lib/src/a.py`\n- `linked/a.py`\n"
    (shop / "linked").symlink_to("docs")
    commit(shop, {"CLAUDE.md": text, "gen/api.py": "a = 1\n"})
    git(shop, "rm", "-r", "gen")
    commit(shop, {".gitignore": "gen/\n"})
    (shop / "lib").mkdir()
    git(shop, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    assert found(cli, shop) == []


def test_fix_changes_only_the_span_that_the_claim_named(cli, shop):
    others = "`conf/app.yml.example` (https://a.test/conf/app.yml)"
    text = f"- Copy {others}\r\n  to `conf/app.yml`.\n"
    files = {"conf/app.yml": "port: 1\n", "conf/app.yml.example": "sample: true\n"}
    commit(shop, files | {"CLAUDE.md": text})
    git(shop, "mv", "conf/app.yml", "conf/base.yml")
    commit(shop)
    git(shop, "mv", "conf/base.yml", "conf/main.yml")
    assert fixed(cli, shop) == f"- Copy {others}\r\n  to `conf/main.yml`.\n"


def test_a_mended_link_still_leads_from_its_own_file(cli, shop):
    commit(shop, {"web/AGENTS.md": "[The guide](../docs/guide.md#releasing)\n"})
    git(shop, "mv", "docs/guide.md", "docs/The guide.md")
    assert fixed(cli, shop, "web/AGENTS.md") == "[The guide](../docs/The%20guide.md#releasing)\n"
    assert found(cli, shop) == []


def test_a_folder_that_moved_whole_is_mended(cli, shop):
    commit(shop, {"CLAUDE.md": "- The manual is in `docs/`.\n"})
    git(shop, "mv", "docs", "manual")
    assert fixed(cli, shop) == "- The manual is in `manual/`.\n"


def test_an_empty_file_is_never_a_sure_rename(cli, shop):
    text = "- Exports belong in `pkg/__init__.py`.\n"
    commit(shop, {"CLAUDE.md": text, "pkg/__init__.py": "", "pkg/cart.py": "size = 1\n"})
    git(shop, "rm", "pkg/__init__.py")
    commit(shop, {"tests/__init__.py": ""})
    assert fixed(cli, shop) == text


@pytest.mark.parametrize(
    ("option", "cause"), [("--depth=1", "is shallow"), ("--filter=blob:none", "partial clone")]
)
def test_a_clone_without_the_history_does_not_pass(cli, shop, tmp_path, option, cause):
    commit(shop, {"CLAUDE.md": "- Call `load_cart()` first\n", "a.py": "def load_cart(): ...\n"})
    commit(shop, {"a.py": "size = 1\n"})
    git(shop, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", option, shop.as_uri(), "ci")
    result = cli("lint", cwd=tmp_path / "ci")
    assert (result.exit_code, cause in result.stdout) == (2, True)
    assert cli("lint", cwd=shop).exit_code == 1


def test_a_file_that_cannot_be_read_does_not_pass(cli, shop):
    write(shop, {"CLAUDE.md": "Be brief.\0\n"})
    result = cli("lint", cwd=shop)
    assert result.exit_code == 2
    assert result.stdout.startswith("Not judged: CLAUDE.md was not read")
    assert "There is no" not in result.stdout
    sarif = json.loads(cli("lint", "--format", "sarif", cwd=shop).stdout)
    assert sarif["runs"][0]["invocations"][0]["executionSuccessful"] is False


def test_a_source_file_too_large_to_read_fails_only_the_statements_about_it(cli, stale):
    padding = "# padding\n" * 220_000
    write(stale, {"table.py": padding, "pay.py": "MAX_RETRIES = 3\n"})
    assert found(cli, stale) == []
    write(stale, {"table.py": f"MAX_RETRIES = 5\n{padding}", "pay.py": ""})
    result = cli("lint", cwd=stale)
    assert result.exit_code == 2
    assert "table.py was not searched: it is over 2 MiB, and has `MAX_RETRIES`" in result.stdout


async def test_cancelling_stops_it_between_two_statements(home, shop, monkeypatch):
    write(shop, {"CLAUDE.md": "- One\n- Two\n- Three\n"})
    scope, read = trio.CancelScope(), []

    def cancelling(statement):
        trio.from_thread.run_sync(scope.cancel)
        read.append(statement.text)
        return ()

    monkeypatch.setattr("threadnote.operations.flows.lint.judging.claims_of", cancelling)
    with scope:
        await linted(home, shop, LiveCommand())
    assert (scope.cancelled_caught, read) == (True, ["One"])


class TimingOut(LiveCommand):
    """Real commands, of which the `nth` runs out of time."""

    def __init__(self, nth):
        self.nth, self.calls = nth, []

    async def run(self, *words, **options):
        self.calls.append(words)
        if len(self.calls) == self.nth:
            return Failure(CommandTimedOut("git", 10))
        return await super().run(*words, **options)


async def linted(home, shop, command):
    async with threadnote.open(home, command=command) as tn:
        return (await tn.lint(cwd=shop)).unwrap()


async def test_no_time_out_of_gits_goes_unsaid(home, stale):
    await linted(home, stale, healthy := TimingOut(0))
    for nth in range(1, len(healthy.calls) + 1):
        result = await linted(home, stale, TimingOut(nth))
        assert not result.ok
        assert "was stopped after 10 s" in result.not_judged[0]


async def test_history_is_walked_once_for_all_files_and_once_for_all_paths(home, shop):
    texts = {f"p{n}/AGENTS.md": f"- Read `docs/gone{n}.md`\n" for n in range(8)}
    commit(shop, texts)
    await linted(home, shop, command := TimingOut(0))
    assert sum(words[1] == "log" for words in command.calls) == 2


@pytest.mark.parametrize("form", [[], ["--json"], ["--format=github"], ["--format=sarif"]])
@pytest.mark.parametrize("start", ["ghp_" + "A1b2C3d4" * 4, "Tr0ub4dor-x"])
def test_no_secret_is_printed(cli, shop, form, start):
    code = 'db_password = "%s"\n'
    commit(
        shop, {"db.py": code % f"{start}k9Zq", "CLAUDE.md": f"- `db_password` is `{start}k9Zq`\n"}
    )
    commit(shop, {"db.py": code % f"{start}m7Wp"})
    result = cli("lint", *form, cwd=shop)
    assert result.exit_code == 1
    assert start[:11] not in result.stdout


def test_no_path_can_forge_a_line(cli, shop):
    text = "::error::forged `docs/guide.md`\n"
    commit(shop, dict.fromkeys(["a\n::error::forged/AGENTS.md", "::error::forged/AGENTS.md"], text))
    write(shop, {"b\n::error::forged/AGENTS.md": "\0"})
    git(shop, "mv", "docs/guide.md", "docs/manual.md")
    for form in ([], ["--fix"], ["--format=github", "--fix"]):
        lines = cli("lint", *form, cwd=shop).stdout.splitlines()
        assert len(lines) > 3
        assert not [it for it in lines if it.lstrip().startswith("::error::")]


def test_the_pre_commit_hook_works_before_the_first_commit(cli, tmp_path):
    git(tmp_path, "init", "new")
    write(new := tmp_path / "new", {"CLAUDE.md": "@docs/guide.md\n", "docs/guide.md": GUIDE})
    git(new, "add", ".")
    assert found(cli, new, "--since", "HEAD") == []
    write(new, {"CLAUDE.md": "@docs/gudie.md\n"})
    assert found(cli, new, "--since", "HEAD") == [("CLAUDE.md", "dead-import")]
