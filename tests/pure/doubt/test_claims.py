import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from threadnote.pure.doubt.claims import claims_in
from threadnote.pure.doubt.quantities import Quantity, agree, fold, quantity_in

FORMS = ("prose", "command", "example")
PIECES = [
    *"`*\"'()<>{}[]|;:=.,-_/\\#@$\n a1A│",
    *("**", "--", "a.", "a/", "a-", "aB", "a_", "1,", "1.", "e.g. ", "no ", "not use ", "x = "),
    *("make ", "cd a && ", "npm run ", "only a, ", "is 3 ", "`a_b` ", "v1.", "if a ", "was "),
]


def read(text, form):
    return claims_in.__wrapped__(text, form)


def seconds_to_read(text):
    started = time.process_time()
    for form in FORMS:
        read(text, form)
    return time.process_time() - started


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=30), st.sampled_from(FORMS))
def test_any_text_is_read_and_each_claim_lies_within_it(pieces, form):
    text = "".join(pieces)
    assert all(0 <= it.span[0] < it.span[1] <= len(text) for it in read(text, form))


# Reading 6,000 characters takes some hundredths of a second. A pattern that backtracks takes many.
@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "`", '"', "**"]), st.lists(st.sampled_from(PIECES), min_size=1, max_size=3)
)
def test_no_repeated_text_makes_the_reader_backtrack(opening, pieces):
    unit = "".join(pieces)
    assert seconds_to_read(opening + unit * (6000 // len(unit)) + "!") < 2


def test_the_end_of_a_long_text_is_read():
    [claim] = read("General advice goes here. " * 400 + "Baskets are in `src/basket.py`.", "prose")
    assert claim.written == "src/basket.py"


@pytest.mark.parametrize(
    "source",
    [
        "1800",
        "30 * 60",
        "1_800_000L",
        "timedelta(minutes=30)",
        "datetime.timedelta(minutes=20, seconds=600)",
        "30 * time.Minute",
        "Duration::from_secs(30 * 60)",
        "Duration.ofMinutes(30)",
        "TimeSpan.FromHours(0.5)",
        "30.minutes",
        ".seconds(1800)",
        "'30m'",
        "HALF * 2",
    ],
)
def test_half_an_hour_is_the_same_in_every_spelling(source):
    value = fold(source, constants={"HALF": "15 * 60"})
    assert agree(quantity_in("thirty minutes"), value)
    assert not agree(quantity_in("45 min"), value)


def test_a_name_gives_its_number_a_unit():
    assert not agree(quantity_in("30 minutes"), fold("30", "TTL_DAYS"))
    assert fold("3", "RETRY_MIN") == Quantity(3)


@pytest.mark.parametrize(
    "source", ["9**9**9", "1 << 99999", "1/0", "(-8) ** 0.5", "A", "f(3)", "1if"]
)
def test_what_is_no_constant_amount_is_not_folded(source):
    assert fold(source, constants={"A": "A + A"}) is None
