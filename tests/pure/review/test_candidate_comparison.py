from datetime import UTC, datetime

import pytest

from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.revision import created
from threadnote.pure.review.comparison import compare

LONG = (
    "The worker retries each failed payment call {} with jitter before it parks that job in a dead "
    "letter queue, where an operator can replay or drop anything by hand using our admin console"
)


def note(text, kind="durable"):
    return created(Draft(text=text, kind=kind), "tn_1", datetime(2026, 1, 1, tzinfo=UTC), "me")


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("Use pnpm for installs.", "## Decisions\n- use pnpm for installs", "duplicate"),
        ("- Use pnpm\n- Never force-push", "- Use pnpm", "duplicate"),
        (LONG.format("patiently"), LONG.format(""), "duplicate"),
        (LONG.format("3 times"), LONG.format("5 times"), "replacement"),
        ("Prefer npm over pnpm", "Prefer pnpm over npm", "replacement"),
        ("Use pnpm for installs", "Installs go through bun", "replacement"),
        ("Use pnpm for installs", "Do not use pnpm for installs", "contradiction"),
        ("Don't use pnpm for installs", "Use pnpm for installs", "contradiction"),
        (LONG.format("never"), LONG.format(""), "contradiction"),
        (
            "- Never log cards\n- Cache carts",
            "- Never log cards\n- Never cache carts",
            "contradiction",
        ),
        ("Use pnpm for installs", "- Use pnpm for installs\n- Never commit keys", "replacement"),
        ("缓存两小时", "缓存三天", "replacement"),
    ],
)
def test_a_candidate_against_the_note_on_its_topic(old, new, relation):
    assert compare(note(new), note(old), []).relation == relation


@pytest.mark.parametrize(
    ("other", "relation"),
    [
        ("use pnpm for all installs in CI too", "possible_duplicate"),
        ("Never use pnpm for all installs in CI", "contradiction"),
        ("Use helm for all deploys in CI", "new"),
    ],
)
def test_a_candidate_against_a_note_on_another_topic(other, relation):
    found = compare(note("Use pnpm for all installs in CI"), None, [note(other)])
    assert (found.relation, found.target is None) == (relation, relation == "new")


def test_a_handoff_that_reports_the_opposite_is_only_later():
    found = compare(note("tests: passing", "handoff"), note("tests: not passing", "handoff"), [])
    assert found.relation == "replacement"
