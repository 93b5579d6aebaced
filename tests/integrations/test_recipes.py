"""The recipes for agent frameworks run, and their models are sent what memory holds."""

import subprocess
import sys
from pathlib import Path

import pytest

from threadnote.integrations.tools import Toolbox

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


@pytest.mark.parametrize("recipe", ["with_pydantic_ai.py", "with_openai_agents.py"])
def test_the_model_gets_the_brief_and_a_cued_note_and_remembers(sync, home, recipe):
    sync.remember("Answer in French", project="bob", kind="preference")
    sync.remember("Bob never deploys", when=["$ deploy"])
    sent = subprocess.check_output([sys.executable, EXAMPLES / recipe, home], text=True)
    assert "Answer in British English" in sent
    assert "Run the migrations before a deploy" in sent
    assert "French" not in sent
    assert "Bob" not in sent
    assert sync.list(project="ann").memories[0].title == "Ann deploys on Fridays"


def test_a_toolbox_gives_each_cued_note_once(sync):
    sync.remember("Run the migrations before a deploy", project="ann", when=["$ deploy"])
    tools = Toolbox(sync, project="ann", read_only=True)
    assert tools.cued(command="ls") == ""
    assert "migrations" in tools.cued(command="cd web && deploy")
    assert tools.cued(command="deploy") == ""
