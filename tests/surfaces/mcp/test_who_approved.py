"""A note is `user_approved` only if a person said so."""

import mcp_types as types
import pytest

from tests.support.mcp import spawned_agent


def propose(client):
    return client.closeout(
        "Fix VAT", outcome="done", decisions=["Skip slow tests"], project="shop", evidence=["chat"]
    )


@pytest.mark.parametrize("mode", ["legacy", "auto"])
@pytest.mark.parametrize(
    ("answer", "labels"),
    [(None, ["agent_generated"]), ("accept", ["user_approved"]), ("decline", [])],
)
async def test_only_the_clients_own_prompt_speaks_for_the_user(
    tn, home, tmp_path, answer, labels, mode
):
    async def person(_, params):
        assert "Skip slow tests" in params.message
        return types.ElicitResult(action=answer)

    made = (await propose(tn)).unwrap()
    candidate = made.candidates[0].candidate_id
    sent = {"reviewId": made.review_id, "candidateId": candidate, "revision": 1}
    settings = {"elicitation_callback": person} if answer else {}
    async with spawned_agent(home, cwd=tmp_path, mode=mode, **settings) as agent:
        await agent.client.call_tool(
            "apply_memory_candidates", sent | {"action": "approve", "approved": True}
        )
    notes = (await tn.list(project="shop")).unwrap().memories
    assert [(await tn.read(it.id)).unwrap().authority for it in notes] == labels


def test_a_shell_without_a_terminal_cannot_speak_for_the_user(sync, cli):
    candidate = propose(sync).candidates[0].candidate_id
    assert cli("review", "approve", candidate, "--by-user").exit_code == 2
    assert cli("review", "approve", candidate).exit_code == 0
    assert sync.read(sync.list(project="shop").memories[0].id).authority == "agent_generated"
