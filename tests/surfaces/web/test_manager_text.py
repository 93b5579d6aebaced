from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.surfaces.web.diffs import changes_between
from threadnote.surfaces.web.markdown import MOST_RENDERED, render_markdown
from threadnote.surfaces.web.wording import with_code

TAGS = "p a em strong s code pre ul ol li h2 h3 h4 h5 h6 hr br blockquote span table thead tbody tr"
FRAGMENTS = [
    *("<b>", "<!--", "[a](", "![a](", ")", "<", ">", '"', "`", "```", "\n", "\n\n", "# ", " "),
    *("javascript:x", "JaVa\tScript:x", "data:image/png;base64,AA", "//a.invalid", "/do/forget"),
    *("https://a.invalid", "[a]: ", "[a]", "&#106;avascript:x", "|a|\n|:-:|\n", "threadnote://x"),
]


def elements(markup):
    found = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(markup)
    return found


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_markdown_gives_only_inert_elements(text):
    for tag, attributes in elements(render_markdown(text) + with_code(text)):
        assert tag in [*TAGS.split(), "th", "td"]
        assert attributes.keys() <= {"href", "rel", "title", "class", "start"}
        assert attributes.get("href", "https:").startswith(("https:", "/open?ref="))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("![<b>](https://a.invalid/p)", '"https://a.invalid/p">Image: &lt;b&gt;</span></p>'),
        ("[a](threadnote://u/x.md)", '<a href="/open?ref=threadnote%3A%2F%2Fu%2Fx.md">a</a>'),
        ("[a](/do/forget)", '<a title="/do/forget">a</a>'),
        ("[a](javascript:x)", "[a](javascript:x)"),
        ("|a|\n|-:|", '<th class="align-right">'),
        ("<b>" * MOST_RENDERED, '<pre class="wrapped">&lt;b&gt;'),
    ],
    ids=lambda value: value[:20],
)
def test_what_markdown_becomes(text, expected):
    assert expected in render_markdown(text)


LINES = st.lists(st.text("ab .", max_size=8), max_size=5).map(lambda it: "\n".join([*it, ""]))


@given(LINES, LINES)
def test_a_diff_holds_both_texts(old, new):
    pieces = changes_between(old, new)
    assert "".join(text for change, text in pieces if change != "added") == old
    assert "".join(text for change, text in pieces if change != "removed") == new


def test_a_small_change_in_a_long_text_is_shown_small():
    lines = [f"line {number}\n" for number in range(50_000)]
    pieces = changes_between("".join(lines), "".join(lines).replace("line 777\n", "line seven\n"))
    changed = [each for each in pieces if each.change in ("added", "removed")]
    assert changed == [("removed", "777"), ("added", "seven")]
    assert sum(len(each.text) for each in pieces) < 300
