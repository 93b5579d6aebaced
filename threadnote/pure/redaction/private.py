"""Text that its writer has put between `<private>` tags."""

from collections.abc import Iterator

from threadnote.pure.redaction.rule import compiled

# MSBuild has an element of the same name, which holds only True or False.
_TAG = (
    r"""<Private>(?i:true|false)</Private>|(?i:<(/?)private(?:\s+[\w-]+=[^<>]{0,200})?\s{0,9}>)"""
)


def replace_private(text: str, mark: str) -> str:
    """Replace each private passage. Tags nest, and one that is left open hides all after it.

    >>> replace_private("a <private>b <private>c</private> d</private> e <PRIVATE>f", "#")
    'a # e #'
    >>> replace_private("Mark it with `<private>` tags", "#")
    'Mark it with `<private>` tags'
    """
    kept, position = [], 0
    for start, end in sorted(_passages(text)):
        if start >= position:
            kept += [text[position:start], mark]
        position = max(position, end)
    return "".join([*kept, text[position:]]) if kept else text


def _passages(text: str) -> Iterator[tuple[int, int]]:
    unclosed: list[tuple[int, int]] = []
    for tag in compiled(_TAG).finditer(text):
        if tag[1] == "":
            unclosed.append(tag.span())
        elif tag[1] and unclosed:
            yield unclosed.pop()[0], tag.end()
    for start, end in unclosed:
        # A lone tag in backticks is being talked about, not used.
        if not text[start - 1 : start] == text[end : end + 1] == "`":
            yield start, len(text)
