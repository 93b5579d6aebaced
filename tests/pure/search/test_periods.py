from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.instants import to_microseconds
from threadnote.pure.search.periods import closeness, find_period

WEDNESDAY = date(2026, 1, 14)


def days(text):
    period = find_period(text, WEDNESDAY)
    return period and tuple(
        str(date(1970, 1, 1) + timedelta(day)) for day in (period.first, period.last)
    )


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("what broke yesterday?", "2026-01-13", "2026-01-13"),
        ("last week", "2026-01-05", "2026-01-11"),
        ("this week", "2026-01-12", "2026-01-14"),
        ("last month", "2025-12-01", "2025-12-31"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("three days ago", "2026-01-11", "2026-01-11"),
        ("in the past 2 weeks", "2025-12-31", "2026-01-14"),
        ("last Wednesday", "2026-01-07", "2026-01-07"),
        ("in May 2023", "2023-05-01", "2023-05-31"),
        ("on 3rd of June, 2022", "2022-06-03", "2022-06-03"),
        ("on Feb 29, 2024", "2024-02-29", "2024-02-29"),
        ("the 2025-11-30 outage", "2025-11-30", "2025-11-30"),
        ("in 2024", "2024-01-01", "2024-12-31"),
        ("last week, as said on November 6, 2023", "2023-11-06", "2023-11-06"),
    ],
)
def test_periods(text, first, last):
    assert days(text) == (first, last)


@pytest.mark.parametrize(
    "text",
    ["may I deploy?", "step 2 may fail", "port 2022", "RFC 2045", "decode 12", "February 31, 2024"],
)
def test_what_only_looks_like_a_date(text):
    assert days(text) is None


def test_a_month_without_a_year_is_any_year_s():
    instants = [
        datetime(year, month, 15, tzinfo=UTC) for year, month in [(2019, 6), (2025, 6), (2025, 9)]
    ]
    near = closeness(find_period("in June", WEDNESDAY), np.array([*map(to_microseconds, instants)]))
    assert near.tolist() == [1, 1, 0]


@given(
    st.lists(
        st.sampled_from(["last", "year", "week", "9999", "0", "days", "ago", "may", "in", "2023"])
    ),
    st.dates() | st.sampled_from([date.min, date.max]),
)
def test_no_wording_and_no_day_is_an_error(words, today):
    period = find_period(" ".join(words), today)
    assert period is None or period.first <= period.last
