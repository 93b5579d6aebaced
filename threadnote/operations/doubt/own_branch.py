"""Keeping a note to the branch whose work it describes.

Such a note is not false on other branches, which do not have that work yet. But a correction that
is written on a branch, and is about code that the main line already has, applies everywhere at
once.
"""

import re
from collections.abc import Mapping, Sequence

from attrs import evolve

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.doubt.baselines import ANCHORED, baselines_of
from threadnote.operations.repository.branch_changes import has_any_word, text_changed_here
from threadnote.operations.repository.branches import BranchEdit, is_merged, revise_hold
from threadnote.operations.repository.checkouts import Checkouts
from threadnote.operations.repository.git import Git
from threadnote.pure.code.assessment import CodeEvidence
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.uri import short_hash
from threadnote.pure.outcome import Outcome, Success
from threadnote.pure.search.similarity import subject_terms

# By note id: the branch that had changed the note's files when its text was written.
_WRITTEN_ON = Collection("local.code.written_on", BranchEdit)


async def keep_to_branch(
    env: Env, repository: Repository, side: BranchEdit, note: Note, before: Note | None
) -> bool:
    """Record whether a note just written on a side branch belongs to that branch.

    Returns True if it is a correction that applies to other branches at once.
    """
    paths = (await env.store.read(lambda tx: _paths_of(tx, note))).value_or(())
    if not paths:
        return False
    git = Git(env, repository.root)
    changed = await text_changed_here(git, side.fork, paths)
    is_of_main = before is not None and await _corrects_main(
        git, side, paths, changed, before, note
    )

    def store(tx: Transaction) -> Outcome[None, StoreProblem]:
        if changed and not is_of_main:
            record = evolve(side, text=short_hash(note.text), paths=paths)
            tx.records.put(_WRITTEN_ON, note.id, record, about=[note.id])
        if before:
            revise_hold(tx, repository, note.id, None if is_of_main else paths)
        return Success(None)

    if not (changed or before):
        return False
    return isinstance(await env.store.write(store), Success) and is_of_main


async def _corrects_main(
    git: Git, side: BranchEdit, paths: Sequence[str], changed: str, before: Note, after: Note
) -> bool:
    """Whether a correction is independent of the branch's changes and the main line supports it."""
    old, new = _words(before.text), _words(after.text)
    if (old ^ new) & _words(changed):
        return False
    if await has_any_word(git, side.fork, new - old, paths):
        return True
    # Prose may share no word with its code. Then it is enough that the main line changed the note's
    # files and the branch did not.
    since = f"--since={before.updated_at.isoformat()}"
    asked = ("rev-list", "-1", since, side.fork, "--", *(f":(literal){it}" for it in paths))
    return not changed and bool((await git.run(*asked)).value_or(b""))


def _words(text: str) -> set[str]:
    found = set(re.findall(r"\w+", text.lower()))
    return {word for word in found if word.isdigit() or subject_terms(word)}


def _paths_of(tx: Transaction, note: Note) -> tuple[str, ...]:
    anchored = (key.rpartition("\t")[0] for key in tx.records.about(ANCHORED, [note.id]))
    baselines = baselines_of(tx, [note]).get(note.id, ())
    quotes = baselines[0].quotes or () if baselines else ()
    named = (*(it.path for it in note.cites), *(it.path for it in quotes))
    return tuple(sorted(filter(None, {*anchored, *named})))


async def of_other_branches(
    checkouts: Checkouts,
    notes: Sequence[Note],
    baselines: Mapping[str, Sequence[Baseline]],
    code: Mapping[str, CodeEvidence],
) -> dict[str, CodeEvidence]:
    """Return replacement evidence, by id, for the notes that belong to an unmerged branch.

    The branches are those of the checkout in which a note is judged, which may not be the reader's.
    """
    written_on = await checkouts.env.store.read(lambda tx: tx.records.get_many(_WRITTEN_ON, code))
    records, found = written_on.value_or({}), {}
    for note in notes:
        record = records.get(note.id)
        if not record or record.text != short_hash(note.text):
            continue
        checkout = await checkouts.of_note(note, baselines.get(note.id, ()))
        if checkout is None or record.branch == checked_out_branch(checkout.repository):
            continue
        if not await is_merged(checkout.git, record):
            said = f"this note belongs to the branch {record.branch}, which is not merged here"
            # Code that only the branch has is not missing, but other code may truly differ.
            cited = tuple(it for it in code[note.id].citations if it.state in ("fresh", "stale"))
            found[note.id] = CodeEvidence(
                citations=cited if cited == code[note.id].citations else (),
                unexamined=said,
                anchors=code[note.id].anchors,
                branch=record.branch,
            )
    return found
