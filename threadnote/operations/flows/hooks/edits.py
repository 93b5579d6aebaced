"""Warning an agent of the notes that its edits have made false, whatever made the edits.

A shell can change files in any way, so no command is trusted to name them. Instead, the files that
notes are tied to are looked at after it, and those that have changed are examined.
"""

from collections.abc import Collection, Mapping

from threadnote.effects.files import FileKind, FileStat
from threadnote.operations.doubt.judge import judge_notes
from threadnote.operations.doubt.shown import remember_shown
from threadnote.operations.flows.cued import from_root
from threadnote.operations.flows.hooks.exchange import HookReply
from threadnote.operations.search.cue_index import cues_in
from threadnote.pure.cues.commands import only_looks
from threadnote.pure.cues.shell import commands_in
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.hooks.context import CuedNote
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.summary import DOUBTED, Judgement, judged_fields, origin_of
from threadnote.pure.outcome import Problem

MAX_WATCHED = 2000
_MOST_JUDGED = 50
# A file with no earlier state to compare with counts as changed if it was modified this recently.
_LATELY_SECONDS = 600

_AFTER_EDIT = "This edit may have made these notes in threadnote false:"
_AFTER_COMMAND = "Files have changed, which may have made these notes in threadnote false:"
_SETTLE = "settle_context takes each as still_true, corrected or retired."


@fallible
async def warn_of_edits(ok: Ok[Problem], exchange: HookReply) -> None:
    """Warn of the notes that changed files put in doubt.

    A file stays queued until its warnings have been delivered, so a late warning is not lost.
    """
    env, event, state = exchange.env, exchange.call.event, exchange.state
    if env.repository is None:
        return
    state.edited.update(from_root(env, exchange.call.cwd, event.edited))
    may_have_written = not all(map(only_looks, commands_in(event.command)))
    if not (state.edited or may_have_written):
        return
    tied = ok(await env.store.read(lambda tx: cues_in(env, tx, exchange.project))).tied
    edited = set(state.edited)
    watched = [*tied][:MAX_WATCHED] if may_have_written else []
    changed = await _changed(exchange, [*(edited & tied.keys()), *watched], edited)
    state.edited.update(changed)
    ids = {it for path in changed for it in tied[path] if f"{it} doubted" not in exchange.told}
    doubted = ok(await _doubted(exchange, ids, changed)) if ids else []
    if not doubted:
        state.edited -= {*edited, *changed}
        state.examined |= changed
        return
    # After a failure, leave room for one note cued by the error.
    room = exchange.room - 1 if event.error else exchange.room
    shown = doubted[:room]
    await remember_shown(env, shown)
    shown = [each for each in shown if _key(*each) not in exchange.told]
    notes = [CuedNote(**judged_fields(note, it), cue="its code changed") for note, it in shown]
    exchange.claim(_key(*each) for each in shown)
    exchange.list_notes(_AFTER_EDIT if event.edited else _AFTER_COMMAND, notes, _SETTLE)


def _key(note: Note, judgement: Judgement) -> str:
    """Return the key that records a warning as given.

    "unchecked" and "doubted" have separate keys, so the graver warning can still follow the other.
    """
    return f"{note.id} {'doubted' if judgement.code.doubt >= DOUBTED else 'unchecked'}"


def _is_news(told: Collection[str], note: Note, judgement: Judgement) -> bool:
    """Whether an agent should be warned about a note, and has not been yet.

    A note that is only unchecked counts if the agent was given it, and so may be relying on it.
    """
    is_relied_on = judgement.verdict == "unchecked" and note.id in told
    return (judgement.code.doubt >= DOUBTED or is_relied_on) and _key(note, judgement) not in told


async def _changed(
    exchange: HookReply, paths: Collection[str], edited: Collection[str]
) -> dict[str, FileStat | None]:
    """Return the files that were edited, or that differ from when they were last examined."""
    env, examined = exchange.env, exchange.state.examined
    assert env.repository is not None
    root, lately = env.repository.root, (env.time.now().timestamp() - _LATELY_SECONDS) * 1e9
    stats = await env.files.stat_many(root / path for path in paths)
    changed = {}
    for path, stat in zip(paths, (each.value_or(None) for each in stats), strict=True):
        if stat and stat.kind is not FileKind.FILE:
            continue
        if path not in examined and stat and max(stat.ctime_ns, stat.mtime_ns) < lately:
            examined[path] = stat
        if path in edited or path not in examined or examined[path] != stat:
            changed[path] = stat
    return changed


@fallible
async def _doubted(
    ok: Ok[Problem], exchange: HookReply, ids: Collection[str], changed: Mapping[str, object]
) -> list[tuple[Note, Judgement]]:
    """Return the notes that are in doubt because of the changed files, most doubtful first."""
    env = exchange.env
    stored = ok(await env.store.read(lambda tx: tx.notes.get_many(ids))).values()
    # Being in doubt is not reason enough to show an agent a note that others wrote.
    ours = sorted((it for it in stored if origin_of(it) is None), key=lambda it: it.updated_at)
    # A tool's edit has no commit yet. A command, such as a pull, may bring commits.
    is_edit = bool(exchange.call.event.edited)
    doubted = [
        (note, judgement)
        for note, judgement in ok(await judge_notes(env, ours[-_MOST_JUDGED:]))
        if _is_news(exchange.told, note, judgement)
        and any(it.path in changed and not (is_edit and it.commit) for it in judgement.code.changes)
    ]
    return sorted(doubted, key=lambda each: -each[1].doubt)
