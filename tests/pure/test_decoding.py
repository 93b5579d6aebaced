from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

import jsonschema
import pytest
from attrs import field, frozen
from hypothesis import given
from hypothesis import strategies as st

from threadnote.operations.catalog import LISTED
from threadnote.pure.decoding import decode
from threadnote.pure.loosening import loosen
from threadnote.pure.outcome import Success
from threadnote.pure.schema import schema_of
from threadnote.pure.shape import Spec, shape_of


@frozen
class Inner:
    name: Annotated[str, Spec(minimum=1, maximum=3)]


@frozen(kw_only=True)
class Sample:
    text: str = ""
    flag: bool = False
    count: Annotated[int, Spec(minimum=0, maximum=9)] = 0
    share: float | None = None
    kind: Literal["a", "b"] = "a"
    at: datetime | None = None
    path: Path | None = None
    tags: tuple[str, ...] = ()
    inner: tuple[Inner, ...] = ()
    extra: dict[str, Any] = field(factory=dict)


def refused_fields(data):
    return [error.field for error in decode(Sample, data).failure().errors]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("flag", "false"),
        ("flag", 0),
        ("text", None),
        ("text", 5),
        ("text", "\ud800"),
        ("tags", "abc"),
        ("count", True),
        ("count", 1.5),
        ("count", "5"),
        ("count", 10),
        ("count", 10**400),
        ("share", float("nan")),
        ("kind", "c"),
        ("kind", ["a"]),
        ("at", "01/02/2026"),
        ("at", "0001-01-01T00:00+05:00"),
        ("path", "a\0b"),
        ("unheard_of", 1),
    ],
)
def test_nothing_is_coerced_and_the_error_names_the_field(name, value):
    assert refused_fields({name: value}) == [name]


def test_every_bad_field_is_reported_with_its_path():
    data = {"flag": 1, "inner": [{"name": "ok"}, {}, {"name": "long"}], "extra": {"k": {1, 2}}}
    assert refused_fields(data) == ["flag", "inner[1].name", "inner[2].name", "extra['k']"]


def test_a_misspelt_field_gets_a_suggestion():
    assert "did you mean tags?" in decode(Sample, {"tag": []}).failure().message


def test_deep_nesting_is_refused_without_exhausting_the_stack():
    nested = []
    for _ in range(5000):
        nested = [nested]
    assert refused_fields({"extra": {"k": nested}}) == ["extra['k']"]


def test_python_callers_may_pass_native_values():
    data = {"at": date(2026, 1, 2), "path": Path("a"), "tags": ("x",), "inner": [Inner("i")]}
    assert decode(Sample, data).unwrap() == Sample(
        at=datetime(2026, 1, 2, tzinfo=UTC), path=Path("a"), tags=("x",), inner=(Inner("i"),)
    )


@pytest.mark.parametrize(
    ("annotation", "sent", "meant"),
    [
        (tuple[str, ...], '["a","b"]', ["a", "b"]),
        (tuple[str, ...], "db", ["db"]),
        (tuple[str, ...], "[draft", ["[draft"]),
        (tuple[str, ...], "42", ["42"]),
        (int, "5", 5),
        (int, "five", "five"),
        (bool, "False", False),
        (str, "5", "5"),
    ],
)
def test_loose_spellings_are_repaired_only_where_the_meaning_is_plain(annotation, sent, meant):
    assert loosen(shape_of(annotation), sent) == meant


WORDS = st.text("ab ", max_size=3)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 3) | st.sampled_from([0.5, 2.0]) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)
BOUNDS = {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"}


def near(schema):
    """Values that fit a schema, or just fail to: at its bounds and one beyond."""
    kind = schema.get("type")
    kind = kind[0] if isinstance(kind, list) else kind
    edges = [schema[name] + step for name in sorted(BOUNDS & set(schema)) for step in (-1, 0, 1)]
    sizes = st.sampled_from([size for size in (1, *edges) if 0 <= size <= 5000])
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if "properties" in schema:
        fields = {name: near(each) for name, each in schema["properties"].items()}
        required = {name: fields.pop(name) for name in schema.get("required", ())}
        return st.fixed_dictionaries(required, optional=fields)
    if schema.get("format") == "date-time":
        return st.just("2026-01-02T03:04:05Z")
    if kind == "array":
        return st.builds(lambda item, size: [item] * size, near(schema["items"]), sizes)
    if kind == "string":
        return sizes.map(lambda size: "a" * size)
    return st.sampled_from([1, *edges]) if kind in ("integer", "number") else JUNK


DATES = jsonschema.FormatChecker([])
DATES.checks("date-time")(lambda value: not isinstance(value, str) or value.startswith("2026"))


@pytest.mark.parametrize("name", LISTED)
@given(data=st.data())
def test_schema_and_decoder_agree(name, data):
    request = LISTED[name].operation.request
    schema = schema_of(request)
    document = data.draw(near(schema))
    names = st.sampled_from([*schema["properties"], "unheard_of"])
    document |= data.draw(st.dictionaries(names, JUNK, max_size=1))
    valid = jsonschema.Draft202012Validator(schema, format_checker=DATES).is_valid(document)
    assert isinstance(decode(request, document), Success) == valid


@pytest.mark.parametrize("name", LISTED)
def test_every_request_and_result_has_a_sound_schema(name):
    operation = LISTED[name].operation
    for record in (operation.request, operation.result):
        jsonschema.Draft202012Validator.check_schema(schema_of(record))
