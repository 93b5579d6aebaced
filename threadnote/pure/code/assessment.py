"""What has become of cited code."""

from collections.abc import Iterable

from attrs import frozen

from threadnote.pure.memory.note import EvidenceState

DOUBTFUL: tuple[EvidenceState, ...] = ("refuted", "missing", "stale")


@frozen(kw_only=True)
class Assessment:
    """One citation's state, which is none where it could not be checked.

    `detail` is a sentence that names the citation and says what happened, or is empty where nothing
    did. `now` cites the same code where it is now, if that is elsewhere. `diff` is redacted and
    bounded, and is given only on request.
    """

    cite: str
    state: EvidenceState
    detail: str = ""
    now: str | None = None
    diff: str | None = None


def overall(assessments: Iterable[Assessment]) -> EvidenceState:
    """The state of something with these citations: any doubt outweighs all that holds."""
    states = {each.state for each in assessments}
    worst_first: tuple[EvidenceState, ...] = (*DOUBTFUL, "none", "verified", "fresh")
    return next((state for state in worst_first if state in states), "none")
