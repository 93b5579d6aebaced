"""The table of recall signals: what the higher subjects know that bears on finding notes.

Each function is a stage, in the order of a recall, and its body lists the subjects that have
something to say there. Search calls the stage and knows nothing of them. A subject is imported only
once it has work to do, since a one-shot command pays for every import.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from threadnote.effects.env import Env
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.features.handoff_signals import nominate_handoffs, weigh_handoffs
from threadnote.operations.features.seeding.signals import make_room, weigh_dependencies
from threadnote.operations.features.viking.presence import has_openviking
from threadnote.operations.notes.neighbours import LINKS
from threadnote.operations.notes.usage import served as count_use
from threadnote.operations.search.request import Question, Recall, Recalled
from threadnote.pure.code.assessment import CodeEvidence
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Invalid, Outcome
from threadnote.pure.search.adjustment import Adjustment, Nomination
from threadnote.pure.sharing.problems import TeamNotFound

if TYPE_CHECKING:
    from threadnote.operations.features.ai.assist import Ranker
    from threadnote.operations.search.candidates import Gathered, Search


async def projects_in(env: Env, workset: str) -> Outcome[tuple[str, ...], Invalid]:
    """Before the search: the projects that a workset stands for."""
    from threadnote.operations.features.seeding.worksets import projects_of

    return await projects_of(env, workset)


def nominate(tx: Transaction, question: Question) -> Sequence[Nomination]:
    """Notes that answer the question whether or not they share a word with it."""
    return nominate_handoffs(tx, question.query, question.project, question.repository)


def weigh(
    tx: Transaction, question: Question, notes: Sequence[Note], held: set[str]
) -> Sequence[Adjustment]:
    """How the best candidates are related. `held` names the collections that mention any."""
    near = weigh_dependencies(tx, question.query, question.repository, notes)
    near = [*near, *make_room(notes), *weigh_handoffs(question.repository, notes)]
    if LINKS not in held:
        return near
    from threadnote.operations.notes.links import weigh_links

    return [*weigh_links(tx, notes, question.as_of), *near]


def has_outside_source(tx: Transaction) -> bool:
    """Whether another system is connected, which `add_outside_hits` should ask."""
    return has_openviking(tx)


async def add_outside_hits(
    env: Env, search: "Search", found: "Gathered"
) -> tuple["Gathered", tuple[str, ...]]:
    """The candidates, with those of the connected system, and any warnings about it."""
    from threadnote.operations.features.viking.outside import with_outside_hits

    return await with_outside_hits(env, search, found)


async def improve(env: Env, request: Recall, result: Recalled, rank: "Ranker") -> Recalled:
    """A second opinion on a finished recall. `rank` runs another search."""
    if result.confidence.level != "high" and env.ai_is_on:
        from threadnote.operations.features.ai.assist import assisted

        return await assisted(env, request, result, rank)
    return result


def served(env: Env, question: Question, ids: Sequence[str]) -> None:
    """Take note of the hits that were given. It must not wait."""
    if question.as_of is None:
        count_use(env, question.query, ids)


async def find_outside(env: Env, ref: str) -> Note | None:
    """For a read: the note at a URI that is not in the store, if a connected system has it."""
    if not ref.startswith("viking://"):
        return None
    from threadnote.operations.features.viking.lookup import read_outside

    return await read_outside(env, ref)


async def outdated(
    env: Env, seeded: Sequence[Note], repository: Repository | None, here: str | None
) -> dict[str, CodeEvidence]:
    """For a judgement: the notes that mirror a file, and that it no longer has."""
    from threadnote.operations.doubt.seeded import outdated

    return await outdated(env, seeded, repository, here)


async def shared_with(
    env: Env, notes: Sequence[Note], team: str | None
) -> Outcome[list[Note], TeamNotFound | StoreProblem]:
    """For a check: those of the notes that a team has."""
    from threadnote.operations.features.sharing.affected import only_shared

    return await only_shared(env, notes, team)
