"""Finding the statements whose code has changed, and building their cases."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import NamedTuple

from threadnote.operations.flows.lint.judging import JudgedStatement, Place
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.views import tree_at, visit_trees
from threadnote.pure.doubt.claims.references import Reference
from threadnote.pure.doubt.instruction_files import instruction_files
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.lint.cases import (
    Question,
    can_be_false,
    case_fingerprint,
    case_for,
    evidence_of,
    expect_question,
    question_of,
)
from threadnote.pure.memory.summary import DOUBTED


class OpenStatement(NamedTuple):
    """A statement that needs a reader. Its verdict is cached under `mark`. `case` may be empty."""

    judged: JudgedStatement
    mark: str
    case: str

    @property
    def id(self) -> str:
        path, line = self.judged.place
        return f"{path}:{line}"


class _Asked(NamedTuple):
    judged: JudgedStatement
    question: Question


async def open_statements(
    checkout: Checkout,
    judged: Sequence[JudgedStatement],
    now: Tree,
    needs_case: Callable[[str], bool],
    fork: str | None,
    always: Collection[Place],
) -> list[OpenStatement]:
    """Find the statements that rules call false, or whose code changed after they were written.

    With a `fork`, that change must have come after it, unless the statement's place is in `always`.
    A case is built only for a mark that `needs_case`.
    """
    asked = await checkout.sources.work(partial(_questions, judged, now))
    # Instructions would otherwise be evidence for themselves and for their copies.
    now = now.unread({*instruction_files(now.paths), *(it.dated.document.name for it in judged)})
    if fork:
        asked = await _touched_after(checkout, asked, fork, now, always)
    by_commit: dict[str, list[_Asked]] = {}
    for each in asked:
        by_commit.setdefault(each.judged.dated.commit, []).append(each)
    found = []
    with checkout.env.console.progress("Comparing", len(asked), "statements") as progress:

        async def compare_at(commit: str, then: Tree | None) -> None:
            if then:
                then = await checkout.sources.work(partial(_without_ignored, checkout, then, now))
            for each in by_commit[commit]:
                compare = partial(_opened, each, then or now, now, needs_case)
                found.append(await checkout.sources.work(compare))
                progress.advance()

        await visit_trees(checkout, by_commit, compare_at)
    return sorted(filter(None, found), key=lambda it: (-it.judged.doubt, it.judged.place))


def _without_ignored(checkout: Checkout, then: Tree, now: Tree) -> Tree:
    """Return the earlier tree, with the files that still exist but git now ignores unreadable."""
    return then.unread({it for it in then.paths if it not in now.paths and checkout.has(it)})


def _questions(judged: Sequence[JudgedStatement], now: Tree) -> list[_Asked]:
    texts = {it.dated.document.name: it.dated.document.text for it in judged}
    lines = {name: text.split("\n") for name, text in texts.items()}
    asked = []
    for each in judged:
        document, statement, _, _ = each.dated
        # A reader can add nothing to a link that leads nowhere.
        is_dead = any(
            isinstance(it.claim, Reference) for it in each.findings if it.doubt >= DOUBTED
        )
        # Nothing of a file that git ignores, such as CLAUDE.local.md, leaves the machine.
        is_private = not document.outside and document.name not in now.paths
        if not (is_dead or is_private) and can_be_false(statement):
            question = question_of(
                document.name, lines[document.name], document.statements, statement
            )
            expect_question(question, now)
            asked.append(_Asked(each, question))
    return asked


async def _touched_after(
    checkout: Checkout,
    asked: Sequence[_Asked],
    fork: str,
    now: Tree,
    always: Collection[Place],
) -> list[_Asked]:
    """Keep the statements written after `fork`, those whose code changed since, and `always`."""
    later, touched = await checkout.git.commits_after(fork), []
    at_fork = await tree_at(checkout, fork) or now
    with checkout.env.console.progress("Comparing", len(asked), "statements") as progress:
        for each in asked:
            dated = each.judged.dated
            is_new = dated.basis == "uncommitted" or dated.commit in later
            compare = partial(evidence_of, each.question, (), at_fork, now)
            is_asked = is_new or each.judged.place in always
            if is_asked or (await checkout.sources.work(compare)).changes:
                touched.append(each)
            progress.advance()
    return touched


def _opened(
    asked: _Asked, then: Tree, now: Tree, needs_case: Callable[[str], bool]
) -> OpenStatement | None:
    judged, question = asked
    if then is now and judged.doubt < DOUBTED:
        return None
    evidence = evidence_of(question, judged.findings, then, now)
    if not evidence.changes:
        return None
    mark = case_fingerprint(question, evidence)
    return OpenStatement(
        judged, mark, case_for(question, evidence, now) if needs_case(mark) else ""
    )
