"""A Hypothesis state machine that tests your agent against another writer, faults and restarts."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from datetime import timedelta
from itertools import groupby
from typing import Any, Literal, TypeAlias, get_args

from hypothesis import strategies as st
from hypothesis.stateful import Bundle, RuleBasedStateMachine, multiple, rule

from threadnote.client import SyncClient, begin
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import Transaction
from threadnote.errors import ThreadnoteError, value_of
from threadnote.pure.memory.journal import replay
from threadnote.pure.memory.note import Note
from threadnote.testing import oracle, strategies
from threadnote.testing.sandbox import Sandbox

__all__ = ["MemoryMachine"]

Mishap: TypeAlias = Literal["fails", "answer is lost", "is cancelled", "is cancelled late"]

_mishaps = st.none() | st.sampled_from(get_args(Mishap))
_projects = strategies.memories().map(lambda memory: memory.get("project"))
_days = st.sampled_from([1, 30, 3650])


class MemoryMachine(RuleBasedStateMachine):
    """Subclass it, add rules that drive your agent through `self.tn`, and state its invariants.

    Between your rules, another writer remembers, archives, restores and forgets notes of its
    own, with writes that fail or are cancelled; time passes, the clock is set back, and the
    client is restarted. `self.tn` is then a new object, so do not keep the old one.

    Each of these rules checks all the notes against an oracle. It starts from the notes as it
    finds them, so your rules may write whatever they like. Set a rule to None to leave it out.
    """

    notes = Bundle[str]("notes")

    def __init__(self) -> None:
        super().__init__()
        self.sandbox = Sandbox()
        self._stack = ExitStack()
        self.tn = self._stack.enter_context(self.open())

    def open(self) -> AbstractContextManager[SyncClient]:
        """Open the client, at the start and at each restart. Override it to use other services."""
        return self.sandbox.open_sync()

    def teardown(self) -> None:
        self._stack.close()

    @rule(target=notes, memory=strategies.memories(), mishap=_mishaps)
    def other_remembers(self, memory: dict[str, Any], mishap: Mishap | None) -> Any:
        before = self._known()
        self._attempt_with_fault(mishap, lambda: self.tn.remember(**memory))
        between = self._known()
        answer = self.tn.remember(**memory)
        after = self._known()
        assert between in (before, after), "a write that went wrong was half kept"
        assert oracle.remember(before, answer.id, memory)[0] == after
        assert oracle.remember(between, answer.id, memory) == (after, answer.status)
        return multiple() if answer.id in before else answer.id

    @rule(note=notes, mishap=_mishaps)
    def other_archives(self, note: str, mishap: Mishap | None) -> None:
        self._check_change(self.tn.archive, oracle.archive, note, mishap)

    @rule(note=notes, mishap=_mishaps)
    def other_restores(self, note: str, mishap: Mishap | None) -> None:
        self._check_change(self.tn.restore, oracle.restore, note, mishap)

    @rule(note=notes, mishap=_mishaps)
    def other_forgets(self, note: str, mishap: Mishap | None) -> None:
        self._check_change(self.tn.forget, oracle.forget, note, mishap)

    @rule(query=strategies.queries(), project=_projects)
    def other_recalls(self, query: str, project: str | None) -> None:
        visible = oracle.recallable(self._known(), project)
        found = self.tn.recall(query, project=project, threshold=0, limit=1000).results
        ids = [hit.id for hit in found]
        assert len(ids) == len(set(ids)), "a note was recalled twice"
        assert set(ids) <= visible.keys(), "a retired note, or another project's, was recalled"
        if query.isalpha():
            saying = {each for each, note in visible.items() if query in note.texts[-1].split()}
            assert saying <= set(ids), "a note that has the very word was not recalled"

    @rule(project=_projects)
    def other_lists_and_reads(self, project: str | None) -> None:
        due = oracle.listed(self._known(), project)
        listed = self.tn.list(project=project, include_archived=True, limit=10)
        assert listed.total == len(due)
        assert len({summary.id for summary in listed.memories}) == min(len(due), 10)
        for summary in listed.memories:
            note, past = self.tn.read(summary.uri), self.tn.history(summary.id).revisions
            assert _as_known(note, (revision.text for revision in past)) == due[summary.id]
            times = [revision.at for revision in past]
            assert times == sorted(times), "time runs backwards in a note's history"

    @rule(days=_days)
    def time_passes(self, days: int) -> None:
        self.sandbox.time.advance(timedelta(days))

    @rule(days=_days)
    def clock_is_set_back(self, days: int) -> None:
        self.sandbox.time.jump(-timedelta(days))

    @rule()
    def restart(self) -> None:
        before = self._known()
        self._stack.close()
        self.tn = self._stack.enter_context(self.open())
        assert self._known() == before

    def _check_change(
        self,
        change: Callable[[str], object],
        predict: Callable[[oracle.Notes, str], oracle.Prediction],
        note: str,
        mishap: Mishap | None,
    ) -> None:
        before = self._known()
        self._attempt_with_fault(mishap, lambda: change(note))
        between = self._known()
        try:
            change(note)
        except ThreadnoteError as error:
            answer = error.failure.code
        else:
            answer = "done"
        after = self._known()
        assert between in (before, after), "a write that went wrong was half kept"
        assert predict(before, note)[0] == after
        assert predict(between, note) == (after, answer)

    def _attempt_with_fault(self, mishap: Mishap | None, write: Callable[[], object]) -> None:
        """Make a first attempt at a write, which goes wrong."""
        if mishap:
            faults = self.sandbox.faults
            stage = faults.cancel if "cancelled" in mishap else faults.fail
            stage("store.write", after=mishap in ("answer is lost", "is cancelled late"))
            with suppress(ThreadnoteError):
                write()

    def _known(self) -> oracle.Notes:
        """The notes as they are stored, once any faults left staged have been withdrawn."""
        self.sandbox.faults.clear()
        return value_of(begin(self.tn, lambda env: env.store.read(_stored)).wait())


def _stored(tx: Transaction) -> oracle.Notes:
    return {
        note.id: _as_known(note, (past.text for past in replay(tx.notes.journal(note.id))))
        for note in tx.notes.each(Selection())
    }


def _as_known(note: Note, texts: Iterable[str]) -> oracle.Known:
    return oracle.Known(
        texts=tuple(text for text, _ in groupby([*texts, note.text])),
        project=oracle.folded(note.project),
        topic=note.topic,
        external_id=note.external_id,
        kind=note.kind,
        status=note.status,
        tags=frozenset(note.tags),
    )
