"""Finding a statement's context in its document. "Built at runtime" means nothing without it."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from threadnote.pure.lint.statements import Statement
from threadnote.pure.memory.summary import opening

_ITEM = re.compile(r"(?:[-*+]|\d++[.)])\s")
_HEADING = re.compile(r"(#{1,6}+)\s")
_LONGEST_LINE = 100
# How many statements are looked back over, so that a huge document costs no more than its length.
_REACH = 200


def lead_ins(lines: Sequence[str], statements: Sequence[Statement], own: Statement) -> list[str]:
    r"""The lines that introduce one of a document's statements, the outermost first.

    Those are its headings, the line that opens its list, table or code block, and its parent items.

    >>> from threadnote.pure.lint.statements import statements_in
    >>> text = "# A\n## B\n## C\nKinds:\n- One\n- Two\n  - Small"
    >>> statements = statements_in(text)
    >>> lead_ins(text.split("\n"), statements, statements[-1])
    ['# A', '## C', 'Kinds:', '- Two']
    """
    index = bisect_left(statements, own.start, key=lambda it: it.start)
    above = [it for it in reversed(statements[max(index - _REACH, 0) : index]) if it.text]
    found = [*_openers(lines, own, above), *_headings(lines, own, above)]
    return [opening(it, _LONGEST_LINE) for it in reversed(found)]


def _openers(lines: Sequence[str], own: Statement, above: Sequence[Statement]) -> Iterator[str]:
    line = lines[own.start - 1]
    if _HEADING.match(line) and own.kind == "prose":
        return
    indent, header = _indent(line), ""
    is_in_block = own.kind != "prose" or _is_row(line) or _ITEM.match(line.lstrip())
    for other in above if is_in_block else ():
        text = lines[other.start - 1]
        if _is_row(text) and _is_row(line):
            header = text
        elif other.kind != "prose" and own.kind == "prose":
            break
        elif _indent(text) < indent and (other.kind != "prose" or _ITEM.match(text.lstrip())):
            indent = _indent(text)
            yield text
        elif other.kind == "prose" and not _ITEM.match(text.lstrip()):
            is_opener = not _HEADING.match(text) and not _is_row(text)
            yield from filter(None, [header, other.text if is_opener else ""])
            return
    yield from filter(None, [header])


def _headings(lines: Sequence[str], own: Statement, above: Sequence[Statement]) -> Iterator[str]:
    level = _level(lines, own) or 7
    for other in above:
        if 0 < _level(lines, other) < level:
            level = _level(lines, other)
            yield lines[other.start - 1]


def _level(lines: Sequence[str], statement: Statement) -> int:
    heading = statement.kind == "prose" and _HEADING.match(lines[statement.start - 1])
    return len(heading[1]) if heading else 0


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _is_row(line: str) -> bool:
    return line.lstrip().startswith("|")
