from tests.support.git import make_repository


def test_a_closeout_is_read_and_approved(cli, tmp_path):
    cli.cwd = make_repository(tmp_path / "shop")
    cli("remember", "Use pnpm", "--topic", "tools")
    words = [
        "--outcome",
        "Done",
        "--decision",
        "Never use pnpm \x1b[2J",
        "--preference",
        "Be brief",
    ]
    made = cli.json("closeout", "--task", "Tools", *words, "--commit", "1")
    first, second = (each["candidate_id"] for each in made["candidates"])
    assert first in cli("review", "list").stdout
    shown = cli("review", "show", first).stdout
    assert "Use pnpm" in shown
    assert "\\x1b[2J" in shown
    assert cli("review", "approve", first, "--revision", "7").exit_code == 1
    assert "Replaced" in cli("review", "approve", first, "--operation", "replace").stdout
    assert "rejected" in cli("review", "reject", second).stdout
    assert "No reviews are waiting in shop" in cli("review", "list").stdout
    assert "3 of 3 steps" in cli("review", "audit").stdout


def test_dry_runs_change_nothing(cli):
    uri = cli.json("remember", "Use helm", "--project", "shop", "--topic", "a")["uri"]
    cli("remember", "Use helm", "--project", "shop", "--topic", "b")
    before = cli.json("list", "-a")
    for words in (
        ["remember", "Use zebras"],
        ["handoff", "--task", "Feed zebras"],
        ["archive", uri],
        ["forget", "--uri", uri],
        ["forget-folder", uri.rpartition("/")[0]],
        ["feedback", uri, "wrong"],
        ["compact", "--project", "shop", "--apply"],
    ):
        done = cli(*words, "--dry-run")
        assert (done.exit_code, bool(done.stdout)) == (0, True), done.output
    assert cli.json("list", "-a") == before
    assert cli.json("recall", "zebras", "--threshold", "0")["results"] == []
    assert "marked wrong" not in cli("recall", "helm", "--threshold", "0").stdout


def test_listing_and_searching_print_uris(cli):
    uri = cli.json("remember", "Use helm", "--topic", "deploys")["uri"]
    assert cli("ls", "-a", "-r", "-s").stdout == cli("glob", "*.md").stdout == f"{uri}\n"
    assert cli("grep", "-i", "HELM").stdout == f"{uri}\n   1: Use helm\n"
    assert cli("grep", "(").exit_code == 2
