"""Following cited lines through edits."""

import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.code.citation import Citation
from threadnote.pure.code.snippets import diff_of
from threadnote.pure.doubt.source import Source, find, pin

LINES = [f"setting_{n} = {n}" for n in range(1, 21)]


def source(lines):
    return Source("a.txt", "".join(f"{line}\n" for line in lines).encode())


def followed(before, start, end, after, *, keep_code=True):
    citation = pin(Citation(kind="lines", path="a.txt", start=start, end=end), source(before))
    code = "\n".join(before[start - 1 : end]) if keep_code else None
    found = find(evolve(citation, code=code), source(after))
    return found.verdict, *found.spans


@given(st.integers(1, 20), st.integers(0, 5), st.lists(st.sampled_from(["", "x", "}"])))
def test_lines_are_followed_past_any_insertion_above(start, more, added):
    end, shift = min(start + more, 20), len(added)
    after = [*LINES[: start - 1], *added, *LINES[start - 1 :]]
    assert followed(LINES, start, end, after) == ("same", (start + shift, end + shift))


@given(st.lists(st.sampled_from("abc"), min_size=1), st.lists(st.sampled_from(["a", "b", "d", ""])))
def test_same_means_the_very_same_lines_and_spans_are_in_the_file(before, after):
    start, end = len(before) // 2 + 1, min(len(before) // 2 + 3, len(before))
    verdict, *spans = followed(before, start, end, after)
    for low, high in spans:
        assert 1 <= low <= high <= len(after)
        assert verdict != "same" or after[low - 1 : high] == before[start - 1 : end]


@pytest.mark.parametrize("keep_code", [True, False])
@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (["new", *LINES[:5], "edited", *LINES[6:]], ("changed", (6, 8))),
        ([*LINES[:5], "added", *LINES[5:]], ("changed", (5, 8))),
        ([*LINES[:4], "all", "new", *LINES[7:]], ("changed", (5, 6))),
        ([*LINES[:4], *LINES[7:]], ("gone",)),
        (LINES[:4], ("gone",)),
        ([], ("gone",)),
        ([f"{line}  \r" for line in LINES], ("same", (5, 7))),
        ([*LINES[7:], *LINES[:7]], ("same", (18, 20))),
    ],
)
def test_an_edit_to_lines_5_to_7(after, expected, keep_code):
    assert followed(LINES, 5, 7, after, keep_code=keep_code) == expected


def test_an_edited_range_does_not_swallow_what_was_added_after_it():
    after = [*LINES[:5], "edited", LINES[6], *["more"] * 50, *LINES[7:]]
    assert followed(LINES, 5, 7, after) == ("changed", (5, 7))


def test_an_edited_line_is_not_mistaken_for_its_twin():
    before = ["def a():", "  x()", "  return None", "", "def b():", "  y()", "  return None"]
    assert followed(before, 3, 3, [*before[:2], "  return 1", *before[3:]]) == ("changed", (3, 3))
    assert followed(before, 3, 3, [*before[:6], "  return 1"]) == ("same", (3, 3))
    assert followed(before, 3, 3, ["#"] * 4 + before) == ("same", (7, 7))
    assert followed(before, 7, 7, before[4:]) == ("same", (3, 3))


def test_a_diff_is_bounded_and_says_so():
    diff = diff_of("old", "\n".join(["x" * 999] * 500), 1)
    assert len(diff) < 17_000
    assert diff.endswith("@@ 422 more lines were cut @@")
