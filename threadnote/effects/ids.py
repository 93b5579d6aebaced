"""Random identifiers."""

import os
from typing import Protocol

__all__ = ["Ids", "LiveIds"]


class Ids(Protocol):
    def hex(self, n: int) -> str:
        """`n` fresh lower-case hexadecimal digits."""


class LiveIds:
    """Ids from the system's random source: safe for tokens, and not repeated after a fork."""

    def hex(self, n: int) -> str:
        return os.urandom((n + 1) // 2).hex()[:n]
