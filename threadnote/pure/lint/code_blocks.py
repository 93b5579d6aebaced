"""Reading the lines of a code block: commands, examples, and drawings of directory trees."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

from threadnote.pure.lint.excerpt import Excerpt, joined

Kind: TypeAlias = Literal["prose", "command", "example"]

_SHELLS = ("", "sh", "bash", "shell", "zsh", "fish", "console", "shell-session", "powershell")
_BRANCH = re.compile(
    r"(?>(?:[│\s]|\|(?!-))*)(?P<fork>[├└|`+])[─-]++\s?(?P<name>[\w.@\[<{(*$][^\s#]*+)"
)
_ROOT = re.compile(r"(?P<name>[\w./-]++)\s*+(?:#|$)")
_TICK = Excerpt("`")
# No real tree is this deep, and each of its lines is given its whole path.
_LONGEST_FOLDER = 400


def code_lines(lines: Sequence[Excerpt], language: str) -> Iterator[tuple[int, Excerpt, Kind]]:
    """Yield the index, text and kind of each line of a block, except shell output and comments."""
    if any(_BRANCH.match(line.text) for line in lines):
        yield from ((index, line, "example") for index, line in enumerate(_tree_lines(lines)))
        return
    has_prompts = any(line.text.startswith("$ ") for line in lines)
    for index, line in enumerate(lines):
        if language not in _SHELLS:
            yield index, line, "example"
        elif line.text.startswith("$ "):
            yield index, line.without([(0, 2)]), "command"
        elif not (has_prompts or line.text.lstrip().startswith("#")):
            yield index, line, "command"


def _tree_lines(lines: Sequence[Excerpt]) -> Iterator[Excerpt]:
    """Each line of a tree, with its whole path in backticks in place of the branch."""
    # The folders above the present line: the column of each one's fork, and its whole path.
    above: list[tuple[int, str]] = []
    for line in lines:
        if entry := _BRANCH.match(line.text):
            column = entry.start("fork")
        elif entry := _ROOT.match(line.text):
            column = -1
        else:
            yield line
            continue
        while above and above[-1][0] >= column:
            above.pop()
        folder = above[-1][1] if above else ""
        if len(folder) > _LONGEST_FOLDER:
            yield line
            continue
        if entry["name"].strip("./"):
            above.append((column, f"{folder}{entry['name'].strip('/')}/"))
        name, rest = line.cut(*entry.span("name")), line.cut(entry.end("name"), len(line.text))
        yield joined([_TICK, Excerpt(folder), name, _TICK, rest])
