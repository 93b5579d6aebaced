import json

import pytest


def write(path, *rows):
    path.write_text("".join(f"{it if isinstance(it, str) else json.dumps(it)}\n" for it in rows))
    return path


def test_eval_scores_questions_that_name_notes_in_any_way(cli, tmp_path):
    cli("remember", "deploy uses helm", "--external-id", "ops/1", "--project", "p")
    logs = cli.json("remember", "logs rotate daily")
    weaker = cli.json("remember", "the audit team reads some of the logs")
    questions = write(
        tmp_path / "q.jsonl",
        {"query": "helm", "relevant": ["ops/1"], "project": "p", "category": 3},
        {"query": "logs rotate", "relevant": [weaker["id"]]},
        {"query": "rotate daily", "relevant": [logs["uri"]]},
        {"query": "kubernetes", "relevant": ["ops/1"]},
        {"query": "zebra", "relevant": []},
    )
    result = cli.json("eval", questions)
    assert (result["questions"], result["answerable"], result["misses"]) == (5, 4, ["kubernetes"])
    assert (result["recall_at_1"], result["recall_at_10"], result["mrr"]) == (0.5, 0.75, 0.625)
    assert (result["no_answer_when_answerable"], result["no_answer_when_unanswerable"]) == (0.25, 1)
    assert "0.625" in cli("eval", questions).stdout


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("{broken", "line 2: not JSON"),
        ({"query": "x"}, "line 2: relevant"),
        ({"query": " ", "relevant": []}, "line 2: query"),
        ({"query": "x", "relevant": "a"}, "line 2: relevant"),
    ],
)
def test_a_bad_question_is_named_by_file_and_line(cli, tmp_path, row, fault):
    result = cli("eval", write(tmp_path / "q.jsonl", {"query": "x", "relevant": []}, row))
    assert result.exit_code != 0 and f"q.jsonl, {fault}" in result.stderr
