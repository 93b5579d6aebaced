import shlex

SCRIPT = """
conflicts scan | 15 minutes became 5 minutes
relations {new} | contradicts
study {old} tn_none | contradicted by the newer note
browse | By confidence
semantic-search tokens | By words in common
analytics | all notes
merge {old} {new} --dry-run | nothing was changed
conflicts dismiss {old} | no longer count
relate {new} {old} --type contradicts | Linked
conflicts settle {new} | Superseded
conflicts list | No conflicts
unrelate {new} {old} | Removed 2 links
rate {new} --no-useful | 1 unhelpful
session start debugging --technology tokens | Tokens expire after 5 minutes
session attempt "Restart it" --critique "No change" | Recorded attempt
guide practise auth --outcome success --learning "Rotate keys" | 100% success
guide distil {new} auth | Saved auth
guide create authn | Similar names
guide merge auth authn --into auth | Saved auth
guide update auth --add-pitfall "Clock skew" | Saved auth
guide show auth | - Clock skew
guide list | 1 use
session end success --lesson "Check clocks" | Check clocks
session start debugging | Restart it (No change)
session list | 1 attempt
session track edit | 1 call
suggestions list | remember --type lesson
library | 1 note in all projects
knowledge briefing | == ACTIVE GUIDES ==
knowledge settings --full-tokens 10 | full_tokens: 10
knowledge traffic | The log is off
stats | 1 high, 0 low
guide forget auth | Deleted
audit | no issues
"""


def test_every_command_says_what_it_did(cli):
    old = cli.json("remember", "Tokens expire after 15 minutes")["id"]
    new = cli.json("remember", "Tokens expire after 5 minutes")["id"]
    for line in SCRIPT.strip().format(old=old, new=new).splitlines():
        command, expected = line.split(" | ")
        result = cli(*shlex.split(command))
        assert (result.exit_code, expected in result.stdout) == (0, True), (command, result.output)
    ended = cli.json("session", "list")["sessions"][-1]["id"]
    assert "rejected: Restart it" in cli("session", "show", ended).stdout
    advice = cli.json("suggestions", "list")["suggestions"][0]["id"]
    assert "To carry it out" in cli("suggestions", "answer", advice, "accept").stdout


def test_lib_is_the_library(cli):
    cli("remember", "Deploys use helm")
    assert b"Deploys use helm" in cli.spawn("-lib").communicate()[0]
