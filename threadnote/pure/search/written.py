"""Rank notes that someone wrote ahead of text seeded from documents and commits.

An agent can read a repository's documents and commits itself, and there are so many that one of
them nearly always shares more words with a question than the note that answers it. So the best
written note comes first unless seeded text matches far better.
"""

import numpy as np
from attrs import evolve

from threadnote.pure.search.fusion import FirstStage, Step
from threadnote.pure.search.segment import Ints
from threadnote.pure.search.tuning import Tuning
from threadnote.pure.search.view import View

CODE, DETAIL = "seeded", "a written note matches too, and comes before seeded text"


def written_first(fused: FirstStage, view: View, seeded: Ints, tuning: Tuning) -> FirstStage | None:
    """The scores with the `seeded` slots marked down, or None if no written note should lead."""
    totals = fused.steps[-1].totals
    worth = totals * view.priors
    best_seeded = float(worth[seeded].max(initial=0))
    worth[seeded] = 0
    best_written = float(worth.max(initial=0))
    if not best_seeded or not best_written or best_written < tuning.written_leads * best_seeded:
        return None
    lowered = totals.copy()
    lowered[seeded] *= np.float32(min(tuning.seeded_behind * best_written / best_seeded, 1))
    return evolve(fused, steps=[*fused.steps, Step(CODE, DETAIL, lowered)])
