"""lint with a reader: which statements it is asked about, what it is shown, and what is kept."""

import json
import shlex
import sys

import pytest

import threadnote
from tests.support.git import commit, git, make_repository, write
from threadnote.pure.ai.reading import ReaderFailed
from threadnote.testing import FakeReader

CLAUDE = """\
# Shop

## Refunds

- A failed refund is retried with a growing delay.
- Invoices are rendered by Weasyprint.
- Baskets are in `src/basket.py`.
- Keep your answers brief.
"""
REFUNDS = """\
def refund(order):
    for attempt in range(5):
        if not send_refund(order).failed:
            return
        retry_with_delay(2**attempt)
"""
FILES = {
    "CLAUDE.md": CLAUDE,
    "src/refunds.py": REFUNDS,
    "src/paper.py": "import weasyprint\n\nMARGIN = 2\n",
    "src/basket.py": "size = 1\n",
}
FIXED_DELAY = {"src/refunds.py": REFUNDS.replace("2**attempt", "60")}
OTHER_LIBRARY = {"src/paper.py": "import reportlab\n\nMARGIN = 2\n"}
CORRECTION = "- A failed refund is retried after a minute."
FALSE = {"verdict": "false", "reason": "The delay is fixed.", "correction": CORRECTION}


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", FILES)


@pytest.fixture
def lint(home, shop):
    def run(verdict, *paths, **options):
        """The result, and the cases that the reader was sent, by id."""
        reader = FakeReader(verdict)
        with threadnote.open_sync(home, reader=reader) as tn:
            result = tn.lint(paths, reader="claude", cwd=shop, **options)
        return result, {key: text for batch in reader.batches for key, text in batch.items()}

    return run


def flagged(result):
    return [it.line_start for it in result.statements if it.doubt >= 0.5]


def test_nothing_is_sent_while_the_code_that_bears_on_a_statement_is_as_it_was(lint, shop):
    commit(shop, {"src/refunds.py": f"{REFUNDS}\n\n\n\ndef total(order):\n    return 1\n"})
    git(shop, "mv", "src/refunds.py", "src/returns.py")
    commit(shop, {"src/basket.py": "size = 2\n"})
    result, sent = lint(FALSE)
    assert (sent, result.ok) == ({}, True)


def test_a_change_of_behaviour_is_found_and_the_correction_is_only_proposed(lint, shop):
    commit(shop, FIXED_DELAY)
    result, sent = lint(FALSE, fix=True, apply=True)
    [case] = sent.values()
    earlier, _, now = case.partition("THE CODE NOW")
    assert "retry_with_delay(2**attempt)" in earlier
    assert "## Refunds" in earlier
    assert "retry_with_delay(60)" in now
    [found] = [it for it in result.statements if it.doubt >= 0.5]
    assert (found.line_start, found.rule, found.ruling.correction) == (5, "reader", CORRECTION)
    assert (shop / "CLAUDE.md").read_text() == CLAUDE


def test_a_change_inside_a_named_function_is_shown_though_it_shares_no_word(lint, shop):
    filler = "".join(f"    step_{n}()\n" for n in range(12))
    code = f"def sort_orders(rows):\n{filler}    return sorted(rows)\n"
    commit(shop, {"a.py": code, "CLAUDE.md": "- `sort_orders` puts the oldest first.\n"})
    commit(shop, {"a.py": code.replace("sorted(rows)", "rows[::-1]")})
    assert "return rows[::-1]" in lint("unknown")[1]["CLAUDE.md:1"]


def test_a_case_says_what_is_gone_and_has_no_instruction_file_as_evidence(lint, shop):
    commit(shop, OTHER_LIBRARY | {"web/AGENTS.md": "Invoices are rendered by Weasyprint, mind.\n"})
    case = lint("unknown", "CLAUDE.md")[1]["CLAUDE.md:6"]
    assert '"Weasyprint" was in src/paper.py then, and is now in none.' in case
    assert case.count("Invoices are rendered") == 1


def test_a_verdict_is_kept_until_its_evidence_changes(lint, shop):
    commit(shop, FIXED_DELAY)
    lint(FALSE)
    moved_down = f"import time\n\n\n\n\n{FIXED_DELAY['src/refunds.py']}"
    commit(shop, {"src/refunds.py": moved_down, "CLAUDE.md": f"Welcome.\n\n{CLAUDE}"})
    result, sent = lint("true")
    assert (sent, flagged(result)) == ({}, [7])
    commit(shop, {"src/refunds.py": REFUNDS.replace("2**", "3**")})
    result, sent = lint("true")
    assert (list(sent), flagged(result)) == (["CLAUDE.md:7"], [])
    assert lint(FALSE)[1] == {}


def test_a_reader_overrules_a_rule_only_with_a_line_of_the_case(lint, shop):
    git(shop, "rm", "src/basket.py")
    for verdict in ("unknown", {"verdict": "true", "line": "invented = 1"}):
        assert flagged(lint(verdict)[0]) == [7]
    assert flagged(lint("true")[0]) == []


def test_a_reader_that_fails_or_is_not_sent_everything_is_no_pass(lint, shop):
    commit(shop, FIXED_DELAY | OTHER_LIBRARY)
    assert lint(ReaderFailed("is not logged in"))[0].inconclusive
    assert lint("true", reader_limit=1)[0].inconclusive
    result, sent = lint("true")
    assert (len(sent), result.ok) == (1, True)


def test_since_reads_only_what_the_branch_touched(lint, shop):
    commit(shop, OTHER_LIBRARY)
    git(shop, "switch", "-c", "work")
    commit(shop, FIXED_DELAY)
    result, sent = lint(FALSE, since="main")
    assert (list(sent), flagged(result)) == (["CLAUDE.md:5"], [5])
    result, sent = lint(FALSE)
    assert (list(sent), flagged(result)) == (["CLAUDE.md:6"], [5, 6])
    assert flagged(lint(FALSE, since="main")[0]) == [5]


def test_a_shallow_clone_cannot_show_what_has_changed(cli, shop, tmp_path):
    commit(shop, FIXED_DELAY)
    git(tmp_path, "clone", "--depth=1", shop.as_uri(), "ci")
    assert cli("lint", "--cases", cwd=tmp_path / "ci").exit_code == 2


def test_no_case_has_a_secret_or_a_line_of_an_ignored_file(lint, shop):
    key = "ghp_" + "A1b2C3d4" * 4 + "k9Zq"
    write(shop, {".gitignore": "*local*\n", "local.py": "failed_refund_retry_delay = 'mine'\n"})
    write(shop, {"CLAUDE.local.md": "- Those of mine are in `src/gone.py`.\n"})
    commit(shop, {"src/refunds.py": REFUNDS.replace("2**attempt", f"60, '{key}'")})
    [case] = lint("unknown")[1].values()
    assert (key in case, "mine" in case) == (False, False)


def test_a_file_that_has_come_to_be_ignored_is_not_shown_as_it_was(lint, shop):
    git(shop, "rm", "--cached", "src/refunds.py")
    commit(shop, {".gitignore": "refunds.py\n"})
    assert "send_refund" not in "".join(lint("unknown")[1].values())


def test_a_reader_command_and_what_is_printed(cli, shop, home):
    commit(shop, FIXED_DELAY)
    [case] = cli.json("lint", "--cases", cwd=shop)["cases"]
    assert not home.exists()
    reply = {"verdicts": [FALSE | {"id": case["id"], "line": "retry_with_delay(60)"}]}
    command = shlex.join([sys.executable, "-c", f"print({json.dumps(reply)!r})"])
    result = cli("lint", "--reader-command", command, cwd=shop)
    assert result.exit_code == 1
    assert "judged this false: The delay is fixed." in result.stdout
    assert f"Proposed: {CORRECTION}" in result.stdout
    assert "Sending 1 case" in result.stderr
    assert cli("lint", cwd=shop).exit_code == 0


def test_a_name_with_lines_narrows_a_file_to_them(cli, lint, shop):
    commit(shop, FIXED_DELAY | OTHER_LIBRARY)
    assert list(lint("unknown", "CLAUDE.md:6-7")[1]) == ["CLAUDE.md:6"]
    assert cli.json("lint", "CLAUDE.md:5", "CLAUDE.md:7-8", cwd=shop)["examined"] == 3
    assert cli.json("lint", "CLAUDE.md:5", "CLAUDE.md", cwd=shop)["examined"] == 6
    assert "the lower first" in cli("lint", "CLAUDE.md:8-7", cwd=shop).stderr
