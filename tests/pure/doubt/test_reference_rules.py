"""The cases of the rules for a document's markup."""

import pytest

from threadnote.pure.doubt.rules.references import check
from threadnote.pure.doubt.tree import tree_of
from threadnote.pure.lint.statements import statements_in

GUIDE, APP = {"docs/guide.md": "# Set-up\n"}, {"src/app.py": ""}
RULE = "---\nglobs: %s\n---\n"

# Each case is a text, the files when it was written, and the files now.
FALSE = {
    "dead-link": [("[Guide](docs/guide.md)", GUIDE, APP), ("[Guide](docs/giude.md)", GUIDE, GUIDE)],
    "dead-heading": [("[A](docs/guide.md#set-up)", GUIDE, {"docs/guide.md": "# Install\n"})],
    "dead-import": [("@docs/guide.md", GUIDE, APP)],
    "dead-glob": [(RULE % "src/**/*.py", APP, {"lib/app.py": ""})],
}
TRUE = {
    "dead-link": [
        ("Example: [a](docs/a.md)", APP, APP),
        ("[Prices](/pricing)", APP, APP),
        ("Read any available [tests](./tests/).", APP, APP),
    ],
    "dead-heading": [("[A](docs/guide.md#setup)", GUIDE, GUIDE)],
    "dead-import": [("Ask @alice about @types/node and @app.route.", APP, APP)],
    "dead-glob": [(RULE % "*.py, *.pyi", APP, APP)],
}


def each(cases):
    return [pytest.param(rule, *it, id=f"{rule}: {it[0]}") for rule in cases for it in cases[rule]]


def rules_against(text, then, now):
    claims = [claim for it in statements_in(text) for claim in it.references]
    found = (check(it, tree_of(then), tree_of(now), "CLAUDE.md") for it in claims)
    return [it.rule for it in found if it]


@pytest.mark.parametrize(("rule", "text", "then", "now"), each(FALSE))
def test_a_rule_shows_that_a_reference_is_dead(rule, text, then, now):
    assert rules_against(text, then, now) == [rule]


@pytest.mark.parametrize(("rule", "text", "then", "now"), each(TRUE))
def test_a_rule_leaves_a_sound_reference_alone(rule, text, then, now):
    assert rules_against(text, then, now) == []
