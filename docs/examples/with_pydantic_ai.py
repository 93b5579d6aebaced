"""A pydantic-ai agent with one user's memory: the tools, the brief, and notes that arrive by cue.

It runs as it is, on a scripted model. For real use, pass a model's name to `assistant`.
"""

import asyncio
import sys
from typing import Any

from pydantic_ai import Agent, Tool
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import Model
from pydantic_ai.models.function import AgentInfo, FunctionModel

import threadnote
from threadnote.integrations.tools import Toolbox


async def assistant(model: Model | str, memory: Toolbox) -> Agent[None, str]:
    """An agent for one conversation, with our tools and one of its own."""

    def memory_tool(definition: dict[str, Any]) -> Tool[None]:
        async def call(**arguments: Any) -> str:
            return (await memory.acall(definition["name"], arguments)).text

        return Tool.from_schema(
            call, definition["name"], definition["description"], definition["input_schema"]
        )

    async def shell(command: str) -> str:
        """Run a command."""
        output = f"Ran {command}."
        return f"{output}\n{await memory.acued(command=command)}"

    return Agent(
        model,
        instructions=f"{memory.instructions}\n\n{await memory.abrief()}",
        tools=[Tool(shell), *map(memory_tool, memory.for_anthropic())],
    )


def scripted(messages: list[ModelMessage], _: AgentInfo) -> ModelResponse:
    """Deploys, remembers something, and then says all that it was sent."""
    calls = [
        ToolCallPart("shell", {"command": "deploy --now"}),
        ToolCallPart("remember_context", {"text": "Ann deploys on Fridays"}),
    ]
    return ModelResponse(calls if len(messages) == 1 else [TextPart(repr(messages))])


async def main(home: str) -> None:
    async with threadnote.open_asyncio(home) as tn:
        await tn.remember("Answer in British English", project="ann", kind="preference")
        await tn.remember("Run the migrations before a deploy", project="ann", when=["$ deploy"])

        memory, prompt = Toolbox(tn, "core", project="ann"), "Ship it"
        agent = await assistant(FunctionModel(scripted), memory)
        result = await agent.run(f"{prompt}\n{await memory.acued(prompt)}")
        print(result.output)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
