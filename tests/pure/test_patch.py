"""One patch implementation serves plain documents and persistent state alike."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.outcome import Failure
from threadnote.pure.patch import Patch, apply, keys_of, path_of
from threadnote.pure.workflow.persistent import PERSISTENT, FrozenMap
from threadnote.pure.workflow.values import freeze, thaw
from threadnote.testing import strategies


@given(st.lists(strategies.patches(valid=False), max_size=20))
def test_plain_and_persistent_states_change_alike(changes):
    plain, persistent = {}, FrozenMap()
    for patch in changes:
        was = repr(plain)
        ours = Patch(patch.op, patch.path, freeze(patch.value, "data").unwrap())
        first, second = apply(plain, [patch]), apply(persistent, [ours], PERSISTENT)
        assert repr(plain) == repr(persistent) == was
        if isinstance(first, Failure):
            assert first == second
        else:
            plain, persistent = first.unwrap(), second.unwrap()
            assert repr(thaw(persistent)) == repr(plain)


@given(st.lists(st.text("a.\\\n", min_size=1), min_size=1))
def test_any_keys_can_be_addressed(keys):
    assert keys_of(path_of(*keys)) == tuple(keys)


def test_push_uniq_tells_true_from_one_and_append_keeps_repeats():
    pushes = [Patch("push-uniq", "a", value) for value in (1, True, 1.0, [1], [True], [1])]
    assert repr(apply({}, [*pushes, Patch("append", "a", 1)]).unwrap()) == (
        "{'a': [1, True, [1], [True], 1]}"
    )


def test_a_position_in_a_list_can_be_patched():
    state = {"todo": [{"done": False}, {"done": False}]}
    assert apply(state, [Patch("set", "todo.1.done", True)]).unwrap()["todo"] == [
        {"done": False},
        {"done": True},
    ]


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        (Patch("inc", "text", 1), "inc needs a number, not str"),
        (Patch("inc", "n", True), "inc needs a number, not bool"),
        (Patch("inc", "huge", 0.5), "too large"),
        (Patch("append", "text", 1), "append needs a list, not str"),
        (Patch("set", "text.0", 1), "would be inside str"),
        (Patch("set", "items.1", 1), "not a position in a list of 1"),
        (Patch("del", "items.0"), "cannot be deleted from a list"),
        (Patch("add", "n", 1), "'add' is not one of"),
    ],
)
def test_a_patch_that_does_not_fit_is_refused_with_its_path(patch, reason):
    refused = apply({"text": "a", "n": 1, "huge": 10**400, "items": [1]}, [patch]).failure()
    assert refused.path == patch.path
    assert reason in refused.reason
