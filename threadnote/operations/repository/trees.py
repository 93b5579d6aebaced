"""A checkout as trees: as it stands, as of a commit, or only a few of its files."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from threadnote.effects.work_tree import WorkTree
from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.anchors.file import File, role_of
from threadnote.pure.anchors.tree import MAX_ANCHORED_BYTES, NeedsWholeTree, Tree
from threadnote.pure.doubt.source import Source

T = TypeVar("T")

_CHECKOUTS_KEPT = 3


def _work_tree(checkout: Checkout) -> WorkTree:
    kept: dict[Path, WorkTree] = checkout.env.shared(WorkTree, dict)
    root = checkout.repository.root
    kept[root] = kept.pop(root) if root in kept else WorkTree(root)
    if len(kept) > _CHECKOUTS_KEPT:
        del kept[next(iter(kept))]
    return kept[root]


async def present_tree(checkout: Checkout) -> Tree | None:
    """Every file that git does not ignore, committed or not. None where git cannot list them."""
    if None not in checkout.trees:
        work_tree, work = _work_tree(checkout), checkout.sources.work
        if await work(work_tree.is_current):
            checkout.trees[None] = work_tree.tree
        else:
            listed = await checkout.git.files()
            checkout.trees[None] = listed and await work(lambda: work_tree.read(*listed))
    return checkout.trees[None]


async def tree_at(checkout: Checkout, commit: str) -> Tree | None:
    """The present tree with its changes since a commit undone, so that only those are read."""
    if commit in checkout.trees:
        return checkout.trees[commit]
    now, changed = await present_tree(checkout), await checkout.git.changed_since(commit)
    if now is None or changed is None:
        return None
    work_tree, kept = _work_tree(checkout), checkout.old_files
    unread = [
        (path, blob)
        for path, blob in changed.items()
        if blob and (path, blob) not in kept and role_of(path) != "ignored"
    ]
    blobs = await checkout.git.blobs([blob for _, blob in unread], MAX_ANCHORED_BYTES)

    def build() -> Tree:
        sources = (Source(path, blobs[blob]) for path, blob in unread if blob in blobs)
        kept.update({(it.path, changed[it.path] or ""): File(it) for it in sources if it.text})
        newer = changed.keys() | work_tree.untracked
        files = {path: file for path, file in now.files.items() if path not in newer}
        old = {path: blob for path, blob in changed.items() if blob}
        files |= {path: kept[path, blob] for path, blob in old.items() if (path, blob) in kept}
        return Tree((set(now.paths) - newer) | old.keys(), files, work_tree.index)

    tree = await checkout.sources.work(build) if changed or work_tree.untracked else now
    # Callers go commit by commit, so one is enough to keep.
    checkout.trees = {None: now, commit: tree}
    return tree


async def on_tree(checkout: Checkout, paths: Iterable[str], work: Callable[[Tree], T]) -> T | None:
    """Do `work` on only these files if they are enough for it, and otherwise on all."""
    if None not in checkout.trees:
        sources = {path: await checkout.read(path) for path in set(paths) if path}
        files = {path: File(it) for path, it in sources.items() if isinstance(it, Source)}
        tree = Tree({path for path in sources if checkout.has(path)}, files)
        try:
            return await checkout.sources.work(lambda: work(tree))
        except NeedsWholeTree:
            pass
    whole = await present_tree(checkout)
    return await checkout.sources.work(lambda: work(whole)) if whole else None
