"""The evidence that the rules work from (`Support`), and their results (`Finding`)."""

from attrs import frozen

from threadnote.pure.doubt.claims import Claim


@frozen(kw_only=True)
class Support:
    """The evidence that supported a claim when its text was last known to be true.

    It is small enough to store with a note, so the note can be judged without the old tree. `claim`
    is the claim's key. `name` was found at `line` of `path`, with `value`, and `kind` says what it
    was found as.
    """

    claim: str
    kind: str
    name: str
    path: str
    line: int = 0
    value: str = ""


@frozen(kw_only=True)
class Finding:
    """A rule's evidence against a claim. A `doubt` of 0.5 or more means that the claim is false.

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
