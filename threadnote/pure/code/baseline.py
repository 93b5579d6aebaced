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
# The kinds of support that only use a name. Every other kind is a definition.
_USES = ("use", "string", "")


@frozen(kw_only=True)
class Anchor:
    """The stored evidence for one claim of a note: `name` was found at `path` and `line`.

    `claim` is the claim's key, and `found_as` the kind of support. `code` is that line, redacted.
    `digest` is of the whole file, and is empty if a change to any file could matter. In an anchor
    for a path, `code` is the file or folder, and `path` is a file in it.

    Earlier releases stored anchors with no claim, including passages of code, and used the last
    four fields. Those anchors are rebuilt when their note is next judged.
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
        """The file or folder that the anchor is about."""
        return self.code if self.kind == "path" else self.path

    def is_at(self, wanted: Citation) -> bool:
        """Whether the anchor is at or inside the wanted file, folder or symbol."""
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
        """Describe the anchors for display, without duplicates."""
        return tuple(dict.fromkeys(map(str, self.anchors)))


@frozen(kw_only=True)
class Baseline:
    """The anchors, citations and quotes of a note, at a moment when it was known to be true.

    `key` is a digest of the note's text, citations and quotes. If the baseline comes from a
    confirmation, `follows` is the previous key. `repository` and `checkout` are opaque hashes, as
    in a citation. `quotes` are the writer's, or else automatically picked. A baseline stored by an
    earlier release has None for `quotes`, and may have `covered`, which is not used.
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
        """Whether quotes still need to be picked for this baseline."""
        return self.quotes is None and self.commit is not None

    @property
    def place(self) -> Citation:
        """A stand-in citation, used to find the checkout that the baseline belongs to."""
        path = next((it.path for it in self.anchoring.anchors if it.path), "")
        path = path or next((it.path for it in self.quotes or ()), "")
        return Citation(
            path=path, commit=self.commit, repository=self.repository, checkout=self.checkout
        )


def with_places(anchors: Sequence[str], places: Iterable[str]) -> tuple[str, ...]:
    """Append places to a list of anchor descriptions, skipping those that it already has.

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
    """Whether a note can be tied to code.

    A handoff cannot, as it describes one moment, nor can a seeded document, which tracks its own
    file.
    """
    return note.kind not in ("handoff", "smoke") and "://resources/" not in note.uri


def applicable_baselines(note: Note, stored: Sequence[Baseline]) -> list[Baseline]:
    """Select the baselines that apply to a note now: the latest, then those that it confirmed.

    The note is true wherever any of them holds, such as on a branch that lacks a later change.
    """
    wanted: str | None = key_of(note)
    found = []
    for baseline in reversed(stored):
        if baseline.key == wanted:
            found.append(baseline)
            wanted = baseline.follows
    return found


def with_baseline(stored: Sequence[Baseline], new: Baseline) -> list[Baseline]:
    """Append a baseline. A few for earlier texts are kept, in case the note is restored."""
    return [*stored, new][-_MOST_BASELINES:]
