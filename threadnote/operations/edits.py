"""Previewing and applying edits to files that are not ours, such as an agent's settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from attrs import evolve, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileMissing
from threadnote.effects.folder_lock import folder_lock
from threadnote.effects.needs import HasFiles
from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.setup.settings_file import Edit, Edited, diff_of, edited
from threadnote.pure.shape import Spec

MAX_SETTINGS_BYTES = 64 * 1024 * 1024

Apply = Annotated[bool, Spec("Make the changes. Without it, they are only shown.")]
DryRun = Annotated[bool, Spec("Only show the changes, even with --apply.")]


class Step(NamedTuple):
    """An edit to one file. `what` names the thing that it adds or removes."""

    what: str
    path: Path
    edit: Edit


@frozen(kw_only=True)
class Change:
    """What is to happen to a file. `reason` says why one is `refused`, and so left untouched."""

    what: str
    path: Path
    action: Literal["create", "update", "delete", "none", "refused"]
    diff: tuple[str, ...] = ()
    reason: str | None = None


@frozen(kw_only=True)
class Changes:
    """The changes to a set of files. If `applied` is false, this is only a preview."""

    applied: bool
    changes: tuple[Change, ...]
    remarks: tuple[str, ...] = ()

    @property
    def ok(self) -> bool:
        return all(change.action != "refused" for change in self.changes)


async def try_edit(env: HasFiles, path: Path, edit: Edit) -> Outcome[Edited, str]:
    """Compute an edit's result without writing, or say why it fails. A missing file is empty."""
    data = await env.files.read_bytes(path, MAX_SETTINGS_BYTES)
    if isinstance(data, Failure) and not isinstance(data.failure(), FileMissing):
        return Failure(data.failure().message.rstrip("."))
    return edited(data.value_or(b""), edit)


async def run_steps(env: Env, steps: Sequence[Step], *, apply: bool, all_or_none: bool) -> Changes:
    """Preview the edits, and make them if `apply` is set.

    With `all_or_none`, one file that is refused keeps the others from being changed too.
    """
    preview = Changes(
        applied=False, changes=tuple([await _run_step(env, it, False) for it in steps])
    )
    if not apply or (all_or_none and not preview.ok):
        return preview
    # Each file is read again just before it is written, since its own program may be running.
    changes = []
    for step in steps:
        changes.append(await _apply_step(env, step))
        if all_or_none and changes[-1].action == "refused":
            break
    return Changes(applied=True, changes=tuple(changes))


async def _apply_step(env: Env, step: Step) -> Change:
    """Apply one edit, taking Claude Code's lock if the file is `.claude.json`.

    Claude Code re-reads that file under the same lock, so neither program's edit is lost.
    """
    if step.path.name != ".claude.json":
        return await _run_step(env, step, True)
    async with folder_lock(step.path) as taken:
        if taken:
            return await _run_step(env, step, True)
    reason = "Claude Code keeps it locked; try again"
    return Change(what=step.what, path=step.path, action="refused", reason=reason)


async def _run_step(env: Env, step: Step, apply: bool) -> Change:
    change = Change(what=step.what, path=step.path, action="none")
    # If the repository contains the user's home folder, its links are the user's own, and trusted.
    root = env.repository.root if env.repository else None
    is_shared = root and not env.settings.user_home.is_relative_to(root)
    if root and is_shared and (target := await link_out_of(env, root, step.path)):
        return evolve(
            change, action="refused", reason=f"it is a link to {target}, outside the repository"
        )
    tried = await try_edit(env, step.path, step.edit)
    if isinstance(tried, Failure):
        return evolve(change, action="refused", reason=tried.failure())
    new = tried.unwrap()
    if new.after == new.before:
        return change
    if not new.after and not await _is_link(env, step.path):
        change = evolve(change, action="delete", diff=diff_of(new))
    else:
        exists = isinstance(await env.files.stat(step.path), Success)
        change = evolve(change, action="update" if exists else "create", diff=diff_of(new))
    if not apply:
        return change
    if change.action == "delete":
        done = await env.files.remove(step.path)
    elif isinstance(done := await env.files.make_folder(step.path.parent), Success):
        done = await env.files.write_bytes(step.path, new.data, in_place=True)
    if isinstance(done, Failure):
        return evolve(change, action="refused", diff=(), reason=done.failure().message)
    return change


async def _is_link(env: HasFiles, path: Path) -> bool:
    folder = (await env.files.resolve(path.parent)).value_or(path.parent)
    return await env.files.resolve(path) != Success(folder / path.name)


async def link_out_of(env: HasFiles, root: Path, path: Path) -> Path | None:
    """Where a path inside a repository really leads, if that is outside it or into `.git`.

    Anyone who commits to a repository can make such a link, so nothing is written through one.
    """
    if not path.is_relative_to(root) or ".." in path.relative_to(root).parts:
        return None
    target = (await env.files.resolve(path)).value_or(path)
    is_inside = target.is_relative_to(root) and ".git" not in target.relative_to(root).parts
    return None if is_inside or target == path else target
