"""Splitting Markdown into statements, each of which can be true or false by itself."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token

from threadnote.pure.doubt.claims.references import Reference
from threadnote.pure.lint.asides import asides_in, folders_in
from threadnote.pure.lint.code_blocks import Kind, code_lines
from threadnote.pure.lint.excerpt import Excerpt, Part, Span, copied, joined
from threadnote.pure.lint.markup import link_at, read_markup
from threadnote.pure.lint.rule_globs import front_matter_length, globs_in

_SILENCE = re.compile(r"(?:<!--|#|//)\s*+threadnote:?\s*+ignore\b")
_DEFINITION = re.compile(r"\s*+\[(?!\^)[^\[\]]++\]:\s*+(<[^<>]*+>|\S++)\s*+(?:\"[^\"]*+\"\s*+)?")
_LONE_TAG = re.compile(r"</?[\w-]++[^<>]*+>")
_HIDDEN_HTML = ("<!--", "<script", "<style", "<pre")
_LINES_OF_A_STATEMENT = 6


class Statement(NamedTuple):
    """A list item, table row, heading, short paragraph or line of code, under `heading`.

    Lines count from 1 and include both ends. A line of a command block is a `command`, and a line
    of any other code is an `example`. `text` keeps backticks and bold, but link targets and imports
    are moved to `references`. The words of an `aside` make no claims. `listed_under` is the folder
    that an item's list is about, if any.
    """

    start: int
    end: int
    text: str
    kind: Kind = "prose"
    heading: str = ""
    references: tuple[Reference, ...] = ()
    parts: tuple[Part, ...] = ()
    aside: bool = False
    listed_under: str = ""

    def source_span(self, start: int, end: int) -> Span | None:
        """Where a span of `text` is in the document, if it is there in one piece."""
        return Excerpt(self.text, self.parts).source_span(start, end)


class _Lines(NamedTuple):
    """A document's lines, and the offset at which each begins."""

    texts: Sequence[str]
    offsets: Sequence[int]

    def locate(self, content: str, first: int) -> list[Excerpt]:
        """Locate each line of a token's content, which lacks markers and indents, in the source."""
        found = []
        for index, line in enumerate(content.removesuffix("\n").split("\n"), first):
            # The parser turns a tab of the indent into spaces, so only the rest is looked for.
            words = line.lstrip()
            at = self.texts[index].find(words) if index < len(self.texts) else -1
            indent = Excerpt(line[: len(line) - len(words)])
            rest = copied(words, self.offsets[index] + at) if at >= 0 else Excerpt(words)
            found.append(joined([indent, rest]))
        return found

    def is_silenced(self, start: int, end: int) -> bool:
        """Whether an ignore comment is on these lines, or alone on the last non-blank one above."""
        above = next(filter(str.strip, reversed(self.texts[max(start - 3, 0) : start - 1])), "")
        own = self.texts[start - 1 : end]
        return bool(_SILENCE.match(above.strip()) or any(map(_SILENCE.search, own)))


def statements_in(markdown: str) -> list[Statement]:
    r"""The statements of a document, in order, except those that a comment silences.

    >>> found = statements_in("- One\n- Two\n\n```\nsrc/\n└── a.py\n```")
    >>> [(it.start, it.text) for it in found]
    [(1, 'One'), (2, 'Two'), (5, '`src/`'), (6, '`src/a.py`')]
    """
    # Editors and chat tools put no-break spaces where the writer meant plain ones.
    texts = markdown.replace("\xa0", " ").split("\n")
    lines = _Lines(texts, list(accumulate((len(line) + 1 for line in texts), initial=0)))
    length = front_matter_length(texts)
    globs = (
        Statement(index + 1, index + 1, "", references=(glob,))
        for index, glob in globs_in(texts[:length], lines.offsets)
    )
    body = _body(_parser().parse("\n" * length + "\n".join(texts[length:])), lines)
    return [
        statement
        for statement in (*_one_a_line(globs), *body)
        if (statement.references or re.search(r"\w", statement.text))
        and not lines.is_silenced(statement.start, statement.end)
    ]


@cache
def _parser() -> MarkdownIt:
    # Link definitions are read with the prose instead, where their positions are known.
    parser = MarkdownIt().enable("table").disable(["inline", "reference"])
    parser.block.ruler.at("html_block", _hidden_html, {"alt": ["paragraph", "blockquote"]})
    return parser


def _hidden_html(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Read only comments and scripts as HTML: instructions often stand between other tags."""
    begins = state.bMarks[start] + state.tShift[start]
    return state.src.startswith(_HIDDEN_HTML, begins) and html_block(state, start, end, silent)


def _one_a_line(globs: Iterator[Statement]) -> Iterator[Statement]:
    by_line: dict[int, list[Reference]] = {}
    for statement in globs:
        by_line.setdefault(statement.start, []).extend(statement.references)
    return (Statement(line, line, "", references=tuple(it)) for line, it in by_line.items())


def _body(tokens: Sequence[Token], lines: _Lines) -> Iterator[Statement]:
    heading, before = "", ""
    asides, folders = asides_in(tokens), folders_in(tokens)
    for token in tokens:
        first = token.map[0] if token.map else 0
        if token.type == "inline" and before == "heading_open":
            heading = token.content
        found: Iterator[Statement] = iter(())
        if token.type == "tr_open":
            row = lines.locate(lines.texts[first].strip("|> \t"), first)
            found = iter([_prose(row, first + 1)])
        elif token.type == "inline" and before not in ("th_open", "td_open"):
            found = _paragraph(lines.locate(token.content, first), first + 1)
        elif token.type in ("fence", "code_block") and not lines.is_silenced(first + 1, first + 1):
            first += 1 if token.type == "fence" else 0
            found = _code(lines.locate(token.content, first), first + 1, token.info)
        for it in found:
            folder = folders.get(it.start, "")
            yield it._replace(heading=heading, aside=it.start in asides, listed_under=folder)
        before = token.type


def _paragraph(lines: Sequence[Excerpt], first: int) -> Iterator[Statement]:
    """Split a paragraph into statements, cutting a long one so that findings span few lines."""
    is_long, piece = len(lines) > _LINES_OF_A_STATEMENT, list[Excerpt]()
    for number, line in enumerate(lines, first):
        text = line.text.strip()
        definition = _DEFINITION.fullmatch(line.text)
        stands_alone = definition or _LONE_TAG.fullmatch(text) or text.startswith("@")
        if stands_alone and piece:
            yield _prose(piece, number - len(piece))
            piece = []
        if definition:
            if link := link_at(line, *definition.span(1)):
                yield Statement(number, number, "", references=(link,))
            continue
        piece.append(line)
        ends = text.endswith((".", ":")) or len(piece) == _LINES_OF_A_STATEMENT
        if (is_long and ends) or _LONE_TAG.fullmatch(text):
            yield _prose(piece, number + 1 - len(piece))
            piece = []
    if piece:
        yield _prose(piece, first + len(lines) - len(piece))


def _prose(lines: Sequence[Excerpt], first: int) -> Statement:
    whole = joined(part for line in lines for part in (line.without([]), Excerpt(" ")))
    (text, parts), references = read_markup(whole)
    text = "" if _LONE_TAG.fullmatch(text) else text
    return Statement(first, first + len(lines) - 1, text, references=references, parts=parts)


def _code(lines: Sequence[Excerpt], first: int, info: str) -> Iterator[Statement]:
    for index, line, kind in code_lines(lines, info.strip().partition(" ")[0].lower()):
        text, parts = line.without([])
        yield Statement(first + index, first + index, text, kind, parts=parts)
