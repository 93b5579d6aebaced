import asyncio
import json
import re

import jsonschema
import pytest
import trio

from tests.support.git import make_repository
from tests.support.mcp import embedded_agent
from threadnote.integrations.tools import Toolbox
from threadnote.surfaces.mcp.toolsets import NAMES
from threadnote.testing import Sandbox

CALLS = [
    ("remember_context", {"text": "Deploys go through helm", "topic": "deploys"}),
    ("recall_context", {"query": "how do we deploy?"}),
    ("read_context", {"uri": "threadnote://user/tester/memories/nothing.md"}),
    ("recall_context", {"query": ["not", "text"]}),
]


async def over_mcp(toolset, calls=()):
    async with Sandbox().open() as tn, embedded_agent(tn, toolset) as agent:
        replies = [await agent.reply(name, **arguments) for name, arguments in calls]
        return agent.tools.values(), replies


@pytest.mark.parametrize("toolset", NAMES)
def test_the_definitions_are_those_of_mcp_in_each_providers_shape(memory, toolset):
    tools, (served, _) = Toolbox(memory, toolset), trio.run(over_mcp, toolset)
    named = [({"name": it.name, "description": it.description}, it.input_schema) for it in served]
    assert tools.for_anthropic() == [{**it, "input_schema": schema} for it, schema in named]
    functions = [{**it, "parameters": schema} for it, schema in named]
    assert tools.for_openai() == [{"type": "function", "function": it} for it in functions]
    assert tools.for_openai_responses() == [
        {"type": "function", "strict": False, **it} for it in functions
    ]
    assert tools.instructions
    for each, schema in named:
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", each["name"])
        jsonschema.Draft202012Validator.check_schema(json.loads(json.dumps(schema)))


def test_calls_are_answered_as_over_mcp(memory):
    tools, (_, replies) = Toolbox(memory), trio.run(over_mcp, "core", CALLS)
    results = [tools.call(name, json.dumps(arguments)) for name, arguments in CALLS]
    assert [it.is_error for it in results] == [False, False, True, True]
    assert [(it.text, it.data) for it in results] == [
        # Only a server can have been started in the wrong folder.
        (it.content[0].text.partition("\nWarning: no project")[0], it.structured_content)
        for it in replies
    ]


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("recal", {}, "No tool 'recal'; there are recall_context, "),
        ("recall_context", '{"query": "cut of', "arguments: are not JSON"),
        ("recall_context", "[" * 100_000, "arguments: are not JSON"),
        ("recall_context", "[1]", "arguments: must be a JSON object"),
        ("remember_context", "", "text: "),
        (["recall_context"], {}, "No tool \"['recall_context']\"; there are "),
    ],
    ids=range(6),
)
def test_a_models_mistake_is_a_result_that_it_can_mend(memory, name, arguments, said):
    result = Toolbox(memory).call(name, arguments)
    assert result.text.startswith(said)
    assert result.for_anthropic("c") == {
        "type": "tool_result",
        "tool_use_id": "c",
        "content": result.text,
        "is_error": True,
    }
    flagged = f"Error: {result.text}"
    assert result.for_openai("c") == {"role": "tool", "tool_call_id": "c", "content": flagged}
    assert result.for_openai_responses("c") == {
        "type": "function_call_output",
        "call_id": "c",
        "output": flagged,
    }


@pytest.mark.parametrize(
    ("name", "field"),
    [("memory_read", "project"), ("share_skill", "path"), ("recall_context", "query")],
)
def test_half_an_emoji_is_refused_by_its_field(memory, name, field):
    result = Toolbox(memory, *NAMES).call(name, json.dumps({field: "a\ud83d"}))
    assert (result.is_error, result.text) == (True, f"{field}: is not valid Unicode")


@pytest.mark.parametrize(
    ("toolset", "name", "field"),
    [("core", "remember_context", "text"), ("lemma", "memory_add", "fragment")],
)
def test_the_kit_can_cancel_a_call(sandbox, memory, toolset, name, field):
    tools = Toolbox(memory, toolset)
    sandbox.faults.cancel("store")
    assert tools.call(name, {field: "Deploys use helm"}).data["error"]["code"] == "interrupted"
    assert memory.list().total == 0


def test_it_works_from_asyncio_and_in_a_repository(sandbox, home, tmp_path):
    async def main():
        async with sandbox.open_asyncio(home) as tn:
            tools = Toolbox(tn, "core", "atoms", cwd=make_repository(tmp_path / "shop"))
            await tools.acall("remember_context", {"text": "Totals round half up"})
            return await tn.list(project="shop")

    assert asyncio.run(main()).total == 1


async def test_the_programmers_mistakes_raise(tn):
    with pytest.raises(ValueError, match="not one of the toolsets core, "):
        Toolbox(tn, "cor")
    with pytest.raises(TypeError, match="open_sync or open_asyncio"):
        Toolbox(tn)
