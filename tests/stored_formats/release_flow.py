"""The workflow whose runs the frozen stores hold. They resume on it, so it must stay as it is."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from threadnote.workflow import Graph, Patch, emit, propose

EVERY_KIND_OF_VALUE = {
    "plain": [None, True, "naïve", 2**70, 0.5, {"$tuple": "only a key"}],
    "tagged": (b"\x00\xff", float("inf"), {1}, frozenset({"a"}), timedelta(hours=2)),
    "dates": [
        date(2026, 1, 2),
        datetime(2026, 1, 2, 3),
        datetime(2026, 1, 2, 3, tzinfo=UTC),
        datetime(2026, 1, 2, 3, tzinfo=ZoneInfo("Europe/Paris")),
    ],
}


async def build(ctx):
    if ctx.data.get("broken"):
        raise RuntimeError("the build is broken")
    return propose(
        emit(ctx, "built", {"tag": "v1"}),
        Patch("set", "data.values", EVERY_KIND_OF_VALUE),
        Patch("inc", "data.builds", 1),
        Patch("append", "data.log", "built"),
        Patch("push-uniq", "data.tags", "v1"),
        Patch("del", "data.draft"),
    )


async def approve(ctx):
    async def open_ticket():
        return ctx.services["next_ticket"]

    ticket = await ctx.once("ticket", open_ticket)
    return Patch("set", "data.approval", [ticket, await ctx.ask("Ship it?")])


graph = Graph("release").node("build", build).node("approve", approve).edge("build", "approve")
