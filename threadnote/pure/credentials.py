"""Comparing a token or a proof with the one expected."""

from hmac import compare_digest


def same_secret(given: str, expected: str) -> bool:
    """Compare two secrets in constant time, so that timing does not show where they differ.

    >>> same_secret("0f", "0f"), same_secret("\\ud800", "0f")
    (True, False)
    """
    return compare_digest(given.encode(errors="replace"), expected.encode())
