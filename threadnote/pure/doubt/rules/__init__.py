"""The rules, which check a text's claims against a repository.

A claim is judged in two steps. `support_for` finds the code that supported it when the text was
last known to be true, and `judge` checks whether that code still does. A claim that never had
support is nearly always about something else, such as a library or an example, and is left alone.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from threadnote.pure.doubt.claims import (
    Absent,
    Claim,
    Counts,
    Defines,
    DependsOn,
    Exists,
    HasCommand,
    HasValue,
    Lists,
    Runs,
    Takes,
)
from threadnote.pure.doubt.findings import Finding, Support
from threadnote.pure.doubt.rules import (
    counts,
    dependencies,
    lists,
    names,
    paths,
    subcommands,
    tasks,
    values,
)
from threadnote.pure.doubt.tree import Tree


class _Steps(NamedTuple):
    """How one kind of claim is judged. Each step is also given the tree and the text's folder.

    `holds` is a quick check of the current tree. If it is true, `check` would find nothing false.
    """

    holds: Callable[[Any, Tree, str], bool]
    support: Callable[[Any, Tree, str], Support | None]
    check: Callable[[Any, Support | None, Tree, str], Finding | None]


_STEPS: Mapping[type[Claim], _Steps] = {
    Exists: _Steps(paths.holds, paths.support, paths.check),
    Defines: _Steps(names.holds, names.support, names.check),
    Takes: _Steps(names.takes_holds, names.takes_support, names.takes_check),
    Absent: _Steps(names.absent_holds, names.absent_support, names.absent_check),
    HasValue: _Steps(values.holds, values.support, values.check),
    Lists: _Steps(lists.holds, lists.support, lists.check),
    Counts: _Steps(counts.holds, counts.support, counts.check),
    Runs: _Steps(tasks.holds, tasks.support, tasks.check),
    HasCommand: _Steps(subcommands.holds, subcommands.support, subcommands.check),
    DependsOn: _Steps(dependencies.is_declared, dependencies.support, dependencies.check),
}


def expect(claims: Iterable[Claim], tree: Tree) -> None:
    """Tell a tree all that some claims will search for, so that it reads its files once."""
    for claim in claims:
        tree.expect(claim.names)
        if isinstance(claim, HasValue):
            tree.expect_fragments(claim.searched)


def expect_support(claims: Iterable[Claim], then: Tree) -> None:
    """As `expect`, for `support_for`, which looks for a package in the manifests alone."""
    expect((it for it in claims if not isinstance(it, DependsOn) or it.version), then)


def suspects(claims: Sequence[Claim], now: Tree, folder: str = "") -> list[Claim]:
    """Return the claims that fail the quick check. Only these need an earlier tree."""
    expect(claims, now)
    return [it for it in claims if not _STEPS[type(it)].holds(it, now, folder)]


def disturbed(claims: Sequence[Claim], then: Tree, now: Tree) -> list[Claim]:
    """Drop the claims about names that are still everywhere they were, which saves parsing."""
    return [
        it for it in claims if not (isinstance(it, Defines) and names.is_undisturbed(it, then, now))
    ]


def support_for(claims: Sequence[Claim], then: Tree, folder: str = "") -> tuple[Support, ...]:
    """Find the support for each claim. Paths are resolved from `folder`, or from one above it."""
    expect_support(claims, then)
    distinct = {it.key: it for it in reversed(claims)}.values()
    found = [_STEPS[type(it)].support(it, then, folder) for it in distinct]
    return tuple(filter(None, reversed(found)))


def judge(
    claims: Sequence[Claim], supports: Iterable[Support], now: Tree, folder: str = ""
) -> list[Finding]:
    """Check claims against the current tree. Returns one finding per span, strongest first."""
    by_claim = {it.claim: it for it in supports}
    expect(claims, now)
    found = (_STEPS[type(it)].check(it, by_claim.get(it.key), now, folder) for it in claims)
    by_span: dict[tuple[int, int], Finding] = {}
    # A package or a value is also a name. Prefer its own rule, which is more specific.
    for each in sorted(filter(None, found), key=lambda it: (-it.doubt, it.rule == "name-gone")):
        by_span.setdefault(each.claim.span, each)
    return list(by_span.values())


def findings_of(claims: Sequence[Claim], then: Tree, now: Tree, folder: str = "") -> list[Finding]:
    """Judge claims against the tree `now`, given that they were written about the tree `then`."""
    doubtful = suspects(claims, now, folder)
    return judge(doubtful, support_for(doubtful, then, folder), now, folder)
