"""What counts as a change to a quote, and what counts as a correction of a note."""

import pytest

from threadnote.pure.doubt.quotes import pin, trace_in
from threadnote.pure.doubt.tree import tree_of
from threadnote.pure.memory.quote import Quote
from threadnote.pure.trust.edits import is_correction


def state(quote, then, now, path="a.py"):
    pinned = pin(Quote(path, quote), tree_of({path: then}).file(path))
    assert pinned.line
    return trace_in(pinned, tree_of({path: now}).file(path)).state


@pytest.mark.parametrize(
    ("quote", "then", "now"),
    [
        ("send(a, 'b')", "send(a, 'b')", 'x = 1\nsend(\n    a,  # why\n    "b",\n)'),
        ("TTL=30*60", "TTL = 30 * 60", "TTL = 30 * 60  # half an hour"),
        ("tries = 3  # enough", "tries = 3  # enough", "tries = 3  # plenty"),
        ("# Never reorder", "# Never reorder\na = 1", "b = 2\n# Never   reorder\n"),
        ("ready", "go = ready and set", "go = ready and steady"),
    ],
)
def test_layout_and_comments_are_no_change(quote, then, now):
    assert state(quote, then, now) == "kept"


@pytest.mark.parametrize(
    ("quote", "then", "now"),
    [
        ("TTL = 30", "TTL = 30", "TTL = 300"),
        ("TTL = 30", "TTL = 30", "TTL = 30.5"),
        ("TTL = 30", "TTL = 30", "OLD_TTL = 30"),
        ("TTL = 30 * 60", "TTL = 30 * 60", "TTL = 30 * 60 * 24"),
        ("check(token)", "check(token)", "# check(token)\npass"),
        ("user.is_admin", "if user.is_admin: go()", "if not user.is_admin: go()"),
        ("if is_admin", "if is_admin: go()", "if is_admin or is_guest: go()"),
        ("verify=True", "a(verify=True)\nb(verify=True)", "a(verify=True)\nb(verify=False)"),
    ],
)
def test_a_quote_that_now_means_something_else_is_lost(quote, then, now):
    assert state(quote, then, now) == "lost"


@pytest.mark.parametrize(
    ("old", "new", "corrects"),
    [
        ("Teh cache is per proces", "The cache is per process.", False),
        ("It retries the the call", "It retries the call", False),
        ("Use `make test`", "Use make test before you push", False),
        ("It doesn't retry", "It does not retry", False),
        ("Writes are sync", "Writes are async", True),
        ("It is on by default", "It is off by default", True),
        ("It retries", "It never retries", True),
        ("Call add_item", "Call add_items", True),
        ("Flags win over files", "Files win over flags", True),
        ("We need Python 3.9", "We need Python 3.10", True),
    ],
)
def test_only_taking_something_back_is_a_correction(old, new, corrects):
    assert is_correction(old, new) is corrects
