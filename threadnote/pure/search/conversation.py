"""Context: a turn of a conversation is often about what the turns around it say."""

import numpy as np

from threadnote.pure.search.segment import Floats
from threadnote.pure.search.view import Conversations

# The share of a score that passes to the turn so many places later (or, if negative, earlier).
_PASSED_ON = {1: 0.45, -1: 0.25, 2: 0.2, -2: 0.2}
_OF_THE_BEST = 0.5


def context(conversations: Conversations, scores: Floats) -> Floats:
    """What each slot gains from the others of its session."""
    own, sessions = scores[conversations.slots], conversations.sessions
    starts = np.concatenate([[True], sessions[1:] != sessions[:-1]]).nonzero()[0]
    best = np.maximum.reduceat(own, starts).repeat(np.diff(starts, append=len(own)))
    gained = _OF_THE_BEST * best
    for step, share in _PASSED_ON.items():
        early, late = slice(None, -abs(step)), slice(abs(step), None)
        source, target = (early, late) if step > 0 else (late, early)
        gained[target] += share * own[source] * (sessions[early] == sessions[late])
    found = np.zeros_like(scores)
    found[conversations.slots] = gained
    return found
