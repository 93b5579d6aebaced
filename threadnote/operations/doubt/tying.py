"""Tying a note to the repository in which it is written."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.doubt.anchoring import UNTIED, NewBaseline, anchor_notes, take_baseline
from threadnote.operations.doubt.baselines import add_baseline, baselines_of, carried_baselines
from threadnote.operations.doubt.rewriting import plan_rewrite
from threadnote.operations.notes.write import WriteResult
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.branches import BranchEdit, note_replaced, side_branch
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.code.baseline import is_anchorable, with_places
from threadnote.pure.code.citation import parse_citation
from threadnote.pure.doubt.anchors import TOO_LONG, is_watched_in_full
from threadnote.pure.memory.draft import Draft
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.summary import Judgement

# The start of the warning that an edit has left a note in doubt.
STILL = "It is still"


class TieReport(NamedTuple):
    """The code that a newly written note was tied to, and warnings for its writer."""

    anchors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class CodeAtWriting(NamedTuple):
    """The code that a draft is about, as it stood just before the note was written.

    `taken` is None if the draft is not tied to code, and `side` is None on the main line.
    `unsettled` is the judgement of the note being replaced, if the draft does nothing to resolve
    it.
    """

    checkout: Checkout
    draft: Draft
    taken: NewBaseline | None
    side: BranchEdit | None
    unsettled: Judgement | None = None

    def record(self, tx: Transaction, written: WriteResult) -> TieReport:
        """Store the note's baseline, and the branch on which its text was replaced."""
        note, before, repository = written.note, written.before, self.checkout.repository
        held_back = False
        if before and before.text != note.text and note.project:
            held_back = note_replaced(tx, repository, self.side, before, note)
        is_new = written.status != "duplicate" or self.taken is UNTIED
        known = baselines_of(tx, [note]).get(note.id) if written.status != "created" else None
        if self.unsettled and before:
            if not known and (known := carried_baselines(tx, before, note)):
                add_baseline(tx, note, known[0])
        elif self.taken and self._describes(note) and (not known or (is_new and written.changed)):
            known = [self.taken.of(note)]
            add_baseline(tx, note, known[0])
            self.checkout.register_in(tx)
        unknown = self.taken.unknown if self.taken and known else ()
        warnings = [f"`{each}` does not exist in this repository" for each in unknown]
        if self.taken and known and self.taken is not UNTIED and not is_watched_in_full(note.text):
            warnings.append(f"This note is long: {TOO_LONG}")
        if self.unsettled and before:
            still = f"{STILL} {self.unsettled.verdict}: {self.unsettled.reason}"
            warnings.append(f"{still}. Correct it, or confirm it if it is true")
        if held_back and self.side:
            warnings.append(_held_back(self.side))
        pinned = (known[0].quotes or ()) if known else ()
        quoted = (
            f"{it.path}:{it.line}" for it in pinned if it.line and not (it.picked and note.cites)
        )
        anchors = with_places(known[0].anchoring.described(), quoted) if known else ()
        return TieReport(anchors, tuple(warnings))

    async def keep_to_branch(
        self, env: Env, note: Note, was_replaced: bool, warnings: Sequence[str]
    ) -> tuple[str, ...]:
        """Record whether a written note describes this branch. Gives the warnings that remain."""
        if not (self.side and self.taken and note.project):
            return tuple(warnings)
        from threadnote.operations.doubt.own_branch import keep_to_branch

        earlier = await env.store.read(
            lambda tx: tx.notes.at(note.id, note.version - 1) if was_replaced else None
        )
        repository, before = self.checkout.repository, earlier.value_or(None)
        is_everywhere = await keep_to_branch(env, repository, self.side, note, before)
        return tuple(it for it in warnings if not (is_everywhere and it == _held_back(self.side)))

    async def tests_for(self, note: Note, anchors: Sequence[str]) -> tuple[str, ...]:
        """The tests that call the functions that a note is about, unless it cites a test."""
        places = [*note.cites, *(parse_citation(each) for each in anchors if ".py::" in each)]
        functions = [each for each in places if each.kind == "symbol" and each.path.endswith(".py")]
        if not functions or any(each.kind == "test" for each in places):
            return ()
        from threadnote.operations.doubt.cited_tests import tests_calling

        return await tests_calling(self.checkout, functions)

    async def tie_kept_citations(self, note: Note) -> None:
        """Tie a note that inherited citations, which were not known before the transaction."""
        if self.taken and note.cites and is_anchorable(note) and not self._describes(note):
            await anchor_notes(self.checkout, [note], since=note.created_at)

    def _describes(self, note: Note) -> bool:
        same_cites = [*map(str, note.cites)] == [*map(str, self.draft.cites or ())]
        is_same = same_cites and note.quotes == (self.draft.quotes or ())
        return is_same and is_anchorable(note) and bool(note.project or note.cites or note.quotes)


def _held_back(side: BranchEdit) -> str:
    return f"Other branches keep the earlier text until {side.branch} merges"


async def anchor_written(
    env: Env, ids: Sequence[str], repository: Repository, since: datetime
) -> None:
    """Tie the notes of a small import, which began at `since`, to the repository."""

    def ours(tx: Transaction) -> list[Note]:
        project, notes = project_of(tx, None, repository), tx.notes.get_many(ids).values()
        known = baselines_of(tx, notes)
        return [it for it in notes if it.project == project and it.id not in known]

    if notes := [*filter(is_anchorable, (await env.store.read(ours)).value_or([]))]:
        await anchor_notes(Checkout(env, repository), notes, since)


async def look_at_code(env: Env, draft: Draft, repository: Repository) -> CodeAtWriting:
    """Read what a draft rests on. An empty list of citations means that it rests on no code."""
    checkout, taken = Checkout(env, repository), None
    draft, unsettled = await plan_rewrite(env, draft)
    if draft.cites == () and not draft.quotes:
        taken = UNTIED
    elif not unsettled and _may_be_tied(draft):
        taken = await take_baseline(checkout, draft)
    needs_branch = taken or draft.replace or draft.topic or draft.external_id
    side = await side_branch(env, repository) if needs_branch else None
    return CodeAtWriting(checkout, draft, taken, side, unsettled)


def _may_be_tied(draft: Draft) -> bool:
    """Whether a draft can be tied to code.

    A handoff cannot, as it describes one moment, nor can a global note without citations or quotes.
    """
    is_global = draft.project == "" and not draft.cites and not draft.quotes
    return draft.kind not in ("handoff", "smoke") and not is_global
