"""Reading the values, versions and closed lists that a sentence states."""

import re
from collections.abc import Iterator, Sequence

from threadnote.pure.doubt.claims.kinds import (
    OWN_VERSION,
    Claim,
    Counts,
    DependsOn,
    HasValue,
    Lists,
)
from threadnote.pure.doubt.claims.names import is_file_name, is_identifier
from threadnote.pure.doubt.claims.sentences import Token
from threadnote.pure.doubt.quantities import NUMBERS, UNITS, Quantity, quantity_in
from threadnote.pure.search.english import STOP_WORDS

# A number after one of these words is a label, as in "step 3", or one end of a range.
_LABELS = """
    step phase stage part section chapter level tier rule option item issue pr line lines figure
    table example case round layer priority from through between # §
"""
_NOT_BEFORE_A_VALUE = frozenset(_LABELS.split())
_REQUIRING = frozenset({"must", "should", "ensure", "if", "when", "unless", "set", "pass", "try"})
_SWITCHES = {"true": True, "on": True, "enabled": True, "false": False, "off": False}
_SWITCHES["disabled"] = False
_LINKING = frozenset({"is", "are", "to", "default", "defaults", ":", "=", "(", "currently"})
_BEFORE_A_VERSION = frozenset({"version", "is", "on", "at", "(", ":", ">=", "≥", "^", "says"})
# "Prefer Python 3.10+ syntax" does not say which Python the project needs.
_OF_A_VERSION = frozenset(
    {"api", "apis", "syntax", "feature", "features", "style", "only", "users", "type"}
)
_SINCE_A_VERSION = frozenset({"since", "introduced", "added", "available", "deprecated", "until"})
_OF_THE_PROJECT = frozenset({"", "current", "latest"})
_CLOSING = frozenset({"only", "exactly"})
_ROUGHLY = _NOT_BEFORE_A_VALUE | {"about", "around", "over", "under", "than", "least", "most", "to"}
_JOINING = frozenset({",", "and", "or"})
_MOST_SEARCHED = 4
# Synonyms: a setting's name may use one of these words where the sentence uses another.
SAME_MEANING = {
    **dict.fromkeys(("ttl", "expiry", "expiration", "lifetime"), "expire"),
    **dict.fromkeys(("attempts", "tries"), "retry"),
}

_NAME = re.compile(r"(?>(?:--)?)[A-Za-z_][\w.-]*+(?>(?:\(\))?)")
_VERSION = re.compile(r"v?+(\d++(?>(?:\.\d++)*))(?>(?:\.x)?)(\+?+)")
_PACKAGE = re.compile(r"[A-Za-z@][\w./@-]*+")
_BOUND_OR_PAST = re.compile(
    r"was|were|(?:is|are|stays) (?:always )?"
    r"(?:at least|at most|over|under|above|below|up to|\w++ than|a multiple of|a power of|[<>]=?)"
)
_OR_BEYOND = re.compile(r"\bor (?:more|less|fewer|higher|lower|greater|above|below|longer)\b")
_ASSIGNED = re.compile(r"([A-Za-z_][\w.]*+) ?+[=:] ?+(\S.*+)")


def value_claims(tokens: Sequence[Token], following: Sequence[Token]) -> Iterator[Claim]:
    """Yield the claims about values in a sentence. `following` is the next sentence."""
    assigned = (_ASSIGNED.fullmatch(it.text) for it in following if it.kind == "code")
    named_later = [it[1] for it in assigned if it]
    yield from _versions(tokens)
    yield from _closed_list(tokens)
    yield from _counts(tokens)
    for clause in _clauses(tokens):
        subjects = [(at, name) for at, it in enumerate(clause) if (name := _subject(it))]
        words = tuple(it.word for it in clause if it.text.isalpha() and it.word not in STOP_WORDS)
        says_default = any(it.word.startswith("default") for it in clause)
        for at, token in enumerate(clause):
            is_required = any(it.word in _REQUIRING for it in clause[max(at - 4, 0) : at])
            if token.stance != "asserted" or is_required or _is_bound_or_past(clause, at):
                continue
            if claim := _assignment(token, says_default):
                yield claim
            elif stated := _stated_at(clause, at, says_default):
                value, end = stated
                nearest = sorted(subjects, key=lambda it: abs(it[0] - at) + 3 * (it[0] > at))
                names = tuple(name for place, name in nearest if place != at)[:2]
                is_amount = isinstance(value, Quantity)
                if says_default and isinstance(value, str):
                    # In "by default the header is `x`", the setting may be named only later.
                    names = names or tuple(it for it in named_later if it != value)[:1]
                if names or (is_amount and len(words) > 1):
                    is_linked = at > 1 and clause[at - 1].word in _LINKING
                    yield HasValue(
                        written=" ".join(it.text for it in clause[at:end]),
                        span=(token.start, clause[end - 1].end),
                        value=value,
                        subjects=names,
                        words=words if is_amount else (),
                        searched=_searched(clause, at) if is_amount else (),
                        firm=is_linked and bool(_subject(clause[at - 2])),
                    )


def _is_bound_or_past(clause: Sequence[Token], at: int) -> bool:
    """Whether a token is a bound on a setting ("`DEPTH` is at least 8") or its former value.

    "Passwords have at least 8 characters" does give a value: that of the minimum-length setting.
    """
    start = next((it for it in range(at - 1, max(at - 6, -1), -1) if _subject(clause[it])), None)
    if start is None:
        return False
    before = " ".join(it.word for it in clause[start + 1 : at])
    after = " ".join(it.word for it in clause[at + 1 : at + 4])
    is_open_ended = before in ("is", "are") and _OR_BEYOND.search(after)
    return bool(is_open_ended or _BOUND_OR_PAST.fullmatch(before))


def _clauses(tokens: Sequence[Token]) -> Iterator[Sequence[Token]]:
    start = 0
    for at, token in enumerate(tokens):
        if token.word in (";", "while", "whereas"):
            yield tokens[start:at]
            start = at + 1
    yield tokens[start:]


def _subject(token: Token) -> str:
    """Return the name of the setting that a token spells, or "" if it is not one."""
    is_marked = token.kind == "code" or is_identifier(token.text)
    if not is_marked or not _NAME.fullmatch(token.text) or is_file_name(token.text):
        return ""
    name = token.text.removesuffix("()").rpartition(".")[2].lstrip("-")
    return name if len(name) > 2 and name.lower() not in _SWITCHES else ""


def _assignment(token: Token, says_default: bool) -> HasValue | None:
    """Read an assignment in backticks as a claim about a value.

    `LIMIT = 3` states a value, whereas `retry=True` usually only shows how to pass one.
    """
    found = _ASSIGNED.fullmatch(token.text) if token.kind == "code" else None
    if not found or not (says_default or (found[1].isupper() and " = " in token.text)):
        return None
    written = found[2]
    plain: bool | str = _SWITCHES.get(written.lower(), written.strip("\"'"))
    value = quantity_in(written) or plain
    span, name = (token.start + found.start(2), token.end), found[1].rpartition(".")[2]
    return HasValue(written=written, span=span, value=value, subjects=(name,), firm=False)


def _stated_at(
    clause: Sequence[Token], at: int, says_default: bool
) -> tuple[Quantity | bool | str, int] | None:
    """Read the value that starts at token `at`. Return it with the index just past its end."""
    token = clause[at]
    before = clause[at - 1].word if at else ""
    after = clause[at + 1].word if at + 1 < len(clause) else ""
    if amount := quantity_in(token.text):
        if before in _NOT_BEFORE_A_VALUE or after in ("to", "-", "–") or token.word == "one":
            return None
        if after in UNITS and (with_unit := quantity_in(f"{token.text} {after}")):
            return with_unit, at + 2
        return (amount, at + 1) if at else None
    if token.text.lower() in _SWITCHES:
        is_switch = token.word != "on" or after in ("by", "", ")", ",")
        is_stated = before in _LINKING or after == "by"
        return (_SWITCHES[token.text.lower()], at + 1) if is_switch and is_stated else None
    is_quoted = token.kind == "code" or (before in ('"', "'") and after == before)
    opening = clause[at - 2].word if at > 1 and token.kind != "code" else before
    if is_quoted and (says_default or opening in _LINKING - {"(", ":", "to"}):
        return token.text.strip("\"'"), at + 1
    return None


def _searched(clause: Sequence[Token], at: int) -> tuple[str, ...]:
    """Return prefixes of the words nearest a number, and synonyms, to find its setting's name."""
    near = sorted(enumerate(clause), key=lambda it: abs(it[0] - at))
    words = [it.word for _, it in near if it.kind == "word" and it.text.isalpha()]
    words = [it for it in words if it not in STOP_WORDS and it not in UNITS and it not in NUMBERS]
    starts = [it[: max(len(it) - 3, 4)] for it in words if len(it) > 3 and "default" not in it]
    starts = starts[:_MOST_SEARCHED]
    others = (it for it, word in SAME_MEANING.items() if word[:4] in {each[:4] for each in starts})
    return (*starts, *others)


def _versions(tokens: Sequence[Token]) -> Iterator[DependsOn]:
    """Read "React 19", "Python 3.9+" and "Python >=3.10, <3.14"."""
    has_a_version = any(_VERSION.fullmatch(it.text) for it in tokens)
    if not has_a_version or not _SINCE_A_VERSION.isdisjoint(it.word for it in tokens):
        return
    package = ""
    for at, token in enumerate(tokens):
        found = _VERSION.fullmatch(token.text)
        before = tokens[at - 1].word if at else ""
        after = [it.word for it in tokens[at + 1 : at + 3]]
        is_version = not set(after[:1]) & (UNITS.keys() | _OF_A_VERSION)
        # "`match` (Python 3.10+)" says when a feature came.
        is_version = is_version and [it.word for it in tokens[max(at - 3, 0) : at - 1]] != [
            "`",
            "(",
        ]
        if found and package and token.stance == "asserted" and is_version:
            is_oldest = found[2] or before in (">=", "≥") or after[:1] == ["+"]
            is_oldest = is_oldest or after in (["or", "later"], ["or", "newer"], ["or", "higher"])
            yield DependsOn(
                written=token.text,
                span=(token.start, token.end),
                package=package,
                version=found[1],
                bound="<" if before == "<" else ">=" if is_oldest else "",
            )
        elif token.word == "version" and before in _OF_THE_PROJECT:
            package = OWN_VERSION
        elif token.word in _BEFORE_A_VERSION or token.word == "<":
            continue
        elif _PACKAGE.fullmatch(token.text) and token.word not in STOP_WORDS | _NOT_BEFORE_A_VALUE:
            package = token.text
        elif not (token.word == "," and after[:1] == ["<"]):
            package = ""


def _closed_list(tokens: Sequence[Token]) -> Iterator[Lists]:
    """Read a list that the sentence says is complete, as in "exactly a, b and c"."""
    words = [it.word for it in tokens]
    if _CLOSING.isdisjoint(words) and "must" not in words:
        return
    members: list[Token] = []
    for at, token in enumerate(tokens):
        if token.word in _JOINING:
            continue
        if not (members and words[at - 1] in _JOINING):
            if len(members) > 1:
                break
            members = []
        if token.kind != "mark" and token.stance == "asserted":
            members.append(token)
    if len(members) > 1:
        texts = tuple(it.text.strip("\"'") for it in members)
        span = members[0].start, members[-1].end
        yield Lists(written=", ".join(texts), span=span, members=texts, firm=False)


def _counts(tokens: Sequence[Token]) -> Iterator[Counts]:
    """Read "16 mixins", where the sentence has named the folder or the class that has them."""
    holder = ""
    for before, number, noun in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if before.kind == "code":
            holder = before.text.strip("│├└─ ")
        is_exact = number.text.isdecimal() and len(number.text) < 4 and before.word not in _ROUGHLY
        is_plural = noun.word.isalpha() and noun.word.endswith("s") and noun.word not in UNITS
        if holder and is_exact and is_plural and number.stance == "asserted":
            span = number.start, number.end
            yield Counts(written=number.text, span=span, noun=noun.word, holder=holder)
