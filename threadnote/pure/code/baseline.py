"""A baseline: the code that a note relied on, at a moment when the note was known to be true."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import shorten
from typing import Literal, TypeAlias

from attrs import field, frozen

from threadnote.pure.code.citation import Citation, overlaps
from threadnote.pure.code.outline import digest
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.quote import PinnedQuote

AnchorKind: TypeAlias = Literal[
    "path", "command", "dependency", "name", "option", "value", "absence", "passage"
]
Tie: TypeAlias = Literal["cited", "named", "matched", "used"]

_MOST_BASELINES = 8
_SHOWN = 40
# A name that was found as anything else was defined there.
_USES = ("use", "string", "")


@frozen(kw_only=True)
class Anchor:
    """What bore out the note's `claim`: `name`, `found_as` something at `path` and `line`.

    `code` is that line, redacted. `digest` is of the whole file, and is empty where a change to any
    file could matter. For a path, `code` is the file or folder, and `path` is a file in it.

    Earlier releases stored anchors with no claim, among them passages of code, and the last four
    fields. Those anchors are taken again when their note is next judged.
    """

    kind: AnchorKind
    name: str
    path: str
    line: int = 0
    code: str = ""
    digest: str = ""
    value: str = ""
    claim: str = ""
    found_as: str = ""
    tied: Tie = "named"
    defined: bool = False
    placed: bool = False
    peers: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        """The file or folder that it is about."""
        return self.code if self.kind == "path" else self.path

    def is_at(self, wanted: Citation) -> bool:
        """Whether it bears on a file, a folder or a symbol."""
        if not overlaps(Citation(path=self.subject), Citation(path=wanted.path)):
            return False
        ours, theirs = self.name.split("."), (wanted.symbol or "").split(".")
        return not wanted.symbol or ours[-1] in theirs or theirs[-1] in ours

    def __str__(self) -> str:
        if self.kind == "absence":
            return f"no {self.name}" + (f" ({self.path})" if self.path else "")
        if self.kind == "passage" or not self.line:
            return self.subject
        if self.kind == "option" or (self.kind == "name" and self.found_as not in _USES):
            return f"{self.path}::{self.name}"
        name = self.name.rpartition(".")[2] if self.kind == "value" else self.name
        value = f" = {shorten(self.value, _SHOWN, placeholder='…')}" if self.value else ""
        return f"{name}{value} ({self.path}:{self.line})"


@frozen
class Anchoring:
    """A text's anchors, and a digest of the `claims` that were read in it.

    `weights` are from earlier releases, and are not used.
    """

    anchors: tuple[Anchor, ...] = ()
    weights: Mapping[str, float] = field(factory=dict, hash=False)
    claims: str = ""

    def described(self) -> tuple[str, ...]:
        """What a reader is told: each place once."""
        return tuple(dict.fromkeys(map(str, self.anchors)))


@frozen(kw_only=True)
class Baseline:
    """`key` is of the note's text, citations and quotes. A confirmation `follows` the last key.

    `repository` and `checkout` are marks, as in a citation. `quotes` are the writer's, or else
    picked ones. A baseline that an earlier release stored has None, and may have `covered`, which
    is not used.
    """

    key: str
    follows: str | None = None
    anchoring: Anchoring = field(factory=Anchoring)
    cites: tuple[Citation, ...] = ()
    covered: tuple[str, ...] = ()
    commit: str | None = None
    repository: str | None = None
    checkout: str | None = None
    quotes: tuple[PinnedQuote, ...] | None = None

    @property
    def lacks_quotes(self) -> bool:
        """Whether quotes have yet to be picked for it."""
        return self.quotes is None and self.commit is not None

    @property
    def place(self) -> Citation:
        """Something that it would cite, by which to find its checkout."""
        path = next((it.path for it in self.anchoring.anchors if it.path), "")
        path = path or next((it.path for it in self.quotes or ()), "")
        return Citation(
            path=path, commit=self.commit, repository=self.repository, checkout=self.checkout
        )


def with_places(anchors: Sequence[str], places: Iterable[str]) -> tuple[str, ...]:
    """Described anchors, and then those of some places that none of them gives.

    >>> with_places(["LIMIT = 3 (a.py:2)"], ["a.py:2", "a.py:7"])
    ('LIMIT = 3 (a.py:2)', 'a.py:7')
    """
    others = (it for it in places if not any(each.endswith(f"({it})") for each in anchors))
    return tuple(dict.fromkeys([*anchors, *others]))


def key_of(note: Note) -> str:
    cited = (f"{each} {each.fingerprint}" for each in note.cites)
    return digest(
        "\n".join([note.text, *cited, *map(str, note.quotes)]).encode(errors="backslashreplace")
    )


def is_anchorable(note: Note) -> bool:
    """A handoff tells of one moment, and a seeded document follows its own file."""
    return note.kind not in ("handoff", "smoke") and "://resources/" not in note.uri


def holding(note: Note, stored: Sequence[Baseline]) -> list[Baseline]:
    """The baselines of a note as it is now: the latest first, then those that it confirmed.

    The note is true wherever any of them holds, as on a branch that lacks a later change.
    """
    wanted: str | None = key_of(note)
    found = []
    for baseline in reversed(stored):
        if baseline.key == wanted:
            found.append(baseline)
            wanted = baseline.follows
    return found


def with_baseline(stored: Sequence[Baseline], new: Baseline) -> list[Baseline]:
    """Some of earlier texts are kept, for a note that is restored."""
    return [*stored, new][-_MOST_BASELINES:]
