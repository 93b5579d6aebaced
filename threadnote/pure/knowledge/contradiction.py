"""Whether two notes contradict each other.

Two claims conflict when they say the same thing but for one difference, and that difference is a
denial, an order, or a value of which there can be only one. Any second difference (another
subject, place or condition) means that they are about different things. Where the words leave it
open, the answer is no: a missed conflict costs less than a sound note marked as wrong.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from threadnote.pure.knowledge import lexicon
from threadnote.pure.knowledge.claims import Claim, Term, claim_in, clauses_of, places_in
from threadnote.pure.knowledge.links import topic_words
from threadnote.pure.knowledge.rival import ConflictKind
from threadnote.pure.search.english import STOP_WORDS

_MOST_EXTRA_WORDS = 3
_SHORT_NOTE, _LEAST_SHARED = 12, 0.35
_WORD = re.compile(r"[^\W\d_]{2,}")
_IMPERATIVE = frozenset(map(lexicon.stem, ("use", "prefer", "run", "set", "keep", "pin", "call")))
_MEANS = frozenset({"in", "on", "at", "to", "from", "with", "by", "via", "through", "under", "as"})


class Contradiction(NamedTuple):
    """`overlap` is the share of the shorter claim's terms that the other has too."""

    kind: ConflictKind
    reason: str
    overlap: float


def contradiction(older: str, newer: str) -> Contradiction | None:
    """How two texts conflict, if they do. Their order changes only the wording of the reason.

    >>> contradiction("Tokens expire after 15 minutes", "Tokens expire after 5 minutes").reason
    '15 minutes became 5 minutes'
    >>> contradiction("Access tokens last 15 minutes", "Refresh tokens last 30 days")
    """
    if not _on_one_topic(older, newer):
        return None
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
                return found
    return None


def are_about_different_places(one: str, other: str) -> bool:
    """Whether one text names only, say, staging and the other only production."""
    ours, theirs = (places_in(frozenset(_WORD.findall(text.lower()))) for text in (one, other))
    return bool(ours and theirs and ours.isdisjoint(theirs))


def _on_one_topic(one: str, other: str) -> bool:
    """Two long notes that have little else in common share a sentence's shape by chance."""
    ours, theirs = topic_words(one), topic_words(other)
    fewer = min(len(ours), len(theirs))
    return fewer <= _SHORT_NOTE or len(ours & theirs) >= _LEAST_SHARED * fewer


@lru_cache(maxsize=8192)
def _outline(clause: str) -> frozenset[str]:
    """Roughly the stems of a clause's words, without its reason."""
    said = clause.lower().partition(" because ")[0].partition(", so ")[0]
    return frozenset(word[:4] for word in set(_WORD.findall(said)) - STOP_WORDS)


def _worth_reading(one: str, other: str) -> bool:
    """A cheap test that nearly every pair fails, since this runs on every write."""
    ours, theirs = _outline(one), _outline(other)
    shared, (fewer, more) = len(ours & theirs), sorted((len(ours), len(theirs)))
    alike = fewer - shared <= min(shared + 1, _MOST_EXTRA_WORDS + 1)
    return shared > 0 and alike and more - shared <= 3 * _MOST_EXTRA_WORDS


def _same_context(
    ours: Sequence[str], i: int, theirs: Sequence[str], j: int, shared: frozenset[str]
) -> bool:
    """A later sentence is about whatever its note began with, unless it names its subject fully."""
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
    if values := _changed_value(a, b):
        return Contradiction("value", f"{values[0].text} became {values[1].text}", overlap)
    return None


def _holds_everywhere(a: Claim, b: Claim) -> bool:
    unplaced = b if a.places else a
    return not unplaced.places and not unplaced.words.isdisjoint({"always", "never", "everywhere"})


def _own(claim: Claim, other: Claim) -> list[Term]:
    """The terms that only this claim has, less those that any rewording might add."""
    return [
        term
        for term in claim.terms
        if term.key not in other.keys
        and (term.key not in lexicon.LIGHT or _narrows(term, claim, other))
    ]


def _narrows(term: Term, claim: Claim, other: Claim) -> bool:
    """Whether a term picks out one sort of a shared thing, as "refresh" does of "tokens"."""
    following = _neighbour(term, claim, 1)
    if not (following and following.joined and following.key in other.keys):
        return False
    if term.key in lexicon.LIGHT:
        return term.in_subject and term.key in _LIGHT_SORTS
    return following.kind != "number"


_LIGHT_SORTS = frozenset(map(lexicon.stem, ("send", "start", "old", "file", "long")))


def _denies(denial: Claim, claim: Claim) -> bool:
    """A denial covers a claim that is as narrow as itself, or narrower in its predicate."""
    extra = _own(claim, denial)
    if _own(denial, claim) or len(extra) > _MOST_EXTRA_WORDS or _swapped(denial, claim):
        return False
    if extra and (len(denial.keys) < 2 or (claim.words - denial.words) & _EXCEPTIONS):
        return False
    if any(term.in_subject or _narrows(term, claim, denial) for term in extra):
        return False
    if _at_other_times(denial, claim):
        return False
    verbs = (denial.keys - claim.keys) & lexicon.LIGHT
    # What is not required may still be done, and what is off may still be supported.
    if lexicon.stem("require") in verbs:
        return not claim.words.isdisjoint({"must", "always"})
    if verbs and lexicon.stem("support") in claim.keys - denial.keys:
        return False
    # "Does not store tokens" is no answer to "validates tokens".
    return not (extra and verbs - _STANCES)


_EXCEPTIONS = frozenset({"if", "when", "unless"})
_STANCES = frozenset(map(lexicon.stem, ("use", "allow", "enable")))


def _at_other_times(a: Claim, b: Claim) -> bool:
    return {"before", "after"} <= a.words ^ b.words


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
    if not (ours and theirs) or _own(a, b) or _own(b, a):
        return False
    # A verb that both begin with belongs to neither side.
    first, second = ours[0] - theirs[0], ours[1] - theirs[1]
    return bool(first and second and first <= theirs[1] and second <= theirs[0])


def _turns_down(chooser: Claim, other: Claim) -> str | None:
    """The thing that `other` stands for and `chooser` has given up."""
    own = _own(other, chooser)
    given_up = [term for term in own if term.key in chooser.rejected]
    rest = [term for term in own if term.key not in chooser.rejected]
    if not given_up or any(term.in_subject or term.in_condition for term in rest):
        return None
    return given_up[0].text if len(rest) <= (1 if chooser.keys & other.keys else 0) else None


def _changed_value(a: Claim, b: Claim) -> tuple[Term, Term] | None:
    ours, theirs = _own(a, b), _own(b, a)
    changed = a.changed or b.changed
    if "also" in a.words ^ b.words or (not changed and _is_additive(a) and _is_additive(b)):
        return None
    if _at_other_times(a, b):
        return None
    pairs: list[tuple[Term, Term]] = []
    for x in list(ours):
        if y := next((y for y in theirs if _are_rivals(x, a, y, b)), None):
            pairs.append((x, y))
            ours.remove(x)
            theirs.remove(y)
    # Two amounts may change together, as may a tool and its version. Otherwise one of the two
    # says what the other is about.
    if not pairs or (len(pairs) > 1 and not _change_together([x for x, _ in pairs], a)):
        return None
    ours = [term for term in ours if not _is_part_of(term, pairs[0][0], a)]
    theirs = [term for term in theirs if not _is_part_of(term, pairs[0][1], b)]
    if ours and theirs and not (changed and len(ours) == len(theirs) == 1):
        return None
    for extra, claim, other in ((ours, a, b), (theirs, b, a)):
        if len(extra) > _MOST_EXTRA_WORDS + 2 * changed:
            return None
        if any(_qualifies(term, claim, other, lone=not (ours and theirs)) for term in extra):
            return None
    return pairs[0]


def _is_additive(claim: Claim) -> bool:
    words = {lexicon.stem(word) for word in claim.words}
    verbs = words - {term.key for term in claim.terms if term.in_subject}
    if claim.terms[0].key not in _ADDING and len(claim.terms) > 2:
        verbs.discard(claim.terms[0].key)
    verbs -= _AMBIGUOUS - {term.key for term in claim.terms[:1]}
    if verbs.isdisjoint(lexicon.ADDITIVE) or not claim.keys.isdisjoint(lexicon.EXCLUSIVE):
        return False
    # "Has 3 replicas" and "supports 100 users" are amounts; "supports Python 3" is one of many.
    return not any(_is_amount(term, claim) for term in claim.terms)


_AMBIGUOUS = frozenset(map(lexicon.stem, ("test", "check", "install", "import", "export")))
_ADDING = _AMBIGUOUS - {"test"} | frozenset(map(lexicon.stem, ("add", "remove", "ignore", "see")))


def _is_amount(term: Term, claim: Claim) -> bool:
    if term.kind != "number":
        return False
    following = _neighbour(term, claim, 1)
    return term.dimension != "count" or bool(following and following.joined)


def _change_together(terms: Sequence[Term], claim: Claim) -> bool:
    if all(_is_amount(term, claim) for term in terms):
        return True
    places = [claim.terms.index(term) for term in terms]
    adjacent = places == [places[0], places[0] + 1] and terms[1].joined
    return adjacent and places[0] > 0 and terms[0].kind != "number"


def _is_part_of(term: Term, value: Term, claim: Claim) -> bool:
    """Whether a term goes on a value's name, as in "Google Cloud Run"."""
    distance = claim.terms.index(term) - claim.terms.index(value)
    later = term if distance > 0 else value
    return abs(distance) == 1 and later.joined and term.kind == value.kind == "name"


def _qualifies(term: Term, claim: Claim, other: Claim, *, lone: bool) -> bool:
    """Whether an extra term limits what its claim is about, and is not mere detail."""
    if term.in_condition or (term.key in ("maximum", "minimum") and term.key not in other.keys):
        return term.key != "maximum" or not lone
    if claim.changed and lone:
        return term.in_subject and _narrows(term, claim, other)
    placed = term.after in ("in", "on", "of", "per")
    return placed or term.in_subject or term == claim.terms[0] or _narrows(term, claim, other)


def _are_rivals(x: Term, a: Claim, y: Term, b: Claim) -> bool:
    if (x.kind == "number") != (y.kind == "number"):
        return False
    if not (_is_value(x, a) and _is_value(y, b)):
        return False
    if x.kind == "number":
        one, other = sorted((x.key, y.key), key=len)
        return x.dimension == y.dimension and not other.startswith(f"{one}.")
    return _are_rival_names(x, a, y, b)


def _are_rival_names(x: Term, a: Claim, y: Term, b: Claim) -> bool:
    ours, theirs = lexicon.FAMILIES.get(x.key, set()), lexicon.FAMILIES.get(y.key, set())
    if _is_needed(x, a) and _is_needed(y, b):
        return False
    numbered = _DIGITS.sub("#", x.key) == _DIGITS.sub("#", y.key)
    if ours & theirs or (numbered and x == a.terms[-1] and y == b.terms[-1]):
        return True
    chosen = _is_chosen(x, a) and _is_chosen(y, b)
    if ours and theirs:
        # Tools of different sorts are rivals only for one job, such as holding the same data.
        same_job = a.keys - {x.key} == b.keys - {y.key}
        return chosen or (same_job and not a.keys.isdisjoint(_HOLDING))
    single = _has_one_value(x, a) and _has_one_value(y, b)
    if x.key in y.key or y.key in x.key:
        return x.kind == y.kind == "name" and single
    named = (x.kind == "name" or bool(ours), y.kind == "name" or bool(theirs))
    if all(named) or (x.in_subject == y.in_subject and x == a.terms[0] and y == b.terms[0]):
        return single
    return (any(named) and chosen) or (_is_setting(x, a) and _is_setting(y, b))


_DIGITS = re.compile(r"\d+")
_HOLDING = frozenset(map(lexicon.stem, ("store", "keep", "host", "deploy", "live", "run", "save")))


def _neighbour(term: Term, claim: Claim, step: int) -> Term | None:
    place = claim.terms.index(term) + step
    return claim.terms[place] if 0 <= place < len(claim.terms) else None


def _is_needed(term: Term, claim: Claim) -> bool:
    """A thing may need several tools, though only one version of each."""
    previous = _neighbour(term, claim, -1)
    return bool(term.joined and previous and previous.key == lexicon.stem("require"))


def _is_chosen(term: Term, claim: Claim) -> bool:
    """As in "use x for styling", "the queue backend is x" and "from the x branch"."""
    previous, following = _neighbour(term, claim, -1), _neighbour(term, claim, 1)
    if following and following.joined:
        return following.key in lexicon.SETTINGS
    if previous is None or term.text.endswith(("ed", "ing", "ble")):
        return False
    if previous.key == "use":
        return bool(following and following.after in ("for", "as"))
    return previous.in_subject and previous.key in lexicon.SETTINGS and term.after in ("is", ":")


def _is_value(term: Term, claim: Claim) -> bool:
    """Whether a term is something said of the subject, and not a part of naming it."""
    place = claim.terms.index(term)
    if term.in_condition:
        return term.after == "for" and term.dimension == "duration"
    previous = claim.terms[place - 1] if term.joined else None
    counts = term.dimension == "count"
    if counts and previous and previous.key in lexicon.LABELS and not _is_amount(term, claim):
        return False
    if counts and previous and not (term.after or claim.changed or _is_amount(term, claim)):
        numbered = previous.key in lexicon.LIGHT or previous.key in lexicon.FAMILIES
        if previous.kind == "word" and not numbered and term.text.isdigit():
            return False
    opens = place == 0 or (
        place == 1 and counts and term.joined and claim.terms[0].key not in _IMPERATIVE
    )
    if opens and term.text.lower().endswith("times"):
        return True
    if place == 0 and (term.after or claim.changed):
        return claim.changed
    if not (term.in_subject or opens):
        return not (counts and previous and previous.key in lexicon.LABELS and place < 3)
    # "Priya owns billing" and "Java 17 is required" put their value first.
    rest = claim.terms[place + 1 :]
    heads = bool(rest) and not rest[0].in_subject and place <= 1
    return heads and (rest[0].key in lexicon.EXCLUSIVE or _is_role(rest, claim))


def _is_role(rest: Sequence[Term], claim: Claim) -> bool:
    """As in "Dana is the release manager"."""
    definite = re.search(r"\bis (?:now )?(?:the|our) ", claim.text)
    return bool(definite) and any(term.key in lexicon.SETTINGS | lexicon.EXCLUSIVE for term in rest)


def _has_one_value(term: Term, claim: Claim) -> bool:
    """Whether the place of a name is one that only one name can fill."""
    if term == claim.terms[0]:
        return term.text[0].isupper() or term.kind == "name" or term.key in lexicon.FAMILIES
    previous = claim.terms[claim.terms.index(term) - 1]
    if term.joined and previous.key == "use":
        return claim.changed or any(each.after in ("for", "as", "to") for each in claim.terms)
    if (term.joined or term.after == ":") and previous.key in lexicon.SETTINGS:
        return True
    if term.after == ":" and previous.kind == "word":
        return False
    following = _neighbour(term, claim, 1)
    if following and following.joined and following.kind == "word":
        # "In Python files" says where; "in the Frankfurt region" says which.
        return following.key in lexicon.SETTINGS | _CONTAINERS and claim.terms[0].key != "use"
    if claim.terms[0].key in _IMPERATIVE and term.after in ("in", "on"):
        return False
    direct = not term.joined or previous.key in lexicon.LIGHT - {"call", lexicon.stem("require")}
    return direct and (
        term.after in _MEANS or term.after in lexicon.COPULAS or term.after == "over"
    )


_CONTAINERS = frozenset(map(lexicon.stem, ("bucket", "folder", "directory", "channel", "team")))


def _is_setting(term: Term, claim: Claim) -> bool:
    """Whether an ordinary word is the value of a setting, as in "the theme is dark"."""
    if term != claim.terms[-1] or len(claim.terms) < 2:
        return False
    previous = claim.terms[-2]
    if term.joined:
        return previous.text in ("called", "named", "prefer", "prefers")
    assigned = term.after in (":", "=") or (term.after == "to" and "set" in claim.words)
    described = term.text.endswith(("ed", "ing", "ble")) or re.search(r"\bis an? ", claim.text)
    subject = [each.key for each in claim.terms if each.in_subject]
    is_named = bool(subject) and (subject[-1] in _NAMED_BY_WORDS or "default" in subject)
    return (assigned and previous.kind == "name") or (is_named and not described)


_NAMED_BY_WORDS = frozenset(
    map(lexicon.stem, ("name", "owner", "format", "level", "mode", "strategy", "theme", "prefix"))
)
