"""One version of a file, and the part of it that a citation names."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from attrs import evolve

from threadnote.pure.code.citation import Citation
from threadnote.pure.code.outline import (
    GO_EMBED,
    Definition,
    NoOutline,
    Outline,
    PartialOutline,
    digest,
    fingerprint_of,
    nearest,
    resolve_name,
)
from threadnote.pure.code.snippets import resembles
from threadnote.pure.doubt.languages import outline_of
from threadnote.pure.doubt.ranges import Lines, Span
from threadnote.pure.formats.text import decode_text

MAX_FILE_BYTES = 32 << 20
MAX_TEXT_BYTES = 2 << 20


class Source:
    """A file's content, with cached results of parsing and searching it.

    `text` is None for a binary or huge file, which can only be cited as a whole.
    """

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.text: str | None = None
        if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            data = decode_text(data).map(str.encode).value_or(data)
        if b"\0" not in data:
            # Git gives each clone the line endings of its own system.
            data = data.replace(b"\r\n" if b"\n" in data else b"\r", b"\n").removeprefix(BOM_UTF8)
            if len(data) <= MAX_TEXT_BYTES:
                self.text = _decoded(data)
        self.digest = digest(data)
        self.findings: dict[Citation, CitationMatch] = {}

    @cached_property
    def lines(self) -> list[str]:
        # Not `splitlines`, which also breaks at form feeds, where editors and parsers do not.
        return self.text.removesuffix("\n").split("\n") if self.text else []

    @cached_property
    def searchable(self) -> Lines:
        return Lines(self.lines)

    @cached_property
    def outline(self) -> Outline | NoOutline:
        if self.text is None:
            return NoOutline("is binary or over 2 MiB")
        return outline_of(self.path, self.text)

    def excerpt(self, spans: Sequence[Span]) -> str:
        ordered = sorted(set(spans))
        return "\n".join(line for start, end in ordered for line in self.lines[start - 1 : end])


class CitationMatch(NamedTuple):
    """The result of looking for cited code in a file.

    `place` is the citation updated to the current code, and `spans` are its lines.
    """

    verdict: Literal["same", "changed", "renamed", "gone", "broken"]
    place: Citation
    spans: tuple[Span, ...] = ()
    reason: str = ""


def pin(citation: Citation, source: Source) -> Citation | str:
    """Add fingerprints to a citation, or return a message saying why the file has no such part."""
    fingerprint, path = source.digest, citation.path
    if citation.kind == "lines":
        start, end = _span(citation)
        if source.text is None:
            return f"{path} is binary or over 2 MiB; cite the whole file"
        if end > len(source.lines):
            return f"{path} ends at line {len(source.lines)}"
        if not source.excerpt([(start, end)]).strip():
            return f"{citation} is blank"
        fingerprint = source.searchable.fingerprint((start, end))
    elif citation.kind == "symbol":
        outline, name = source.outline, citation.symbol or ""
        if isinstance(outline, NoOutline):
            return f"{path} {outline.reason}; you can still cite lines, as in {path}:10-20"
        if (known := resolve_name(name, outline)) is None:
            if _is_unparsed(name, source):
                return f"{path} does not parse at {name}; you can cite lines, as in {path}:10-20"
            hint = " or ".join(nearest(name, outline))
            return f"{path} does not define {name}" + (f"; did you mean {hint}?" if hint else "")
        citation, fingerprint = evolve(citation, symbol=known), fingerprint_of(outline[known])
    return evolve(citation, fingerprint=fingerprint, digest=source.digest)


def find(citation: Citation, source: Source) -> CitationMatch:
    """Look for cited code in a file, which need not be the one that it was cited in."""
    if (known := source.findings.get(citation)) is None:
        look = {"lines": _find_lines, "symbol": _find_symbol}.get(citation.kind, _find_file)
        known = source.findings[citation] = look(citation, source)
    return known


def _find_file(citation: Citation, source: Source) -> CitationMatch:
    same = citation.fingerprint == source.digest
    return CitationMatch("same" if same else "changed", citation, ((1, len(source.lines)),))


def _find_lines(citation: Citation, source: Source) -> CitationMatch:
    fingerprint, was = citation.fingerprint or "", _span(citation)
    same = source.searchable.follow(fingerprint, was)
    span = same or source.searchable.successor(fingerprint, was, citation.code)
    if span is None:
        return CitationMatch("gone", citation)
    place = evolve(citation, start=span[0], end=span[1])
    return CitationMatch("same" if same else "changed", place, (span,))


def _find_symbol(citation: Citation, source: Source) -> CitationMatch:
    outline = source.outline
    if isinstance(outline, NoOutline):
        return CitationMatch("broken", citation, reason=outline.reason)
    if definitions := outline.get(citation.symbol or ""):
        spans = tuple((each.start, each.end) for each in definitions)
        # Two versions of Python may spell the tree of the newer one's syntax differently.
        same = _is_cited(citation, definitions) or citation.code == source.excerpt(spans)
        return CitationMatch("same" if same else "changed", citation, spans)
    if isinstance(outline, PartialOutline) and (citation.symbol or "").rpartition(".")[2] in (
        source.text or ""
    ):
        return CitationMatch("broken", citation, reason="does not parse")
    return CitationMatch("gone", citation)


def _is_cited(citation: Citation, definitions: Sequence[Definition]) -> bool:
    if fingerprint_of(definitions) == citation.fingerprint:
        return True
    # Stored fingerprints may be from when this directive was taken for a comment.
    lead, _, rest = definitions[0].meaning().partition("\0")
    is_older = lead.startswith(GO_EMBED) and GO_EMBED not in (citation.code or "")
    return is_older and digest(rest.encode(errors="backslashreplace")) == citation.fingerprint


def renamed(citation: Citation, source: Source) -> CitationMatch | None:
    """Find what a missing symbol was renamed to: the file's only symbol with very similar code."""
    outline, old = source.outline, citation.symbol or ""
    if isinstance(outline, NoOutline) or not citation.code:
        return None
    namesakes, others, old_leaf = [], [], old.rpartition(".")[2]
    for name, definitions in outline.items():
        spans = tuple((each.start, each.end) for each in definitions)
        leaf, found = (
            name.rpartition(".")[2],
            CitationMatch("renamed", evolve(citation, symbol=name), spans),
        )
        code = re.sub(rf"\b{re.escape(leaf)}\b", lambda _: old_leaf, source.excerpt(spans))
        # A function that became a method, or the reverse, keeps its name, so less similarity is
        # required.
        if leaf == old_leaf and resembles(citation.code, code):
            namesakes.append(found)
        elif name.count(".") == old.count(".") and resembles(citation.code, code, 0.7):
            others.append(found)
    likeliest = namesakes or others
    return likeliest[0] if len(likeliest) == 1 else None


def _is_unparsed(name: str, source: Source) -> bool:
    """Whether a name is in a file, but only in a part that its parser could not read."""
    outline, leaf = source.outline, name.rpartition(".")[2]
    if not isinstance(outline, PartialOutline) or any(it.endswith(leaf) for it in outline):
        return False
    return re.search(rf"\b{re.escape(leaf)}\b", source.text or "") is not None


def _span(citation: Citation) -> Span:
    return citation.start or 1, citation.end or 1


def _decoded(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Whatever the encoding is, this keeps different bytes different.
        return data.decode("latin-1")
