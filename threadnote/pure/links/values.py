"""Whether two claims give different values where there can be only one."""

import re
from collections.abc import Sequence

from threadnote.pure.links import lexicon
from threadnote.pure.links.claims import (
    MOST_EXTRA_WORDS,
    Claim,
    Term,
    at_other_times,
    narrows,
    neighbour,
    own_terms,
)
from threadnote.pure.search.english import stem

_IMPERATIVE = frozenset(map(stem, ("use", "prefer", "run", "set", "keep", "pin", "call")))
_MEANS = frozenset({"in", "on", "at", "to", "from", "with", "by", "via", "through", "under", "as"})
_AMBIGUOUS = frozenset(map(stem, ("test", "check", "install", "import", "export")))
_ADDING = _AMBIGUOUS - {"test"} | frozenset(map(stem, ("add", "remove", "ignore", "see")))
_FORMATS = (
    {"md", "rst", "txt", "adoc"},
    {"yml", "yaml", "toml", "json", "ini", "cfg"},
    {"js", "mjs", "cjs", "ts", "mts"},
)
_DIGITS = re.compile(r"\d+")
_HOLDING = frozenset(map(stem, ("store", "keep", "host", "deploy", "live", "run", "save")))
_CONTAINERS = frozenset({"bucket", "folder", "directory", "channel", "team", "table"})
_NAMED_BY_WORDS = frozenset(
    map(stem, ("name", "owner", "format", "level", "mode", "strategy", "theme", "prefix"))
)


def changed_value(a: Claim, b: Claim) -> tuple[Term, Term] | None:
    """Return the two conflicting values, if the claims differ in nothing else."""
    ours, theirs = own_terms(a, b), own_terms(b, a)
    changed = a.changed or b.changed
    if len(ours) == len(theirs) == 1 and _is_same_file(ours[0].key, theirs[0].key):
        return None if "also" in a.words ^ b.words else (ours[0], theirs[0])
    if "also" in a.words ^ b.words or (not changed and _is_additive(a) and _is_additive(b)):
        return None
    if at_other_times(a, b) or min(len(ours), len(theirs)) > MOST_EXTRA_WORDS:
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
        if len(extra) > MOST_EXTRA_WORDS + (2 if changed else 0):
            return None
        if any(_qualifies(term, claim, other, lone=not (ours and theirs)) for term in extra):
            return None
    return pairs[0]


def _is_same_file(one: str, other: str) -> bool:
    """Whether two names are the same file in different formats, like CHANGES.rst and CHANGES.md."""
    (name, _, ours), (other_name, _, theirs) = one.rpartition("."), other.rpartition(".")
    return bool(name) and name == other_name and any({ours, theirs} <= it for it in _FORMATS)


def _is_additive(claim: Claim) -> bool:
    words = {stem(word) for word in claim.words}
    verbs = words - {term.key for term in claim.terms if term.in_subject or term.in_condition}
    if claim.terms[0].key not in _ADDING and len(claim.terms) > 2:
        verbs.discard(claim.terms[0].key)
    verbs -= _AMBIGUOUS - {term.key for term in claim.terms[:1]}
    if verbs.isdisjoint(lexicon.ADDITIVE) or not claim.keys.isdisjoint(lexicon.EXCLUSIVE):
        return False
    # "Has 3 replicas" and "supports 100 users" are amounts; "supports Python 3" is one of many.
    return not any(_is_amount(term, claim) for term in claim.terms)


def _is_amount(term: Term, claim: Claim) -> bool:
    if term.kind != "number":
        return False
    following = neighbour(term, claim, 1)
    return term.dimension != "count" or bool(following and following.joined)


def _change_together(terms: Sequence[Term], claim: Claim) -> bool:
    if all(_is_amount(term, claim) for term in terms):
        return True
    places = [claim.terms.index(term) for term in terms]
    adjacent = places == [places[0], places[0] + 1] and terms[1].joined
    return adjacent and places[0] > 0 and terms[0].kind != "number"


def _is_part_of(term: Term, value: Term, claim: Claim) -> bool:
    """Whether a term is part of a value's multi-word name, as in "Google Cloud Run"."""
    distance = claim.terms.index(term) - claim.terms.index(value)
    later = term if distance > 0 else value
    return abs(distance) == 1 and later.joined and term.kind == value.kind == "name"


def _qualifies(term: Term, claim: Claim, other: Claim, *, lone: bool) -> bool:
    """Whether an extra term limits what its claim is about, and is not mere detail."""
    if term.in_condition or (term.key in ("maximum", "minimum") and term.key not in other.keys):
        return term.key != "maximum" or not lone
    if claim.changed and lone:
        return term.in_subject and narrows(term, claim, other)
    placed = term.after in ("in", "on", "of", "per", "from")
    return placed or term.in_subject or term == claim.terms[0] or narrows(term, claim, other)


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
    held = _names_a_container(x, a) and _names_a_container(y, b)
    return held or (any(named) and chosen) or (_is_setting(x, a) and _is_setting(y, b))


def _names_a_container(term: Term, claim: Claim) -> bool:
    """Whether a term names where something is kept, as in "the state lives in the infra bucket"."""
    following = neighbour(term, claim, 1)
    contains = following and following.joined and following.text in _CONTAINERS
    return bool(contains) and term.after == "in" and not claim.keys.isdisjoint(_HOLDING - {"run"})


def _is_needed(term: Term, claim: Claim) -> bool:
    """Whether a term directly follows "requires" or "needs".

    Such names do not conflict: a thing may need several tools, though only one version of each.
    """
    previous = neighbour(term, claim, -1)
    return bool(term.joined and previous and previous.key == stem("require"))


def _is_chosen(term: Term, claim: Claim) -> bool:
    """Whether a term is presented as the choice for some purpose.

    Examples are "use x for styling", "the queue backend is x" and "from the x branch".
    """
    previous, following = neighbour(term, claim, -1), neighbour(term, claim, 1)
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
        # In "deploy helm 2" no verb makes the number a value.
        has_verb = any(each.key in lexicon.LIGHT for each in claim.terms[:place])
        if previous.kind == "word" and not has_verb and term.text.isdigit():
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
    """Whether a claim assigns a unique role, as in "Dana is the release manager"."""
    definite = re.search(r"\bis (?:now )?(?:the|our) ", claim.text)
    return bool(definite) and any(term.key in lexicon.SETTINGS | lexicon.EXCLUSIVE for term in rest)


def _has_one_value(term: Term, claim: Claim) -> bool:
    """Whether a name fills a position in the claim that can hold only one value."""
    if term == claim.terms[0]:
        return term.text[0].isupper() or term.kind == "name" or term.key in lexicon.FAMILIES
    previous = claim.terms[claim.terms.index(term) - 1]
    if term.joined and previous.key == "use":
        return claim.changed or any(each.after in ("for", "as", "to") for each in claim.terms)
    if (term.joined or term.after == ":") and previous.key in lexicon.SETTINGS:
        return True
    if term.after == ":" and previous.kind == "word":
        return False
    following = neighbour(term, claim, 1)
    if following and following.joined and following.kind == "word":
        # "In Python files" says where; "in the Frankfurt region" says which.
        return (following.key in lexicon.SETTINGS or following.text in _CONTAINERS) and claim.terms[
            0
        ].key != "use"
    if claim.terms[0].key in _IMPERATIVE and term.after in ("in", "on"):
        return False
    direct = not term.joined or previous.key in lexicon.LIGHT - {"call", stem("require")}
    return direct and (
        term.after in _MEANS or term.after in lexicon.COPULAS or term.after == "over"
    )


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
