"""Dating a document's statements, and holding each against what has changed since."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from threadnote.operations.flows.lint.documents import Document
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.trees import tree_at
from threadnote.pure.anchors.drift import GONE, POSSIBLE, doubt_of, drifts_of
from threadnote.pure.anchors.sign import Drift
from threadnote.pure.anchors.tree import Tree
from threadnote.pure.code.baseline import Anchoring
from threadnote.pure.lint.files import folder_of, is_about_any_project
from threadnote.pure.lint.statements import Statement, statements_in
from threadnote.pure.lint.verdict import as_renamed, missing, tied_statement
from threadnote.pure.memory.summary import DOUBTED

Basis: TypeAlias = Literal["history", "uncommitted", "shallow"]


class Dated(NamedTuple):
    """`commit` last changed the statement. It is empty where the basis is not history."""

    commit: str
    basis: Basis
    document: Document
    statement: Statement


class Judged(NamedTuple):
    dated: Dated
    anchoring: Anchoring
    drifts: list[Drift]


async def date_statements(checkout: Checkout, document: Document) -> list[Dated]:
    statements, git = statements_in(document.text), checkout.git
    if document.outside:
        commit = await git.commit_at(document.saved) or ""
        return [
            Dated(commit, "history" if commit else "uncommitted", document, it) for it in statements
        ]
    lines, found = await git.blame(document.name), []
    for statement in statements:
        blamed = lines[statement.start - 1 : statement.end]
        last = max(blamed, key=lambda it: (not it.commit, it.at), default=None)
        basis: Basis = "history" if last and last.commit else "uncommitted"
        if last and last.is_boundary:
            basis = "shallow"
        commit = last.commit if last and basis == "history" else ""
        found.append(Dated(commit, basis, document, statement))
    return found


def judge_batch(batch: Sequence[Dated], then: Tree, now: Tree) -> list[Judged]:
    judged = []
    for dated in batch:
        statement, document = dated.statement, dated.document
        folder = "" if document.outside else folder_of(document.name)
        anchoring, unknown = tied_statement(statement, then, folder)
        drifts = drifts_of(statement.text, anchoring, now)
        if not is_about_any_project(document.name):
            if unknown and then is not now:
                unknown = tuple(
                    it for it in tied_statement(statement, now, folder)[1] if it in unknown
                )
            told = {each.anchor.name for each in drifts}
            drifts += (
                it
                for it in missing(statement, unknown, now)
                if not {it.anchor.name, it.before} & told
            )
        judged.append(Judged(dated, anchoring, drifts))
    return judged


async def with_history(checkout: Checkout, judged: Judged) -> Judged:
    """Git knows what a file was renamed to, and whether one that is missing was ever there."""
    drifts, dated = [], judged.dated
    for drift in judged.drifts:
        anchor = drift.anchor
        if anchor.kind == "path" and anchor.code:
            renamed = await checkout.git.renamed(anchor.path, dated.commit)
            drift = as_renamed(drift, renamed) if renamed and checkout.has(renamed) else drift
        elif anchor.kind == "path":
            places = (anchor.name, f"{folder_of(dated.document.name) or '.'}/{anchor.name}")
            if any(map(checkout.has, places)) or await checkout.git.ignores(anchor.name):
                continue
            if await checkout.git.removal_of(anchor.name.removeprefix("./")):
                drift = drift._replace(doubt=GONE, reason=f"`{anchor.name}` is gone")
            elif dated.basis == "history":
                # Its writer named a file that was not there, so it may be a reader's own.
                drift = drift._replace(doubt=POSSIBLE)
        drifts.append(drift)
    return judged._replace(drifts=sorted(drifts, key=lambda it: -it.doubt))


async def doubted_after(checkout: Checkout, judged: Sequence[Judged], fork: str) -> list[Judged]:
    """The doubted statements that held at `fork`, or were written since."""
    doubted = [it for it in judged if doubt_of(each.doubt for each in it.drifts) >= DOUBTED]
    then, later = await tree_at(checkout, fork), await checkout.git.commits_after(fork)

    def is_new(each: Judged) -> bool:
        (commit, basis, _, statement), anchoring, _ = each
        if basis == "uncommitted" or commit in later or then is None:
            return True
        unknown = tied_statement(statement, then, "").unknown
        before = [*drifts_of(statement.text, anchoring, then), *missing(statement, unknown, then)]
        return doubt_of(it.doubt for it in before) < DOUBTED

    return await checkout.sources.work(lambda: [*filter(is_new, doubted)])
