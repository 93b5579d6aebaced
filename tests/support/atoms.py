"""Stating atoms briefly. An id's first letter gives its type."""

from contextlib import asynccontextmanager

from attrs import evolve

from tests.support.mcp import embedded_agent

TYPES = {
    "P": "premise",
    "R": "reasoning",
    "H": "hypothesis",
    "V": "verification",
    "C": "conclusion",
}


class Reasoner:
    """An agent with the atoms toolset."""

    def __init__(self, agent):
        self.agent = agent

    def _atom(self, name, dependencies, given):
        atom = {"atomId": name, "atomType": TYPES[name[0]], "content": f"Step {name}"}
        return {**atom, "dependencies": list(dependencies), **given}

    async def fast(self, name, *dependencies, **given):
        return await self.agent.call("AoT-fast", **self._atom(name, dependencies, given))

    async def full(self, name, *dependencies, **given):
        return await self.agent.call("AoT-full", **self._atom(name, dependencies, given))

    async def refused(self, name, *dependencies, tool="AoT-fast", **given):
        return await self.agent.error(tool, **self._atom(name, dependencies, given))

    async def command(self, command, **given):
        return await self.agent.call("atomcommands", command=command, **given)

    async def command_error(self, command, **given):
        return await self.agent.error("atomcommands", command=command, **given)

    async def nodes(self, **given):
        graph = (await self.command("export", **given))["graph"]
        return {node["id"]: node for node in graph["nodes"]}

    async def approval(self, **given):
        return (await self.command("check_approval", **given))["approval"]


class _Displayless:
    """A client on which no page can open the user's browser."""

    def __init__(self, tn, browser):
        hidden = ("DISPLAY", "WAYLAND_DISPLAY")
        variables = {k: v for k, v in tn.env.settings.variables.items() if k not in hidden}
        settings = evolve(tn.env.settings, variables={**variables, "BROWSER": str(browser)})
        self.env = evolve(tn.env, settings=settings)


@asynccontextmanager
async def reasoner(tn, *toolsets, browser="true", **options):
    """`browser` is the program that is given each page to open."""
    async with embedded_agent(_Displayless(tn, browser), "atoms", *toolsets, **options) as agent:
        yield Reasoner(agent)
