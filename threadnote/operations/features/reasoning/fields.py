"""Request fields that the reasoning operations share."""

from typing import Annotated

from threadnote.pure.outcome import Failure, Invalid, invalid
from threadnote.pure.reasoning.graph import MAX_ID
from threadnote.pure.redaction import redact
from threadnote.pure.shape import Spec

GraphId = Annotated[str, Spec("The graph's id, which is its session's.", minimum=1, maximum=MAX_ID)]
AtomId = Annotated[str, Spec("An atom's id, such as H1.", minimum=1, maximum=MAX_ID)]
Title = Annotated[str | None, Spec("By default, the first atom's opening words.", maximum=200)]
StepSeen = Annotated[
    int | None, Spec("The step that you saw; atoms edited since are left alone.", minimum=0)
]
KeySeen = Annotated[
    str | None, Spec("The key that you saw; refuse if another graph has the id.", maximum=200)
]


def invalid_id(field: str, name: str | None) -> Failure[Invalid] | None:
    """Reject an id that is blank, unprintable or contains a secret.

    An id is used as a key, so it cannot be redacted.
    """
    if name is not None and (not name.isprintable() or name.isspace() or redact(name)[1]):
        return invalid(field, "must be a plain name on one line, with no secret in it")
    return None
