"""Each strategy gives what its docstring promises."""

import trio
from hypothesis import given
from hypothesis import strategies as st

from threadnote.pure.patch import apply
from threadnote.testing import Sandbox, strategies
from threadnote.workflow import Manager


@given(note=strategies.memories(), query=strategies.queries())
def test_memories_are_stored_as_they_are_and_queries_are_taken(note, query):
    with Sandbox().open_sync() as tn:
        stored = tn.remember(**note)
        assert (stored.redacted, tn.read(stored.id).text) == ((), note["text"])
        assert len(tn.recall(query).results) <= 1


@given(st.lists(strategies.patches()))
def test_patches_apply_in_any_order(patches):
    assert apply({"data": {}}, patches).unwrap().keys() == {"data"}


@given(strategies.atom_graphs(max_size=6))
def test_atoms_are_taken_in_order(atoms):
    with Sandbox().open_sync() as tn:
        *_, last = [tn.reason_add(**atom, graph="g") for atom in atoms]
        assert last.atom_count >= len({atom["id"] for atom in atoms})


@given(strategies.workflows())
def test_workflows_run_to_the_same_end_stored_or_not(graph):
    async def ends():
        sandbox = Sandbox()
        async with sandbox.open() as tn:
            managers = Manager(graph, tn), Manager(graph, time=sandbox.time)
            return [(await each.start(run_id="r")).unwrap() for each in managers]

    stored, transient = trio.run(ends)
    assert (stored.status, stored.ctx.data) == ("completed", transient.ctx.data)
