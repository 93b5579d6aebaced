"""Values are read-only in a context, and come back from storage as they went in."""

import copy
import json
import pickle
from collections import Counter, OrderedDict, defaultdict, namedtuple
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from enum import IntEnum, StrEnum
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from threadnote.pure.encoding import to_json
from threadnote.pure.workflow.codec import dump, load
from threadnote.pure.workflow.persistent import FrozenList
from threadnote.pure.workflow.values import Event, Secret, freeze, thaw

zones = st.sampled_from([None, UTC, timezone(timedelta(hours=-3)), ZoneInfo("Europe/Berlin")])
atoms = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=4)
    | st.binary(max_size=4)
    | st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1), timezones=zones)
    | st.dates()
    | st.timedeltas()
)
keys = st.sampled_from(["a", "b", "", "$tuple", "$dict", "$extend", "$update"])
values = st.recursive(
    atoms,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(keys, inner, max_size=3)
        | st.sets(atoms, max_size=1)
        | st.frozensets(atoms, max_size=1)
        | st.builds(Event, st.text(max_size=2), inner)
    ),
    max_leaves=8,
)


def frozen(value, *like):
    return freeze(value, "data.x", *like).unwrap()


def stored(document):
    return json.loads(to_json(document).encode(), parse_constant=pytest.fail)


@given(values)
@example({"b": -0.0, "a": [float("nan"), float("-inf"), 2**53 + 1, 1.0, True, "\0"]})
@example(datetime(2026, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin")))
@example({"$tuple": [1]})
def test_a_value_comes_back_as_it_went_in(value):
    assert repr(thaw(load(stored(dump(frozen(value)))))) == repr(value)


def test_an_integer_too_long_to_print_comes_back():
    assert load(stored(dump(-(10**5000)))) == -(10**5000)


@given(st.lists(values, max_size=3), values, st.dictionaries(keys, values, max_size=2))
def test_a_value_stored_as_an_addition_comes_back_whole(items, item, more):
    old = frozen({"log": items, "n": 1})
    new = frozen({**old, "log": [*old["log"], item], **more}, old)
    assert repr(load(stored(dump(new, old)), old)) == repr(new)
    assert repr(thaw(new)) == repr({"log": [*items, item], "n": 1, **more})


@pytest.mark.parametrize("size", [1, 127, 128, 129, 1000])
@pytest.mark.parametrize("grow", [lambda old: [*old, "new"], lambda old: old + ["new"]])  # noqa: RUF005
def test_setting_a_list_to_itself_and_one_more_stores_one(size, grow):
    old = frozen([{"n": n} for n in range(size)])
    assert dump(frozen(grow(old), old), old) == {"$extend": ["new"]}


def test_text_is_not_added_to_a_list_letter_by_letter():
    with pytest.raises(TypeError):
        frozen([]) + "item"


def test_an_equal_but_different_start_is_not_taken_for_the_old_list():
    old = frozen([1, 2])
    assert repr(load(dump(frozen([True, 2.0, 3], old), old), old)) == "[True, 2.0, 3]"


@pytest.mark.parametrize(
    "value",
    [
        Counter("a"),
        defaultdict(list),
        OrderedDict(),
        namedtuple("Point", "x")(1),
        StrEnum("Colour", "red").red,
        IntEnum("Size", "big").big,
        Decimal(1),
        bytearray(),
        pytest.param(object(), id="object"),
        {1: "one"},
        "\ud800",
        {"\ud800": 1},
        Secret("hunter2"),
    ],
    ids=ascii,
)
def test_what_would_not_come_back_is_refused_with_its_path(value):
    refused = freeze({"a.b": [0, value]}, "data").failure()
    assert refused.path == r"data.a\.b.1"
    assert "hunter2" not in refused.message


def test_a_value_that_holds_itself_is_refused():
    loop = []
    loop.append(loop)
    assert "holds itself" in freeze(loop, "data").failure().reason


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.update(x=1),
        lambda data: data.__setitem__("x", 1),
        lambda data: data["list"].append(1),
        lambda data: data["list"][0].pop("a"),
        lambda data: data["tuple"][0].sort(),
        lambda data: data["set"].add(1),
    ],
)
def test_state_is_read_only_at_every_depth_and_equal_to_the_original(change):
    original = {"list": [{"a": 1}], "tuple": ([2, 1],), "set": {3}}
    data = frozen(original)
    with pytest.raises((TypeError, AttributeError)):
        change(data)
    assert data == original
    assert original == data
    assert pickle.loads(pickle.dumps(data)) == original
    change(copy.deepcopy(data) | {"set": set()})


@given(st.lists(st.integers(0, 200), max_size=4), st.slices(300))
def test_a_frozen_list_reads_as_a_list_and_keeps_its_old_versions(runs, part):
    versions = [(FrozenList(), [])]
    for run in runs:
        ours, theirs = versions[-1]
        assert not ours.holds(len(theirs))
        more = range(len(theirs), len(theirs) + run)
        versions.append((ours + more, [*theirs, *more]))
    for ours, theirs in versions:
        assert (ours, ours[part], len(ours)) == (theirs, theirs[part], len(theirs))
        assert list(reversed(ours)) == theirs[::-1]
        assert ours.holds(len(theirs) - 1) == bool(theirs)
        assert not ours.holds(len(theirs))
        assert ours.begins(versions[-1][0])
