import os
import re
import shlex
import subprocess

import click
import pytest

from tests.support.cli import EXECUTABLE
from tests.support.git import make_repository
from threadnote.surfaces.cli.root import root


def commands(group=root, words=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*words, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*words, name))


COMMANDS = dict(commands())


@pytest.mark.parametrize("words", [(), *COMMANDS], ids=" ".join)
def test_every_help_text_has_an_example(cli, home, words):
    result = cli(*words, "--help")
    assert result.exit_code == 0
    assert "threadnote " in result.stdout.partition("Example:")[2]
    assert not home.exists()


@pytest.mark.parametrize(
    "words", [w for w, c in COMMANDS.items() if not isinstance(c, click.Group)], ids=" ".join
)
def test_examples_use_only_options_that_exist_and_none_is_declared_twice(words):
    command = COMMANDS[words]
    flags = [flag for param in command.params for flag in param.opts + param.secondary_opts]
    assert len(flags) == len(set(flags))
    for example in re.findall(rf"threadnote {' '.join(words)} (.*)", command.epilog):
        arguments = shlex.split(re.split(r" [|>#] |\)\"$", example)[0])
        command.make_parser(click.Context(command)).parse_args(arguments)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["--text", "--force is unsafe"], "--force is unsafe"),
        (["--text=a=b=c"], "a=b=c"),
        (["--", "-x marks it"], "-x marks it"),
        (["[bold]as typed[/bold] {0} %s"], "[bold]as typed[/bold] {0} %s"),
    ],
)
def test_text_is_stored_as_typed(cli, words, text):
    assert cli("remember", *words).exit_code == 0
    assert cli("read", cli.json("list")["memories"][0]["id"]).stdout.endswith(f"\n{text}\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_can_come_from_stdin(cli, encoding):
    stored = cli.json("remember", "--stdin", stdin="café\r\nline two\r\n".encode(encoding))
    assert cli.json("read", stored["id"])["text"] == "café\nline two"


def test_endless_stdin_is_refused_without_being_read_to_its_end(cli):
    with open("/dev/zero", "rb") as endless:  # noqa: PTH123
        _, errors = cli.spawn("remember", "--stdin", stdin=endless).communicate(timeout=60)
    assert b"text: is over the limit of 1 MiB" in errors


def test_every_printed_id_and_uri_works_in_read_and_forget(cli):
    output = cli("remember", "deploys use helm", "--topic", "C++ tips").stdout
    output += cli("remember", "deploys use helm charts", "--project", "缓存").stdout
    output += cli("list").stdout + cli("recall", "helm").stdout
    output += cli("archive", re.findall(r"tn_\w+", output)[0]).stdout
    refs = set(re.findall(r"tn_\w+|threadnote://\S+", output))
    notes = {cli.json("read", ref)["id"]: ref for ref in refs}
    assert (len(refs), len(notes)) == (5, 2)
    assert [cli("forget", ref).exit_code for ref in notes.values()] == [0, 0]


def test_a_note_cannot_command_the_terminal(cli):
    note = cli.json("remember", "helm \x1b]0;title\x07 \x1b[2J", "--topic", "t")
    cli("remember", "helm \x1b]0;again\x07", "--topic", "t")
    for words in (["read", note["id"]], ["history", note["id"]], ["list"], ["recall", "helm"]):
        assert not re.search("[\x1b\x07]", cli(*words).stdout)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["recall", "anything"], 0, ""),
        (["read", "nothing"], 1, "No note has"),
        (["remember"], 2, "Missing TEXT"),
        (["remember", ""], 2, "text: must not be empty"),
        (["remember", "a", "--text", "b"], 2, "once"),
        (["remember", "a", "--kind", "nope"], 2, "--kind"),
        (["list", "--limit", "0"], 2, "limit: must be at least 1"),
        (["remeber"], 2, "Did you mean 'remember'?"),
    ],
)
def test_exit_status_tells_done_from_failed_from_misused(cli, words, status, message):
    result = cli(*words)
    assert result.exit_code == status
    assert message in result.stderr


def test_a_failure_under_json_is_one_document_too(cli):
    assert cli.json("read", "nothing", exit_code=1)["error"]["code"] == "note_not_found"


def test_the_command_line_supplies_its_own_directory(cli, tmp_path):
    shop = make_repository(tmp_path / "shop")
    assert cli.json("remember", "here", "--tag", "a", "--tag", "b", cwd=shop)["project"] == "shop"
    assert cli.json("remember", "everywhere", "--global", cwd=shop)["project"] is None
    assert cli.json("list", "--tag", "b", cwd=shop)["memories"][0]["tags"] == ["a", "b"]


def test_history_shows_what_changed(cli):
    cli("remember", "Carts last 2 h", "--topic", "cart")
    note = cli.json("remember", "Carts last 3 h", "--topic", "cart")
    assert "  -Carts last 2 h\n  +Carts last 3 h" in cli("history", note["id"]).stdout


def test_the_shell_completes_commands_options_and_choices(cli):
    def complete(line):
        variables = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        environment = {**os.environ, **variables, "_THREADNOTE_COMPLETE": "bash_complete"}
        return subprocess.run(EXECUTABLE, env=environment, capture_output=True, text=True).stdout

    assert "_THREADNOTE_COMPLETE=zsh_complete" in cli("completion", "zsh").stdout
    assert complete("threadnote reme") == "plain,remember\n"
    assert complete("threadnote remember --kind inc") == "plain,incident\n"


def test_a_lexical_recall_loads_no_heavy_package(cli):
    cli("remember", "deploys use helm")
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    found, imports = cli.spawn("recall", "helm", env=environment, text=True).communicate()
    assert "deploys use helm" in found
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"mcp", "httpx2", "rich", "yaml", "onnxruntime", "starlette", "psutil"}
