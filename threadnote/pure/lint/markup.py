"""Reading links and `@` imports out of a statement's prose.

markdown-it gives no positions inside a line, and `--fix` needs them, so this scans the text itself.
It goes left to right once, and never backtracks.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from attrs import evolve

from threadnote.pure.doubt.claims.references import Imports, LinksTo, Reference
from threadnote.pure.lint.excerpt import Excerpt, Span

_TARGET = r"<[^<>]*+>|(?>(?:[^\s()]++|\([^\s()]*+\))*)"
_MARKUP = re.compile(
    r"\\."
    r"|(?P<opening>!?\[)"
    rf"|(?P<closing>\](?:\(\s*+(?P<target>{_TARGET})(?:\s++\"[^\"]*+\")?\s*+\))?)"
    r"|<(?:a|img)\s(?>(?:(?!href=|src=)[^<>])*)(?:href|src)=\"(?P<attribute>[^\"<>]*+)\"[^<>]*+>"
    r"|(?<!\S)@(?P<imported>(?>(?:[\w./~@+-]|\\ )+))"
)
_CODE_OR_COMMENT = re.compile(r"\\.|`++|<!--")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*+:|//|www\.|~")
_PLACEHOLDER = re.compile(r"[{}<>$*…]|\.\.\.|path/to/|XXX|NNN|YYYY")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,7}+\Z")
_AS_EXAMPLE = re.compile(r"(?i)(?:\bexamples?[*:,]|\be\.g\.|\bsuch as)[*:, ]*+\Z")
_OPTIONAL = re.compile(r"(?i)\b(?:any|if|where|when) (?:available|present|it exists)\b")
_DOCUMENTS = (".md", ".mdc", ".mdx", ".markdown", ".txt")


def read_markup(prose: Excerpt) -> tuple[Excerpt, tuple[Reference, ...]]:
    """Strip comments, link targets and imports from prose. Return the rest, and the references.

    >>> from threadnote.pure.lint.excerpt import copied
    >>> rest, references = read_markup(copied("See [`a.py`](src/a.py) and `@b.md`", 0))
    >>> rest.text, [it.written for it in references]
    ('See `a.py` and `@b.md`', ['src/a.py'])
    """
    text, removed, references = prose.text, list[Span](), list[Reference | None]()
    literal = list(_code_and_comments(text))
    removed += (span for span in literal if text[span[0]] == "<")
    is_optional = _OPTIONAL.search(text)
    openings: list[Span] = []
    for found in _outside(literal, text):
        if found["opening"]:
            openings.append(found.span())
        elif found["closing"] and openings:
            opening = openings.pop()
            if found["target"] is not None:
                removed += (opening, found.span())
                link = link_at(prose, *found.span("target"))
                is_example = _AS_EXAMPLE.search(text, max(opening[0] - 20, 0), opening[0])
                is_sure = not (is_example or is_optional)
                references.append(link and evolve(link, firm=link.firm and is_sure))
        elif found["attribute"] is not None:
            removed.append(found.span())
            references.append(link_at(prose, *found.span("attribute")))
        elif found["imported"] and (imported := _import_at(prose, found)):
            references.append(imported)
            if imported.firm or "/" in imported.path:
                removed.append((found.start(), found.start() + 1 + len(imported.written)))
    return prose.without(removed), tuple(filter(None, references))


def link_at(prose: Excerpt, start: int, end: int) -> LinksTo | None:
    """The link whose target is at a span, unless it leads off the machine or is a placeholder."""
    if prose.text.startswith("<", start, end) and prose.text.endswith(">", start, end):
        start, end = start + 1, end - 1
    if prose.text.startswith("mdc:", start, end):
        start += len("mdc:")  # Cursor's own way to link to a file of the project.
    target = prose.text[start:end]
    if not target or _SCHEME.match(target) or _PLACEHOLDER.search(target):
        return None
    written, _, heading = target.partition("#")
    written = written.partition("?")[0]
    if not (span := prose.source_span(start, start + len(written))):
        return None
    path = unquote(written.replace("\\", ""))
    # Without an extension it may be a site's route, and an HTML page may be built from Markdown.
    is_file = bool(_EXTENSION.search(path)) and not path.endswith(".html")
    if path.startswith("/"):
        firm = path.endswith(_DOCUMENTS)  # Other files may be made when a site is built.
    else:
        firm = not path or is_file or path.endswith("/")
    return LinksTo(written=written, span=span, firm=firm, path=path, heading=unquote(heading))


def _import_at(prose: Excerpt, found: re.Match[str]) -> Imports | None:
    """Read an `@path` import.

    Most words after an @ are people, packages or decorators, so the claim is firm only for a
    document or a path that starts with `./` or `../`.
    """
    written, start = found["imported"].rstrip("."), found.start("imported")
    is_cut_short = _PLACEHOLDER.match(prose.text, found.end())
    if written.startswith(("~", "/")) or is_cut_short or _PLACEHOLDER.search(written):
        return None
    firm = written.endswith(_DOCUMENTS) or written.startswith(("./", "../"))
    span = prose.source_span(start, start + len(written))
    if not span or not (firm or _EXTENSION.search(written)):
        return None
    return Imports(written=written, span=span, firm=firm, path=written.replace("\\ ", " "))


def _code_and_comments(text: str) -> Iterator[Span]:
    """The spans in which nothing is markup. A code span ends at as many backticks as began it."""
    runs = defaultdict(list)
    for run in re.finditer("`++", text):
        runs[len(run[0])].append(run.start())
    at, last_comment_end = 0, text.rfind("-->")
    while found := _CODE_OR_COMMENT.search(text, at):
        at = found.end()
        if found[0] == "<!--" and last_comment_end >= at:
            at = text.index("-->", at) + len("-->")
            yield found.start(), at
        elif found[0].startswith("`"):
            alike = runs[len(found[0])]
            if (closing := bisect_right(alike, found.start())) < len(alike):
                at = alike[closing] + len(found[0])
                yield found.start(), at


def _outside(spans: list[Span], text: str) -> Iterator[re.Match[str]]:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        yield from _MARKUP.finditer(text, start, end)
