"""Checking dated statements against the code, and adding git's history of the paths they name."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias, TypeVar

import trio
from attrs import evolve

from threadnote.effects.sources import inside
from threadnote.operations.flows.lint.dating import DatedStatement
from threadnote.operations.repository.checkouts import Checkout
from threadnote.operations.repository.removals import Removal, removals_of
from threadnote.operations.repository.views import FileNotRead, tree_at, visit_trees
from threadnote.pure.code.rulings import Ruling
from threadnote.pure.doubt import rules
from threadnote.pure.doubt.claims import Claim, Defines, HasValue
from threadnote.pure.doubt.claims.names import is_identifier
from threadnote.pure.doubt.findings import Finding
from threadnote.pure.doubt.instruction_files import folder_of
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.rules.paths import readings
from threadnote.pure.doubt.rules.references import leads_outside
from threadnote.pure.doubt.rules.table import SHOWN, WEAK
from threadnote.pure.doubt.source import MAX_FILE_BYTES, MAX_TEXT_BYTES, Source
from threadnote.pure.doubt.tree import Tree
from threadnote.pure.doubt.words import Scanner, is_binary
from threadnote.pure.lint.renames import respelled
from threadnote.pure.lint.verdict import claims_of, findings_of, suspects
from threadnote.pure.memory.summary import DOUBTED

T = TypeVar("T")

# A statement's document and its first line.
Place: TypeAlias = tuple[str, int]

_ABOUT_PATHS = ("path-gone", "path-missing", "dead-link", "dead-import", "dead-glob")


class JudgedStatement(NamedTuple):
    """A statement, its claims that do not plainly hold, and its findings, the strongest first.

    `removed_in` is the commit that removed the path of the first finding, if it is about one.
    """

    dated: DatedStatement
    suspects: Sequence[Claim] = ()
    findings: Sequence[Finding] = ()
    removed_in: str | None = None
    ruling: Ruling | None = None

    @property
    def place(self) -> Place:
        return self.dated.document.name, self.dated.statement.start

    @property
    def doubt(self) -> float:
        return SHOWN if self.is_false_by_reader_alone else self._doubt_by_rules

    @property
    def is_false_by_reader_alone(self) -> bool:
        is_false = self.ruling is not None and self.ruling.verdict == "false"
        return is_false and self._doubt_by_rules < DOUBTED

    @property
    def _doubt_by_rules(self) -> float:
        return self.findings[0].doubt if self.findings else 0.0

    def ruled(self, ruling: Ruling) -> "JudgedStatement":
        """Apply a reader's verdict. A verdict of true overrules what the rules found."""
        kept = self.findings if ruling.verdict == "false" else ()
        return self._replace(findings=kept, ruling=ruling)


async def judge_statements(
    checkout: Checkout, statements: Sequence[DatedStatement], now: Tree
) -> list[JudgedStatement]:
    """Judge each statement, in order. An old tree is read only for claims that do not hold now."""
    claims = await checkout.sources.work(partial(_claims, statements, now))
    hidden = await _claims_in_large_files(checkout, [it for each in claims for it in each], now)
    claims = [[it for it in each if it not in hidden] for each in claims] if hidden else claims
    judged = await checkout.sources.work(partial(_with_suspects, statements, claims, now))
    by_commit: dict[str, list[int]] = {}
    for index, each in enumerate(judged):
        if each.suspects:
            by_commit.setdefault(each.dated.commit, []).append(index)
    with checkout.env.console.progress("Linting", len(by_commit), "commits") as progress:

        async def judge_at(commit: str, then: Tree | None) -> None:
            indexes = by_commit[commit]
            work = partial(_with_findings, [judged[it] for it in indexes], then or now, now)
            for index, each in zip(indexes, await checkout.sources.work(work), strict=True):
                judged[index] = each
            progress.advance()

        def expect_at(commit: str, then: Tree) -> None:
            claims = (claim for it in by_commit[commit] for claim in judged[it].suspects)
            rules.expect_support(claims, then)

        await visit_trees(checkout, by_commit, judge_at, expect_at)
    return await _with_removals(checkout, judged, now)


async def made_false_after(
    checkout: Checkout, judged: Sequence[JudgedStatement], fork: str
) -> list[JudgedStatement]:
    """Keep the doubted statements that were written, or gained a finding, after `fork`."""
    later, found = await checkout.git.commits_after(fork), []
    at_fork = await tree_at(checkout, fork)
    for each in (it for it in judged if it.doubt >= DOUBTED):
        if at_fork and each.dated.commit and each.dated.commit not in later:
            then = await tree_at(checkout, each.dated.commit) or at_fork
            [old] = await checkout.sources.work(partial(_with_findings, [each], then, at_fork))
            known = {it.claim for it in old.findings if it.doubt >= DOUBTED}
            if not (new := [it for it in each.findings if it.claim not in known]):
                continue
            is_same = new[0] is each.findings[0]
            each = each._replace(findings=new, removed_in=each.removed_in if is_same else None)
        if each.doubt >= DOUBTED:
            found.append(each)
    return found


async def commit_behind(checkout: Checkout, judged: JudgedStatement) -> str | None:
    """The commit that caused a statement's first finding, where git can point to one."""
    first, since = judged.findings[0], judged.dated.commit
    if judged.removed_in is not None or not (since and first.path):
        return judged.removed_in
    source = await checkout.read(first.path)
    if first.line and isinstance(source, Source) and source.text:
        changed = "".join(source.text.split("\n")[first.line - 1 : first.line]).strip()
    elif first.path in (await checkout.git.changed_since("HEAD") or {}):
        return None
    else:
        changed = first.before or first.name
    return await checkout.git.last_to_change(changed, since, [first.path]) if changed else None


def _place(dated: DatedStatement) -> str:
    """Return the path of a statement's document. An outside file counts as being at the root."""
    return "MEMORY.md" if dated.document.outside else dated.document.name


def _claims(statements: Sequence[DatedStatement], now: Tree) -> list[Sequence[Claim]]:
    claims = [claims_of(it.statement) for it in _until_cancelled(statements)]
    rules.expect((claim for each in claims for claim in each), now)
    return claims


def _with_suspects(
    statements: Sequence[DatedStatement], claims: Sequence[Sequence[Claim]], now: Tree
) -> list[JudgedStatement]:
    judged = []
    for dated, its_claims in zip(_until_cancelled(statements), claims, strict=True):
        # The links of a file outside the repository lead to its own neighbours.
        markup = () if dated.document.outside else dated.statement.references
        judged.append(JudgedStatement(dated, suspects([*its_claims, *markup], now, _place(dated))))
    return judged


def _with_findings(
    batch: Sequence[JudgedStatement], then: Tree, now: Tree
) -> list[JudgedStatement]:
    return [
        it._replace(findings=findings_of(it.suspects, then, now, _place(it.dated)))
        for it in _until_cancelled(batch)
    ]


def _until_cancelled(items: Iterable[T]) -> Iterator[T]:
    """Yield items in a worker thread, checking before each one whether a signal cancelled it."""
    for item in items:
        trio.from_thread.check_cancelled()
        yield item


async def _with_removals(
    checkout: Checkout, judged: Sequence[JudgedStatement], now: Tree
) -> list[JudgedStatement]:
    """Drop findings about paths that git cannot track, and add how the other paths were removed."""
    paths = {path for each in judged for it in each.findings for path in _paths_of(it, each.dated)}
    unkept = await _not_kept(checkout, paths, now)
    removals = (await removals_of(checkout, paths - unkept)).value_or({})
    found = []
    for each in judged:
        kept = (it for it in each.findings if unkept.isdisjoint(_paths_of(it, each.dated)))
        told = [_with_removal(it, each.dated, removals) for it in kept]
        told.sort(key=lambda it: -it[0].doubt)
        removed_in = told[0][1] if told else None
        found.append(each._replace(findings=[it for it, _ in told], removed_in=removed_in))
    return found


async def _not_kept(checkout: Checkout, paths: set[str], now: Tree) -> set[str]:
    """Return the paths that git ignores, or that are behind a symlink or in a submodule."""
    root = checkout.repository.root
    elsewhere = {it for it in paths if leads_outside(it, now) or inside(root, root / it) != it}
    # A pattern that ends in a slash matches a missing folder only if it is asked about as one.
    folders = (f"{path}/" for path in paths - elsewhere if not checkout.has(path))
    asked = [*(paths - elsewhere), *folders]
    ignored = await checkout.git.ignored(asked) if asked else ()
    return elsewhere | {path.rstrip("/") for path in ignored}


def _paths_of(finding: Finding, dated: DatedStatement) -> list[str]:
    """The paths from the root that a finding may be about."""
    if finding.rule == "path-missing":
        return readings(finding.claim.written, folder_of(_place(dated)))
    return [finding.path] if finding.rule in _ABOUT_PATHS and finding.path else []


def _with_removal(
    finding: Finding, dated: DatedStatement, removals: Mapping[str, Removal]
) -> tuple[Finding, str | None]:
    path = next((it for it in _paths_of(finding, dated) if it in removals), None)
    if path is None:
        if finding.rule == "path-missing" and dated.basis == "history":
            # The file never existed, so the statement may be telling its reader to create it.
            return evolve(finding, doubt=WEAK), None
        return finding, None
    commit, successor = removals[path]
    if finding.rule == "path-missing":
        if commit and commit == dated.commit:
            # This line was written in the commit that removed the file, so it describes the past.
            return evolve(finding, doubt=WEAK), None
        finding = evolve(finding, rule="path-gone", doubt=SHOWN, name=path, path=path)
    if successor and finding.rule == "dead-glob":
        after = finding.claim.written.replace(path, successor, 1)
        finding = evolve(finding, after=after if after != finding.claim.written else "")
    elif successor:
        spelled = respelled(finding.claim, path, successor, _place(dated))
        finding = evolve(finding, after=spelled or successor, certain=spelled is not None)
    return evolve(finding, before=finding.claim.written), commit


async def _claims_in_large_files(
    checkout: Checkout, claims: Collection[Claim], now: Tree
) -> set[Claim]:
    """Find the claims about a name that occurs only in an oversized source file.

    Each such file is reported as not searched. Most large files are generated and matter to no
    statement, so their size alone is no reason to fail.
    """
    root, files = checkout.repository.root, checkout.env.files
    named = [(name, it) for it in claims if isinstance(it, Defines | HasValue) for name in it.names]
    names = {name for name, _ in named if is_identifier(name) and name.isascii()}
    paths = [it for it in now.paths if role_of(it) == "code"] if names else []
    stats = await files.stat_many(root / it for it in paths)
    hidden: set[str] = set()
    for path, stat in zip(paths, stats, strict=True):
        if (found := stat.value_or(None)) and found.size > MAX_TEXT_BYTES:
            data = (await files.read_bytes(root / path, MAX_FILE_BYTES)).value_or(b"")
            if only_there := await checkout.sources.work(partial(_only_in, data, names, now)):
                hidden |= only_there
                reason = f"it is over {MAX_TEXT_BYTES >> 20} MiB, and has `{min(only_there)}`."
                checkout.git.failures.append(FileNotRead(path, reason))
    return {claim for name, claim in named if name in hidden}


def _only_in(data: bytes, names: Collection[str], now: Tree) -> set[str]:
    found = () if is_binary(data) else Scanner(map(str.encode, names)).scan(data)
    present = map(bytes.decode, found)
    return {it for it in present if all(role_of(path) != "code" for path in now.mentioning(it))}
