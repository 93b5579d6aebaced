"""What citations tell a recall. Import it only for notes that have some."""

from collections.abc import Sequence

from threadnote.effects.env import Env
from threadnote.operations.code.checkouts import Checkouts
from threadnote.operations.code.evidence import assess_all
from threadnote.pure.code.assessment import DOUBTFUL, Assessment, overall
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.repository import Repository
from threadnote.pure.search.adjustment import Adjustment

_FACTORS = {"stale": 0.6, "missing": 0.45, "refuted": 0.3}
_MOST_WARNINGS = 3


async def weigh_evidence(
    env: Env, repository: Repository | None, notes: Sequence[Note]
) -> list[Adjustment]:
    """Each citing note's state. A doubtful one is marked down once, and says why."""
    citing = [note for note in notes if note.cites]
    claims = [(note.cites, note.project) for note in citing]
    return [*map(_adjustment, citing, await assess_all(Checkouts(env, repository), claims))]


def _adjustment(note: Note, assessments: Sequence[Assessment]) -> Adjustment:
    state = overall(assessments)
    worst_first = sorted(assessments, key=lambda each: each.state != state)
    said = [each.detail for each in worst_first if each.state not in ("fresh", "verified")]
    if len(said) > _MOST_WARNINGS:
        said[_MOST_WARNINGS:] = [f"and {len(said) - _MOST_WARNINGS} more"]
    warning = "; ".join(said) or None
    holds = "cited tests pass" if state == "verified" else "cited code is unchanged"
    return Adjustment(
        note_id=note.id,
        code="evidence",
        detail=warning or holds,
        factor=_FACTORS.get(state, 1.0),
        warning=warning,
        evidence_state=state,
        doubtful=state in DOUBTFUL,
        cites=tuple(each.now or each.cite for each in assessments),
    )
