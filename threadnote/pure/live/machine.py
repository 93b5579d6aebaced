"""The states of live testing, the messages that move it, and the effects that it asks for."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from attrs import field, frozen

from threadnote.pure.live.policy import Category, Policy
from threadnote.pure.live.query import Query
from threadnote.pure.live.results import Discovery, Result
from threadnote.pure.live.suite import Fault, Suite
from threadnote.pure.live.tree import Tree

DiscoveryState: TypeAlias = Literal[
    "disabled", "discovering", "ready_zero_tests", "ready_with_tests"
]
Event: TypeAlias = dict[str, Any]


@frozen(kw_only=True)
class Run:
    """One pytest session. Once it has collected, `reasons` has the tests chosen, and why.

    `asked` are the chosen tests that were explicitly requested. Any that the run does not report
    are requested again.
    """

    generation: int
    reasons: Mapping[str, str] = field(factory=dict)
    asked: frozenset[str] = frozenset()
    reported: frozenset[str] = frozenset()


@frozen(kw_only=True)
class Cycle:
    """All that happens between an edit and its verdict, which may take several runs.

    `written` are the paths that tests wrote. `strikes` counts, for other paths, the runs in a row
    during which they changed. `early` are the failures that a scout found and no run has confirmed.
    """

    changed: tuple[str, ...] = ()
    ran: frozenset[str] = frozenset()
    written: frozenset[str] = frozenset()
    strikes: Mapping[str, int] = field(factory=dict)
    early: Mapping[str, Result] = field(factory=dict)


@frozen(kw_only=True)
class State:
    """The whole state of live testing for one project.

    `wanted` holds the pending requests to run tests. With `only_wanted`, nothing else runs.

    `outputs` are files that the tests' own subprocesses seem to write.
    """

    enabled: bool = False
    only_wanted: bool = False
    scanned: bool = False
    suite: Suite = field(factory=Suite)
    policies: Mapping[str, Policy] = field(factory=dict)
    generation: int = 0
    run: Run | None = None
    cycle: Cycle = field(factory=Cycle)
    wanted: tuple[Query, ...] = ()
    outputs: frozenset[str] = frozenset()

    @property
    def busy(self) -> bool:
        return self.enabled and (self.run is not None or not self.scanned)

    @property
    def discovery(self) -> DiscoveryState:
        """The state of discovery. A collection error counts as discovering, not as zero tests."""
        if not self.enabled:
            return "disabled"
        if self.suite.cases:
            return "ready_with_tests"
        known = self.scanned and self.suite.collected and not self.suite.errors
        return "ready_zero_tests" if known else "discovering"


@frozen(kw_only=True)
class Enabled:
    """Live testing was turned on. `suite` is the stored suite, which is empty the first time."""

    suite: Suite
    python: str
    policies: Mapping[str, Policy] = field(factory=dict)
    only: Query | None = None


@frozen
class Disabled:
    pass


@frozen
class Scanned:
    tree: Tree


@frozen
class PolicySet:
    category: Category
    policy: Policy


@frozen
class Requested:
    query: Query


@frozen
class Scouted:
    generation: int
    result: Result


@frozen
class Collected:
    generation: int
    discovery: Discovery


@frozen
class Reported:
    generation: int
    results: tuple[Result, ...]


@frozen
class Wrote:
    """Tests have written these paths, or are about to."""

    paths: frozenset[str]


@frozen
class Ended:
    """A run has ended. `tree` is the files afterwards, and `errors` are what stopped it early."""

    generation: int
    tree: Tree
    errors: tuple[Fault, ...] = ()


Message: TypeAlias = (
    Enabled
    | Disabled
    | Scanned
    | PolicySet
    | Requested
    | Scouted
    | Collected
    | Reported
    | Wrote
    | Ended
)


@frozen
class Watch:
    """Start to scan and watch the files, or stop."""

    on: bool


@frozen
class Start:
    """Cancel any run, scout the tests in `first`, and then collect."""

    generation: int
    first: tuple[str, ...] = ()


@frozen
class Execute:
    """Tell the session that has just collected to run these tests.

    `expected` is what each affected test left behind the last time: nothing, or a digest. Once a
    test leaves anything else, the tests in `reserve` run too.
    """

    node_ids: tuple[str, ...]
    reserve: tuple[str, ...] = ()
    expected: Mapping[str, str | None] = field(factory=dict)


@frozen
class Save:
    """Store the suite, before going on to the next effect."""


@frozen
class Announce:
    event: Event


Effect: TypeAlias = Watch | Start | Execute | Save | Announce
