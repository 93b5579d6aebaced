"""Which notes an agent's own changes have left unchecked or false.

A file is the agent's if one of its tools named it, or if it changed during a turn in which the
agent ran something that could have changed it. So what the user does between turns is never
the agent's.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from pathlib import Path

from threadnote.effects.env import Env
from threadnote.operations.doubt.baselines import baselines_of
from threadnote.operations.doubt.cases import needs_a_reader
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.repository.git import Git
from threadnote.operations.search.cue_index import cues_in
from threadnote.pure.code.assessment import CodeChange
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.hooks.turn import Turn
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import Judgement, origin_of
from threadnote.pure.outcome import Problem

MAX_JUDGED = 100
# A file's times come from a clock that lags by up to a tick of the kernel.
_CLOCK_LAG_SECONDS = 0.01


@fallible
async def files_changed_in(
    ok: Ok[Problem], env: Env, project: str | None, turn: Turn, until: datetime
) -> list[str]:
    """List the files tied to notes that the agent changed in a turn, up to the time `until`."""
    if (repository := env.repository) is None or not (turn.edited or turn.wrote_until):
        return []
    tied = ok(await env.store.read(lambda tx: cues_in(env, tx, project))).tied
    named = [path for path in turn.edited if path in tied]
    others = sorted(tied.keys() - {*named}) if turn.wrote_until else []
    times = await _times_of_change(env, [repository.root / path for path in others])
    first, last = (turn.began.timestamp() - _CLOCK_LAG_SECONDS) * 1e9, until.timestamp() * 1e9
    return [*named, *(it for it, time in zip(others, times, strict=True) if first <= time <= last)]


async def _times_of_change(env: Env, paths: Sequence[Path]) -> list[int]:
    """Return each file's last change time. A missing file gets its nearest existing folder's."""
    stats = [each.value_or(None) for each in await env.files.stat_many(paths)]
    missing = [it for it, stat in zip(paths, stats, strict=True) if not stat and it != it.parent]
    folders = await _times_of_change(env, [it.parent for it in missing]) if missing else []
    of_missing = dict(zip(missing, folders, strict=True))
    # A moved file keeps its mtime, and on Windows ctime is the time of creation.
    return [
        max(stat.ctime_ns, stat.mtime_ns) if stat else of_missing.get(path, 0)
        for path, stat in zip(paths, stats, strict=True)
    ]


@fallible
async def broken_by(
    ok: Ok[Problem], env: Env, project: str | None, paths: Collection[str], head: str | None
) -> list[tuple[Note, Judgement]]:
    """Find the notes that need settling because of changes to `paths`, most doubtful first.

    A change committed between when a note was last known true and `head` does not count.
    """
    if (repository := env.repository) is None or not paths:
        return []
    tied = ok(await env.store.read(lambda tx: cues_in(env, tx, project))).tied
    ids = {note_id for path in paths for note_id in tied.get(path, ())}
    stored = ok(await env.store.read(lambda tx: tx.notes.get_many(ids))).values()
    # Being in doubt is not reason enough to show an agent a note that others wrote.
    ours = sorted((it for it in stored if origin_of(it) is None), key=lambda it: it.updated_at)
    baselines = ok(await env.store.read(lambda tx: baselines_of(tx, ours)))
    git, untouched = Git(env, repository.root), tied.keys() - set(paths)
    broken = []
    for note, judgement in ok(await judge_notes(env, ours[-MAX_JUDGED:], diffs=True)):
        if not (needs_a_reader(judgement) and judgement.code.has_changed):
            continue
        changes = judgement.code.changes
        last_true = next((each.commit for each in baselines.get(note.id, ())), None)
        is_old = [
            change.path in untouched
            or (await _shows(git, head, change) and not await _shows(git, last_true, change))
            for change in changes
        ]
        if not (changes and all(is_old)):
            broken.append((note, judgement))
    return sorted(broken, key=lambda each: -each[1].doubt)


async def _shows(git: Git, commit: str | None, change: CodeChange) -> bool:
    """Whether a commit has the lines that a change added, and lacks those that it removed."""
    if commit is None:
        return False
    source = await git.source_at(commit, change.path)
    if not (lines := [it for it in (change.diff or "").split("\n") if it.startswith(("+", "-"))]):
        return source is None
    then = {line.strip() for line in source.lines} if source else set()
    added = {line[1:].strip() for line in lines if line[0] == "+"} - {""}
    removed = {line[1:].strip() for line in lines if line[0] == "-"} - added - {""}
    return added <= then and not (removed and removed <= then)
