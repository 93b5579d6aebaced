"""Reading the globs in a rule's front matter, which say when the rule applies.

This front matter is often not YAML: Cursor writes `globs: *.py, docs/**` with no quotes.
"""

import re
from collections.abc import Iterator, Sequence

from threadnote.pure.doubt.claims.references import AppliesTo

# Cursor and Windsurf; Claude Code and Cline; Copilot.
_KEYS = ("globs", "paths", "applyTo")
_LOADS_ANYWAY = re.compile(r"alwaysApply:\s*+true|trigger:\s*+(?:always_on|manual|model_decision)")
_GLOB = re.compile(r"""(?! )(?>(?:[^\s,"'{}]++|\{[^{}]*+\}| (?=\w))+)""")


def front_matter_length(lines: Sequence[str]) -> int:
    """Count the lines of the front matter, including both `---` lines. 0 if there is none."""
    if lines[0].rstrip() != "---":
        return 0
    return next((at for at, line in enumerate(lines[1:], 2) if line.rstrip() == "---"), 0)


def globs_in(lines: Sequence[str], offsets: Sequence[int]) -> Iterator[tuple[int, AppliesTo]]:
    """Each glob in the lines of front matter, with the index of its line.

    >>> [it.written for _, it in globs_in(["globs: *.{c,h}, docs/**"], [0])]
    ['*.{c,h}', 'docs/**']
    """
    if any(map(_LOADS_ANYWAY.match, lines)):
        return
    found = [
        (index, glob)
        for index, start, end in _values(lines)
        for glob in _GLOB.finditer(lines[index], start, end)
        if not glob[0].startswith(("!", "|", ">")) and glob[0] not in ("null", "~")
    ]
    among = tuple(glob[0] for _, glob in found)
    for index, glob in found:
        span = offsets[index] + glob.start(), offsets[index] + glob.end()
        yield index, AppliesTo(written=glob[0], span=span, among=among)


def _values(lines: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """The index of each line that holds globs, and where on it they start and end."""
    key = ""
    for index, whole in enumerate(lines):
        line, start = whole.partition(" #")[0].rstrip(), 0
        if line[:1].isalpha():
            key = line.partition(":")[0].strip()
            start = line.find(":") + 1
        if key in _KEYS and not line.startswith(("#", "---")):
            start = len(line) - len(line[start:].lstrip().removeprefix("- ").removeprefix("["))
            yield index, start, len(line.removesuffix("]"))
