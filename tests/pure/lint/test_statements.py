"""Reading Markdown into statements, with their links, imports and globs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.doubt.headings import has_heading
from threadnote.pure.doubt.instruction_files import instruction_files
from threadnote.pure.lint.dating import words_of
from threadnote.pure.lint.statements import statements_in

TOKENS = [
    *("`", "``", "```", "[", "]", "(", ")", "](", "![", "<", ">", "<!--", "-->", "<a ", 'href="'),
    *("@", "\\", '"', " ", "    ", "\t", "\n", "\n\n", "- ", "1. ", "# ", "|", "|-|\n", "---\n"),
    *("│ ", "├── ", "a", "a/", "b.md", "#", "{", "}", ",", "globs: ", ":", "*", "_", "é", "$ "),
]


def texts(markdown):
    return [it.text for it in statements_in(markdown)]


def references(markdown):
    return [(it.written, it.firm) for each in statements_in(markdown) for it in each.references]


def test_which_files_instruct_agents():
    ours = [".claude/agents/a.md", ".claude/commands/git/a.md", ".clinerules/a.md", ".clinerules"]
    ours += [".windsurf/rules/a.md", "web/.cursor/rules/a.mdc", ".github/agents/a.agent.md"]
    ours += ["CLAUDE.MD", "agents.md"]
    others = [
        "archive/CLAUDE.md",
        "docs/agents.md",
        "docs/claude.md",
        "src/agents/a.md",
        "vendor/a/AGENTS.md",
    ]
    others += [".claude/agents/a.py", ".github/ISSUE_TEMPLATE/a.md", "docs/skill.md"]
    assert sorted(instruction_files(ours + others)) == sorted(ours)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ('[a](docs/a.md "Title") ![b](<b c.png>)', [("docs/a.md", True), ("b c.png", True)]),
        ("[a][1]\n\n[1]: docs/a.md#top", [("docs/a.md", True)]),
        ('<a class="x" href="a.md">a</a> [b](mdc:b.ts)', [("a.md", True), ("b.ts", True)]),
        (
            "[route](/guide/start) [page](a(1).md?raw=1)",
            [("/guide/start", False), ("a(1).md", True)],
        ),
        ("[a](https://a.test/a.md) [b](mailto:a@a.test) [c](path/to/c.md) [d]({name}.md)", []),
        ("`[a](a.md)` <!-- [b](b.md) --> \\[c](c.md)\n```\n[d](d.md)\n@e.md\n```", []),
        ("See @docs/a.md. Then @src/a.ts", [("docs/a.md", True), ("src/a.ts", False)]),
        ("Ask @ann or a@b.md about @types/node, `@a.md` and @~/.claude/mine.md", []),
        ("---\nglobs: a/**, *.{c,h}\n---", [("a/**", True), ("*.{c,h}", True)]),
        ("---\npaths:\n  - 'a/**' # api\n  - \"!b/**\"\ntags:\n  - c\n---", [("a/**", True)]),
        ('---\napplyTo: ["a/*.py", "b/*.py"]\n---', [("a/*.py", True), ("b/*.py", True)]),
        ("---\nglobs: a/**\nalwaysApply: true\n---", []),
    ],
)
def test_references(markdown, expected):
    assert references(markdown) == expected


def test_text_keeps_bold_and_loses_targets_and_comments():
    assert texts("- **Cart**: see [`cart.py`](src/cart.py) <!-- old -->") == [
        "**Cart**: see `cart.py`"
    ]


def test_instructions_between_tags_are_read():
    assert texts("<rules>\n- Run `make a`\n</rules>\n\n<!--\n- Run `make b`\n-->") == [
        "Run `make a`"
    ]


def test_a_no_break_space_is_a_space():
    assert texts("-\xa0Run\xa0`make\xa0test`") == ["Run `make test`"]


def test_a_statement_knows_its_heading():
    assert statements_in("# One\n\n## Two\n\n- Three")[-1].heading == "Two"


def test_a_tree_is_read_however_it_is_indented():
    tree = "```\nsrc/\n├── a/\n│\xa0\xa0 └── b.py  # b\n│\n└── c.py\n```"
    assert texts(tree) == ["`src/`", "`src/a/`", "`src/a/b.py`  # b", "`src/c.py`"]


def test_a_box_diagram_is_no_tree():
    box = "```\n┌───────┐\n│ Cart  │\n└───┬───┘\n+-------+\n" + " " * 64 + "Tax\n```"
    assert texts(box) == ["│ Cart  │", "Tax"]


@given(st.lists(st.sampled_from(TOKENS), max_size=40).map("".join))
def test_every_span_is_of_the_same_characters_in_the_document(markdown):
    for statement in statements_in(markdown):
        assert 1 <= statement.start <= statement.end <= markdown.count("\n") + 1
        for at, origin, length in statement.parts:
            assert statement.text[at : at + length] == markdown[origin : origin + length]
        for reference in statement.references:
            assert markdown[slice(*reference.span)] == reference.written


@pytest.mark.parametrize("opening", ["", "```\n", "---\nglobs: "])
def test_a_long_run_of_any_token_is_read(opening):
    """A pattern that backtracks would never end here. benchmarks/lint_fuzz.py measures growth."""
    for token in TOKENS:
        markdown = f"{opening}{token * 200}x\n---\n"
        assert all(it.end <= markdown.count("\n") + 1 for it in statements_in(markdown))
        assert not has_heading(markdown, "absent")
        assert len(words_of(markdown)) <= len(markdown)


@pytest.mark.parametrize(
    ("markdown", "fragment", "expected"),
    [
        ("## 🚀 Quick start!", "-quick-start", True),
        ("Set-up\n------", "set-up", True),
        ("## [API](a.md) `v2`", "api-v2", True),
        ("## Use\n## Use", "use-1", True),
        ("## Use", "use-1", False),
        ('## A {#own}\n<a name="other"></a>', "own", True),
        ('<a name="other"></a>', "other", True),
        ("```sh\n# Build\n```", "build", False),
        ("", "L10-L20", True),
    ],
)
def test_headings(markdown, fragment, expected):
    assert has_heading(markdown, fragment) is expected
