"""Whether two notes contradict each other.

Two claims conflict when they say the same thing but for one difference, and that difference is a
denial, an order, or a value of which there can be only one. Any second difference (another
subject, place or condition) means that they are about different things. Where the words leave it
open, the answer is no: a missed conflict costs less than a sound note marked as wrong.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from threadnote.pure.links import lexicon
from threadnote.pure.links.claims import (
    MOST_EXTRA_WORDS,
    Claim,
    at_other_times,
    claim_in,
    clauses_of,
    narrows,
    own_terms,
    places_in,
)
from threadnote.pure.links.links import may_conflict, topic_words
from threadnote.pure.links.rival import ConflictKind
from threadnote.pure.links.subjects import are_on_one_subject, under_other_headings
from threadnote.pure.links.values import changed_value
from threadnote.pure.memory.note import Note
from threadnote.pure.search.english import STOP_WORDS, stem

_SHORT_NOTE, _LEAST_SHARED = 12, 0.35
_WORD = re.compile(r"[^\W\d_]{2,}")
_EXCEPTIONS = frozenset({"if", "when", "unless"})
_STANCES = frozenset(map(stem, ("use", "allow", "enable")))


class Contradiction(NamedTuple):
    """How two claims conflict.

    `overlap` is the share of the shorter claim's terms that the other has too.
    """

    kind: ConflictKind
    reason: str
    overlap: float


def contradiction(older: str, newer: str) -> Contradiction | None:
    """How two texts conflict, if they do. Their order changes only the wording of the reason.

    >>> contradiction("Tokens expire after 15 minutes", "Tokens expire after 5 minutes").reason
    '15 minutes became 5 minutes'
    >>> contradiction("Access tokens last 15 minutes", "Refresh tokens last 30 days")
    """
    return next((found for found, _ in _contradictions(older, newer)), None)


def _contradictions(older: str, newer: str) -> Iterator[tuple[Contradiction, tuple[str, str]]]:
    if not _on_one_topic(older, newer) or under_other_headings(older, newer):
        return
    ours, theirs = clauses_of(older), clauses_of(newer)
    for i, one in enumerate(ours):
        for j, other in enumerate(theirs):
            if one in theirs or other in ours or not _worth_reading(one, other):
                continue
            a, b = claim_in(one), claim_in(other)
            if (
                a
                and b
                and (found := _between(a, b))
                and _same_context(ours, i, theirs, j, a.keys & b.keys)
            ):
                yield found, (one, other)


def disagreement(older: Note, newer: Note) -> Contradiction | None:
    """How two notes conflict, if they do. Every write, review and scan asks this."""
    # Conflicts between a repository's own documents are not reported: they are fixed there.
    seeded = older.authority == newer.authority == "canonical_repo"
    if seeded or not (may_conflict(older) and may_conflict(newer)):
        return None
    found, clauses = next(_contradictions(older.text, newer.text), (None, ("", "")))
    if not found or not are_on_one_subject(older, newer, clauses):
        return None
    headings = [" ".join((note.title, note.topic or "", *note.tags)) for note in (older, newer)]
    return None if are_about_different_places(*headings) else found


def are_about_different_places(one: str, other: str) -> bool:
    """Whether one text names only, say, staging and the other only production."""
    ours, theirs = (places_in(frozenset(_WORD.findall(text.lower()))) for text in (one, other))
    return bool(ours and theirs and ours.isdisjoint(theirs))


def _on_one_topic(one: str, other: str) -> bool:
    """Whether two texts share enough words to be compared. A short text always passes.

    Long notes with little else in common can have similar sentences by chance.
    """
    ours, theirs = topic_words(one), topic_words(other)
    fewer = min(len(ours), len(theirs))
    return fewer <= _SHORT_NOTE or len(ours & theirs) >= _LEAST_SHARED * fewer


@lru_cache(maxsize=8192)
def _outline(clause: str) -> frozenset[str]:
    """Roughly the stems of a clause's words, without its reason."""
    said = clause.lower().partition(" because ")[0].partition(", so ")[0]
    return frozenset(word[:4] for word in set(_WORD.findall(said)) - STOP_WORDS)


def _worth_reading(one: str, other: str) -> bool:
    """Whether two clauses share enough words to be worth parsing.

    This runs on every write, so it is cheap and rejects nearly every pair.
    """
    ours, theirs = _outline(one), _outline(other)
    shared, (fewer, more) = len(ours & theirs), sorted((len(ours), len(theirs)))
    alike = fewer - shared <= min(shared + 1, MOST_EXTRA_WORDS + 1)
    return shared > 0 and alike and more - shared <= 3 * MOST_EXTRA_WORDS


def _same_context(
    ours: Sequence[str], i: int, theirs: Sequence[str], j: int, shared: frozenset[str]
) -> bool:
    """Whether clauses `ours[i]` and `theirs[j]` are about the same thing, given what precedes them.

    A later clause takes its subject from the start of its note, unless it names the subject fully.
    """
    if are_about_different_places(" ".join(ours[: i + 1]), " ".join(theirs[: j + 1])):
        return False
    pointing = any(
        len(clauses) > 1 and _points_elsewhere(clauses[place])
        for clauses, place in ((ours, i), (theirs, j))
    )
    if not pointing and not (i and j):
        # One word in common is too little to tell that two longer notes are about one thing.
        return len(shared) > 1 or min(len(ours), len(theirs)) == 1 or not (i or j)
    first, second = _outline(ours[0]), _outline(theirs[0])
    if not (i and j):
        return not (i or j) and min(len(ours), len(theirs)) == 1
    subject = {key[:4] for key in shared - lexicon.LIGHT}
    named = not pointing and (len(subject) > 2 or bool(subject & first and subject & second))
    return named or first <= second or second <= first


def _points_elsewhere(clause: str) -> bool:
    words = clause.lower().split()
    return words[0] in lexicon.POINTERS or "this" in words or "these" in words


def _between(a: Claim, b: Claim) -> Contradiction | None:
    shared = a.keys & b.keys
    if not shared - lexicon.LIGHT and not (a.rejected or b.rejected) and len(shared) < 2:
        return None
    if a.places != b.places and not _holds_everywhere(a, b):
        return None
    overlap = round(len(shared) / min(len(a.keys), len(b.keys)), 2)
    if a.denied != b.denied:
        if not _denies(*((a, b) if a.denied else (b, a))):
            return None
        if (a.words ^ b.words) & lexicon.NEGATIONS:
            return Contradiction("negation", "one denies what the other says", overlap)
        return Contradiction("opposite", "they say opposite things", overlap)
    if a.denied and not (a.words | b.words).isdisjoint(lexicon.NEGATIONS):
        return None
    if _reverses_order(a, b):
        return Contradiction("opposite", "they give opposite orders", overlap)
    if turned := _turns_down(b, a) or _turns_down(a, b):
        return Contradiction("value", f"one chooses {turned} and the other turns it down", overlap)
    if values := changed_value(a, b):
        return Contradiction("value", f"{values[0].text} became {values[1].text}", overlap)
    return None


def _holds_everywhere(a: Claim, b: Claim) -> bool:
    unplaced = b if a.places else a
    return not unplaced.places and not unplaced.words.isdisjoint({"always", "never", "everywhere"})


def _denies(denial: Claim, claim: Claim) -> bool:
    """Whether a negative claim contradicts a positive one.

    The positive claim must be equally specific, or more specific only in its predicate.
    """
    extra = own_terms(claim, denial)
    if own_terms(denial, claim) or len(extra) > MOST_EXTRA_WORDS or _swapped(denial, claim):
        return False
    if extra and (len(denial.keys) < 2 or (claim.words - denial.words) & _EXCEPTIONS):
        return False
    if any(term.in_subject or narrows(term, claim, denial) for term in extra):
        return False
    if at_other_times(denial, claim):
        return False
    verbs = (denial.keys - claim.keys) & lexicon.LIGHT
    # What is not required may still be done, and what is off may still be supported.
    if stem("require") in verbs:
        return not claim.words.isdisjoint({"must", "always"})
    if verbs and stem("support") in claim.keys - denial.keys:
        return False
    # "Does not store tokens" is no answer to "validates tokens".
    return not (extra and verbs - _STANCES)


def _swapped(a: Claim, b: Claim) -> bool:
    """Whether subject and object have changed places, in two active sentences."""
    first, second = a.terms[0].key, b.terms[0].key
    passive = not (a.words | b.words).isdisjoint({"is", "are", "be"})
    return first != second and first in b.keys and second in a.keys and not passive


def _sequence(claim: Claim) -> tuple[set[str], set[str]] | None:
    """What comes first and what comes second, in a claim with "before" or "after"."""
    cut = next((n for n, t in enumerate(claim.terms) if t.after in ("before", "after")), 0)
    head, tail = (
        {term.key for term in terms} - lexicon.LIGHT
        for terms in (claim.terms[:cut], claim.terms[cut:])
    )
    if not (head and tail):
        return None
    return (head, tail) if claim.terms[cut].after == "before" else (tail, head)


def _reverses_order(a: Claim, b: Claim) -> bool:
    ours, theirs = _sequence(a), _sequence(b)
    if not (ours and theirs) or own_terms(a, b) or own_terms(b, a):
        return False
    # A verb that both begin with belongs to neither side.
    first, second = ours[0] - theirs[0], ours[1] - theirs[1]
    return bool(first and second and first <= theirs[1] and second <= theirs[0])


def _turns_down(chooser: Claim, other: Claim) -> str | None:
    """Return the thing that `other` asserts and `chooser` rejects, if there is one."""
    own = own_terms(other, chooser)
    given_up = [term for term in own if term.key in chooser.rejected]
    rest = [term for term in own if term.key not in chooser.rejected]
    if not given_up or any(term.in_subject or term.in_condition for term in rest):
        return None
    return given_up[0].text if len(rest) <= (1 if chooser.keys & other.keys else 0) else None
