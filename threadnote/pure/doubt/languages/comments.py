"""Finding a file's comments. It only lexes, since it runs on many more files than are parsed."""

import re
from functools import cache

_DOUBLE = r'(?<!\\)"(?>(?:[^"\\\n]|\\.)*)"'
_SINGLE = r"(?<![\\\w])'(?>(?:[^'\\\n]|\\.)*)'"
_PYTHON_SINGLE = r"(?<!\\)'(?>(?:[^'\\\n]|\\.)*)'"
_CHARACTER = r"'(?:[^'\\\n]|\\.)'"
_BACKTICKS = r"(?<!\\)`(?>(?:[^`\\]|\\(?s:.))*)`"
_TRIPLE = r"""(?s:\"\"\".*?(?:\"\"\"|\Z)|'''.*?(?:'''|\Z))"""
_BLOCK = r"(?<!\\)/\*(?s:.*?)(?:\*/|\Z)"
_SLASHES = r"(?<![:\\])//(?!go:).*"
_HASH = r"(?<!\S)#.*"
# Characters with which no comment or string begins, unless at the start of a line.
_PLAIN = r"""[^"'`/#<\n-]++"""

# For each style: its comments, and the strings in which a comment's mark means nothing.
_STYLES = {
    "c": (f"{_SLASHES}|{_BLOCK}", f"{_TRIPLE}|{_DOUBLE}|{_CHARACTER}"),
    "script": (f"{_SLASHES}|{_BLOCK}", f"{_DOUBLE}|{_SINGLE}|{_BACKTICKS}"),
    "go": (f"{_SLASHES}|{_BLOCK}", f"{_DOUBLE}|{_CHARACTER}|`[^`]*+`"),
    "php": (rf"{_SLASHES}|{_BLOCK}|(?<!\S)#(?!\[).*", f"{_DOUBLE}|{_SINGLE}"),
    "python": (rf"#.*|^[ \t]*+[rR]?{_TRIPLE}", f"{_TRIPLE}|{_DOUBLE}|{_PYTHON_SINGLE}"),
    "ruby": (r"(?<!\S)#(?!\{).*|^=begin(?s:.*?)(?:^=end|\Z)", f"{_DOUBLE}|{_SINGLE}"),
    "dashes": (f"--.*|{_BLOCK}", f"{_DOUBLE}|{_SINGLE}"),
    "markup": (r"<!--(?s:.*?)(?:-->|\Z)", _DOUBLE),
    "ini": (r"^[ \t]*+[#;].*", _DOUBLE),
    "hash": (_HASH, f"{_DOUBLE}|{_SINGLE}"),
}
_SUFFIXES = {
    "c": "c h cc cpp cxx hh hpp hxx cs java kt kts m mm proto rs scala swift zig css scss mod",
    "script": "js jsx mjs cjs ts tsx mts cts vue svelte astro dart gradle groovy json jsonc json5",
    "go": "go",
    "php": "php",
    "python": "py pyi pyw",
    "ruby": "rb rake gemspec ru",
    "dashes": "sql lua hs elm",
    "markup": "xml csproj props html md mdx mdc markdown",
    "ini": "ini cfg properties",
}
_STYLE_OF = {suffix: style for style, each in _SUFFIXES.items() for suffix in each.split()}


def comments_in(text: str, suffix: str) -> tuple[tuple[int, int], ...]:
    """The spans of the comments and docstrings of a file with this suffix.

    >>> comments_in("SELECT '--' -- why", "sql")
    ((12, 18),)
    """
    pattern = _pattern(_STYLE_OF.get(suffix, "hash"))
    return tuple(found.span(1) for found in pattern.finditer(text) if found.lastindex)


def blanked(text: str, comments: tuple[tuple[int, int], ...]) -> str:
    """The text with spaces in place of its comments, so that offsets and lines still agree."""
    parts, at = [], 0
    for start, end in comments:
        blanks = (" " * len(line) for line in text[start:end].split("\n"))
        parts += [text[at:start], "\n".join(blanks)]
        at = end
    return "".join([*parts, text[at:]])


@cache
def _pattern(style: str) -> re.Pattern[str]:
    comments, strings = _STYLES[style]
    # Passing over plain code in runs is several times as fast as trying each of its characters.
    # Nothing after it can fail, so it never backtracks.
    before = rf"(?:(?!{comments})(?:{strings}|{_PLAIN}|(?s:.)))*"
    return re.compile(f"{before}({comments})?", re.MULTILINE)
