"""What the rules work with, and what they give."""

from attrs import frozen

from threadnote.pure.doubt.claims import Claim


@frozen(kw_only=True)
class Support:
    """What bore a claim out when its text was last known to be true.

    It is small enough to store with a note, which then needs no old tree to be judged. `claim` is
    the claim's key. `name` was found at `line` of `path`, as a thing of some `kind`, with `value`.
    """

    claim: str
    kind: str
    name: str
    path: str
    line: int = 0
    value: str = ""


@frozen(kw_only=True)
class Finding:
    """A rule's case against a claim. From a `doubt` of 0.5, the rule shows that it is false.

    `path` and `line` are where to look. `before` is what the code had, and `after` is what it has
    in its place, if that is known. If `certain`, `after` may replace the claim's own words.
    """

    rule: str
    claim: Claim
    doubt: float
    path: str = ""
    line: int = 0
    name: str = ""
    before: str = ""
    after: str = ""
    certain: bool = False
