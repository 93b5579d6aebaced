"""A day's work, as an agent does it: real hook and server processes, in a real repository."""

import json
import subprocess

from tests.support.git import commit, make_repository, write
from tests.support.mcp import spawned_agent

TAX = '''\
def vat(total):
    """{doc}"""
    return round(total * {rate})
'''
QUESTION = "what is the VAT rate?"


def hook(cli, moment, repository):
    event = json.dumps({"session_id": "s1", "cwd": str(repository)})
    words = ("hook", "--event", moment, "--home", cli.home)
    with cli.spawn(*words, stdin=subprocess.PIPE, text=True) as process:
        said, trouble = process.communicate(event)
    assert (process.returncode, trouble) == (0, "")
    return said


async def best(agent, query):
    found = await agent.call("recall_context", query=query)
    return found["results"][0], found["confidence"]["level"]


async def test_a_working_day(cli, home, tmp_path, monkeypatch):
    monkeypatch.setenv("THREADNOTE_RESIDENT", "0")
    shop = make_repository(tmp_path / "shop", {"tax.py": TAX.format(doc="Tax.", rate=0.2)})
    words = ("handoff", "Update VAT", "--next-step", "Read tax.py", "--json")
    with cli.spawn(*words, cwd=shop) as process:
        yesterday = json.load(process.stdout)
    assert "next step: Read tax.py" in hook(cli, "start", shop)

    async with spawned_agent(home, "--toolset", "full", cwd=shop) as agent:
        hit, level = await best(agent, "Where did we leave off?")
        assert (hit["uri"], level) == (yesterday["uri"], "high")

        note = await agent.call(
            "remember_context", text="The VAT rate is 20%", topic="vat", cites=["tax.py::vat"]
        )
        write(shop, {"tax.py": "# Money.\n\n" + TAX.format(doc="Value-added tax.", rate=0.2)})
        hit, _ = await best(agent, QUESTION)
        assert (hit["uri"], hit["evidence_state"]) == (note["uri"], "fresh")

        commit(shop, {"tax.py": TAX.format(doc="Tax.", rate=0.21)}, "Raise VAT")
        hit, level = await best(agent, QUESTION)
        assert (hit["uri"], hit["evidence_state"]) == (note["uri"], "stale")
        assert level != "high"
        assert "tax.py::vat has changed" in hit["warnings"][0]
        assert "Unchecked since their code changed: 1 note" in await agent.text("context_brief")

        review = await agent.call(
            "review_session_context",
            task="Update VAT",
            outcome="Committed",
            topic="vat",
            decisions=["The VAT rate is 21% from January"],
            cites=["tax.py::vat"],
        )
        (candidate,) = review["candidates"]
        assert (candidate["recommendation"], candidate["targetUri"]) == ("replace", note["uri"])
        assert "21%" not in await agent.text("read_context", uri=note["uri"])
        await agent.call(
            "apply_memory_candidates",
            reviewId=review["reviewId"],
            candidateId=candidate["candidateId"],
            revision=review["revision"],
            action="approve",
            approved=True,
        )
        hit, _ = await best(agent, QUESTION)
        assert (hit["evidence_state"], "21%" in hit["excerpt"]) == ("fresh", True)
        await agent.call("recall_feedback", query=QUESTION, uri=note["uri"], action="pin")

        write(shop, {"invoice.py": "# To do.\n"})
        hook(cli, "compact", shop)
        await agent.call("handoff_context", task="Invoices", nextStep="Print the new rate")

    tomorrow = hook(cli, "start", shop)
    for expected in (
        "next step: Print the new rate",
        "uncommitted: invoice.py",
        "21% from January",
    ):
        assert expected in tomorrow
    assert "Doubtful" not in tomorrow
    async with spawned_agent(home, cwd=shop) as agent:
        hit, _ = await best(agent, "what was I working on?")
        assert "Print the new rate" in hit["excerpt"]
