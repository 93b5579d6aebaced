"""The command line and MCP word a result with the same presenter."""

import click
import pytest

from tests.support.mcp import embedded_agent
from threadnote.surfaces.presenters import lines_of, text_for_agent
from threadnote.testing import Sandbox


def test_both_readers_get_the_same_facts_and_their_own_advice():
    with Sandbox().open_sync() as tn:
        old = tn.remember("Sessions expire after 30 minutes", project="shop")
        new = tn.remember("Sessions expire after 60 minutes", project="shop")
    terminal = [click.unstyle(line) for line in lines_of("memory", new)]
    agent = text_for_agent("memory", new).split("\n")
    assert terminal[:-1] == agent[:-1]
    assert any(line.startswith(f"Conflicts with {old.id}") for line in agent)
    assert f"threadnote conflicts settle {new.id}" in terminal[-1]
    assert "replaceUri" in agent[-1]


@pytest.mark.trio
async def test_an_agent_is_told_of_arguments_and_never_of_flags_or_colours():
    async with Sandbox().open() as tn, embedded_agent(tn, "full") as agent:
        uri = (await agent.call("remember_context", text="Deploys use helm", project="a"))["uri"]
        await agent.call("remember_context", text="Builds use bazel", project="a")
        said = {
            "offset=1": await agent.text("list_context", project="a", nodeLimit=1),
            "was cut": await agent.text("glob", pattern="**/*.md", allProjects=True, nodeLimit=1),
            "replaceUri": await agent.text("recall_feedback", uri=uri, query="q", action="wrong"),
            "is archived": await agent.text("archive_context", uri=uri),
            "Forgot": await agent.text("forget", uri=uri),
        }
    for expected, text in said.items():
        assert expected in text
        assert " --" not in text and "\x1b" not in text


@pytest.mark.trio
async def test_a_note_is_read_with_its_warnings_by_both_readers():
    async with Sandbox().open() as tn, embedded_agent(tn) as agent:
        note = (await tn.remember("Deploys use helm", project="a", when=["$ helm"])).unwrap().id
        await tn.feedback(note, action="wrong")
        read = (await tn.read(note)).unwrap()
        said = await agent.text("read_context", uri=note)
    terminal = click.unstyle("\n".join(lines_of("search", read)))
    assert "this note was marked wrong" in terminal
    assert said.replace("Warning: ", "") == terminal
