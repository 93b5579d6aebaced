"""What a narrowed store lets its caller reach.

A note is within reach by its project. A record is within reach if it is about notes and all of
those are, or if one of the lists here admits it. Any other record, such as a workflow's run or a
team's address, belongs to the whole store and is out of reach.
"""

from attrs import frozen

# The store's own spelling of "no project".
GLOBAL = ""

# Records whose `scope` is the project that they belong to.
FILED_BY_PROJECT = (
    *("daily.reviews", "daily.audit"),
    *("knowledge.session", "knowledge.virtual_session", "knowledge.attempt", "knowledge.health"),
    *("knowledge.pending_suggestion", "knowledge.answered_suggestion"),
    *("reasoning.graphs", "reasoning.awaiting", "local.reasoning.pages"),
    *("local.knowledge.offered", "langgraph.item"),
)
# Records that go with a parent which is filed by project: its collection, and the separator
# between the parent's key and the rest of their own.
PARENTS = {"daily.candidates": ("daily.reviews", "-")}
# Every caller may read these, and none may change them.
_SETTINGS = ("knowledge.settings", "local.embeddings.installation")
# Guides apply to every project, and are visible wherever the global notes are.
_GUIDES = ("knowledge.guide",)
# Counters, and records that are looked up only by a key obtained from something within reach.
_BOOKKEEPING = (
    *("reasoning.atoms", "reasoning.words", "reasoning.counters", "langgraph.position"),
    *("local.knowledge.open_session", "local.hooks.told"),
)
# What is known of a checkout and its tests. They are looked up by the caller's own checkout.
_OF_CHECKOUTS = (
    *("local.checkouts", "local.live.allowed", "local.live.case", "local.live.order"),
    *("local.live.outline", "local.live.policy", "local.live.reported", "local.live.suite"),
    "local.live.first_seen",
)


@frozen(kw_only=True)
class Reach:
    """The projects whose notes a caller may read and change.

    With `sees_global` it also reads the global notes; it changes them only if `projects` has
    GLOBAL. `default` is the project of a request that names none. An `embedded` caller runs in
    this process, and so may also use this machine's bookkeeping.
    """

    projects: frozenset[str]
    sees_global: bool = True
    default: str | None = None
    embedded: bool = False

    @property
    def seen(self) -> frozenset[str]:
        """The projects whose notes it reads."""
        return self.projects | {GLOBAL} if self.sees_global else self.projects

    @property
    def writable_collections(self) -> tuple[str, ...]:
        """The collections of which it may change any record."""
        return (*_BOOKKEEPING, *_OF_CHECKOUTS) if self.embedded else ()

    @property
    def readable_collections(self) -> tuple[str, ...]:
        """The collections of which it may read every record."""
        guides = _GUIDES if self.embedded and GLOBAL in self.seen else ()
        return (*_SETTINGS, *guides, *self.writable_collections)
