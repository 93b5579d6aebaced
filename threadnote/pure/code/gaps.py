"""Saying what a check could not examine."""

from collections.abc import Iterable

from threadnote.pure.redaction import redact


def not_judged(reasons: Iterable[str]) -> tuple[str, ...]:
    r"""The reasons as they are reported: each once, on one line, and without secrets.

    >>> not_judged(["git said:\nfatal", "git said: fatal"])
    ('git said: fatal',)
    """
    return tuple(dict.fromkeys(" ".join(redact(reason)[0].split()) for reason in reasons))
