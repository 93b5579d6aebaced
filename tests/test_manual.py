"""The manual is held to the product: its links lead somewhere, and its examples run."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import click
import pytest

from scripts import reference
from threadnote.surfaces.cli.root import root

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_the_reference_is_what_the_operations_say():
    written = {page.name: page.read_text("utf-8") for page in reference.FOLDER.iterdir()}
    assert written == reference.pages(), "Run: make generated"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in readme] == []


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


@each_page
def test_commands_and_their_options_exist(page):
    scripts = "".join(blocks(page, "(?:sh|bash)")).replace("\\\n", " ")
    consoles = "".join(blocks(page, "console")).replace("\\\n", " ")
    typed = "\n".join([scripts, *re.findall(r"^\$ (.*)", consoles, re.M)])
    for line in re.findall(r"^threadnote ([a-z].*)", typed, re.M):
        unpiped = takewhile(lambda word: word[:1] not in ("|", ">", "&"), shlex.split(line, True))
        command, words = root, list(unpiped)
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
            assert command is not None, line
        command.make_parser(click.Context(command)).parse_args(words)


PROGRAMS = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in PAGES
    for number, code in enumerate(blocks(page, "python"))
    # A block that imports nothing of ours is an excerpt, not a program.
    if re.search(r"^(import|from) threadnote", code, re.M)
]


@pytest.mark.parametrize("code", PROGRAMS)
def test_python_examples_run(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(compile(code, "example", "exec"), {"__name__": "__main__"})
