"""A citation: a piece of a repository, and what it was like when somebody relied on it."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, TypeAlias

from attrs import frozen

from threadnote.pure.shape import Spec

MAX_CITES = 50
MAX_CODE = 6000

CitationKind: TypeAlias = Literal["file", "lines", "symbol", "test"]
_Text = Annotated[str, Spec(maximum=2000)]
_Mark = Annotated[str, Spec(maximum=200)]

# Store labels: `CITING` marks a note that cites anything, and `CITES` is the prefix of a label for
# each cited place.
CITING = "citing"
CITES = "cites:"
_NAME_IN_LABEL = 60


@frozen(kw_only=True)
class Citation:
    """A reference to a file, a range of lines, a symbol or a test in a repository.

    It has no machine-specific path, so it means the same in a teammate's clone. `path` is relative
    to the repository's root, with forward slashes. `symbol` is a dotted name, or what follows the
    file in a test's node id. `start` and `end` count lines from 1, and are inclusive.

    The other fields are filled in when the citation is resolved. `fingerprint` is a hash of the
    cited part, and `digest` of the whole file. `repository` and `checkout` are opaque hashes that
    identify where it was cited. `code` is the cited text, redacted, for showing what changed; it is
    None if the text is long or private.
    """

    kind: CitationKind = "file"
    path: _Text
    symbol: _Text | None = None
    start: int | None = None
    end: int | None = None
    fingerprint: _Mark | None = None
    digest: _Mark | None = None
    commit: _Mark | None = None
    repository: _Mark | None = None
    checkout: _Mark | None = None
    code: Annotated[str, Spec(maximum=MAX_CODE)] | None = None

    def __str__(self) -> str:
        """Format the citation as people write it."""
        if self.kind == "lines":
            return f"{self.path}:{self.start}" + (f"-{self.end}" if self.end != self.start else "")
        place = f"{self.path}::{self.symbol}" if self.symbol else self.path
        return f"test:{place}" if self.kind == "test" else place


def parse_citation(spec: str) -> Citation:
    """Parse the text of a citation, without checking that the code exists.

    >>> [str(parse_citation(each)) for each in ("a.py#L3-L9", "a.py::A::f()", "test:t.py::A::f[1]")]
    ['a.py:3-9', 'a.py::A.f', 'test:t.py::A::f[1]']
    """
    spec = spec.strip()
    if spec.startswith("test:"):
        path, _, node = spec.removeprefix("test:").strip().partition("::")
        return Citation(kind="test", path=path, symbol=node or None)
    path, marked, name = spec.partition("::")
    if marked:
        name = name.replace("::", ".").replace(".<locals>", "").removesuffix("()").strip()
        return Citation(kind="symbol", path=path, symbol=name)
    if lines := re.fullmatch(r"(.+)(?::L?|#L)([0-9]{1,9})(?:[-\u2013]L?([0-9]{1,9}))?", spec):
        start, end = int(lines[2]), int(lines[3] or lines[2])
        return Citation(kind="lines", path=lines[1], start=start, end=end)
    if heading := re.fullmatch(r"(.+\.(?:md|mdx|markdown))#+ ?(.+)", spec):
        return Citation(kind="symbol", path=heading[1], symbol=heading[2])
    return Citation(path=spec)


def fault_of(citation: Citation) -> str | None:
    """Say why a citation is malformed, or return None. Those read from files are untrusted."""
    parts = citation.path.split("/")
    if not citation.path.isprintable() or "\\" in citation.path or {"", ".", ".."} & set(parts):
        return "must name a file inside the repository"
    if ".git" in map(str.lower, parts):
        return "is one of git's own files"
    if citation.kind == "lines" and not 1 <= (citation.start or 0) <= (citation.end or 0):
        return "must give lines from 1 up, the lower first, as in src/a.py:10-20"
    if citation.kind == "symbol" and not citation.symbol:
        return "must give a name after ::, as in src/a.py::Class.method"
    if not (citation.symbol or "").isprintable():
        return "has a name that is not on one line"
    if citation.commit is not None and not re.fullmatch(r"[0-9a-f]{40,64}", citation.commit):
        return "has a commit that is not a git hash"
    return None


def labels_for(citations: Iterable[Citation]) -> set[str]:
    return {label for each in citations for label in (CITING, CITES + _place(each))}


def _place(citation: Citation) -> str:
    name = (citation.symbol or "").rpartition(".")[2][:_NAME_IN_LABEL]
    return f"{citation.path}::{name}" if citation.kind == "symbol" else citation.path


def place_of(label: str) -> Citation:
    """Rebuild a partial citation from a `CITES` label: the file, and the start of a symbol's name.

    >>> str(place_of(max(labels_for([parse_citation("a.py::A.f")]), key=len)))
    'a.py::f'
    """
    path, marked, name = label.removeprefix(CITES).partition("::")
    return Citation(kind="symbol", path=path, symbol=name) if marked else Citation(path=path)


def redacted_in(code: Iterable[str]) -> list[str]:
    """The kinds of secret that were taken out of some pieces of code.

    >>> redacted_in(['KEY = "[REDACTED:jwt]"'])
    ['jwt']
    """
    return re.findall(r"\[REDACTED:([a-z0-9-]+)\]", "\n".join(code))


def renewed(old: Iterable[Citation], new: Iterable[Citation]) -> tuple[Citation, ...]:
    """Return `new`, reusing each `old` citation that is unchanged, so a retry changes nothing."""
    known = {(str(each), each.repository, each.fingerprint): each for each in old}
    return tuple(known.get((str(each), each.repository, each.fingerprint), each) for each in new)


def joined(old: tuple[Citation, ...], new: Iterable[Citation]) -> tuple[Citation, ...]:
    """Merge two lists of citations.

    The newer fingerprint of a duplicate wins, and the oldest are dropped if there are too many.
    """
    return tuple({str(each): each for each in (*old, *renewed(old, new))}.values())[-MAX_CITES:]


def overlaps(citation: Citation, wanted: Citation) -> bool:
    """Whether a citation overlaps the wanted file, folder or symbol.

    >>> [overlaps(parse_citation("src/a.py::A.f"), parse_citation(each))
    ...  for each in ("src", "src/a.py::A", "src/a.py::B", "src/a")]
    [True, True, False, False]
    """
    if wanted.path != "." and not f"{citation.path}/".startswith(f"{wanted.path}/"):
        return False
    if not wanted.symbol or citation.kind == "file":
        return True
    ours, theirs = f"{citation.symbol}.", f"{wanted.symbol}."
    return ours.startswith(theirs) or theirs.startswith(ours)
