"""Finding secrets in text and replacing them with `[REDACTED:<kind>]`.

Secrets are known in two ways. A *token* has a vendor's prefix and is a secret wherever it stands.
Any other value is a secret only by its *context*, such as `password=`, and then a predicate tells
it from code, prose and placeholders.

Every write passes through here, so ordinary text must cost little: a pattern is compiled and run
only when one of its cues is in the text. Hostile text must cost linear time: a pattern either
fails within a bounded distance, or consumes what it scanned and leaves the verdict to a predicate.
"""

import re

from threadnote.pure.redaction.contexts import ASSIGNMENT_CUES, PROSE_CUES
from threadnote.pure.redaction.rule import Rule, compiled
from threadnote.pure.redaction.tokens import LONG_RUN, PRIVATE_KEY, TOKEN_BYTES, TOKEN_CUES

__all__ = ["redact", "without_private"]

_MARKED_PRIVATE = Rule(
    "private",
    (),
    r"(?is)<private>.*?(?:</private>|\Z)",
    lambda match: match[0].lower().endswith("</private>"),
)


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
    kinds: dict[str, None] = {}
    while True:
        before = text
        for rule in _cued_rules(text):
            replaced = _apply(rule, text)
            if replaced != text:
                text, kinds[rule.kind] = replaced, None
        # A replacement changes its neighbours' context, which can bring another secret to light.
        if text is before:
            return text, tuple(kinds)


def without_private(text: str) -> str:
    """What a user typed, without what they marked as private. A tag left open hides all after it.

    >>> without_private("a <private>b</private> c <PRIVATE>d")
    'a   c  '
    """
    return compiled(r"(?is)<private>.*?(?:</private>|\Z)").sub(" ", text)


def _cued_rules(text: str) -> list[Rule]:
    rules = [PRIVATE_KEY] if "PRIVATE KEY" in text else []
    shape = text.encode("ascii", "replace").translate(TOKEN_BYTES)
    if (first := shape.find(LONG_RUN)) >= 0:
        runs = text[first : shape.rfind(LONG_RUN) + len(LONG_RUN)]
        rules += [rule for cue, rule in TOKEN_CUES if cue in runs]
    lowered = text.lower()
    if "</private>" in lowered:
        rules.append(_MARKED_PRIVATE)
    for cue, rule in ASSIGNMENT_CUES if ":" in text or "=" in text else PROSE_CUES:
        if cue in lowered and rules[-1:] != [rule]:
            rules.append(rule)
    return rules


def _apply(rule: Rule, text: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        if rule.accepts and not rule.accepts(match):
            return match[0]
        start, end = match.span(match.lastindex or 0)
        return f"{text[match.start() : start]}[REDACTED:{rule.kind}]{text[end : match.end()]}"

    return compiled(rule.pattern).sub(replacement, text)
