"""lint: judge each statement of a document as a note would be, from the commit that wrote it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem
from threadnote.effects.store.service import StoreProblem
from threadnote.operations.doubt.reader_options import ReaderOptions
from threadnote.operations.doubt.since import fork_from
from threadnote.operations.edits import Changes, Step, run_steps
from threadnote.operations.features.ai.provider import ProviderProblem
from threadnote.operations.fields import Cwd, Format, Since, as_optional_path, as_paths
from threadnote.operations.flows.lint.dating import Basis, date_statements
from threadnote.operations.flows.lint.documents import Document, FoundDocuments, find_documents
from threadnote.operations.flows.lint.judging import (
    JudgedStatement,
    commit_behind,
    judge_statements,
    made_false_after,
)
from threadnote.operations.operation import operation
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.views import tree_at
from threadnote.pure.ai.reading import Reading
from threadnote.pure.code.gaps import not_judged
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.code.sarif import Annotation, github_lines, sarif_of
from threadnote.pure.doubt.claims.references import Reference
from threadnote.pure.doubt.findings import Finding
from threadnote.pure.doubt.messages import message_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.lint.fixes import Replacement, replacement_for, with_replacements
from threadnote.pure.lint.secrets import without_secrets
from threadnote.pure.memory.summary import DOUBTED, opening
from threadnote.pure.outcome import Blame, Invalid, Outcome, Problem, Success
from threadnote.pure.shape import Spec
from threadnote.version import __version__

if TYPE_CHECKING:
    from threadnote.effects.reader import Reader

_REASONS_SHOWN = 3
_WITHOUT_HISTORY: Mapping[Basis, str] = {
    "shallow": "this clone is shallow. `git fetch --unshallow` gives the rest",
    "unknown": "git did not give the documents' earlier versions",
}


@frozen
class NotInRepository(Problem):
    code = "not_in_repository"
    blame = Blame.REQUEST

    @property
    def message(self) -> str:
        return "This is not a git repository, so there is no code to compare with. Run it in one."


LintProblem: TypeAlias = NotInRepository | Invalid | FileProblem | StoreProblem | ProviderProblem


@frozen(kw_only=True)
class Lint(ReaderOptions):
    paths: Annotated[
        Sequence[Path], Spec("Markdown files, FILE:10-20 or folders; by default, instructions.")
    ] = field(default=(), kw_only=False, converter=as_paths)
    agent_memory: Annotated[bool, Spec("Also Claude Code's memory of this repository.")] = False
    since: Since = None
    fix: Annotated[bool, Spec("Show the renames that are certain; with apply, make them.")] = False
    apply: Annotated[bool, Spec("With fix: change the files.")] = False
    cases: Annotated[bool, Spec("Give the cases: all that a reader would be shown.")] = False
    kept_verdicts: Annotated[bool, Spec("Apply what readers have said, and ask none.")] = False
    format: Format = "text"
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class LintedStatement:
    """A statement of a document, with the `rule` and `reason` of its strongest finding, if any.

    `commit` made it false, if known. `basis` is "history", or the reason why there was no history.
    `after` is the likely replacement for `before`, and is `certain` if `fix` would make it.
    `ruling` is a reader's verdict, which overrules the rules and may propose a correction.
    """

    path: str
    line_start: int
    line_end: int
    text: str
    doubt: float
    reason: str
    commit: str | None
    basis: Basis
    rule: str | None = None
    before: str = ""
    after: str = ""
    certain: bool = False
    ruling: Ruling | None = None


@frozen(kw_only=True)
class StatementCase:
    """The case for one statement: `text` is all that a reader is shown, and `id` is "path:line"."""

    id: str
    text: str


@frozen(kw_only=True)
class Linted:
    """The result of `lint`: every statement of `files` or, with `since`, the newly doubted ones.

    `not_judged` says what could not be examined, and why. With any, the lint has not passed.
    `reading` has what a reader was asked in this run, and what that cost.
    """

    files: tuple[str, ...]
    statements: tuple[LintedStatement, ...]
    examined: int
    doubted: int
    warnings: tuple[str, ...]
    not_judged: tuple[str, ...] = ()
    fixes: Changes | None = None
    cases: tuple[StatementCase, ...] | None = None
    reading: Reading | None = None
    sarif: Mapping[str, Any] | None = None
    github: tuple[str, ...] | None = None

    @property
    def ok(self) -> bool:
        return not (self.doubted or self.not_judged)

    @property
    def inconclusive(self) -> bool:
        """Whether there is no finding, but something could not be examined."""
        return bool(self.not_judged) and not self.doubted


@operation(Lint, "executes")
@fallible
async def lint(ok: Ok[LintProblem], env: Env, request: Lint) -> Linted:
    """Find what has become false in CLAUDE.md, AGENTS.md and other Markdown.

    Each statement is held against what has changed in the code since it was written. The rules need
    no home, model or network, and no file changes without --apply. Name a reader to have it settle
    the statements whose code has changed. It exits 1 on a finding, and otherwise 2 if something
    could not be judged. <!-- threadnote: ignore --> silences a statement.

    $ threadnote lint
    $ threadnote lint README.md docs --since origin/main --format github
    $ threadnote lint --fix --apply
    $ threadnote lint --reader claude --since origin/main
    """
    gaps: list[Problem] = []
    checkout = Checkout(evolve(env, gaps=gaps), env.repository or ok.fail(NotInRepository()))
    fork, reader = ok(await _fork(checkout, request.since)), ok(await _reader(env, request))
    found, judged = FoundDocuments([], [], []), []
    if now := await tree_at(checkout):
        named = [(request.cwd or Path()) / path for path in request.paths]
        found = ok(
            await find_documents(checkout, now.paths, named, agent_memory=request.agent_memory)
        )
        judged = await judge_statements(
            checkout, await date_statements(checkout, found.documents), now
        )
    listed = await made_false_after(checkout, judged, fork) if fork else judged
    fixes = await _fix(env, listed, apply=request.apply) if request.fix else None
    if fixes and fixes.applied and fixes.ok and fixes.changes:
        again: Outcome[Linted, LintProblem] = await lint.handler(env, evolve(request, fix=False))
        return evolve(ok(again), fixes=fixes)
    cases, reading = None, None
    if reader or request.cases or request.kept_verdicts:
        from threadnote.operations.flows.lint.reading import settle_statements

        listed, opened, reading = ok(
            await settle_statements(
                checkout,
                judged,
                listed,
                reader,
                request,
                fork,
                use_kept=request.kept_verdicts,
                give_cases=request.cases,
            )
        )
        cases = tuple(StatementCase(id=it.id, text=it.case) for it in opened)
    statements = [await _reported(checkout, each) for each in listed]
    marks = [_annotation(each) for each in statements if each.doubt >= DOUBTED]
    undated = _undated(judged, only_since=bool(fork), every=cases is not None)
    unread = [*found.unread, *_unsettled(reading)]
    skipped = not_judged([*unread, *(it.message for it in gaps), *undated])
    return Linted(
        files=tuple(document.name for document in found.documents),
        statements=tuple(statements),
        examined=len(judged),
        doubted=len(marks),
        warnings=tuple(found.left_out),
        not_judged=skipped,
        fixes=fixes,
        cases=cases if request.cases else None,
        reading=reading,
        sarif=sarif_of(marks, __version__, skipped) if request.format == "sarif" else None,
        github=github_lines(marks, skipped) if request.format == "github" else None,
    )


async def _fork(checkout: Checkout, since: str | None) -> Outcome[str | None, Invalid]:
    """The commit to compare with. Before the first commit, everything is new since HEAD."""
    if not since or (since == "HEAD" and not await checkout.git.head()):
        return Success(None)
    return await fork_from(checkout, "since", since)


async def _reader(env: Env, request: Lint) -> "Outcome[Reader | None, Invalid | ProviderProblem]":
    if not (request.names_a_reader or request.reader_model):
        return Success(None)
    from threadnote.operations.features.ai.readers import reader_for

    return await reader_for(env, request, request.cwd)


def _unsettled(reading: Reading | None) -> Iterator[str]:
    """Report the statements on which the reader failed or was not asked.

    A statement that the reader read but could not decide counts as examined.
    """
    if reading and not reading.is_complete:
        yield "some statements, on which the reader gave no verdict."


def _undated(judged: Sequence[JudgedStatement], *, only_since: bool, every: bool) -> Iterator[str]:
    """Say how many statements needed a history that git could not give.

    Set `every` when a reader is involved, since then every statement needs its history.
    """
    # What has changed since a commit can be told without the history before it.
    lacking = {"unknown"} if only_since else _WITHOUT_HISTORY.keys()
    open_ones = (it.dated for it in judged if (every or it.suspects) and it.doubt < DOUBTED)
    for basis, count in Counter(it.basis for it in open_ones if it.basis in lacking).items():
        noun = "statement" if count == 1 else "statements"
        yield f"{count:,} {noun}, since {_WITHOUT_HISTORY[basis]}."


async def _reported(checkout: Checkout, judged: JudgedStatement) -> LintedStatement:
    (document, statement, _, basis), findings = judged.dated, judged.findings
    written = statement.text or ", ".join(it.written for it in statement.references)
    if any(isinstance(it.claim, Reference) for it in findings):
        written = " ".join(document.text.split("\n")[statement.start - 1 : statement.end])
    reported = LintedStatement(
        path=document.name,
        line_start=statement.start,
        line_end=statement.end,
        text=opening(without_secrets(written, findings)),
        doubt=judged.doubt,
        reason="",
        commit=None,
        basis=basis,
        ruling=judged.ruling,
    )
    if judged.is_false_by_reader_alone and (ruling := judged.ruling):
        reason = f"{ruling.by} judged this false" + (f": {ruling.reason}" if ruling.reason else "")
        return evolve(reported, reason=reason, rule="reader")
    if not findings:
        return reported
    first, *others = findings
    # A link's label often repeats its target, and one reason serves for both.
    more = (it for it in others if it.doubt >= DOUBTED and not _is_label_of(it, findings))
    reasons = dict.fromkeys(map(message_of, [first, *more]))
    commit = await commit_behind(checkout, judged) if judged.doubt >= DOUBTED else None
    return evolve(
        reported,
        reason=without_secrets("; ".join(list(reasons)[:_REASONS_SHOWN]), findings),
        commit=commit[:7] if commit else None,
        rule=first.rule,
        before=without_secrets(first.before, findings),
        after=without_secrets(first.after, findings),
        certain=replacement_for(statement, first) is not None,
    )


def _is_label_of(finding: Finding, findings: Sequence[Finding]) -> bool:
    links = (it.path for it in findings if it.rule == "dead-link")
    return finding.rule == "path-gone" and finding.path in links


async def _fix(env: Env, judged: Sequence[JudgedStatement], *, apply: bool) -> Changes:
    documents: dict[Path, tuple[Document, list[Replacement]]] = {}
    for each in judged:
        document, statement, _, _ = each.dated
        for replacement in filter(None, (replacement_for(statement, it) for it in each.findings)):
            documents.setdefault(document.path, (document, []))[1].append(replacement)
    steps = [
        Step("renames", path, partial(with_replacements, linted=document.text, replacements=its))
        for path, (document, its) in documents.items()
    ]
    return await run_steps(env, steps, apply=apply, all_or_none=True)


def _annotation(found: LintedStatement) -> Annotation:
    text = found.reason + (f" (since {found.commit})" if found.commit else "")
    if found.ruling and found.ruling.correction:
        text += f" Proposed: {found.ruling.correction}"
    lines = found.line_start, found.line_end
    return Annotation("statement", text, found.path, lines, f"{found.path} {found.text}")
