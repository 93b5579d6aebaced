"""The kit's state machine, on each kind of store, with the rest of the client as further rules."""

import json
import tempfile
from pathlib import Path

import pytest
from attrs import evolve
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import rule, run_state_machine_as_test

from tests.support.postgres import store_for
from threadnote.effects.store.postgres import PostgresStore
from threadnote.effects.store.rehearsal import DryRunStore
from threadnote.testing import Sandbox, strategies
from threadnote.testing.machine import MemoryMachine

LATER = "2999-01-01"


def notes_in(tn):
    return {it.id: tn.read(it.id) for it in tn.list(include_archived=True, limit=500).memories}


def ranking(tn, query):
    return [(hit.id, hit.score) for hit in tn.recall(query, threshold=0, as_of=LATER).results]


class WholeClient(MemoryMachine):
    def __init__(self):
        self.scratch = tempfile.TemporaryDirectory()
        self.folder = Path(self.scratch.name)
        super().__init__()

    def teardown(self):
        super().teardown()
        self.scratch.cleanup()

    @rule(memories=st.lists(strategies.memories(), min_size=2, max_size=5))
    def a_batch_is_imported_as_it_would_be_remembered(self, memories):
        def contents(tn):
            return sorted(
                repr((it.text, it.project, it.topic, it.kind, it.status, it.tags))
                for it in notes_in(tn).values()
            )

        fakes = Sandbox()
        fakes.files.put(Path("/batch.jsonl"), "\n".join(map(json.dumps, memories)))
        with fakes.open_sync() as batch, Sandbox().open_sync() as singly:
            assert batch.import_("/batch.jsonl").errors == ()
            on_topics = []
            for memory in memories:
                remembered = singly.remember(**memory)
                if "topic" in memory:
                    on_topics.append((remembered.status, singly.read(remembered.id).text))
            if all(status != "replaced" for status, _ in on_topics):
                assert contents(batch) == contents(singly)
            # Rows of one import never replace each other by their topic.
            assert {text for _, text in on_topics} <= {it.text for it in notes_in(batch).values()}

    @rule()
    def an_export_imported_again_changes_nothing(self):
        before = notes_in(self.tn)
        self.sandbox.files.put(self.folder / "export.jsonl", "")
        self.tn.export(self.folder / "export.jsonl")
        again = self.tn.import_(self.folder / "export.jsonl")
        assert (again.imported, again.errors, notes_in(self.tn)) == (0, (), before)

    @rule(query=strategies.queries())
    def repair_finds_nothing_wrong_and_changes_no_answer(self, query):
        before = notes_in(self.tn), ranking(self.tn, query)
        assert self.tn.repair().ok
        assert (notes_in(self.tn), ranking(self.tn, query)) == before

    @rule(note=MemoryMachine.notes, memory=strategies.memories())
    def a_replaced_note_can_be_had_back(self, note, memory):
        if (old := notes_in(self.tn).get(note)) and old.status == "active":
            self.tn.remember(memory["text"], replace=note)
            assert self.tn.read(note).text == memory["text"]
            self.tn.restore(note, version=old.version)
            assert self.tn.read(note).text == old.text

    @rule(note=MemoryMachine.notes, other=MemoryMachine.notes, useful=st.booleans())
    def links_and_ratings_change_no_note(self, note, other, useful):
        if {note, other} <= (before := notes_in(self.tn)).keys() and note != other:
            self.tn.relate(note, other, type="supports")
            assert notes_in(self.tn) == before
            self.tn.rate(note, useful=useful)
            after = notes_in(self.tn)
            # A rating is part of a note's judgement, and of nothing else.
            judged = {
                it: getattr(after[note], it) for it in ("doubt", "verdict", "warnings", "seen")
            }
            assert after == before | {note: evolve(before[note], **judged)}


class OnDisk(WholeClient):
    def open(self):
        return self.sandbox.open_sync(self.folder / "home")


class OnPostgres(WholeClient):
    def __init__(self):
        self.url = store_for("postgres")
        super().__init__()

    def open(self):
        home = self.folder / "home"
        return self.sandbox.open_sync(home, store=PostgresStore(self.url, home))


@pytest.mark.parametrize(("machine", "share"), [(WholeClient, 3), (OnDisk, 10), (OnPostgres, 16)])
def test_the_client_agrees_with_the_oracle(machine, share):
    runs = settings().max_examples // share
    run_state_machine_as_test(machine, settings=settings(max_examples=runs, stateful_step_count=40))


def test_the_oracle_notices_a_store_that_acknowledges_and_keeps_nothing():
    class Forgetful(MemoryMachine):
        def open(self):
            return self.sandbox.open_sync(store=DryRunStore(self.sandbox.store))

    machine = Forgetful()
    with pytest.raises(AssertionError):
        machine.other_remembers({"text": "helm"}, mishap=None)
    machine.teardown()
