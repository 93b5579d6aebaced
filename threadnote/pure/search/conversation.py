"""Ranking signals for conversation turns: the neighbouring turns, the session and the speaker."""

from collections.abc import Sequence

import numpy as np

from threadnote.pure.search.bm25 import WordHits
from threadnote.pure.search.query import LONGEST_CHUNK, Query, words_of
from threadnote.pure.search.segment import ASKS, ENDS_ASKING, Floats, Ints
from threadnote.pure.search.terms import label
from threadnote.pure.search.tuning import Tuning
from threadnote.pure.search.view import Conversations, Corpus, View, slots_with

_Link = tuple[slice, slice, Floats]


def borrowed_words(
    turns: Conversations, words: Sequence[WordHits], slot_count: int, tuning: Tuning
) -> Floats:
    """Compute each turn's gain from borrowing each query word's best score among its neighbours.

    Taking the best, not the sum, rewards an exchange that covers the query over one that repeats
    a single word of it.
    """
    links = _links(turns, tuning)
    gained = np.zeros(len(turns.slots), np.float32)
    scores = np.zeros(slot_count, np.float32)
    for word in words:
        scores[word.slots] = word.scores
        own = scores.take(turns.slots)
        scores[word.slots] = 0
        best = own.copy()
        for source, target, shares in links:
            np.maximum(best[target], own[source] * shares, out=best[target])
        gained += best - own
    return gained


def borrowed_meaning(turns: Conversations, own: Floats, tuning: Tuning) -> Floats:
    """For each turn, a share of its neighbours' closeness in meaning."""
    gained = np.zeros_like(own)
    for source, target, shares in _links(turns, tuning):
        gained[target] += own[source] * shares**2
    return gained * tuning.neighbours_meaning


def with_session(turns: Conversations, own: Floats, tuning: Tuning) -> Floats:
    """Each turn's score, drawn towards its session's best. The best keeps its own."""
    starts = turns.starts
    best = np.maximum.reduceat(own, starts).repeat(np.diff(starts, append=len(own)))
    return ((own + tuning.session * best) / (1 + tuning.session)).astype(np.float32)


def shapes(turns: Conversations, tuning: Tuning) -> Floats:
    """Compute a factor per turn: higher if it opens a session, lower if it ends on a question.

    News comes first in a conversation, and a question is not an answer.
    """
    factors = np.where(turns.traits & ENDS_ASKING, 1 - tuning.only_asks, 1).astype(np.float32)
    starts = turns.starts
    factors[starts[np.diff(starts, append=len(factors)) > 1]] *= 1 + tuning.opens_session
    return factors


def named_speakers(corpus: Corpus, view: View, query: Query) -> dict[str, Ints]:
    """The visible turns of each speaker whom the query names, in the order named."""
    found = {}
    if len(view.conversations.slots):
        for word in query.words:
            name = word.text.removesuffix("'s")
            slots = slots_with(corpus, [label("speaker", name)])
            if len(slots := slots[view.visible[slots]]):
                found[name] = slots
    return found


def without_speakers(corpus: Corpus, view: View, query: Query) -> str:
    """Remove speakers' names from the query before it is embedded.

    A name that opens half of the notes would outweigh the query's subject.
    """
    names = named_speakers(corpus, view, query)
    kept = [
        chunk
        for chunk in query.text.split()
        if not chunk[0].isupper()
        or not any(
            word.text.removesuffix("'s") in names for word in words_of(chunk[:LONGEST_CHUNK])
        )
    ]
    return " ".join(kept) or query.text


def _links(turns: Conversations, tuning: Tuning) -> list[_Link]:
    links = []
    for step, share in tuning.neighbours:
        early, late = slice(None, -abs(step)), slice(abs(step), None)
        shares = (turns.sessions[early] == turns.sessions[late]).astype(np.float32)
        if step == 1:
            shares *= np.where(turns.traits[early] & ASKS, tuning.after_question, share)
        else:
            shares *= share
        links.append((early, late, shares) if step > 0 else (late, early, shares))
    return links
