import pytest

from tests.compatibility.surface import lacking, merged, of_input, present, promised


def test_every_promise_is_kept_and_everything_public_is_promised():
    now, listed = present(), promised()
    assert lacking(listed, now) == [], "Programs rely on these; they cannot be removed or changed."
    assert lacking(now, listed) == [], "These are new. If they are meant to last: make generated"


@pytest.mark.parametrize(
    ("properties", "required", "broken"),
    [
        ({"a": {"type": "string"}, "b": {"type": "string"}}, [], []),
        ({}, [], ["tool a:string"]),
        ({"a": {"type": "integer"}}, [], ["tool a:string"]),
        ({"a": {"type": "string"}}, ["a"], ["tool required()"]),
    ],
)
def test_the_guard_tells_a_break_from_an_addition(properties, required, broken):
    before = merged([("tool", of_input({"properties": {"a": {"type": "string"}}}))])
    after = merged([("tool", of_input({"properties": properties, "required": required}))])
    assert lacking(before, after) == broken
