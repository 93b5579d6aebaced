"""Identifiers that are the same on every run."""

from hashlib import shake_128
from itertools import count

__all__ = ["FakeIds"]


class FakeIds:
    """Gives a sequence fixed by `seed`. It looks random, so prefixes differ as real ones do."""

    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        self._calls = count()

    def hex(self, n: int) -> str:
        return shake_128(f"{self._seed}:{next(self._calls)}".encode()).hexdigest(n)[:n]
