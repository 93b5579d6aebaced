"""What became of paths that are gone, from one walk of the history for all of them."""

from collections.abc import Collection
from typing import NamedTuple

from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.git import HISTORY_SECONDS, Git, GitFailed
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.lint.renames import Removed, is_within, read_removed, successor_of

_RAW = ("--raw", "--no-abbrev", "-z")
_RENAMES_FOLLOWED = 3


class Removal(NamedTuple):
    """How a path was removed.

    `commit` is empty if the removal is not committed. `successor` is the new path, if it was
    certainly renamed.
    """

    commit: str
    successor: str | None


@fallible
async def removals_of(
    ok: Ok[GitFailed], checkout: Checkout, paths: Collection[str], renames: int = _RENAMES_FOLLOWED
) -> dict[str, Removal]:
    """Find how each of some files and folders was removed, skipping any never committed."""
    git = checkout.git
    if not paths or not await git.head():
        return {}
    staged = ok(
        await _removed(git, "diff-index", "--cached", "-M", "--diff-filter=DR", "HEAD", "--")
    )
    last = ok(await _last_removals(git, paths))
    last |= {path: "" for path in paths for it in staged.get("", ()) if is_within(it.path, path)}
    if commits := "".join(f"{it}\n" for it in set(last.values()) if it).encode():
        asked = ("diff-tree", "--stdin", "-r", "-M", "--diff-filter=DR")
        # Pairing files needs their contents. If the clone lacks one, the paths are still gone.
        staged |= (await _removed(git, *asked, stdin=commits)).value_or({})
    successors = {path: successor_of(path, staged.get(it, ())) for path, it in last.items()}
    gone_too = {it for it in successors.values() if it and not checkout.has(it)}
    later = ok(await removals_of(checkout, gone_too, renames - 1)) if renames > 1 else {}
    final = {it: later[it].successor if it in later else None for it in gone_too}
    return {path: Removal(last[path], final.get(it or "", it)) for path, it in successors.items()}


@fallible
async def _last_removals(ok: Ok[GitFailed], git: Git, paths: Collection[str]) -> dict[str, str]:
    """For each path, the last commit that removed it or a file in it."""
    asked = ("log", "--stdin", "--format=%H", "--diff-filter=D", "--no-renames", "--no-follow")
    named = "".join(f":(literal){path}\n" for path in paths if path.isprintable())
    stdin = f"HEAD\n--\n{named}".encode()
    log = ok(await _removed(git, *asked, "--no-show-signature", stdin=stdin)) if named else {}
    found: dict[str, str] = {}
    for commit, removed in log.items():
        for path in (it.path for it in removed):
            while path:
                found.setdefault(path, commit)
                path = path.rpartition("/")[0]
    return {path: found[path] for path in paths if path in found}


@fallible
async def _removed(
    ok: Ok[GitFailed], git: Git, subcommand: str, *words: str, stdin: bytes | None = None
) -> dict[str, list[Removed]]:
    raw = ok(await git.run(subcommand, *_RAW, *words, stdin=stdin, seconds=HISTORY_SECONDS))
    return read_removed(raw.decode(errors="replace"))
