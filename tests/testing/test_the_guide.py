"""The agent in docs/testing.md has the bug that the page says, and the page's diff mends it."""

import re
from pathlib import Path

import pytest
from hypothesis import Phase, seed, settings
from hypothesis.internal.conjecture import providers
from hypothesis.stateful import run_state_machine_as_test

PAGE = (Path(__file__).parents[2] / "docs" / "testing.md").read_text("utf-8")
[CODE] = [it for it in re.findall(r"```python\n(.*?)```", PAGE, re.S) if "class Settings" in it]


def machine_of(code):
    exec(code, scope := {"__name__": "guide"})
    return scope["Settings"]


def test_the_machine_finds_the_bug_and_shrinks_it_to_three_steps(monkeypatch):
    # Shrinking can stop a few steps short, so the run is fixed. A seed alone would not fix it:
    # Hypothesis also draws constants from whichever local modules are loaded.
    monkeypatch.setattr(providers, "_get_local_constants", providers.Constants)
    monkeypatch.setattr(providers, "CONSTANTS_CACHE", {})
    seeded = settings(
        max_examples=500,
        stateful_step_count=12,
        phases=[Phase.generate, Phase.shrink],
    )
    with pytest.raises(AssertionError) as raised:
        run_state_machine_as_test(seed(11)(machine_of(CODE)), settings=seeded)
    steps = re.findall(r"state\.(\w+)\(\w", "\n".join(raised.value.__notes__))
    assert len(steps) == 3
    assert steps[0] == steps[2] == "user_says"


def test_the_steps_shown_fail_and_the_mended_agent_passes():
    shown = "\n".join(re.findall(r"^state\..*", PAGE, re.M)) + "\nstate.the_last_word_holds()"
    old, new = re.search(r"```diff\n-(.*)\n\+(.*)\n", PAGE).groups()
    mended = machine_of(CODE.replace(old, new))
    with pytest.raises(AssertionError):
        try:
            exec(shown, {"state": (state := machine_of(CODE)())})
        finally:
            state.teardown()
    run_state_machine_as_test(
        mended, settings=settings(max_examples=settings().max_examples // 5, stateful_step_count=25)
    )
