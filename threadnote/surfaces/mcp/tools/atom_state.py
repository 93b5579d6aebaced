"""What the atom tools keep for one connection, and how they reply."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import trio

from threadnote.operations.features.reasoning.sessions import new_graph
from threadnote.operations.features.reasoning.view import ViewGraph, present
from threadnote.pure.encoding import to_json
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.summary import opening
from threadnote.pure.outcome import Failure, Problem
from threadnote.pure.reasoning.views import AtomShown
from threadnote.surfaces.mcp.tool import Connection, Reply

if TYPE_CHECKING:
    from threadnote.surfaces.web.approval import ApprovalListener

# Our names for request fields, as the tools spell them.
SPELLED = {
    "id": "atomId",
    "atom": "atomId",
    "graph": "sessionId",
    "decomposition": "decompositionId",
    "max_depth": "maxDepth",
}


class AtomState:
    """The atom tools' state for one connection. Graphs are stored, but the active one is per agent.

    `lock` makes calls that were sent together take effect one by one, in their order.
    """

    def __init__(self, connection: Connection) -> None:
        self.env, self.cwd, self.options = connection.env, connection.cwd, connection.options
        self.active: str | None = None
        self.max_depth: int | None = self.options.get("max_depth")
        self.lock = trio.StrictFIFOLock()
        self._opened: set[str] = set()

    @fallible
    async def session(self, ok: Ok[Problem], named: str | None) -> str:
        """Return the named session, or else the active one, creating it on first use."""
        if name := named or self.active:
            return name
        begun = ok(await new_graph(self.env, cwd=self.cwd))
        self.active = begun.id
        return self.active

    def folder(self, option: str, given: Path | None = None) -> Path | None:
        path = given or self.options.get(option)
        return (self.cwd or Path()) / Path(path).expanduser() if path else None

    async def visualised(self, graph: str, asked: bool) -> dict[str, Any]:
        """Write the graph's review page if wanted, and return the reply's fields about it.

        A failure is reported in those fields, since the atom is stored either way.
        """
        policy = self.options.get("viz", "auto")
        if policy == "never" or not (asked or policy == "always"):
            return {}
        # Under `always` there is one tab for a graph, not one for each atom.
        browser = (asked and policy == "auto") or graph not in self._opened
        folder = self.folder("output_dir")
        request = ViewGraph(graph, output_dir=folder, browser=browser, cwd=self.cwd)
        viewed = await present(self.env, request, await self._listener().callback_for(graph))
        if isinstance(viewed, Failure):
            return {"viz": {"error": viewed.failure().message}}
        self._opened.add(graph)
        page = viewed.unwrap()
        viz = {"filepath": str(page.path), "atomCount": page.atom_count, "opened": page.opened}
        return {"vizUrl": page.url, "viz": viz}

    def _listener(self) -> "ApprovalListener":
        from threadnote.surfaces.web.approval import ApprovalListener

        return self.env.shared(ApprovalListener, lambda: ApprovalListener(self.env))


def non_empty(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Drop the fields that are empty or false."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in fields.items()
        if value
    }


def conclusion_of(atom: AtomShown) -> dict[str, Any]:
    return {
        "atomId": atom.id,
        "content": opening(atom.content, 1000) if len(atom.content) > 1000 else atom.content,
        "confidence": atom.confidence,
        "supportedConfidence": atom.supported_confidence,
        "state": atom.state,
    }


def reply_of(data: Mapping[str, Any]) -> Reply:
    return Reply(to_json(data), data)
