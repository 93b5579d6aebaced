"""A baseline: the code that a note relied on, at a moment when the note was known to be true."""

from collections.abc import Mapping, Sequence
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


@frozen(kw_only=True)
class Anchor:
    """`name` is what the note calls it, or a passage's symbol. It was found at `path` and `line`.

    `code` is that line or passage, redacted, and `digest` is of the whole file. For a path, `code`
    is the file or folder that it stood for, and `path` is a file in it.

    A passage is `tied` by being cited, named, matched by its words, or used by one of those. A name
    is `defined` there, not only used, and `placed` if the note says that it is in that file. Its
    `peers` are the names on lines like its own, which therefore cannot be its successor.
    """

    kind: AnchorKind
    name: str
    path: str
    line: int = 0
    code: str = ""
    digest: str = ""
    value: str = ""
    tied: Tie = "named"
    defined: bool = False
    placed: bool = False
    peers: tuple[str, ...] = ()

    def is_at(self, wanted: Citation) -> bool:
        """Whether it bears on a file, a folder or a symbol."""
        path = self.code if self.kind == "path" else self.path
        if self.tied == "used" or not overlaps(Citation(path=path), Citation(path=wanted.path)):
            return False
        ours, theirs = self.name.split("."), (wanted.symbol or "").split(".")
        return not wanted.symbol or ours[-1] in theirs or theirs[-1] in ours

    def __str__(self) -> str:
        if self.kind == "path":
            return self.code
        if self.kind == "option":
            return f"{self.name}({self.value})"
        if self.kind == "absence":
            return f"no {self.name}" + (f" ({self.path})" if self.path else "")
        if self.kind == "passage":
            end = self.line + self.code.count("\n")
            return f"{self.path}::{self.name}" if self.name else f"{self.path}:{self.line}-{end}"
        return f"{self.name}{f' = {self.value}' if self.value else ''} ({self.path}:{self.line})"


@frozen
class Anchoring:
    """A text's anchors, and how rare each of its terms was in the repository."""

    anchors: tuple[Anchor, ...] = ()
    weights: Mapping[str, float] = field(factory=dict, hash=False)

    def described(self) -> tuple[str, ...]:
        """What a reader is told: each place once, and not what the cited code only uses."""
        own = [it for it in self.anchors if it.tied not in ("used", "cited")]
        shown = {(it.path, it.name.rpartition(".")[2]) for it in own if it.kind == "passage"}
        told = (it for it in own if it.kind != "name" or (it.path, it.name) not in shown)
        return tuple(dict.fromkeys(map(str, told)))


@frozen(kw_only=True)
class Baseline:
    """`key` is of the note's text, citations and quotes. A confirmation `follows` the last key.

    `repository` and `checkout` are marks, as in a citation. The anchors stand in for those of the
    `cites` that are `covered`. `quotes` are the writer's, or else picked ones; a baseline that an
    earlier release stored has None.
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
