"""Merging the hits of rewritten queries into a recall, and letting a model drop irrelevant ones.

Whatever a model says, these hold: every hit was found and scored by the ranker; the hits of the
plain recall keep their scores and their order; and its first two, the anchors, stay first, unless
the model is sure that nothing answers the query.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from attrs import evolve, frozen

from threadnote.pure.ai.problems import BadReply
from threadnote.pure.ai.prompt import Prompt
from threadnote.pure.ai.rewrites import ids_hint, named_by, names_of, numbered, scrubbed
from threadnote.pure.outcome import Outcome, mapped
from threadnote.pure.search.hits import Confidence, Hit, Reason
from threadnote.pure.search.segment import opens_with

MOST_KEPT = 8
ANCHORS = 2

# A match with a rewrite is weaker evidence than one with the user's own words.
_SECOND_HAND = 0.7
_JUST_UNDER = 0.98
_EXCERPT_LENGTH = 120

FOUND_BY_REWRITE = Confidence(
    level="low", score=0.2, margin=0.0, reason="only the model's rewrite of the query matches"
)
NONE_RELEVANT = Confidence(
    level="no_answer", score=0.1, margin=0.0, reason="the model found no match to be relevant"
)


@frozen
class Kept:
    ids: tuple[str, ...]
    sure: bool


def merged(
    given: Sequence[Hit], deeper: Sequence[Hit], found: Mapping[str, Sequence[Hit]]
) -> list[Hit]:
    """Merge the `given` hits, the query's `deeper` hits and each rewrite's hits, by score."""
    ceiling = given[:ANCHORS][-1].score * _JUST_UNDER if given else 1.0
    second_hand = [
        _rescored(hit, min(hit.score * _SECOND_HAND, ceiling), rewrite)
        for rewrite, hits in found.items()
        for hit in hits
    ]
    known = {hit.id for hit in given}
    others: dict[str, Hit] = {}
    for hit in sorted([*deeper, *second_hand], key=lambda hit: -hit.score):
        if hit.id not in known:
            others.setdefault(hit.id, hit)
    rest = sorted([*given[ANCHORS:], *others.values()], key=lambda hit: -hit.score)
    return [*given[:ANCHORS], *rest]


def _rescored(hit: Hit, score: float, rewrite: str) -> Hit:
    reason = Reason("rewrite", round(score - hit.score, 4), f"found by searching for “{rewrite}”")
    return evolve(hit, score=round(score, 4), reasons=(*hit.reasons, reason))


def keeping_prompt(about: dict[str, Any], hits: Sequence[Hit]) -> Prompt[Kept]:
    candidates = numbered(map(_summary, hits))
    return Prompt(
        name="keep_relevant",
        instructions=(
            f"List at most {MOST_KEPT} of the candidate notes, those that directly help to answer "
            "the query. Sharing a word with it is not enough. Say whether you are sure. "
            'Reply as {"ids": [...], "sure": true or false}.'
        ),
        data={"candidates": candidates, **about},
        reply=Kept,
        hints=ids_hint(candidates, MOST_KEPT),
        most_tokens=96,
    )


def _summary(hit: Hit) -> dict[str, str]:
    """Summarise a hit for the model.

    Twenty-four summaries must fit a small context, so a title is omitted if the excerpt starts with
    it.
    """
    names = names_of(hit)
    if opens_with(hit.excerpt, hit.title):
        names.pop("title", None)
    return names | {"excerpt": scrubbed(hit.excerpt, _EXCERPT_LENGTH)}


def kept_ids(reply: Kept, hits: Sequence[Hit]) -> Outcome[tuple[str, ...] | None, BadReply]:
    """The ids of the relevant hits, or None where the model names none but is not sure."""
    return mapped(
        named_by(reply.ids, hits),
        lambda named: tuple(hit.id for hit in named) if named or reply.sure else None,
    )


def keep_chosen(hits: Sequence[Hit], given: Sequence[Hit], chosen: Collection[str]) -> list[Hit]:
    """Keep the anchors and the chosen hits, in ranked order. If none is chosen, keep nothing."""
    kept = {*chosen, *(hit.id for hit in given[:ANCHORS])} if chosen else set()
    return [hit for hit in hits if hit.id in kept][:MOST_KEPT]
