"""What handoffs and feedback add to a recall. Every recall runs this, so the rest loads lazily."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.search.adjustment import Adjustment, Nomination

# By note id. Read here as plain JSON, since most recalls meet no feedback and need no more.
FEEDBACK: Collection[Any] = Collection("daily.feedback", dict)

# Every way of asking where work stopped has one of these words.
_CUES = frozenset(
    """
    are carry continue doing flight get got hand handoff handoffs handover handovers last latest
    left middle next off previous progress recap remaining remains resume stand stands state status
    stop stopped task unfinished up was were work working yesterday
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[a-z]+")


def nominate_handoffs(
    tx: Transaction, query: str, project: str | None, repository: Repository | None
) -> Sequence[Nomination]:
    """The latest handoffs, if the query asks where work stopped."""
    if _CUES.isdisjoint(_WORD.findall(query.lower())):
        return ()
    from threadnote.pure.handoff.resume import resumed_subject

    if (subject := resumed_subject(query)) is None:
        return ()
    from threadnote.operations.handoff.latest import nominations

    return nominations(tx, subject, project, repository)


def weigh_feedback(
    tx: Transaction, query: str, project: str | None, now: datetime, notes: Sequence[Note]
) -> Sequence[Adjustment]:
    """What was said of the candidates, which come best first, up to `now`."""
    from threadnote.pure.encoding import from_document
    from threadnote.pure.trust.feedback import Marks, adjustments

    stored = tx.records.get_many(FEEDBACK, [note.id for note in notes])
    marks = {note_id: from_document(Marks, document) for note_id, document in stored.items()}
    return adjustments(notes, marks, query, project, now)
