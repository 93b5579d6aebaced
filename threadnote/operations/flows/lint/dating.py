"""Dating the statements of all documents, in one walk of their history."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

from threadnote.operations.flows.lint.documents import Document
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.git import HISTORY_SECONDS, Git, GitFailed
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.formats.markdown import MAX_MARKDOWN_BYTES
from threadnote.pure.formats.text import decode_anyway
from threadnote.pure.lint.dating import (
    WORK_TREE,
    Commit,
    HistoryWalk,
    Version,
    Wording,
    pathspecs_for,
    read_log,
    with_work_tree,
    wordings_of,
)
from threadnote.pure.lint.statements import Statement

Basis: TypeAlias = Literal["history", "uncommitted", "shallow", "unknown"]

_LOG = (
    *("log", "--format=%H %P", "--parents", "--topo-order", "--diff-merges=first-parent", "--root"),
    *("--raw", "--no-abbrev", "--no-renames", "--no-follow", "--no-show-signature", "-z"),
)
# The old versions of documents are held in memory for this many commits at a time.
_COMMITS_AT_ONCE = 64


class DatedStatement(NamedTuple):
    """A statement, and the `commit` that wrote it, which is empty if there is none.

    Where the `basis` is shallow or unknown, the statement is at least as old as that commit.
    """

    document: Document
    statement: Statement
    commit: str
    basis: Basis


async def date_statements(
    checkout: Checkout, documents: Sequence[Document]
) -> list[DatedStatement]:
    """Find the commit that wrote each chosen statement, keeping their order.

    A file outside the repository is dated by when it was saved.
    """
    wordings = {it.name: wordings_of(it.name, it.text, it.chosen) for it in documents}
    inside = {it.name: wordings[it.name] for it in documents if not it.outside}
    dates = (await _dates(checkout, inside)).value_or({})
    found = []
    for document in documents:
        default: tuple[str, Basis] = ("", "unknown")
        if document.outside:
            commit = await checkout.git.commit_at(document.saved)
            default = (commit, "history") if commit else ("", "uncommitted")
        for statement, wording in zip(document.chosen, wordings[document.name], strict=True):
            found.append(DatedStatement(document, statement, *dates.get(wording, default)))
    return found


@fallible
async def _dates(
    ok: Ok[GitFailed], checkout: Checkout, documents: Mapping[str, Sequence[Wording]]
) -> dict[Wording, tuple[str, Basis]]:
    git, wordings = checkout.git, [it for each in documents.values() for it in each]
    if not wordings or not await git.head():
        return dict.fromkeys(wordings, ("", "uncommitted"))
    log = ok(await git.run(*_LOG, "HEAD", "--", *pathspecs_for(documents), seconds=HISTORY_SECONDS))
    edited = await git.changed_since("HEAD") or {}
    commits = with_work_tree(read_log(log.decode(errors="replace")), documents, edited)
    trace = HistoryWalk(commits, wordings)
    for at in range(0, len(commits), _COMMITS_AT_ONCE):
        batch = commits[at : at + _COMMITS_AT_ONCE]
        blobs = await git.blobs(sorted(trace.blobs_for(batch)), MAX_MARKDOWN_BYTES)
        await checkout.sources.work(partial(_pass_through, trace, batch, blobs))
    bases: dict[str, Basis] = dict.fromkeys(ok(await _shallow_ends(git)), "shallow")
    bases[WORK_TREE] = "uncommitted"
    return {
        wording: (commit, "unknown" if wording in trace.lost else bases.get(commit, "history"))
        for wording, commit in trace.written.items()
    }


def _pass_through(
    trace: HistoryWalk, commits: Sequence[Commit], blobs: Mapping[str, bytes]
) -> None:
    versions = {blob: Version(decode_anyway(data)) for blob, data in blobs.items()}
    for commit in commits:
        trace.pass_through(commit, versions)


@fallible
async def _shallow_ends(ok: Ok[GitFailed], git: Git) -> list[str]:
    """The commits at which a shallow clone's history is cut off."""
    if ok(await git.run("rev-parse", "--is-shallow-repository")).strip() != b"true":
        return []
    return ok(await git.run("rev-list", "--max-parents=0", "HEAD", "--")).decode().split()
