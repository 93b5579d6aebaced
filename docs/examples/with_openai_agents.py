"""An OpenAI Agents SDK agent with one user's memory: the tools, the brief, and notes by cue.

It runs as it is, on a scripted model. For real use, pass a model's name to `assistant`.
"""

import asyncio
import sys
from typing import Any

from agents import Agent, FunctionTool, Model, RunConfig, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

import threadnote
from threadnote.integrations.tools import Toolbox


async def assistant(model: Model | str, memory: Toolbox) -> Agent[None]:
    """An agent for one conversation, with our tools and one of its own."""

    def memory_tool(definition: dict[str, Any]) -> FunctionTool:
        async def call(_: object, arguments: str) -> str:
            return (await memory.acall(definition["name"], arguments)).text

        return FunctionTool(
            name=definition["name"],
            description=definition["description"],
            params_json_schema=definition["parameters"],
            on_invoke_tool=call,
            # A strict schema would make every argument required.
            strict_json_schema=False,
        )

    @function_tool
    async def shell(command: str) -> str:
        """Run a command."""
        output = f"Ran {command}."
        return f"{output}\n{await memory.acued(command=command)}"

    return Agent(
        name="assistant",
        model=model,
        instructions=f"{memory.instructions}\n\n{await memory.abrief()}",
        tools=[shell, *map(memory_tool, memory.for_openai_responses())],
    )


async def main(home: str) -> None:
    model = ScriptedModel(
        [
            [function_call("shell", {"command": "deploy --now"}, call_id="1")],
            [function_call("remember_context", {"text": "Ann deploys on Fridays"}, call_id="2")],
            [assistant_message("Done.")],
        ]
    )
    async with threadnote.open_asyncio(home) as tn:
        await tn.remember("Answer in British English", project="ann", kind="preference")
        await tn.remember("Run the migrations before a deploy", project="ann", when=["$ deploy"])

        memory, prompt = Toolbox(tn, "core", project="ann"), "Ship it"
        agent = await assistant(model, memory)
        # The SDK would otherwise send the conversation, and so the notes, to its tracing service.
        config = RunConfig(tracing_disabled=True)
        await Runner.run(agent, f"{prompt}\n{await memory.acued(prompt)}", run_config=config)
    print(model.calls[-1].system_instructions, model.calls[-1].input)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
