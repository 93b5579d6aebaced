"""A reasoning graph as its author stated it. The `belief` module judges what holds.

Every change to a graph has a step number, which never repeats, not even after a reset. Comparing
steps tells whether a verification or an approval was given for an atom as it stands now.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, TypeAlias

from attrs import field, frozen

from threadnote.pure.code.citation import Citation
from threadnote.pure.memory.summary import opening

AtomType: TypeAlias = Literal["premise", "reasoning", "hypothesis", "verification", "conclusion"]
Mode: TypeAlias = Literal["fast", "full"]
GraphStatus: TypeAlias = Literal["active", "completed"]
Decision: TypeAlias = Literal["approved", "rejected"]

CLAIMS: tuple[AtomType, ...] = ("hypothesis", "conclusion")
DEPTHS: dict[Mode, int] = {"fast": 3, "full": 5}
MAX_ATOMS = 10_000
MAX_CONTENT = 10_000
MAX_COMMENT = 2000
MAX_DEPENDENCIES = 100
MAX_ID = 100
FORGOTTEN = "[erased with a note that was forgotten]"


@frozen
class CitedNote:
    """A note, and a digest of what it said when it was cited."""

    id: str
    digest: int


@frozen(kw_only=True)
class Verdict:
    """What a person decided about an atom. `in_bulk` marks an approval of "all" or "the rest"."""

    decision: Decision
    comment: str = ""
    at: datetime
    source: str
    in_bulk: bool = False


@frozen(kw_only=True)
class Atom:
    """One step of an argument. `claimed` is its author's word that it is verified.

    A verification that `refutes` says that what it examined is false. `quotes` are ids of notes:
    forgetting any of them erases the atom's text. `part_of` is a decomposition's id.

    Four fields are step numbers: `added` is when the atom was created, `worded` when its text or
    type last changed, `edited` when any field last changed, and `sent` when it was last submitted,
    changed or not.
    """

    id: str
    type: AtomType
    content: str
    dependencies: tuple[str, ...] = ()
    confidence: float = 0.7
    claimed: bool = False
    refutes: bool = False
    cites: tuple[Citation, ...] = ()
    notes: tuple[CitedNote, ...] = ()
    quotes: tuple[str, ...] = ()
    stated_depth: int | None = None
    depth: int = 0
    part_of: str | None = None
    suggested: bool = False
    forgotten: bool = False
    verdict: Verdict | None = None
    added: int = 0
    worded: int = 0
    edited: int = 0
    sent: int = 0
    edited_at: datetime


@frozen(kw_only=True)
class Decomposition:
    """The breakdown of a `parent` atom into parts.

    `contracted` is set once its parts have verified the parent, which then rests on them.
    """

    id: str
    parent: str
    completed: bool = False
    contracted: bool = False


@frozen(kw_only=True)
class Heading:
    """A graph's metadata: everything except its atoms.

    `key` distinguishes the graph from any other that has had the same id. `max_depth` is a limit
    set for this graph, and `usual_depth` is the latest caller's limit. `under_review` means that a
    person was asked to review it, and `sent_back` that they asked for changes without naming an
    atom.
    """

    id: str
    key: str
    project: str | None = None
    title: str | None = None
    status: GraphStatus = "active"
    step: int = 0
    max_depth: int | None = None
    usual_depth: int = 5
    decompositions: tuple[Decomposition, ...] = ()
    under_review: bool = False
    sent_back: bool = False
    created_at: datetime
    updated_at: datetime

    @property
    def depth_limit(self) -> int:
        return self.max_depth or self.usual_depth

    @property
    def open_decomposition(self) -> Decomposition | None:
        """The innermost decomposition that is not completed, if any."""
        return next((each for each in reversed(self.decompositions) if not each.completed), None)


@frozen
class Graph:
    """A reasoning graph: its heading, and its atoms in the order in which they were added."""

    heading: Heading
    atoms: Mapping[str, Atom] = field(factory=dict)

    @property
    def title(self) -> str:
        first = next(iter(self.atoms.values()), None)
        return title_of(self.heading, first.content if first else "")


def title_of(heading: Heading, first_atom: str) -> str:
    """Return the graph's title, or else the start of its first atom.

    The derived title is never stored, since the first atom's text may have to be erased.
    """
    return heading.title or opening(first_atom, 100)


def examined_by(graph: Graph, verification: Atom) -> list[str]:
    """List what a verification examined: the claims among its dependencies, or else all of them.

    An atom that was reworded afterwards is left out, since nobody has examined its new text.
    """
    given = [graph.atoms[each] for each in verification.dependencies]
    subjects = [each for each in given if each.type in CLAIMS] or given
    return [each.id for each in subjects if each.worded < verification.sent]


def parts_of(graph: Graph) -> dict[str, list[str]]:
    """The atoms of each decomposition."""
    parts: dict[str, list[str]] = {each.id: [] for each in graph.heading.decompositions}
    for atom in graph.atoms.values():
        if atom.part_of:
            parts[atom.part_of].append(atom.id)
    return parts
