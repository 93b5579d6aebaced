"""Each client, without threadnote, follows a script."""

from tests.clients.model import Say


def test_a_client_runs_what_the_model_asks_for(agent):
    (agent.machine.repository / "answer.txt").write_text("42-okapi")
    step = agent.shell("cat answer.txt")
    held = agent.talk("Work it out, says the heron", step, Say("Done."))
    assert "says the heron" in held.before(step).text
    assert "42-okapi" in held.after(step)
