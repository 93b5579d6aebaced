"""Which notes are doubted or unchecked here. Every command that lists or counts them asks this.

In a repository, they are drawn from its project's notes, the global ones, and any others that cite
it. A note about the code of another repository or of an unmerged branch is settled there, and is
left out unless something other than that code puts it in doubt.
"""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from threadnote.effects.env import Env
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.checked import tied_notes
from threadnote.operations.doubt.judge import NoteRecords, judge_all, look_up, suspects
from threadnote.operations.notes.scope import ProjectScope
from threadnote.operations.repository.branches import versions_here, versions_in_force
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement
from threadnote.pure.trust.judgement import NO_GROUNDS, judge


class JudgedSuspects(NamedTuple):
    """The notes to settle here, newest first, with their judgements by id.

    `on_other_branches` are the notes that were left out because their work is not merged here.
    """

    notes: Sequence[Note]
    judged: Mapping[str, Judgement]
    on_other_branches: Sequence[Note]

    @property
    def doubted(self) -> list[Note]:
        """The notes that are probably false, the most doubted first."""
        return self._with_verdict("false")

    @property
    def unchecked(self) -> list[Note]:
        """The notes whose code has changed since anyone looked, the most doubted first."""
        return self._with_verdict("unchecked")

    def _with_verdict(self, verdict: str) -> list[Note]:
        found = (note for note in self.notes if self.judged[note.id].verdict == verdict)
        return sorted(found, key=lambda note: -self.judged[note.id].doubt)


@fallible
async def doubt_in(
    ok: Ok[StoreProblem], env: Env, scope: ProjectScope, selection: Selection | None = None
) -> JudgedSuspects:
    """Find and judge the suspects of a scope."""
    return await judge_suspects(env, ok(await find_suspects(env, scope, selection)))


@fallible
async def find_suspects(
    ok: Ok[StoreProblem], env: Env, scope: ProjectScope, selection: Selection | None = None
) -> NoteRecords:
    """Read the notes that could be in doubt. `selection` is by default the scope's active notes."""
    wanted, now = selection or scope.active, env.time.now()
    versions = await versions_here(env, env.repository)
    is_of_repository = bool(env.repository and scope.here) and scope.is_here

    def read(tx: Transaction) -> NoteRecords:
        notes = suspects(tx, wanted, scope.project, now, scope.here, versions)
        if is_of_repository:
            notes += versions_in_force(tx, list(_of_other_projects(tx, scope, wanted)), versions)
        notes = sorted(notes, key=lambda note: note.updated_at)[::-1]
        return look_up(tx, notes, scope.project, now, here=scope.here)

    recorded = ok(await env.store.read(read))
    foreign = await _of_other_repositories(env, recorded) if is_of_repository else set()
    return recorded._replace(notes=[it for it in recorded.notes if it.id not in foreign])


async def judge_suspects(env: Env, recorded: NoteRecords, *, diffs: bool = False) -> JudgedSuspects:
    """Judge notes, tying any that are not yet tied, and set aside those of other branches."""
    judged = await judge_all(env, recorded, env.repository, diffs=diffs, anchor_all=True)
    # Listing these would invite the user to retire what still holds on its own branch.
    aside = {key for key, it in judged.items() if it.code.branch and not it.doubted}
    return JudgedSuspects(
        notes=[note for note in recorded.notes if note.id not in aside],
        judged=judged,
        on_other_branches=[note for note in recorded.notes if note.id in aside],
    )


def _of_other_projects(tx: Transaction, scope: ProjectScope, wanted: Selection) -> Iterator[Note]:
    """Yield other projects' notes that are tied to any code, and pass the other filters."""
    if wanted.statuses is None or "active" in wanted.statuses:
        for note in tied_notes(tx, None, sys.maxsize)[0]:
            is_wanted = wanted.kind in (None, note.kind) and set(wanted.tags) <= set(note.tags)
            is_inside = note.uri.startswith(wanted.uri_prefix or "")
            if is_wanted and is_inside and note.project not in (scope.project, None):
                yield note


async def _of_other_repositories(env: Env, recorded: NoteRecords) -> set[str]:
    """Find the ids of the notes, from outside the project, whose code is all somewhere else."""
    places = {
        note.id: [*note.cites, *(it.place for it in recorded.baselines.get(note.id, ()))]
        for note in recorded.notes
        if note.project != recorded.here and (note.project or _rests_only_on_code(recorded, note))
    }
    if not places:
        return set()
    from threadnote.operations.repository.checkouts import Checkouts

    checkouts = Checkouts(env, env.repository)
    await checkouts.expect(each for cited in places.values() for each in cited)
    return {
        note_id
        for note_id, cited in places.items()
        if not any([await checkouts.of(each) is checkouts.here for each in cited])
    }


def _rests_only_on_code(recorded: NoteRecords, note: Note) -> bool:
    """Whether a note is tied to code, and no feedback, conflict or verdict puts it in doubt."""
    grounds = recorded.grounds.get(note.id, NO_GROUNDS)
    is_tied = note.source != "seed" and recorded.is_tied(note)
    return is_tied and not judge(note, grounds, recorded.at).doubted
