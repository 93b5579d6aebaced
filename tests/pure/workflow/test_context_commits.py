"""`propose` and `commit`, without an engine."""

from datetime import UTC, datetime

import pytest

from threadnote.workflow import Context, Event, Patch, commit, emit, path_of, propose

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def test_proposals_take_effect_only_in_the_committed_context():
    ctx = Context(data={"n": 1, "kept": {"big": [1]}}, now=NOW)
    proposed = propose(
        propose(ctx, Patch("inc", "data.n", 2)), Patch("set", "node.a.b", 1, by="me")
    )
    after = commit(proposed).unwrap()
    assert (ctx.journal, proposed.data["n"], proposed.version) == ([], 1, 0)
    assert (after.data["n"], after.node, after.version) == (3, {"a": {"b": 1}}, 1)
    assert after.journal == [Patch("inc", "data.n", 2, NOW), Patch("set", "node.a.b", 1, NOW, "me")]
    assert after.data["kept"] is ctx.data["kept"]
    assert commit(after).unwrap().data["n"] == 3


def test_a_value_is_taken_as_it_was_when_proposed():
    value = [1]
    ctx = propose(Context(), Patch("set", path_of("data", "a.py"), value))
    value.append(2)
    assert commit(ctx).unwrap().data == {"a.py": [1]}


@pytest.mark.parametrize(
    ("patch", "path"),
    [
        *(
            (Patch("set", path, 1), path)
            for path in ["global.a", "global_.a", "injected.a", "services.a", "version", "now"]
        ),
        *((Patch("set", path, {}), path) for path in ["", "journal", "metrics.errors", "events"]),
        (Patch("del", "data"), "data"),
        (Patch("set", "data", [1]), "data"),
        (Patch("inc", "data.name", 1), "data.name"),
        (Patch("set", "data.a", {"f": print}), "data.a.f"),
        (Patch("set", "data.a", 1, ts=12345), "data.a"),
        (Patch("push-uniq", "events", "started"), "events"),
        (Patch("push-uniq", "events", {"type": "a", "payload": [print]}), "events.payload.0"),
        (Patch("set", None, 1), "None"),
    ],
)
def test_a_refused_patch_names_its_path(patch, path):
    ctx = propose(Context(data={"name": "x"}), Patch("set", "data.fine", 1), patch)
    assert commit(ctx).failure().path == path


def test_events_are_stamped_and_only_push_uniq_drops_repeats():
    pushed = Patch("push-uniq", "events", {"type": "pushed"})
    ctx = emit(emit(propose(Context(now=NOW, running="a"), pushed, pushed), "e", [1]), "e", [1])
    assert commit(ctx).unwrap().events == [
        Event("pushed", None, NOW, "a"),
        *[Event("e", [1], NOW, "a")] * 2,
    ]


def test_a_plain_dictionary_is_a_patch():
    ctx = propose(Context(data={"n": 1}), {"op": "inc", "path": "data.n", "value": 2})
    assert commit(ctx).unwrap().data == {"n": 3}
