import pytest

from threadnote.pure.hooks.lessons import is_correction, lessons_in


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        ("No, we use pnpm, not npm.", ["We use pnpm, not npm"]),
        ("no use pnpm instead of npm", ["Use pnpm instead of npm"]),
        ("No. We don’t use mocks here. Try again", ["We don't use mocks here"]),
        ("Use uv, not pip", ["Use uv, not pip"]),
        ("Don't use npm in this repo!", ["Don't use npm in this repo"]),
        ("I told you never to edit schema.gen.ts by hand", ["Never to edit schema.gen.ts by hand"]),
        ("Why did you force push? Always rebase first.", ["Always rebase first"]),
        ("That's wrong: prices are always in cents", ["Prices are always in cents"]),
        ("No, tests go in spec/, not tests/", ["Tests go in spec/, not tests/"]),
        ('No. Never ask "shall I go on...?" first', ['Never ask "shall I go on...?" first']),
        ("Always pass --locked. Never embed keys", ["Always pass --locked", "Never embed keys"]),
        ("You should never force push", ["You should never force push"]),
        ("You never run the tests before committing", []),
        ("No, we never got a reply from the server", []),
        ("No, the other file", []),
        ("No, you changed the test, not the code", []),
        ("You didn't update the changelog", []),
        ("Hm, this still isn't right", []),
        ("No, use the blue one, not that one", []),
        ("Don't use the cache for now", []),
        ("That's not what I asked for", []),
    ],
)
def test_a_correction_and_the_rules_in_it(prompt, rules):
    assert is_correction(prompt)
    assert lessons_in(prompt) == [(each, "preference") for each in rules]


@pytest.mark.parametrize(
    "prompt",
    [
        "No",
        "No, thanks",
        "Nope, that's all",
        "No tests fail. Why?",
        "Actually, add a test too",
        "If you haven't pushed yet, push",
        "Never mind the docs, go on",
        "Don't worry about the docs",
        "Stop the server and start it again",
        "The build always fails on Mondays",
        "Use a set instead of a list in dedupe()",
        "Never seen this error before. Look into it.",
        "Always fails on the second run of the suite",
        "We never received a reply from the server",
        "We always get a 502 from the proxy",
        "Remember to update the changelog when you are done",
        "Don't forget to run the linter",
        "In future versions the flag goes away",
        "In the future, we might add a cache layer",
        "Should we always rebase?",
        "Explain this:\n```\nNever call free twice.\n```",
        "What does this mean?\n> Never call free twice.",
        "/review No, we use pnpm, not npm",
        '<teammate-message id="a">No, we use pnpm, not npm.</teammate-message>',
    ],
)
def test_other_prompts_teach_nothing(prompt):
    assert not is_correction(prompt) and lessons_in(prompt) == []


def test_what_is_asked_to_be_kept_is_a_rule_only_if_it_states_one():
    prompt = "Fix it. From now on, answer in French. Remember that staging is on port 5433"
    assert not is_correction(prompt)
    assert lessons_in(prompt) == [
        ("Answer in French", "preference"),
        ("Staging is on port 5433", "durable"),
    ]


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("Next time the test fails, print the body", "Next time the test fails, print the body"),
        ("Next time use a draft pull request", "Use a draft pull request"),
        ("Remember to run the linter before pushing", "Run the linter before pushing"),
    ],
)
def test_a_rule_keeps_its_occasion(prompt, rule):
    assert lessons_in(prompt) == [(rule, "preference")]
