"""Finding secrets in text and replacing them with `[REDACTED:<kind>]`.

Secrets are recognised in three ways. A *token* has a vendor's prefix and is a secret wherever it
stands. A generated value is a secret if its nearest *label* says so. A value that a person chose is
a secret only in a *context* such as `password=`, and then a predicate tells it from code, prose and
placeholders.

Every write passes through here, so ordinary text must cost little: a pattern is compiled and run
only when one of its cues is in the text. Hostile text must cost linear time: a pattern either
fails within a bounded distance, or consumes what it scanned and leaves the verdict to a predicate.
"""

import re

from threadnote.pure.redaction.contexts import ASSIGNMENT_CUES, PROSE_CUES, SPOKEN_PASSWORD
from threadnote.pure.redaction.labels import LABELLED, may_hold_generated
from threadnote.pure.redaction.private import replace_private
from threadnote.pure.redaction.rule import Rule, compiled
from threadnote.pure.redaction.tokens import LONG_RUN, PRIVATE_KEY, TOKEN_BYTES, TOKEN_CUES

__all__ = ["redact", "redact_conversation", "without_private"]

# Colours from a terminal, and characters without width, can stand between a name and its value.
_INVISIBLE = r"\x1b\[[\d;]{0,20}[A-Za-z]|[\u200b\u2060\ufeff]"


def redact(text: str) -> tuple[str, tuple[str, ...]]:
    """Give the text without its secrets, and the kinds found, each once.

    Redacting the result again changes nothing.

    >>> redact("use postgres://app:" + "s3cr3t" + "@db/shop")
    ('use postgres://app:[REDACTED:url-password]@db/shop', ('url-password',))
    >>> redact("password = get_password()")
    ('password = get_password()', ())
    """
    if len(text) < len("pwd=abc"):  # As most tags, ids and kinds are.
        return text, ()
    if "\x1b" in text or not text.isascii():
        visible, removed = compiled(_INVISIBLE).subn("", text)
        if removed and (found := redact(visible))[1]:
            return found
    kinds: dict[str, None] = {}
    while True:
        before = text
        if "<" in text and (replaced := replace_private(text, "[REDACTED:private]")) != text:
            text, kinds["private"] = replaced, None
        for rule in _cued_rules(text):
            replaced = _apply(rule, text)
            if replaced != text:
                text, kinds[rule.kind] = replaced, None
        # A replacement changes its neighbours' context, which can bring another secret to light.
        if text is before:
            return text, tuple(kinds)


def redact_conversation(text: str) -> str:
    """Redact text that is stored automatically, including doubtful passwords.

    It is stricter than `redact` because nobody reviews the result.

    >>> redact_conversation("The password is walrus, and the password is not checked")
    'The password is [REDACTED:password], and the password is not checked'
    """
    return _apply(SPOKEN_PASSWORD, redact(text)[0])


def without_private(text: str) -> str:
    """Remove the passages in `<private>` tags. An unclosed tag hides everything after it.

    >>> without_private("a <private>b</private> c <PRIVATE>d")
    'a   c  '
    """
    return replace_private(text, " ")


def _cued_rules(text: str) -> list[Rule]:
    rules = [PRIVATE_KEY] if "PRIVATE KEY" in text else []
    shape = text.encode("ascii", "replace").translate(TOKEN_BYTES)
    if (first := shape.find(LONG_RUN)) >= 0:
        runs = text[first : shape.rfind(LONG_RUN) + len(LONG_RUN)]
        rules += [rule for cue, rule in TOKEN_CUES if cue in runs]
    lowered = text.lower()
    has_sign = ":" in text or "=" in text or "\uff1a" in text
    for cue, rule in ASSIGNMENT_CUES if has_sign else PROSE_CUES:
        if cue in lowered and rules[-1:] != [rule]:
            rules.append(rule)
    if may_hold_generated(text) and any(cue in lowered for cue in LABELLED.cues):
        rules.append(LABELLED)
    return rules


def _apply(rule: Rule, text: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        if rule.accepts and not rule.accepts(match):
            return match[0]
        start, end = match.span(match.lastindex or 0)
        if text.endswith("[REDACTED:", 0, start):  # Or our own mark would be redacted for ever.
            return match[0]
        return f"{text[match.start() : start]}[REDACTED:{rule.kind}]{text[end : match.end()]}"

    return compiled(rule.pattern).sub(replacement, text)
