"""What handoffs add to a recall. Every recall runs this, so the rest loads lazily."""

import re
from collections.abc import Sequence

from threadnote.effects.repository import checked_out_branch
from threadnote.effects.store.service import Transaction
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.search.adjustment import Adjustment, Nomination

# Every way of asking where work stopped has one of these words.
_CUES = frozenset(
    """
    are carry continue doing flight get got hand handoff handoffs handover handovers last latest
    left middle next off previous progress recap remaining remains resume stand stands state status
    stop stopped task unfinished up was were work working yesterday
    """.split()  # noqa: SIM905
)
_WORD = re.compile(r"[a-z]+")


def weigh_handoffs(repository: Repository | None, notes: Sequence[Note]) -> Sequence[Adjustment]:
    """Say which handoffs are another branch's."""
    if repository is None or not (handoffs := [it for it in notes if it.kind == "handoff"]):
        return ()
    from threadnote.pure.handoff.text import branch_of, on_another_branch

    here = checked_out_branch(repository)
    said = {
        it.id: f"this handoff is from the branch {branch_of(it)}"
        for it in handoffs
        if here and on_another_branch(it, here)
    }
    return [
        Adjustment(note_id=key, code="branch", detail=it, warning=it) for key, it in said.items()
    ]


def nominate_handoffs(
    tx: Transaction, query: str, project: str | None, repository: Repository | None
) -> Sequence[Nomination]:
    """The latest handoffs, if the query asks where work stopped."""
    if _CUES.isdisjoint(_WORD.findall(query.lower())):
        return ()
    from threadnote.pure.handoff.resume import resumed_subject

    if (subject := resumed_subject(query)) is None:
        return ()
    from threadnote.operations.features.handoffs import nominations

    return nominations(tx, subject, project, repository)
