"""Splitting Markdown into statements, each of which can be true or false by itself."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*(?=\n|\Z)", re.DOTALL)
_SILENCE = re.compile(r"(?:<!--|#|//)\s*threadnote:?\s*ignore\b")
_COMMENT = re.compile(r"<!--.*?-->")
_SHELLS = ("", "sh", "bash", "shell", "zsh", "fish", "console", "shell-session", "powershell")
_BRANCH = re.compile(r"((?:[│|] {1,3}| {2,4})*)[├└|`+][─-]+ ?([^\s#]+)(.*)")
_LINES_OF_A_STATEMENT = 6
_LINES_OF_A_PIECE = 3


class Statement(NamedTuple):
    """Lines count from 1 and include both ends. `text` is respelled as a sentence would have it.

    A line of a command block is a `command`, and one of any other code is an `example`.
    """

    start: int
    end: int
    text: str
    kind: Literal["prose", "command", "example"] = "prose"


def statements_in(markdown: str) -> list[Statement]:
    r"""List items, table rows, paragraphs, headings, and the lines of code blocks and trees.

    >>> [it[::2] for it in statements_in("- One\n- Two\n\n```\nsrc/\n└── a.py\n```")]
    [(1, 'One'), (2, 'Two'), (5, '`src/`'), (6, '`src/a.py`')]
    """
    markdown = _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), markdown)
    lines, found = markdown.split("\n"), []
    in_table = False
    for token in MarkdownIt().enable("table").disable("inline").parse(markdown):
        start, end = token.map or (0, 0)
        in_table = token.type == "table_open" or (in_table and token.type != "table_close")
        if token.type == "tr_open":
            found.append(Statement(start + 1, end, lines[start].strip("| ")))
        elif token.type == "inline" and not in_table:
            found += _pieces(token.content.split("\n"), start + 1)
        elif token.type in ("fence", "code_block") and not _is_silenced(
            lines, start + 1, start + 1
        ):
            first = start + 1 + (token.type == "fence")
            found += _code_lines(token.content.split("\n"), first, token.info.strip().lower())
    kept = (it for it in found if not _is_silenced(lines, it.start, it.end))
    plain = (it._replace(text=_COMMENT.sub("", it.text).strip()) for it in kept)
    return [it for it in plain if re.search(r"\w", it.text)]


def _is_silenced(lines: Sequence[str], start: int, end: int) -> bool:
    """By a comment on one of its lines, or alone on the last line above that is not blank."""
    above = next((line for line in reversed(lines[max(start - 3, 0) : start - 1]) if line), "")
    return bool(_SILENCE.match(above.strip()) or _SILENCE.search("\n".join(lines[start - 1 : end])))


def _pieces(lines: Sequence[str], first: int) -> Iterator[Statement]:
    """A long paragraph is cut where sentences end, so that a finding points at a few lines."""
    start = 0
    for at, line in enumerate(lines, 1):
        size, is_long = at - start, len(lines) > _LINES_OF_A_STATEMENT
        ends = line.endswith((".", ":")) or size >= 2 * _LINES_OF_A_PIECE
        if at == len(lines) or (is_long and ends):
            yield Statement(first + start, first + at - 1, " ".join(lines[start:at]))
            start = at


def _code_lines(lines: Sequence[str], first: int, language: str) -> Iterator[Statement]:
    is_tree = any(_BRANCH.fullmatch(line) for line in lines)
    has_prompts = any(line.startswith("$ ") for line in lines)
    # The folders above the present line of a tree, by their depth.
    above: list[tuple[int, str]] = []
    for number, line in enumerate(lines, first):
        if is_tree and (branch := _BRANCH.fullmatch(line)):
            above = [*(it for it in above if it[0] < len(branch[1])), (len(branch[1]), branch[2])]
            path = "/".join(name.strip("/") for _, name in above) + "/" * branch[2].endswith("/")
            yield Statement(number, number, f"`{path}`{branch[3]}", "example")
        elif is_tree and (root := re.fullmatch(r"([\w./-]+)\s*(#.*)?", line)):
            above = [(-1, root[1])] if root[1].strip("./") else []
            yield Statement(number, number, f"`{root[1]}`", "example")
        elif language not in _SHELLS or is_tree:
            yield Statement(number, number, line, "example")
        elif line.startswith("$ ") or not (has_prompts or line.lstrip().startswith("#")):
            yield Statement(number, number, line.removeprefix("$ "), "command")
