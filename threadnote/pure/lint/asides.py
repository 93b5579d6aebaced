"""Using the lines above a statement to tell whether it is an aside, or is listed under a folder.

A heading may start a section of history, a lead-in may start a list of things to avoid, and a
comment may start a bad example. The things that these name are often gone on purpose, so such a
statement, called an aside, makes no claims.
"""

import re
from collections.abc import Iterator, Sequence

from markdown_it.token import Token

_LONGEST_LABEL = 120
_CROSSES, _TICKS = ("❌", "✗", "🚫"), ("✅", "✓")
_NOUN = r"(?>(?: (?:examples?|way|patterns?|code|approach|names?|api|do this|use))?) *+(?:$|[:(—-])"
_BAD = re.compile(
    r"(?:bad|wrong|incorrect|avoid|don['’]?t|do not|anti-?patterns?|before|old|previously|removed"
    rf"|deleted){_NOUN}"
)
_GOOD = re.compile(rf"(?:good|right|correct|do|prefer|preferred|better|instead|after|new){_NOUN}")
_ANOTHER_TIME = re.compile(
    r"(?:(?:version|project|migration|change) )?history$"
    r"|(?:recent|latest|previous|past|completed) (?:\w++ )?(?:changes|updates|achievements|work)"
    r"|(?:removed|deleted|planned|future) \w|roadmap|what['’]s new"
)
_COMMENT = re.compile(r"\s*+(?:#|//|--|/\*|<!--|\{/\*)")
_MARKS = re.compile(r"[\W\d_]*+")
_FOLDER = re.compile(r"(?<=[`(*])(/?+[\w.-]++/(?>(?:[\w-]++/?+)*))(?=[`)*])")
_BLOCKS = ("bullet_list_open", "ordered_list_open", "table_open", "fence", "code_block")


def asides_in(tokens: Sequence[Token]) -> set[int]:
    """Return the numbers of the lines that describe the past or future, or what not to do."""
    found: set[int] = set()
    level, lead_in = "", ""
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and (not level or token.tag <= level):
            title = tokens[at + 1].content
            is_aside = _is_bad(title) or _ANOTHER_TIME.match(_label(title))
            # A heading at the very start is the document's title.
            level = token.tag if is_aside and at else ""
        if token.map and token.type != "inline":
            if level or (token.type in _BLOCKS and _is_bad(lead_in) and _is_label(lead_in)):
                found.update(range(token.map[0] + 1, token.map[1] + 1))
            elif token.type == "fence":
                found.update(_bad_lines(token, token.map[0] + 2))
            lead_in = ""
        elif token.type == "inline":
            lead_in = token.content
    return found


def folders_in(tokens: Sequence[Token]) -> dict[int, str]:
    """Map the first line of each list item to the folder that its lead-in names, if only one."""
    found: dict[int, str] = {}
    folders: list[str] = []
    lead_in = ""
    for token in tokens:
        if token.type == "inline":
            lead_in = token.content
        elif token.type.endswith("_list_open"):
            named = set(_FOLDER.findall(lead_in[-_LONGEST_LABEL:]))
            folders.append(named.pop().lstrip("/") if len(named) == 1 else "")
        elif token.type.endswith("_list_close"):
            folders.pop()
            lead_in = ""
        elif token.type == "list_item_open" and token.map and folders[-1]:
            found[token.map[0] + 1] = folders[-1]
    return found


def _label(text: str) -> str:
    """A heading or a comment in lower case, from its first letter, and without emphasis."""
    text = text[:_LONGEST_LABEL]
    marks = _MARKS.match(text)
    return text[marks.end() if marks else 0 :].replace("*", "").strip().lower()


def _is_label(text: str) -> bool:
    """Whether a text is a label for what follows it, rather than a whole sentence."""
    return not text.endswith(".") and "\n" not in text


def _is_bad(text: str) -> bool:
    return any(it in text[:8] for it in _CROSSES) or _BAD.match(_label(text)) is not None


def _bad_lines(block: Token, first: int) -> Iterator[int]:
    """The lines that a diff removes, and those from a comment such as `// BAD` to a `// GOOD`."""
    is_bad = False
    for number, line in enumerate(block.content.split("\n"), first):
        if _COMMENT.match(line):
            text = line.lstrip()
            is_good = any(it in text for it in _TICKS) or _GOOD.match(_label(text))
            is_bad = _is_bad(text) or (is_bad and not is_good)
        is_removed = block.info == "diff" and line.startswith("-")
        if is_bad or is_removed or any(it in line for it in _CROSSES):
            yield number
