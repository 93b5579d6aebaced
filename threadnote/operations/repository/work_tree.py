"""The state of the work tree: its branch, and the files that are being worked on."""

from collections.abc import Hashable
from pathlib import Path

from attrs import evolve

from threadnote.effects.command import CommandProblem
from threadnote.effects.env import Env
from threadnote.effects.needs import HasCommand
from threadnote.operations.repository.git import NO_INDEX_REFRESH, Git
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.handoff.work_tree import WorkTree, read_status
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Success

# More than this is a rebase or a reformatting, and says nothing of the task.
_MOST_FILES = 50
_GIT_SECONDS = 3.0
# Reading must not take the index's lock from the user, or start their helper programs.
_GIT = ("--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.quotePath=false")
_STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-z")
_DIFF = (
    *NO_INDEX_REFRESH,
    "diff",
    "--stat=100",
    "--stat-count=50",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
)


async def files_at_hand(env: Env) -> list[str]:
    """The files that differ from the last commit, by their paths from the repository's root."""
    if (repository := env.repository) is None:
        return []
    changed = await Git(env, repository.root).changed_since("HEAD") or {}
    return list(changed) if len(changed) <= _MOST_FILES else []


@fallible
async def look_at(ok: Ok[CommandProblem], env: HasCommand, repository: Repository) -> WorkTree:
    """Read the branch, the commit and the uncommitted changes, without any file's content."""
    root = repository.root
    status = ok(await env.command.run("git", *_GIT, *_STATUS, cwd=root, timeout=_GIT_SECONDS))
    path = str(root).encode(errors="replace").decode()
    tree = read_status(repository.name, path, status.stdout)
    if all(change.code == "??" for change in tree.changes):
        return tree
    against = "HEAD" if tree.commit else "--cached"
    diff = await env.command.run(
        "git", *_GIT, *_DIFF, against, "--", cwd=root, timeout=_GIT_SECONDS
    )
    return evolve(tree, diff_stat=diff.unwrap().stdout) if isinstance(diff, Success) else tree


async def work_tree_mark(env: Env, root: Path) -> Hashable:
    """A value that differs after a commit, a switch of branch or an edit to a file that git sees.

    Where git cannot tell, it is None.
    """
    words = ("git", *_GIT, *_STATUS, "--untracked-files=all", "--no-renames")
    ran = await env.command.run(*words, cwd=root, timeout=_GIT_SECONDS)
    if not isinstance(ran, Success):
        return None
    listing = ran.unwrap().stdout
    # Git reports a file as changed, and no more, however often it is edited again.
    paths = [root / each.path for each in read_status("", "", listing).changes]
    return listing, tuple(each.value_or(None) for each in await env.files.stat_many(paths))
