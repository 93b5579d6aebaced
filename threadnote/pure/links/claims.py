"""Read a note's clauses as claims, and find what one claim says that another does not.

Only standing facts and rules are claims. Questions, guesses, reports of past events and reasons
given after "because" are left out, since a later note cannot make them wrong.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from threadnote.pure.doubt.quantities import NUMBERS, UNITS
from threadnote.pure.links import lexicon
from threadnote.pure.search.english import stem

_CHARACTERS_READ = 2000
_MOST_CLAIMS = 12
_LONGEST_CLAUSE = 200


MOST_EXTRA_WORDS = 3

_LIGHT_SORTS = frozenset(map(stem, ("send", "old", "file", "long")))


class Term(NamedTuple):
    """A word that carries meaning. Equal `key`s mean the same thing.

    `after` is the preposition or copula that last came before it, and `joined` says that it
    directly follows the term before.
    """

    text: str
    key: str
    kind: Literal["word", "name", "number"]
    dimension: str = ""
    after: str = ""
    joined: bool = False
    in_subject: bool = False
    in_condition: bool = False


class Claim(NamedTuple):
    """What one clause asserts, in a form that can be compared.

    `rejected` holds the keys of x in "instead of x" and "from x to". `changed` is true if the
    clause announces a change, as "no longer" does.
    """

    text: str
    terms: tuple[Term, ...]
    keys: frozenset[str]
    words: frozenset[str]
    denied: bool
    rejected: frozenset[str]
    places: frozenset[str]
    changed: bool


_FENCED = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_QUOTED = re.compile(r"(?<!:)`[^`]*`")
_SINGLE_QUOTED = re.compile(r"(?<!\w)['‘“](\w[^'’”\"\n]{0,60})['’”](?!\w)")
_IN_QUOTES = re.compile(r'"[^"]+"')
# Headings, comments, a prompt's persona, and what a document says of itself.
_NO_CLAIM_LINE = re.compile(
    r"(?im)^[ \t]*+(?:#+ |// |you are an? |[-*>_ ]*+(?:(?:last |date )?(?:updated|modified|reviewed"
    r"|created|verified)|date|authors?|status|version|source|session|id|tags?)[*_]*+:"
    r"|(?:[-*] )?\*\*[\w ]{1,30}(?:\*\*:|:\*\*) *[\d:./ -]+$).*"
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])\s+|\n\s*\n"
    r"|\n(?=\s*(?:[-*]|#+|\d+\.)\s|\w+\s?[=:]|[A-Z])"
)
_CLAUSE_END = re.compile(r";\s|,? but (?!not\b|never\b)|\s[—–]\s|\s--?\s|, (?=use |we |it |they )")
_PREAMBLE = re.compile(
    r"^(?:[-*#>\s]+(?=\s)\s|\d+\.\s)?(?:(?:decision|update|note|correction|rule|lesson|warning|fact"
    r"|important|reminder|convention|gotcha|fyi|edit|policy)\s?[:,]|(?:it )?turns out(?: that)?"
    r"|we decided(?: to| that)?|(?:as of|since|starting|from) [\w .-]{1,20},|remember (?:to|that)"
    r"|make sure (?:to|that)|it(?: is|'s) (?:ok|okay|fine) to)?\s*",
    re.IGNORECASE,
)
_REASON = re.compile(
    r",? (?:because|since|so that|as it|otherwise|due to|to avoid|to prevent|as of)\b.*"
    r"|, (?:so|which|as)\b.*",
    re.IGNORECASE,
)
_ASIDE = re.compile(r" \((?:was|previously|formerly|up from|down from|see|not) [^)]*\)", re.I)
_NOT_A_CLAIM = re.compile(
    r"\?$|\b(?:might|maybe|perhaps|could|would|used to|previously|formerly|originally|sometimes"
    r"|yesterday|ago|consider|considering|todo|some|see)\b",
    re.IGNORECASE,
)
# Code, tables and markup, whose lines differ from each other without saying anything.
_NOT_PROSE = re.compile(r"[{}|\[\]<>]|\w\([^)]|::|:\w+:|[-=~^]{3}|(?:= =|\* -|/\*) |[;:]$")
_SPEAKER = re.compile(r"(?!Note|Decision|Update|Correction|Rule|Lesson|Preference)[A-Z][a-z]+: ")
_CHATTER = re.compile(r"[!?]|\b(?:I|[Yy]our?|[Mm]y|me|Thanks|Yeah|Yep|Wow)\b")
_MOST_NAMES = 5
_PAST = re.compile(
    r"\b(?:was|were|had|did|didn't|took|went|ran|grew|got|saw|met|made|came|said|found)\b"
    r"|^(?:(?:we|i) )?(?!need|seed|embed|speed|feed|shed)[a-z]+ed (?!.*\b(?:is|are|must|should)\b)"
    r"|(?<!is )(?<!are )(?<!be )\b(?:failed|succeeded|passed|crashed|finished|happened|lasted)"
    r"(?: (?:on|at|in|with|after|for)\b|\W*$)",
    re.IGNORECASE,
)
_ANNOUNCED = re.compile(
    rf"\b(?:{'|'.join(sorted(lexicon.CHANGES))}|no longer|replaces|stopped|dropped"
    r"|(?:dis|en)abled (?=the)|turned (?:on|off))\b",
    re.IGNORECASE,
)
_REJECTED = re.compile(
    r"(?:,? (?:instead of|rather than)|(?:,| and| but) (?:not|never)) (?P<x>[^,]+?)"
    r"(?=,| (?:for|in|on|to|when)\b|$)",
    re.IGNORECASE,
)
_PREFERRED_OVER = re.compile(r"(?<=\s)(?:over|to) (?P<x>.+?)(?= (?:for|in|when)\b|$)")
_FORMER = re.compile(
    r"\bfrom (?P<x>.+?)(?= to )|\breplace[ds] (?P<y>(?!by |with )\S+)(?: with)?"
    r"|^(?P<z>\S+) (?:was|is|has been) replaced (?:by|with)",
    re.IGNORECASE,
)
_PERIODS = ("minute", "day", "week", "month", "year")
_PHRASES = {
    "no longer": "not",
    "any more": "",
    "not only": "",
    "by default": "",
    "stopped using": "not use",
    "stop using": "not use",
    "has been removed": "is not supported",
    "speeds up": "faster",
    "slows down": "slower",
    "dropped support": "not support",
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "not exceed": "maximum",
    "no more than": "maximum",
    "at most": "maximum",
    "up to": "maximum",
    "at least": "minimum",
    "or later": "minimum",
    "or newer": "minimum",
    "or higher": "minimum",
    "times out": "timeout",
    "time out": "timeout",
    "turn on": "enable",
    "turned on": "enabled",
    "turn off": "disable",
    "turned off": "disabled",
    "switched off": "disabled",
    "switched on": "enabled",
    "by hand": "manually",
    "have to": "must",
    "has to": "must",
    "twice": "2 times",
    "hourly": "every 1 hour",
    "daily": "every 1 day",
    "weekly": "every 1 week",
    "monthly": "every 1 month",
    "quarterly": "every 3 months",
    "yearly": "every 1 year",
    "annually": "every 1 year",
    **{f"every {unit}": f"every 1 {unit}" for unit in ("hour", *_PERIODS)},
    "every night": "every 1 day",
    "an hour": "1 hour",
    **{f"{when} a {unit}": f"{when} 1 {unit}" for when in ("for", "after") for unit in _PERIODS},
    "docker hub": "Docker-Hub",
    "react native": "React-Native",
    "github actions": "GitHub-Actions",
    "gitlab ci": "GitLab-CI",
    "google cloud": "GCP",
    "local time": "local",
    "case-sensitive": "case sensitive",
    "case-insensitive": "case insensitive",
}
_PHRASE = re.compile(rf"(?:n't|\b(?:{'|'.join(_PHRASES)}))\b", re.IGNORECASE)
_SWITCHED_ON = re.compile(r"\b(is|are) on(?=\s*$| in\b| for\b)")
_TOKEN = re.compile(r"`[^`]+`|\"[^\"]+\"|[$€£#@~./-]{0,2}\w(?:[\w+#/@-]|[.:,'](?=[\w/]))*|[%:=,]")
_AMOUNT = re.compile(r"([$€£]?)(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)-?([a-z]*)")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)*)(?:\.x|\+)?")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?(am|pm)|(\d\d?):(\d\d)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_HYPHENATED = re.compile(r"[a-z]+(?:-[a-z]+)+")
_ORDER = frozenset({"before", "after"})
_SILENT = (
    lexicon.NEGATIONS
    | lexicon.COPULAS
    | lexicon.PREPOSITIONS
    | lexicon.CONDITIONS
    | lexicon.FILLERS
    | lexicon.CHANGES
    | _ORDER
    | {",", "%"}
)


@lru_cache(maxsize=4096)
def clauses_of(text: str) -> tuple[str, ...]:
    """The clauses of prose at the start of a text. A turn of a chat has none.

    >>> clauses_of("Use pnpm; npm is slow. Ask first.")
    ('Use pnpm', 'npm is slow.', 'Ask first.')
    """
    text = _FENCED.sub("\n\n", text[:_CHARACTERS_READ])
    if _SPEAKER.match(text) and _CHATTER.search(text):
        return ()
    if "\n" in text.strip():
        text = _NO_CLAIM_LINE.sub("", text)
    text = _SINGLE_QUOTED.sub(r'"\1"', text.strip())
    lines = (" ".join(each.split()) for each in _SENTENCE_END.split(text)[:_MOST_CLAIMS])
    lines = (line for line in lines if not _NOT_PROSE.search(_QUOTED.sub("", line)))
    return tuple(part for line in lines if line for part in _CLAUSE_END.split(line))[:_MOST_CLAIMS]


@lru_cache(maxsize=4096)
def claim_in(clause: str) -> Claim | None:
    """What a clause asserts, if anything.

    >>> claim = claim_in("We no longer keep logs for an hour, because disks are small.")
    >>> claim.denied, [term.key for term in claim.terms]
    (True, ['keep', 'log', 'duration:3600000'])
    """
    text = _REASON.sub("", _PREAMBLE.sub("", clause.replace("’", "'").replace("**", ""), 1))
    text = _ASIDE.sub("", text)
    changed = bool(_ANNOUNCED.search(text))
    # The tense and mood of quoted words are not the writer's.
    own = _IN_QUOTES.sub("x", text)
    if len(text) > _LONGEST_CLAUSE or _NOT_A_CLAIM.search(own):
        return None
    if not changed and _PAST.search(own):
        return None
    text = _PHRASE.sub(lambda found: _PHRASES[found[0].lower()], text.rstrip(".! "))
    text, rejected = _without_rejected(_SWITCHED_ON.sub(r"\1 enabled", text), changed)
    tokens = _TOKEN.findall(text)
    terms, denied = _read(tokens)
    if not terms or sum(term.kind != "word" for term in terms) > _MOST_NAMES:
        return None
    words = frozenset(token.lower() for token in tokens)
    keys = frozenset(term.key for term in terms)
    return Claim(clause, terms, keys, words, denied, rejected - keys, places_in(words), changed)


def places_in(words: frozenset[str]) -> frozenset[str]:
    return frozenset(lexicon.PLACES[word] for word in words & lexicon.PLACES.keys())


def _without_rejected(text: str, changed: bool) -> tuple[str, frozenset[str]]:
    rejected: set[str] = set()

    def take(found: re.Match[str]) -> str:
        named = next(group for group in found.groups() if group)
        rejected.update(term.key for term in _read(_TOKEN.findall(named))[0])
        return ""

    text = _REJECTED.sub(take, text)
    if changed:
        text = _FORMER.sub(take, text)
    if "prefer" in text.lower() and " over " in text:
        text = _PREFERRED_OVER.sub(take, text, 1)
    return text, frozenset(rejected)


def _read(tokens: list[str]) -> tuple[tuple[Term, ...], bool]:
    """The terms of a clause, and whether its negations and opposites leave it denied."""
    lowered = [token.lower() for token in tokens]
    verb = next((n for n, word in enumerate(lowered) if word in lexicon.COPULAS), -1)
    terms: list[Term] = []
    denied = joined = False
    # "To enable x, run y" gives an aim, not a rule.
    in_condition = lowered[:1] == ["to"]
    after = ""
    for place, term in _terms(tokens, lowered):
        word = lowered[place]
        if term is None:
            # "If it is not empty" names another case, and denies nothing.
            if word in lexicon.NEGATIONS and in_condition and "for" not in lowered:
                terms.append(Term(word, "not", "word", in_condition=True))
            elif word in lexicon.NEGATIONS:
                denied = not denied
            elif word in lexicon.CONDITIONS or word == ",":
                in_condition = word != ","
            elif word in lexicon.COPULAS and after == "for":
                in_condition = False
            if word in lexicon.PREPOSITIONS or word in lexicon.COPULAS or word in _ORDER:
                after = word
            joined = False
            continue
        in_subject = place < verb
        opposite = None if term.kind == "number" or in_condition else _opposite(term, after)
        # Ahead of the verb, "private" in "private keys are rotated" says which keys are meant.
        if opposite and not in_subject:
            term, denied = term._replace(key=opposite, kind="word"), not denied
        terms.append(Term(*term[:4], after, joined, in_subject, in_condition))
        joined = True
    return tuple(terms), denied


def _opposite(term: Term, after: str) -> str | None:
    if known := lexicon.OPPOSITES.get(term.key):
        return known
    word = term.text.lower()
    if word.startswith("non-"):
        return stem(word[4:])
    is_adjective = word.endswith(("ed", "ble")) and after in lexicon.COPULAS
    denies = word.startswith("un") or (word.endswith("ble") and word.startswith(("irr", "inv")))
    return stem(word[2:]) if is_adjective and denies else None


def _terms(tokens: list[str], lowered: list[str]) -> Iterator[tuple[int, Term | None]]:
    unit_at = -1
    for place, (token, word) in enumerate(zip(tokens, lowered, strict=True)):
        following = lowered[place + 1] if place + 1 < len(tokens) else ""
        if place == unit_at:
            continue
        if word in _SILENT:
            yield place, None
        elif number := _number(NUMBERS.get(word, word), following):
            dimension, amount, has_unit = number
            unit_at = place + has_unit
            text = f"{token} {tokens[place + 1]}".replace(" %", "%") if has_unit else token
            yield place, Term(text, f"{dimension}:{amount}", "number", dimension)
        else:
            yield place, _word(token, place == 0 or (lowered[place - 1] == ":" and len(tokens) > 3))


@lru_cache(maxsize=8192)
def _word(token: str, opens: bool) -> Term:
    bare = token.strip('`"').removesuffix("'s")
    word = "golang" if bare == "Go" and not opens else bare.lower()
    key = lexicon.PLACES.get(word) or lexicon.SYNONYMS.get(stem(word), stem(word))
    plain = bare.isalpha() and (bare.islower() or (opens and bare[1:].islower()))
    named = token[0] in '`"' or not (plain or _HYPHENATED.fullmatch(word))
    return Term(bare, key, "name" if named else "word")


def _number(word: str, following: str) -> tuple[str, str, bool] | None:
    """A number's dimension and amount, and whether the following word was its unit."""
    if not (word[0].isdigit() or (word[0] in "$€£v" and word[1:2].isdigit())):
        return None
    halves = following in ("am", "pm")
    if clock := _CLOCK.fullmatch(word + following if halves else word):
        hour = int(clock[4]) if clock[4] else int(clock[1]) % 12 + 12 * (clock[3] == "pm")
        return "clock", f"{hour}:{clock[2] or clock[5] or '00'}", halves
    if _DATE.fullmatch(word):
        return "date", word, False
    if amount := _AMOUNT.fullmatch(word):
        currency, digits, suffix = amount.groups()
        value = float(digits.replace(",", ""))
        if unit := UNITS.get(suffix or following):
            return currency or unit[0], f"{value * unit[1]:.15g}", not suffix
        if currency or suffix or "." not in digits:
            return currency or suffix or "count", f"{value:.15g}", False
    version = _VERSION.fullmatch(word)
    return ("count", version[1], False) if version else None


def neighbour(term: Term, claim: Claim, step: int) -> Term | None:
    """The term that stands `step` places after this one in the claim, if there is one."""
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
    """Whether a term qualifies a noun that both claims have, like "refresh" in "refresh tokens"."""
    following = neighbour(term, claim, 1)
    if not (following and following.joined and following.key in other.keys):
        return False
    if term.key in lexicon.LIGHT:
        return term.in_subject and term.key in _LIGHT_SORTS
    return following.kind != "number"


def at_other_times(a: Claim, b: Claim) -> bool:
    """Whether one claim says "before" where the other says "after"."""
    return {"before", "after"} <= a.words ^ b.words
