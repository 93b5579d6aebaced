"""A sign that a text has become false."""

from typing import NamedTuple

from threadnote.pure.code.baseline import Anchor


class Drift(NamedTuple):
    """Its chance, and a sentence with the evidence.

    `before` and `after` are the words that differ, and `certain` says that one may replace the
    other in the text. `now` is the anchor's code as it stands, from `line` of `path`.
    """

    doubt: float
    reason: str
    anchor: Anchor
    before: str = ""
    after: str = ""
    certain: bool = False
    path: str = ""
    line: int = 0
    now: str | None = None
