"""Durable workflows: cyclic graphs whose state changes only by journalled patches.

    async def tick(ctx):
        return propose(ctx, Patch("inc", "data.n", 1))

    graph = Graph("count").node("tick", tick).edge("tick", "tick", when=lambda c: c.data["n"] < 3)
    outcome = await Manager(graph, tn).start(data={"n": 0}, run_id="r1")

Each step is stored before the next begins, so a run can be resumed in any process, and seen or
forked at any version.
"""

from threadnote.effects.time import TimedOut
from threadnote.operations.features.workflow.manager import Manager
from threadnote.pure.patch import Patch, PatchRefused, path_of
from threadnote.pure.schedule import Schedule, exponential, spaced
from threadnote.pure.workflow.context import Context, commit, emit, propose
from threadnote.pure.workflow.graph import Graph, Plugin
from threadnote.pure.workflow.problems import (
    BranchConflict,
    GraphInvalid,
    LeaseLost,
    NodeFailed,
    QuestionNotFound,
    RunBusy,
    RunEnded,
    RunExists,
    RunNotFound,
    SecretInState,
    SecretsMissing,
    StepLimitReached,
    VersionNotFound,
)
from threadnote.pure.workflow.run import Question
from threadnote.pure.workflow.snapshot import Snapshot
from threadnote.pure.workflow.values import Event, Secret, thaw

__all__ = [
    "BranchConflict",
    "Context",
    "Event",
    "Graph",
    "GraphInvalid",
    "LeaseLost",
    "Manager",
    "NodeFailed",
    "Patch",
    "PatchRefused",
    "Plugin",
    "Question",
    "QuestionNotFound",
    "RunBusy",
    "RunEnded",
    "RunExists",
    "RunNotFound",
    "Schedule",
    "Secret",
    "SecretInState",
    "SecretsMissing",
    "Snapshot",
    "StepLimitReached",
    "TimedOut",
    "VersionNotFound",
    "commit",
    "emit",
    "exponential",
    "path_of",
    "propose",
    "spaced",
    "thaw",
]
