"""Surveying and judging notes, as the basis of every report on the store.

`with_standings` is the only place where a report joins a note's standing and its judgement, so no
two reports can disagree about them.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import islice

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.features.knowledge.guide_records import GUIDE_NOTES
from threadnote.operations.notes.links import CONFLICTS, links_of
from threadnote.operations.notes.scope import Scoped
from threadnote.operations.notes.standings import standings_of
from threadnote.operations.notes.usage import flush_reads
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.knowledge.fragment import AssessedNote, Fragment, fragment_of
from threadnote.pure.knowledge.upkeep import Survey
from threadnote.pure.links.links import Link
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement

_EACH_END = 500


def sample(tx: Transaction, selection: Selection) -> list[Note]:
    """Choose the notes to survey: all, or in a large store the 500 newest and the 500 oldest."""
    notes = tx.notes.newest(selection, _EACH_END)
    if len(notes) == _EACH_END:
        notes += islice(tx.notes.each(selection), _EACH_END)
    return notes


@fallible
async def assess(
    ok: Ok[StoreProblem], env: Env, notes: Sequence[Note], where: Scoped
) -> list[AssessedNote]:
    """Give each note with its standing and its judgement, as a reader at `where` sees them."""
    judged = await judge_notes(env, notes, project=where.project, all_projects=where.all_projects)
    return ok(await with_standings(env, ok(judged)))


@fallible
async def with_standings(
    ok: Ok[StoreProblem], env: Env, judged: Sequence[tuple[Note, Judgement]]
) -> list[AssessedNote]:
    """Add each judged note's standing, counting this client's pending reads."""
    await flush_reads(env)
    notes, now = [note for note, _ in judged], env.time.now()
    standings = ok(await env.store.read(lambda tx: standings_of(tx, notes, now)))
    return [AssessedNote(note, standings[note.id], judgement) for note, judgement in judged]


@fallible
async def fragments_of(
    ok: Ok[StoreProblem], env: Env, notes: Sequence[Note], where: Scoped
) -> tuple[Fragment, ...]:
    """Assess notes, and give each in the short form that reports list."""
    return tuple(fragment_of(*each) for each in ok(await assess(env, notes, where)))


@fallible
async def survey(ok: Ok[StoreProblem], env: Env, notes: Iterable[Note], where: Scoped) -> Survey:
    """Assess notes, and gather their links, guides and conflicts."""
    distinct = list({note.id: note for note in notes}.values())
    assessed, now = ok(await assess(env, distinct, where)), env.time.now()
    return ok(await env.store.read(lambda tx: _with_relations(tx, assessed, now)))


def _with_relations(tx: Transaction, assessed: Sequence[AssessedNote], now: datetime) -> Survey:
    ids = [each.note.id for each in assessed]
    links: dict[str, list[Link]] = {}
    for link in links_of(tx, ids):
        for end in (link.source, link.target):
            links.setdefault(end, []).append(link)
    in_guides = tx.records.about(GUIDE_NOTES, ids).values()
    conflicts = tx.records.about(CONFLICTS, ids).values()
    return Survey(
        now=now,
        notes={each.note.id: each.note for each in assessed},
        standings={each.note.id: each.judged_standing for each in assessed},
        doubted=frozenset(each.note.id for each in assessed if each.judgement.doubted),
        links=links,
        distilled=frozenset(each.note for each in in_guides if each.role == "source"),
        contradicted=frozenset(end for each in conflicts for end in (each.older, each.newer)),
    )
