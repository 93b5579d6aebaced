import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.decoding import decode
from threadnote.pure.formats.fields import row_fields
from threadnote.pure.formats.json_lines import read_line
from threadnote.pure.memory.draft import Draft
from threadnote.pure.outcome import Failure


def read_row(line, number):
    return read_line(line, number, '{"text": "..."}').map(row_fields)


@pytest.mark.parametrize(
    ("row", "fields"),
    [
        ({"Text": " a ", "externalId": 7}, {"text": " a ", "external_id": "7"}),
        ({"Kind": " Handoff", "topic": None}, {"kind": "handoff"}),
        ({"tags": "a, b"}, {"tags": ["a", "b"]}),
        ({"tags": '["a,b", 2]'}, {"tags": ["a,b", "2"]}),
        ({"created_at": 1767323045.5}, {"created_at": "1767323045"}),
        ({"created_at": ""}, {"created_at": None}),
        ({"colour": [1], "extra": {"size": 2}}, {"extra": {"colour": [1], "size": 2}}),
        ({"extra": "words"}, {"extra": {"extra": "words"}}),
        ({"Title": "b", "title": "a"}, {"title": "a", "extra": {"Title": "b"}}),
        ({"id": 17, "uri": "https://a.test"}, {"extra": {"id": 17, "uri": "https://a.test"}}),
        ({"id": "tn_1", "aliases": ["x"]}, {"id": "tn_1", "aliases": ["x"]}),
    ],
)
def test_rows_are_respelled_and_nothing_is_dropped(row, fields):
    assert read_row(json.dumps(row), 1).unwrap() == fields


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"text": "cut', "unterminated string starting at column 10"),
        ('[{"text": "a"}]', "jq -c"),
        ('"words"', "not a JSON object"),
        pytest.param("[" * 100_000, "too deep", id="deep"),
        pytest.param('{"n": ' + "1" * 5000 + "}", "too long", id="long"),
    ],
)
def test_a_bad_line_is_named(line, reason):
    problem = read_row(line, 7).failure()
    assert problem.line == 7
    assert reason in problem.reason


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)
KEYS = st.sampled_from(["text", "Tags", "kind", "id", "uri", "extra", "Extra", "created_at", "x"])


@given(st.dictionaries(KEYS, VALUES))
def test_any_object_gives_a_draft_or_names_a_field(row):
    draft = decode(Draft, read_row(json.dumps(row), 1).unwrap())
    if isinstance(draft, Failure):
        assert all(error.field for error in draft.failure().errors)
    else:
        assert draft.unwrap().text == row["text"]
