"""What one claim says that another does not."""

from threadnote.pure.links import lexicon
from threadnote.pure.links.claims import Claim, Term

MOST_EXTRA_WORDS = 3

_LIGHT_SORTS = frozenset(map(lexicon.stem, ("send", "old", "file", "long")))


def neighbour(term: Term, claim: Claim, step: int) -> Term | None:
    place = claim.terms.index(term) + step
    return claim.terms[place] if 0 <= place < len(claim.terms) else None


def own_terms(claim: Claim, other: Claim) -> list[Term]:
    """The terms that only this claim has, less those that any rewording might add."""
    return [
        term
        for term in claim.terms
        if term.key not in other.keys
        and (term.key not in lexicon.LIGHT or narrows(term, claim, other))
    ]


def narrows(term: Term, claim: Claim, other: Claim) -> bool:
    """Whether a term picks out one sort of a shared thing, as "refresh" does of "tokens"."""
    following = neighbour(term, claim, 1)
    if not (following and following.joined and following.key in other.keys):
        return False
    if term.key in lexicon.LIGHT:
        return term.in_subject and term.key in _LIGHT_SORTS
    return following.kind != "number"


def at_other_times(a: Claim, b: Claim) -> bool:
    return {"before", "after"} <= a.words ^ b.words
