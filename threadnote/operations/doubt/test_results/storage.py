"""Keeping a project's results, so that they survive a restart and any process can read them.

A suite is several records that are always written in one transaction, so they always describe the
same files. A watcher writes only what has changed, unless another process has written since.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar, cast

from attrs import evolve, field, frozen

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.live.outline import Outline, digest_of
from threadnote.pure.live.policy import Policy
from threadnote.pure.live.suite import Case, Fault, Suite
from threadnote.pure.live.tree import Tree, Version
from threadnote.pure.outcome import Success

T = TypeVar("T")


@frozen(kw_only=True)
class Heading:
    """A suite without its cases and outlines. `mark` identifies the write that stored it."""

    mark: str
    files: Mapping[str, str] = field(factory=dict)
    table: tuple[str, ...] = ()
    shared: str = "0"
    errors: tuple[Fault, ...] = ()
    collected: bool = False
    python: str | None = None


@frozen(kw_only=True)
class _Rest:
    """The parts of a suite that checking a citation does not need. `ran` indexes `order`."""

    order: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    ran: tuple[int, ...] = ()


@frozen
class _StoredCase:
    """A case with its `inputs` bit mask in hex, as Python will not read a long decimal number."""

    case: Case
    inputs: str


_HEADINGS = Collection("local.live.suite", Heading)
_RESTS = Collection("local.live.order", _Rest)
_CASES = Collection("local.live.case", _StoredCase)
_OUTLINES = Collection("local.live.outline", Outline)
_POLICIES = Collection("local.live.policy", str)


def _prefix(root: Path) -> str:
    return digest_of(bytes(root)) + "/"


def load_heading(tx: Transaction, root: Path) -> Heading | None:
    return tx.records.get(_HEADINGS, _prefix(root))


def load_cases(tx: Transaction, root: Path, start: str = "") -> dict[str, Case]:
    """The cases whose ids begin with `start`."""
    stored = tx.records.scan(_CASES, _prefix(root) + start).values()
    return {each.case.id: evolve(each.case, inputs=int(each.inputs, 16)) for each in stored}


def load_outlines(tx: Transaction, root: Path, paths: Iterable[str]) -> dict[str, Outline]:
    prefix = _prefix(root)
    found = tx.records.get_many(_OUTLINES, [prefix + path for path in paths])
    return {key.removeprefix(prefix): outline for key, outline in found.items()}


def bare_suite(heading: Heading) -> Suite:
    """The suite without its cases and outlines."""
    parts = ((path, text.split(" ")) for path, text in heading.files.items())
    files = {path: Version(stamp, digest, bool(ok)) for path, (stamp, digest, ok) in parts}
    return Suite(
        tree=Tree(files),
        table=heading.table,
        shared=int(heading.shared, 16),
        errors=heading.errors,
        collected=heading.collected,
        python=heading.python,
    )


def load_suite(tx: Transaction, root: Path) -> tuple[Suite, str | None]:
    """Load a suite, which is empty if none was stored, and the id of the write that stored it."""
    if (heading := load_heading(tx, root)) is None:
        return Suite(), None
    suite, cases = bare_suite(heading), load_cases(tx, root)
    rest = tx.records.get(_RESTS, _prefix(root)) or _Rest()
    outlines = load_outlines(tx, root, (path for path in heading.files if path.endswith(".py")))
    whole = evolve(
        suite,
        tree=Tree(suite.tree.files, outlines),
        cases={each: cases[each] for each in rest.order},
        libraries=rest.libraries,
        last_changed=rest.changed,
        last_ran=frozenset(rest.order[number] for number in rest.ran),
    )
    return whole, heading.mark


def save_suite(
    tx: Transaction, root: Path, suite: Suite, mark: str, last: tuple[Suite, str | None]
) -> None:
    """Store the changes to a suite. `last` is what this process last loaded or saved, with its
    mark.
    """
    prefix, (saved, last_mark) = _prefix(root), last
    stored = load_heading(tx, root)
    if stored is None or stored.mark != last_mark:
        saved = Suite()
        tx.records.delete_under(_CASES, prefix)
        tx.records.delete_under(_OUTLINES, prefix)
    for name in saved.cases.keys() - suite.cases.keys():
        tx.records.delete(_CASES, prefix + name)
    for name in saved.tree.outlines.keys() - suite.tree.outlines.keys():
        tx.records.delete(_OUTLINES, prefix + name)
    for name, case in _differing(suite.cases, saved.cases):
        tx.records.put(_CASES, prefix + name, _StoredCase(evolve(case, inputs=0), hex(case.inputs)))
    for name, outline in _differing(suite.tree.outlines, saved.tree.outlines):
        tx.records.put(_OUTLINES, prefix + name, outline)
    rest = _Rest(
        order=tuple(suite.cases),
        libraries=suite.libraries,
        changed=suite.last_changed,
        ran=tuple(number for number, each in enumerate(suite.cases) if each in suite.last_ran),
    )
    tx.records.put(_RESTS, prefix, rest)
    tx.records.put(_HEADINGS, prefix, _heading_of(suite, mark))


def _differing(now: Mapping[str, T], before: Mapping[str, T]) -> list[tuple[str, T]]:
    return [(name, each) for name, each in now.items() if before.get(name) is not each]


def _heading_of(suite: Suite, mark: str) -> Heading:
    files = suite.tree.files.items()
    return Heading(
        mark=mark,
        files={path: f"{v.stamp} {v.digest} {'1' if v.settled else ''}" for path, v in files},
        table=suite.table,
        shared=hex(suite.shared),
        errors=suite.errors,
        collected=suite.collected,
        python=suite.python,
    )


def load_policies(tx: Transaction, root: Path) -> dict[str, Policy]:
    found = tx.records.scan(_POLICIES, _prefix(root))
    return {key.rpartition("/")[2]: cast(Policy, policy) for key, policy in found.items()}


def save_policy(tx: Transaction, root: Path, category: str, policy: Policy) -> Success[None]:
    tx.records.put(_POLICIES, _prefix(root) + category, policy)
    return Success(None)
