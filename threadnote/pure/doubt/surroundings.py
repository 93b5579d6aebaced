"""Detecting a quote whose text is unchanged but whose surroundings have changed.

`notify(owner)` proves less once it is under an `if`, and `replicas: 3` proves nothing about
production once only the test cluster has it. Code that was moved whole, or into a helper, does not
count as displaced.
"""

import re
from collections.abc import Sequence

from attrs import evolve

from threadnote.pure.doubt.file import File, whole_word_pattern
from threadnote.pure.doubt.fragments import Place, places_of
from threadnote.pure.memory.quote import PinnedQuote
from threadnote.pure.redaction import redact

_BRANCH = re.compile(r"[\s})]*+(?:if|elif|elsif|elseif|else|unless)\b")
# Such a line only ends a condition or a signature that began above it.
_CONTINUATION = re.compile(r"\s*+(?:[)\]]|\{$)")
_OPERATOR_BEFORE = re.compile(r"(\bor|\band|\|\||&&|[-+*/~])\s*+\Z")
_OPERATOR_AFTER = re.compile(r"\s*+(is\b|in\b|not\b|[>?])")
# As when `run: pytest` gains an argument, or `METHODS = "GET", "HEAD"` a member.
_RUNS_ON = re.compile(r"[ \t,]++[\w\"'$]")
_LOOKED_BACK = 80


def with_surroundings(quote: PinnedQuote, file: File | None) -> PinnedQuote:
    """Record a quote's enclosing definition, conditions and adjacent operators.

    A quote with several copies is left alone, since we cannot tell which one was meant.
    """
    if file is None or not quote.line or quote.copies > 1 or quote.in_comment:
        return quote
    owner = file.around(quote.line)
    name = redact(owner.name)[0] if owner else ""
    places = (it for it in places_of(quote.text, file.code) if it.line == quote.line)
    operators = sorted({each for place in places for each in _operators_at(file, place)})
    conditions = _conditions_over(file, quote.line)
    return evolve(quote, owner=name, conditions=conditions, operators=tuple(operators))


def how_displaced(quote: PinnedQuote, file: File, place: Place) -> str:
    """Describe how a quote's surroundings changed, as in "is no longer in `f`", or return ""."""
    if quote.conditions is None:
        return ""
    line = place.line
    owners = [it for it in file.facts.definitions if it.name == quote.owner]
    if owners and not any(it.start <= line <= it.end for it in owners):
        now = file.around(line)
        bodies = ("\n".join(file.lines[it.start - 1 : it.end]) for it in owners)
        is_helper = (
            now and now.kind != "key" and any(map(whole_word_pattern(now.leaf).search, bodies))
        )
        return "" if is_helper else f"is no longer in `{quote.owner}`"
    # A redacted quote's offsets refer to the redacted text, so they cannot be used here.
    is_exact = bool(places_of(quote.text, file.code[place.start : place.end]))
    if is_exact and not _operators_at(file, place) <= {*quote.operators}:
        return "is now part of a longer expression"
    conditions = _conditions_over(file, line)
    if conditions == quote.conditions:
        return ""
    return f"is under {'more' if conditions > quote.conditions else 'fewer'} conditions than it was"


def overtaken(
    quote: PinnedQuote, file: File, line: int, others: Sequence[tuple[PinnedQuote, int]]
) -> PinnedQuote | None:
    """Find a quote that used to come after this one in its function and now comes before it.

    `others` has each of the other quotes with its current line.
    """
    passed = (
        other
        for other, at in others
        if quote.owner and other.owner == quote.owner and other.line > quote.line and at < line
    )
    other = next(passed, None)
    return other if other and (owner := file.around(line)) and owner.kind == "function" else None


def _operators_at(file: File, place: Place) -> set[str]:
    """Return the operators that join a place to the code on either side. Prose has none."""
    if file.role == "prose":
        return set()
    before = file.code[max(place.start - _LOOKED_BACK, 0) : place.start]
    found = (_OPERATOR_BEFORE.search(before), _OPERATOR_AFTER.match(file.code, place.end))
    starts_its_line = not before.rpartition("\n")[2].strip()
    runs_on = starts_its_line and _RUNS_ON.match(file.code, place.end)
    return {it[1] for it in found if it} | ({"more"} if runs_on else set())


def _conditions_over(file: File, line: int) -> int:
    """Count the conditional branches around a line, by indentation, which works in any language."""
    count, depth = 0, _indent(file.lines[line - 1])
    for text in reversed(file.lines[: line - 1]):
        if text and _indent(text) < depth and not _CONTINUATION.match(text):
            count, depth = count + bool(_BRANCH.match(text)), _indent(text)
    # A formatter may put `if (done) stop()` on one line or on two.
    return count + bool(_BRANCH.match(file.lines[line - 1]))


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
