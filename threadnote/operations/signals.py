"""What the other subjects know that bears on a recall.

Recall ranks by text alone, then asks here. Each function below is a list of the subjects that have
something to say at that stage.
"""

from collections.abc import Sequence
from datetime import datetime

from attrs import frozen

from threadnote.effects.env import Env
from threadnote.effects.store.service import Transaction
from threadnote.operations.handoff.signals import FEEDBACK, nominate_handoffs, weigh_feedback
from threadnote.operations.links.hooks import weigh as weigh_knowledge
from threadnote.operations.seeding.signals import weigh_dependencies
from threadnote.operations.trust.usage import served as count_use
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.search.adjustment import Adjustment, Nomination


@frozen(kw_only=True)
class Question:
    """A recall as the signals see it. `project` is None where every project is searched."""

    query: str
    project: str | None
    repository: Repository | None
    now: datetime
    as_of: datetime | None = None
    among: frozenset[str] | None = None


def restrict(tx: Transaction, question: Question) -> frozenset[str] | None:
    """The only notes that may be searched, or None for no restriction."""
    return question.among


def nominate(tx: Transaction, question: Question) -> Sequence[Nomination]:
    """Notes that answer the question whether or not they share a word with it."""
    return nominate_handoffs(tx, question.query, question.project, question.repository)


def weigh(tx: Transaction, question: Question, notes: Sequence[Note]) -> Sequence[Adjustment]:
    """What is stored about the best candidates."""
    query, at = question.query, question.as_of or question.now
    held = tx.records.collections_about([note.id for note in notes])
    return [
        *weigh_knowledge(tx, notes, question.as_of, held),
        *(weigh_feedback(tx, query, question.project, at, notes) if FEEDBACK.name in held else ()),
        *weigh_dependencies(tx, query, question.repository, notes),
    ]


async def verify(env: Env, question: Question, notes: Sequence[Note]) -> Sequence[Adjustment]:
    """What the world outside the store says of the best candidates."""
    if not any(note.cites for note in notes):
        return ()
    from threadnote.operations.code.signals import weigh_evidence

    return await weigh_evidence(env, question.repository, notes)


def served(env: Env, question: Question, ids: Sequence[str]) -> None:
    """Take note of the hits that were given. It must not wait."""
    if question.as_of is None:
        count_use(env, question.query, ids)
