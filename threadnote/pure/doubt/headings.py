"""Finding the headings and anchors of a Markdown document that a link's `#fragment` can name."""

import re
from collections import Counter
from functools import lru_cache

_HEADING = re.compile(r"(?m)^[ \t>]*+#{1,6}+[ \t]++(.++)|^(.++)\n {0,3}+(?:=++|-++)[ \t]*+$")
_HTML_HEADING = re.compile(r"<h[1-6][^<>]*+>([^<>]++)")
_NAMED = re.compile(r"""(?:\b(?:id|name)=["']?|\{[ :]{0,3}+#)([\w.:-]++)""")
_NOT_SHOWN = re.compile(r"\]\([^()]*+\)|<[^<>]*+>|\{[^{}]*+\}|:\w++:|&\w++;")
_FENCE = re.compile(r"[ \t>]*+(`{3,}+|~{3,}+)([^`]*+)")
_ALWAYS_THERE = re.compile(r"(?:top|readme|L\d++(?:C\d++)?(?:-L\d++(?:C\d++)?)?)?")
# A site generator fills these in with headings that the file does not show.
_GENERATED = re.compile(r"(?m)^(?::::[ \t]++\w++\.|--8<--|\{%|\{\{#include|<!--@include)")
_ANY = "*"


def has_heading(markdown: str, fragment: str) -> bool:
    r"""Whether `#fragment` leads somewhere in a document.

    Code hosts and site generators each make a slug in their own way, so only letters and digits
    are compared.

    >>> [has_heading("## 2. Build & `test`\n", it) for it in ("2-build--test", "build")]
    [True, False]
    """
    fragment = fragment.removeprefix("user-content-")
    return bool(_ALWAYS_THERE.fullmatch(fragment)) or not _slugs(markdown).isdisjoint(
        (_letters(fragment), _ANY)
    )


@lru_cache(maxsize=16)
def _slugs(markdown: str) -> frozenset[str]:
    text = _outside_fences(markdown)
    titles = [it[1] or it[2] for it in _HEADING.finditer(text)] + _HTML_HEADING.findall(text)
    counts = Counter(_letters(_NOT_SHOWN.sub("", title)) for title in titles)
    repeats = (f"{slug}{nth}" for slug, count in counts.items() for nth in range(1, count))
    slugs = {*counts, *repeats, *map(_letters, (*titles, *_NAMED.findall(text)))}
    return frozenset(slugs | {_ANY} if _GENERATED.search(text) else slugs)


def _outside_fences(markdown: str) -> str:
    kept, fence = [], ""
    for line in markdown.removeprefix("\ufeff").splitlines():
        found = _FENCE.fullmatch(line)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""
        elif not fence:
            kept.append(line)
    return "\n".join(kept)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
