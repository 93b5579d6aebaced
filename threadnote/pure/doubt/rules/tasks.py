"""Rules for a claim that a runner has a task: task-gone and task-missing."""

import posixpath

from threadnote.pure.doubt.claims import Runs
from threadnote.pure.doubt.facts import Task
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.project import (
    Tasks,
    dependencies_of,
    task_anywhere,
    tasks_everywhere,
    tasks_of,
)
from threadnote.pure.doubt.rules.paths import readings
from threadnote.pure.doubt.rules.table import finding
from threadnote.pure.doubt.tree import Tree

# How each runner is called. These list their tasks, so one that is not listed is not there.
_LISTING = {"make": "make", "just": "just", "task": "task", "mise": "mise run", "npm": "npm run"}
# These are set up in a programming language.
_PROGRAMMED = ("rake", "gradle", "cmake", "nox")
_MOST_FILES = 50


def holds(claim: Runs, tree: Tree, folder: str) -> bool:
    return _in_place(claim, tree, folder) is not None


def support(claim: Runs, tree: Tree, folder: str) -> Support | None:
    """Find the task in the folder where the command runs, or else anywhere in the repository."""
    placed = _in_place(claim, tree, folder)
    found = placed or task_anywhere(tree, claim.runner, claim.written)
    # A pattern such as `%:` matches any word, so it is no evidence for this task.
    if found is None or not found[1].name.strip("%"):
        return None
    kind, (file, task) = "place" if placed else "anywhere", found
    return Support(claim=claim.key, kind=kind, name=task.name, path=file.path, line=task.line)


def check(claim: Runs, was: Support | None, tree: Tree, folder: str) -> Finding | None:
    task = claim.written
    if holds(claim, tree, folder):
        return None
    # An earlier line may have changed to the folder that has it.
    if (not was or was.kind != "place") and task_anywhere(tree, claim.runner, task):
        return None
    tasks = tasks_of(tree, claim.runner, _folders(claim, tree, folder)[0])
    if was is None:
        lists = (it for it in (tasks, *tasks_everywhere(tree, claim.runner)) if it.files)
        is_listed = claim.runner in _LISTING and all(it.is_complete for it in lists)
        # With no manifest at all, the command may be meant for some other project.
        is_ours = tasks.files or not (claim.runner == "npm" or claim.within)
        is_missing = claim.firm and is_listed and is_ours
        return finding("task-missing", claim, claim.command, before=task) if is_missing else None
    if not claim.firm and task.lower() in dependencies_of(tree):
        return None
    if claim.runner in _LISTING and tasks.files and not tasks.has_all_shared:
        return finding("support-changed", claim, claim.command, was.path)
    if claim.runner in _PROGRAMMED and _may_be_computed(claim, was, tasks, tree):
        return finding("support-changed", claim, claim.command, was.path)
    after = _elsewhere(claim, tree, folder)
    return finding("task-gone", claim, claim.command, was.path, before=task, after=after)


def _may_be_computed(claim: Runs, was: Support, tasks: Tasks, tree: Tree) -> bool:
    """Whether the runner's files still have a task's name, which a loop or a macro may declare."""
    moved = tree.files(tree.ending(posixpath.basename(was.path))[:_MOST_FILES])
    return any(it.line_of(claim.written.rpartition(":")[2]) for it in (*tasks.files, *moved))


def _folders(claim: Runs, tree: Tree, folder: str) -> list[str]:
    """Where the command may run, the likeliest first."""
    if claim.package:
        wanted = claim.package.strip("./")
        members = [(posixpath.dirname(it.path), it.manifest.package) for it in tree.manifests]
        named = [at for at, name in members if wanted in (at, name, name.rpartition("/")[2])]
        return named or [at for at, _ in members] or [""]
    places = ["" if it == "." else it for it in readings(".", folder, claim.within)]
    return [it for it in places if not it or tree.has(it)] or [""]


def _in_place(claim: Runs, tree: Tree, folder: str) -> tuple[File, Task] | None:
    found = (tasks_of(tree, claim.runner, it) for it in _folders(claim, tree, folder))
    return next(filter(None, (it.find(claim.written) for it in found)), None)


def _elsewhere(claim: Runs, tree: Tree, folder: str) -> str:
    """Find the command for the same task in another runner, as after a move from make to just."""
    others = (it for it in _LISTING if it != claim.runner)
    runner = next((it for it in others if tasks_of(tree, it, folder).find(claim.written)), None)
    return f"{_LISTING[runner]} {claim.written}" if runner else ""
