import pytest

from threadnote.pure.doubt.tree import tree_of
from threadnote.pure.lint.statements import statements_in
from threadnote.pure.lint.verdict import claims_of, findings_of


@pytest.mark.parametrize(
    "markdown",
    [
        "# Shop\n## Recent changes\n### 2.1\n- `old_name`\n## Layout\n- `new_name`",
        "# Shop\n## ❌ Anti-patterns\n`old_name`\n## History API\n`new_name`",
        "**Bad:**\n```py\nold_name()\n```\n**Good:**\n```py\nnew_name()\n```",
        "Removed:\n- `old_name`\n\nKept:\n- `new_name`",
        "- Avoid:\n  - `old_name`\n- `new_name`",
        "```js\n// BAD: slow\n// It blocks.\nold_name()\n// Good\nnew_name()\n```",
        "```py\nold_name()  # ❌\nnew_name()\n```",
        "```diff\n- old_name()\n+ new_name()\n```",
        "Before committing:\n- `new_name`",
        "# Roadmap\n`new_name`",
    ],
)
def test_history_and_bad_examples_claim_nothing(markdown):
    names = {claim.written for it in statements_in(markdown) for claim in claims_of(it)}
    assert names & {"old_name", "new_name"} == {"new_name"}


def test_a_link_that_is_given_as_an_example_is_not_firm():
    [statement] = statements_in("See [a](a.md). Example: [b](b.md)")
    assert [it.firm for it in statement.references] == [True, False]


def test_an_item_is_an_entry_of_the_folder_that_it_is_listed_under():
    text = "Examples are in `src/examples/`:\n- `server/` - as in `client/`\n- `client/`"
    both = {"src/examples/client/a.ts": "", "src/server/a.ts": "", "lib/server/a.ts": ""}
    then, now = tree_of(both | {"src/examples/server/a.ts": ""}), tree_of(both)
    found = [findings_of(claims_of(it), then, now, "AGENTS.md") for it in statements_in(text)]
    assert [[it.path for it in each] for each in found] == [[], ["src/examples/server"], []]


@pytest.mark.parametrize(("document", "count"), [("AGENTS.md", 1), ("skills/a/SKILL.md", 0)])
def test_a_skill_may_name_a_file_that_the_code_no_longer_opens(document, count):
    [statement] = statements_in("Progress is in `status.yaml`.")
    then, now = tree_of({f"{it}.py": "read('status.yaml')" for it in "abc"}), tree_of({"a.py": ""})
    found = findings_of(claims_of(statement), then, now, document)
    assert len([it for it in found if it.doubt >= 0.5]) == count
