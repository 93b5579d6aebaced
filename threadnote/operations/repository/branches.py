"""A note replaced on a branch keeps its earlier text wherever that branch is not merged."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.memory.uri import short_hash

if TYPE_CHECKING:
    from threadnote.operations.repository.git import Git


@frozen(kw_only=True)
class BranchEdit:
    """A record that a note's text was written on `branch`. `text` is a hash of that text.

    `version` is the version of the note that the main line keeps. `fork` is where the branch left
    the main line, and `paths` are the note's files.
    """

    branch: str
    fork: str
    version: int = 0
    text: str = ""
    paths: tuple[str, ...] = ()


# By note id, in the scope of a clone: its worktrees share their branches, and no other clone does.
_DISPLACED = Collection("local.code.displaced", BranchEdit)


def _scope(repository: Repository) -> str:
    return short_hash(ascii(str(repository.common_dir)))


def _git(env: Env, repository: Repository) -> "Git":
    from threadnote.operations.repository.git import Git

    return Git(env, repository.root, env.gaps)


async def side_branch(env: Env, repository: Repository) -> BranchEdit | None:
    """Return the checkout's branch and its fork point, or None on the main line or no branch."""
    if (branch := checked_out_branch(repository)) in (None, "main", "master"):
        return None
    git = _git(env, repository)
    main = await git.main_line()
    if main is None or main.rpartition("/")[2] == branch or not (fork := await git.fork(main)):
        return None
    return BranchEdit(branch=branch or "", fork=fork)


def note_replaced(
    tx: Transaction, repository: Repository, side: BranchEdit | None, before: Note, after: Note
) -> bool:
    """Record a change of text, and say whether the main line keeps the earlier one."""
    if side is None:
        tx.records.delete(_DISPLACED, after.id)
        return False
    known = tx.records.get(_DISPLACED, after.id)
    version = known.version if known and known.text == short_hash(before.text) else before.version
    record = evolve(side, version=version, text=short_hash(after.text))
    tx.records.put(_DISPLACED, after.id, record, scope=_scope(repository), about=[after.id])
    return True


def revise_hold(
    tx: Transaction, repository: Repository, note_id: str, paths: tuple[str, ...] | None
) -> None:
    """Set the files whose changes a held-back correction waits for, or release it with None."""
    if paths is None:
        tx.records.delete(_DISPLACED, note_id)
    elif known := tx.records.get(_DISPLACED, note_id):
        tx.records.put(
            _DISPLACED,
            note_id,
            evolve(known, paths=paths),
            scope=_scope(repository),
            about=[note_id],
        )


async def versions_here(env: Env, repository: Repository | None) -> dict[str, int]:
    """Return the version in force in this checkout, by note id, where it is not the latest."""
    if repository is None:
        return {}
    read = await env.store.read(lambda tx: _current(tx, repository))
    here, records = checked_out_branch(repository), read.value_or({})
    if not (others := {key: it for key, it in records.items() if it.branch != here}):
        return {}
    git = _git(env, repository)
    return {key: it.version for key, it in others.items() if not await is_merged(git, it)}


def _current(tx: Transaction, repository: Repository) -> dict[str, BranchEdit]:
    records = tx.records.newest(_DISPLACED, _scope(repository))
    notes = tx.notes.get_many(records) if records else {}
    return {
        key: records[key] for key, it in notes.items() if records[key].text == short_hash(it.text)
    }


async def is_merged(git: "Git", edit: BranchEdit) -> bool:
    """Whether the checkout has a branch's work, by a merge, a squash or a rebase.

    A branch that is gone was most likely squashed. If it was dropped, the note is doubted.
    """
    from threadnote.operations.repository.branch_changes import contains

    if (tip := await git.commit_of(f"refs/heads/{edit.branch}")) is None:
        return True
    if tip == edit.fork:
        return False
    return await git.fork(tip) == tip or await contains(git, tip, edit.paths)


def versions_in_force(
    tx: Transaction, notes: Sequence[Note], versions: Mapping[str, int]
) -> list[Note]:
    """Replace notes with their versions in force here, keeping their current status and URI."""
    return [_earlier(tx, it, versions[it.id]) if it.id in versions else it for it in notes]


def _earlier(tx: Transaction, note: Note, version: int) -> Note:
    return evolve(tx.notes.at(note.id, version) or note, status=note.status, uri=note.uri)
