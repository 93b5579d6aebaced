"""Changes to a ranking that come from outside the index, such as a stale citation or a pin."""

from attrs import frozen


@frozen(kw_only=True)
class Adjustment:
    """A change to one note's score, which becomes `score * factor + bonus`.

    It appears among the hit's reasons under `code`. `below` is the id of a note that this one must
    rank under, if both are found. With `if_sound`, that applies only if the other note is not
    itself marked down. `warning` is shown with the hit in this search only.
    """

    note_id: str
    code: str
    detail: str
    factor: float = 1.0
    bonus: float = 0.0
    warning: str | None = None
    below: str | None = None
    if_sound: bool = False


@frozen(kw_only=True)
class Nomination:
    """A note to include even where no word matches.

    `score`, from 0 to 1, is a floor for its relevance and, if it comes first, for the confidence.
    The search's filters still apply.
    """

    note_id: str
    score: float
    code: str
    detail: str
