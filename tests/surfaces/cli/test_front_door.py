import re
import shlex
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.cli import EXECUTABLE
from tests.support.git import make_repository
from threadnote.surfaces.cli.help import FRONT_PAGE
from threadnote.surfaces.cli.root import root


def test_the_front_page_fits_a_screen_and_names_only_what_exists(cli):
    assert len(cli("--help").stdout.splitlines()) <= 45
    assert cli("help").stdout == cli("--help").stdout
    for names in (name for rows in FRONT_PAGE.values() for name in rows):
        assert all(cli(*name.split(), "--help").exit_code == 0 for name in names.split(", "))


def test_help_all_lists_every_command_and_marks_those_of_other_tools(cli):
    ours, _, borrowed = cli("help", "all").stdout.partition("Other tools' spellings")
    rows = re.findall(r"^  ([a-z][\w, -]*?)  ", ours + borrowed, re.MULTILINE)
    assert set(root.list_commands(None)) <= {name for row in rows for name in row.split(", ")}
    for name in ("study", "browse", "rate", "semantic-search"):
        assert re.search(rf"^  {name} +From Lemma", borrowed, re.MULTILINE)
        assert f"\n  {name} " not in ours


def test_help_explains_one_command(cli):
    assert cli("help", "share", "sync").stdout == cli("share", "sync", "--help").stdout
    assert cli("help", "nothing").exit_code == 2


def test_search_and_show(cli):
    note = cli.json("remember", "Deploys use helm", "--topic", "deploys")
    assert cli.json("search", "helm")["results"][0]["id"] == note["id"]
    assert cli.json("show", "deploys") == cli.json("read", note["id"][:8])


def test_a_topic_is_that_of_the_repository_one_is_in(cli, tmp_path):
    shop, blog = (make_repository(tmp_path / name) for name in ("shop", "blog"))
    ours = cli.json("remember", "By helm", "--topic", "deploys", cwd=shop)["id"]
    theirs = cli.json("remember", "By rsync", "--topic", "deploys", cwd=blog)["id"]
    assert {ours, theirs} == set(re.findall(r"tn_\w+", cli("forget", "deploys").stderr))
    assert cli.json("forget", "deploys", cwd=shop)["id"] == ours
    again = cli("forget", "deploys", cwd=shop)
    assert again.exit_code == 2 and theirs in again.stderr
    assert cli.json("show", "deploys", cwd=shop)["id"] == theirs


@pytest.fixture
def edit(cli, tmp_path, monkeypatch):
    """Edits the note on deploys, with a shell script for an editor. Its file is `$1`."""
    cli("remember", "Deploys use helm", "--topic", "deploys", "--tag", "ops")
    drafts = tmp_path / "my drafts"
    drafts.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(drafts))
    monkeypatch.delenv("VISUAL", raising=False)

    def edit(script):
        monkeypatch.setenv("EDITOR", shlex.join(["sh", "-c", script, "editor"]))
        result = cli("edit", "deploys")
        kept = list(drafts.iterdir())
        assert all(str(path) in result.stderr for path in kept)
        return result, [Path(path).read_bytes() for path in kept]

    return edit


@pytest.mark.skipif(sys.platform == "win32", reason="The editor is a shell script.")
class TestEdit:
    @pytest.mark.parametrize(
        "saved", [r"Use\nargo\n", r"\357\273\277Use\r\nargo\r\n", r"Use\nargo"]
    )
    def test_it_replaces_the_text_and_keeps_the_rest(self, cli, edit, saved):
        result, kept = edit(f"""grep -q helm "$1" && printf '{saved}' > "$1" """)
        note = cli.json("show", "deploys")
        assert (result.exit_code, kept) == (0, [])
        assert (note["text"], note["tags"], note["version"]) == ("Use\nargo", ["ops"], 2)

    @pytest.mark.parametrize(("script", "status"), [("true", 0), ("false", 1), ('rm "$1"', 1)])
    def test_nothing_typed_changes_nothing(self, cli, edit, script, status):
        result, kept = edit(script)
        assert (result.exit_code, kept, cli.json("show", "deploys")["version"]) == (status, [], 1)

    @pytest.mark.parametrize(
        ("script", "typed", "cause"),
        [
            ('echo mine > "$1"; exit 1', b"mine\n", "failed"),
            (r"""printf 'caf\351 au lait' > "$1" """, b"caf\xe9 au lait", "UTF-8"),
            (': > "$1"', b"", "empty"),
        ],
    )
    def test_what_cannot_be_stored_is_kept(self, cli, edit, script, typed, cause):
        result, kept = edit(script)
        assert result.exit_code and cause in result.stderr and kept == [typed]
        assert cli.json("show", "deploys")["version"] == 1

    def test_a_change_made_meanwhile_is_not_overwritten(self, cli, edit):
        other = shlex.join(
            [*EXECUTABLE, *cli.arguments("remember", "theirs", "--topic", "deploys")]
        )
        result, kept = edit(f'{other} && echo mine > "$1"')
        assert (result.exit_code, kept) == (1, [b"mine\n"])
        assert "changed after you read it" in result.stderr
        assert cli.json("show", "deploys")["text"] == "theirs"


def test_status_counts_what_needs_attention_in_this_project(cli, tmp_path):
    shop, blog = (make_repository(tmp_path / name) for name in ("shop", "blog"))
    (shop / "pay.py").write_text("ATTEMPTS = 3\n")
    cli("remember", "A payment gets three `ATTEMPTS`", "--cite", "pay.py", cwd=shop)
    assert "Nothing needs your attention." in cli("status", cwd=shop).stdout

    (shop / "pay.py").write_text("ATTEMPTS = 5\n")
    for minutes in (30, 60):
        cli("remember", f"Sessions expire after {minutes} minutes", cwd=shop)
    found = cli.json("status", cwd=shop)
    assert [found[it] for it in ("project", "notes", "doubted", "conflicts")] == ["shop", 3, 2, 1]
    assert re.search(r"1 conflict +threadnote conflicts list", cli("status", cwd=shop).stdout)
    assert "Nothing needs your attention." in cli("status", cwd=blog).stdout


def test_check_takes_a_topic(cli, tmp_path):
    shop = make_repository(tmp_path / "shop")
    (shop / "pay.py").write_text("ATTEMPTS = 3\n")
    note = cli.json("remember", "Three tries", "--topic", "pay", "--cite", "pay.py", cwd=shop)
    assert [it["id"] for it in cli.json("check", "pay", cwd=shop)["memories"]] == [note["id"]]
