"""What is made of a reader's reply, and of what each agent prints."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.ai.headless import AGENTS, documents_in, error_in, prompt_of
from threadnote.pure.ai.reading import Answer, Cost, answers_in
from threadnote.testing.strategies import json_values

CASES = dict.fromkeys("ab", "NOTE\nIt is 3\n\nTHE CODE NOW\n--- a.py:1\nLIMIT = 4")
FALSE = {"id": "a", "verdict": "false", "line": "LIMIT = 4"}


def whys(*verdicts, around="{}"):
    reply = around.replace("{}", json.dumps({"verdicts": verdicts}))
    return [getattr(it, "why", None) or it.verdict for it in answers_in(reply, CASES).unwrap()]


@pytest.mark.parametrize("around", ["{}", "\ufeff{}", "```json\n{}\n```", "See {a}: {} Done."])
def test_verdicts_are_found_among_words(around):
    assert whys(FALSE, around=around) == ["false", "unanswered"]


def test_one_bad_verdict_spoils_no_other():
    assert whys(7, FALSE | {"verdict": False}, FALSE | {"id": "b", "line": "= 3"}) == [
        "false",
        "unsupported",
    ]
    assert whys(FALSE, FALSE | {"verdict": "true"})[0] == "unanswered"


@pytest.mark.parametrize("line", ["I", "4", "= 4", "py"])
def test_a_scrap_of_a_line_is_no_line(line):
    assert whys(FALSE | {"line": line})[0] == "unsupported"


@given(st.fixed_dictionaries(dict.fromkeys(["verdict", "line", "reason"], json_values())))
def test_any_verdict_is_read_and_counts_only_with_its_line(fields):
    first, _ = answers_in(json.dumps({"verdicts": [{"id": "a", **fields}]}), CASES).unwrap()
    assert not isinstance(first, Answer) or "".join(first.line.split()) in "---a.py:1LIMIT=4"


def test_costs_add_up_and_stay_unknown_where_nobody_says():
    assert str(Cost(characters=2) + Cost(characters=3)) == "5 characters"
    total = Cost(tokens=1000, dollars=0.1) + Cost() + Cost(tokens=5, dollars=0.2)
    assert str(total) == "0 characters, 1,005 tokens, $0.3000"


@pytest.mark.parametrize("agent", AGENTS.values(), ids=AGENTS)
def test_an_agent_is_sent_no_at_sign_and_gives_no_answer_in_other_output(agent):
    prompt = prompt_of(agent, "Judge.", {"a": "@.env"})
    assert "@" not in prompt
    assert json.loads(prompt.split("\n")[-1]) == {"cases": [{"id": "a", "text": "@.env"}]}
    assert agent.reply(documents_in('Update me!\n{"type": "start"}\n[3]')) is None


def test_an_agents_own_error_is_found():
    printed = '{"type": "turn.started"}\n{"type": "turn.failed", "error": {"message": "No key"}}'
    assert error_in(documents_in(printed)) == "No key"


def test_codex_is_not_called_unless_its_tools_are_known():
    call = AGENTS["codex"].call
    assert call(Path(), [[]]) is None
    known = call(Path(), [[{"name": "db"}], {"models": []}])
    assert "mcp_servers.db.enabled=false" in known.arguments
