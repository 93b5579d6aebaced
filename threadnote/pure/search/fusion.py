"""The first stage of ranking: every signal that can be worked out for all slots at once.

Word and meaning scores each have a scale of their own that does not depend on the other notes:
about 1 for a good match. So they are simply mixed, which holds in a store of one note, where
z-scores do not exist and ranks say nothing.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from attrs import frozen

from threadnote.pure.search import conversation
from threadnote.pure.search.bm25 import UNSEEN_NOTES, WordHits, WordMatch, match_words, rarity
from threadnote.pure.search.english import TIME_WORDS
from threadnote.pure.search.meaning import Meaning, similarities
from threadnote.pure.search.periods import Period, closeness
from threadnote.pure.search.query import Query, words_of
from threadnote.pure.search.segment import COUNT_BITS, MAX_COUNT, WRITTEN, Floats, Ints
from threadnote.pure.search.terms import label, word_term
from threadnote.pure.search.tuning import Tuning
from threadnote.pure.search.view import Corpus, View, slots_with

_GOOD_SIMILARITY = 0.68
_DATE_ALONE = 0.35


class Step(NamedTuple):
    """One signal, and every slot's score once it has been applied."""

    code: str
    detail: str
    totals: Floats


@frozen(eq=False)
class FirstStage:
    """The scores of the first stage, with the steps that led to them.

    `dated` is how well each slot fits the query's period, and `date_words` name that period. If
    only words gave scores, `scored` lists the slots that matched, once for each word they have.
    """

    words: tuple[WordHits, ...]
    steps: list[Step]
    similarities: Floats | None
    dated: Floats | None
    date_words: frozenset[int]
    scored: Ints | None


def fuse(
    corpus: Corpus,
    view: View,
    query: Query,
    meaning: Meaning | None,
    tuning: Tuning,
    files: Mapping[str, Sequence[str]] | None = None,
) -> FirstStage:
    """Score every slot, giving 0 to those not visible. For `files`, see `file_overlap`."""
    match = match_words(corpus, view, query.words, tuning)
    speakers = conversation.named_speakers(corpus, view, query)
    steps = [Step("bm25_lexical", "", match.scores)]
    similar = mix = dated = None
    if meaning is not None:
        similar = similarities(meaning, view.visible, match.scores)
        mix = _mix(view, query, similar, tuning)
        words = match.scores * (1 - mix)
        if query.asks and not query.keywords and tuning.convincing_words:
            words *= _word_discount(view, match.scores, similar, tuning)
        steps = [
            Step("bm25_lexical", "", words),
            Step("semantic", "", words + np.fmax(similar, 0) * mix / _GOOD_SIMILARITY),
        ]
    if len(view.conversations.slots):
        steps += _in_conversation(view, match, steps, mix, tuning)
    for name, slots in list(speakers.items())[:1]:
        totals = _raised(steps[-1].totals, slots, tuning.speaker)
        steps.append(Step("speaker", f"said by {name}", totals))
    date_words: frozenset[int] = frozenset()
    if query.period and tuning.date:
        dated = closeness(query.period, corpus.column(WRITTEN)) * view.visible
        date_words = _terms_of(query.period)
        share = sum(each.share for each in match.words if each.word.term in date_words)
        totals = _with_date(steps[-1].totals, dated, share, tuning)
        steps.append(Step("date", f"written near {query.period.text}", totals))
    if query.asks_when:
        totals = _raised(steps[-1].totals, slots_with(corpus, _time_terms()), tuning.tells_when)
        steps.append(Step("tells_when", "says when something happened", totals))
    if files or query.files:
        shared = file_overlap(corpus, view, files or {}, query.files)
        if shared.any():
            totals = steps[-1].totals * (1 + tuning.files * shared)
            steps.append(Step("files", "is about the files at hand", totals))
    return FirstStage(
        match.words, steps, similar, dated, date_words, match.slots if len(steps) == 1 else None
    )


def _mix(view: View, query: Query, similar: Floats, tuning: Tuning) -> Floats:
    """The share of each slot's score that comes from meaning. It is 0 without a vector."""
    share = tuning.meaning if query.asks else tuning.meaning_of_reports
    share = tuning.meaning_of_fragments if query.keywords else share
    mix = np.full(len(similar), share, np.float32)
    mix[view.conversations.slots] = tuning.meaning_of_fragments
    mix[np.isnan(similar)] = 0
    return mix


def _word_discount(view: View, scores: Floats, similar: Floats, tuning: Tuning) -> Floats:
    """A factor for each slot that discounts weak word matches, which may be accidental.

    Conversation turns and notes without a vector are not discounted, since their words are the main
    evidence.
    """
    factors: Floats = np.minimum(scores / np.float32(tuning.convincing_words), 1)
    factors[view.conversations.slots] = 1
    factors[np.isnan(similar)] = 1
    return factors


def _in_conversation(
    view: View, match: WordMatch, steps: list[Step], mix: Floats | None, tuning: Tuning
) -> list[Step]:
    turns = view.conversations
    own = steps[-1].totals[turns.slots]
    gained = conversation.borrowed_words(turns, match.words, len(view.visible), tuning)
    if mix is not None:
        gained *= 1 - mix[turns.slots]
        gained += conversation.borrowed_meaning(turns, own - steps[0].totals[turns.slots], tuning)
    in_context = steps[-1].totals.copy()
    in_context[turns.slots] = conversation.with_session(turns, own + gained, tuning)
    shaped = in_context.copy()
    shaped[turns.slots] *= conversation.shapes(turns, tuning)
    return [
        Step("conversation", "the turns around it match", in_context),
        Step("turn", "opening a conversation counts for it, ending on a question against", shaped),
    ]


def _with_date(totals: Floats, dated: Floats, share: float, tuning: Tuning) -> Floats:
    """Raise the notes of the period, even if they share no word, as in "what happened today?"."""
    alone = _DATE_ALONE * max(float(totals.max(initial=0)), share)
    return totals + dated * (tuning.date * totals + alone)


def _raised(totals: Floats, slots: Ints, gain: float) -> Floats:
    raised = totals.copy()
    raised[slots] = totals[slots] * (1 + gain)
    return raised


def _terms_of(period: Period) -> frozenset[int]:
    return frozenset(word.term for chunk in period.text.split() for word in words_of(chunk))


@cache
def _time_terms() -> list[int]:
    return [word_term(word) for word in TIME_WORDS]


def file_overlap(
    corpus: Corpus, view: View, files: Mapping[str, Sequence[str]], names: Sequence[str]
) -> Floats:
    """Score how much each slot's note is about the files being worked on, from 0 to 1.

    The score is a cosine over paths, in which rare paths weigh more. `files` maps each path to the
    ids of the notes anchored in it. `names` are file names without their folders.
    """
    labels = [*(label("file", it) for it in files), *(label("file name", it) for it in names)]
    anchored = [*files.values(), *[()] * len(names)]
    notes = view.count + UNSEEN_NOTES
    shared, whole = np.zeros(len(view.visible), np.float32), 0.0
    for postings, ids in zip(corpus.postings(labels), anchored, strict=True):
        slots = (postings >> COUNT_BITS).astype(np.int64)
        # A posting's count is how many files its note has.
        shares = 1 / np.sqrt((postings & MAX_COUNT).astype(np.float32))
        if ids:
            tied = np.setdiff1d(slots_with(corpus, [label("id", each) for each in ids]), slots)
            slots, shares = np.append(slots, tied), np.append(shares, np.ones(len(tied)))
        if having := int(view.visible[slots].sum()):
            weight = rarity(having, notes) / rarity(1, notes)
            shared[slots] += weight * shares
            whole += weight
    found: Floats = np.minimum(shared / max(whole, 1) ** 0.5, 1)
    return found
