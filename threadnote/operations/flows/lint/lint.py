"""lint: judge each statement of a document as a note would be, from the commit that wrote it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from attrs import evolve, field, frozen

from threadnote.effects.env import Env
from threadnote.effects.files import FileProblem
from threadnote.operations.doubt.since import fork_from
from threadnote.operations.edits import Changes, Step, run_steps
from threadnote.operations.fields import Cwd, Format, Since, as_optional_path, as_paths
from threadnote.operations.flows.lint.documents import find_documents
from threadnote.operations.flows.lint.statements import (
    Basis,
    Dated,
    Judged,
    date_statements,
    doubted_after,
    judge_batch,
    with_history,
)
from threadnote.operations.operation import operation
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.history import with_commits
from threadnote.operations.repository.trees import present_tree, tree_at
from threadnote.pure.anchors.drift import GONE, doubt_of
from threadnote.pure.code.sarif import Annotation, github_line, sarif_of
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.lint.verdict import respelled
from threadnote.pure.memory.summary import DOUBTED, opening
from threadnote.pure.outcome import Blame, Invalid, Outcome, Problem
from threadnote.pure.redaction import redact
from threadnote.pure.shape import Spec
from threadnote.version import __version__


@frozen
class NotInRepository(Problem):
    code = "not_in_repository"
    blame = Blame.MISSING

    @property
    def message(self) -> str:
        return "This is not a git repository, so there is no code to compare with. Run it in one."


LintProblem: TypeAlias = NotInRepository | Invalid | FileProblem


@frozen(kw_only=True)
class Lint:
    paths: Annotated[
        Sequence[Path], Spec("Markdown files or folders; by default, every instruction file.")
    ] = field(default=(), kw_only=False, converter=as_paths)
    agent_memory: Annotated[bool, Spec("Also Claude Code's memory of this repository.")] = False
    since: Since = None
    fix: Annotated[bool, Spec("Show the renames that are certain; with apply, make them.")] = False
    apply: Annotated[bool, Spec("With fix: change the files.")] = False
    format: Format = "text"
    cwd: Cwd = field(default=None, converter=as_optional_path)


@frozen(kw_only=True)
class LintedStatement:
    """`reason` is empty where nothing has changed. `commit` made the change, if one is known to.

    Its `basis` is history, or why it was judged by the present tree alone. `after` is the likely
    replacement for `before`, and is `certain` if `fix` would make it.
    """

    path: str
    line_start: int
    line_end: int
    text: str
    doubt: float
    reason: str
    commit: str | None
    basis: Basis
    before: str = ""
    after: str = ""
    certain: bool = False


@frozen(kw_only=True)
class Linted:
    """Every statement of the `files`; with `since`, only those that it made doubtful."""

    files: tuple[str, ...]
    statements: tuple[LintedStatement, ...]
    examined: int
    doubted: int
    warnings: tuple[str, ...]
    fixes: Changes | None = None
    sarif: Mapping[str, Any] | None = None
    github: tuple[str, ...] | None = None

    @property
    def ok(self) -> bool:
        return not self.doubted


@operation(Lint, "writes", local=True)
@fallible
async def lint(ok: Ok[LintProblem], env: Env, request: Lint) -> Linted:
    """Find what has become false in CLAUDE.md, AGENTS.md and other Markdown.

    Each statement is held against what has changed in the code since it was last edited. It needs
    no home, model or network, writes nothing without --apply, and exits 1 on a finding. The comment
    <!-- threadnote: ignore --> silences one statement.

    $ threadnote lint
    $ threadnote lint README.md docs --since origin/main --format github
    $ threadnote lint --fix --apply
    """
    checkout = Checkout(env, env.repository or ok.fail(NotInRepository()))
    now = await present_tree(checkout) or ok.fail(NotInRepository())
    fork = ok(await fork_from(checkout, "since", request.since)) if request.since else None
    named = [(request.cwd or Path()) / path for path in request.paths]
    found = ok(await find_documents(checkout, now, named, agent_memory=request.agent_memory))
    dated = [
        each for document in found.documents for each in await date_statements(checkout, document)
    ]
    judged: list[Judged] = []
    with env.console.progress("Linting", len(dated), "statements") as progress:
        for commit, group in groupby(sorted(dated, key=lambda it: it.commit), lambda it: it.commit):
            then = await tree_at(checkout, commit) if commit else now
            batch = await checkout.sources.work(partial(judge_batch, list(group), then or now, now))
            judged += [await with_history(checkout, each) for each in batch]
            progress.advance(len(batch))
    if fork:
        judged = await doubted_after(checkout, judged, fork)
    order = {document.name: place for place, document in enumerate(found.documents)}
    judged.sort(key=lambda it: (order[it.dated.document.name], it.dated.statement))
    statements = [await _reported(checkout, each) for each in judged]
    fixes = await _fix(env, judged, apply=request.apply) if request.fix else None
    if fixes and fixes.applied and fixes.ok and fixes.changes:
        again: Outcome[Linted, LintProblem] = await lint.handler(env, evolve(request, fix=False))
        return evolve(ok(again), fixes=fixes)
    marks = [_annotation(each) for each in statements if each.doubt >= DOUBTED]
    return Linted(
        files=tuple(order),
        statements=tuple(statements),
        examined=len(dated),
        doubted=len(marks),
        warnings=(*found.warnings, *_without_history(dated)),
        fixes=fixes,
        sarif=sarif_of(marks, __version__) if request.format == "sarif" else None,
        github=tuple(map(github_line, marks)) if request.format == "github" else None,
    )


async def _reported(checkout: Checkout, judged: Judged) -> LintedStatement:
    (since, basis, document, statement), _, drifts = judged
    doubt, first = doubt_of(each.doubt for each in drifts), next(iter(drifts), None)
    commit = None
    if first and doubt >= DOUBTED:
        [commit] = await with_commits(checkout, since, [first])
    return LintedStatement(
        path=document.name,
        line_start=statement.start,
        line_end=statement.end,
        text=redact(opening(statement.text))[0],
        doubt=doubt,
        reason="; ".join(
            dict.fromkeys(it.reason for it in drifts[:3] if it is first or it.doubt >= GONE)
        ),
        commit=commit and commit[:7],
        basis=basis,
        before=first.before if first else "",
        after=first.after if first else "",
        certain=bool(first and first.certain),
    )


async def _fix(env: Env, judged: Sequence[Judged], *, apply: bool) -> Changes:
    renames: dict[Path, list[tuple[int, int, str, str]]] = {}
    for (_, _, document, statement), _, drifts in judged:
        for drift in (each for each in drifts if each.certain):
            renames.setdefault(document.path, []).append(
                (*statement[:2], drift.before, drift.after)
            )
    steps = [Step("renames", path, partial(respelled, renames=it)) for path, it in renames.items()]
    return await run_steps(env, steps, apply=apply, all_or_none=True)


def _annotation(found: LintedStatement) -> Annotation:
    text = found.reason + (f" (since {found.commit})" if found.commit else "")
    lines = found.line_start, found.line_end
    return Annotation("statement", text, found.path, lines, f"{found.path} {found.text}")


def _without_history(dated: Sequence[Dated]) -> list[str]:
    causes = {
        "uncommitted": "they are not committed",
        "shallow": "this clone is shallow; `git fetch --unshallow` gives the rest",
    }
    counts = Counter[str](each.basis for each in dated)
    return [
        f"{counts[basis]:,} of the statements were judged by the present tree alone: {cause}."
        for basis, cause in causes.items()
        if counts[basis]
    ]
