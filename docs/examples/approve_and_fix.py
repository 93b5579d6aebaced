"""An agent loop: recall what worked before, check, ask before fixing, and remember the result.

threadnote workflow run approve_and_fix.py:graph --run-id lint \\
    --data '{"check": ["ruff", "check"], "fixes": [["ruff", "check", "--fix"]]}'
threadnote workflow resume lint --answer yes
"""

import shlex

from threadnote import Failure
from threadnote.workflow import Graph, Patch, propose


async def recall(ctx):
    found = await ctx.services["tn"].recall(f"fix {shlex.join(ctx.data['check'])}", limit=3)
    if isinstance(found, Failure):
        return found
    return propose(ctx, Patch("set", "data.hints", [hit.excerpt for hit in found.unwrap().results]))


async def check(ctx):
    done = await ctx.services["command"].run(*ctx.data["check"], check=False)
    return done.map(lambda ran: Patch("set", "data.passes", ran.status == 0))


async def fix(ctx):
    """Here a real agent would ask a model what to try. This one goes down a list."""
    command, *others = ctx.data["fixes"]
    spelled = shlex.join(command)
    ctx = propose(ctx, Patch("set", "data.fixes", others))
    if await ctx.ask(" ".join([*ctx.data["hints"], f"Run `{spelled}`?"])) != "yes":
        return ctx

    async def run():
        return (await ctx.services["command"].run(*command, check=False)).map(lambda r: r.status)

    await ctx.once(f"fix-{ctx.version}", run)
    return propose(ctx, Patch("set", "data.last_fix", spelled))


async def remember(ctx):
    text = f"To fix `{shlex.join(ctx.data['check'])}`, run `{ctx.data['last_fix']}`."
    stored = await ctx.services["tn"].remember(text)
    return stored.map(lambda note: Patch("set", "data.note", note.id))


def still_failing(ctx):
    return not ctx.data["passes"] and len(ctx.data["fixes"]) > 0


def fixed(ctx):
    return ctx.data["passes"] and "last_fix" in ctx.data


graph = (
    Graph("approve-and-fix")
    .node("recall", recall)
    .node("check", check, retry=2, timeout=120)
    .node("fix", fix)
    .node("remember", remember)
    .edge("recall", "check")
    .edge("check", "fix", when=still_failing)
    .edge("check", "remember", when=fixed)
    .edge("fix", "check")
)
