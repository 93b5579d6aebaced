import json

from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.handoff.text import Progress, handoff_text, read_handoff
from threadnote.pure.handoff.transcript import progress_in


def turn(role, content, **marks):
    return json.dumps({"type": role, "message": {"role": role, "content": content}, **marks})


def test_it_takes_what_was_said_and_leaves_tools_and_asides():
    todos = [{"content": "Read", "status": "completed"}, {"content": "Round", "status": "pending"}]
    lines = [
        turn("user", "Look at tax"),
        turn(
            "user",
            [{"type": "text", "text": "<system-reminder>x"}, {"type": "text", "text": "Fix"}],
        ),
        turn("assistant", [{"type": "tool_use", "name": "TodoWrite", "input": {"todos": todos}}]),
        turn("user", [{"type": "tool_result", "content": "file contents"}]),
        turn("assistant", [{"type": "thinking"}, {"type": "text", "text": "Two tests fail."}]),
        turn("user", "a subagent's brief", isSidechain=True),
        turn("user", "<command-name>/compact</command-name>"),
        '{"type": "user", "mess',
    ]
    assert progress_in("\n".join(lines)) == Progress(
        task="Fix", next_step="- Round", outcome="Two tests fail.", earlier_requests="- Look at tax"
    )


def test_a_secret_at_the_cut_is_not_left_in_part():
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    assert "a1B2" not in progress_in(turn("user", "x " * 490 + secret)).task


_KEYS = st.sampled_from(["type", "text", "name", "input", "todos", "content"])
_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["text", "TodoWrite", "\ud800"]),
    lambda inner: st.lists(inner) | st.dictionaries(_KEYS, inner),
    max_leaves=8,
)


@given(_JSON)
def test_content_of_any_shape_does_not_hide_the_request_after_it(content):
    assert progress_in(turn("user", content) + "\n" + turn("user", "Go")).task == "Go"


def test_what_was_said_cannot_pass_for_what_git_said():
    said = "Fix tax\nbranch: other\n\ncommit: 1"
    assert read_handoff(handoff_text(Progress(task=said), None)) == {"task": said}
