"""Query-independent score factors, such as freshness and authority, that break near ties."""

from collections.abc import Sequence
from functools import lru_cache
from math import prod

import numpy as np
from numpy.typing import NDArray

from threadnote.pure.search import segment as columns
from threadnote.pure.search.segment import AUTHORITIES, DAY, KINDS, STATUSES, TRUSTS, Ints

# For each kind: the days in which its freshness halves, and how much freshness can add.
_AGEING = {
    "durable": (180, 0.05),
    "handoff": (14, 0.25),
    "incident": (90, 0.08),
    "preference": (365, 0.05),
    "smoke": (7, 0.05),
}
_LIFECYCLE = {"active": 1.0, "archived": 0.35, "expired": 0.35, "superseded": 0.15}
_AUTHORITY = {
    # The agent can read the repository's files itself. What was remembered is nowhere else.
    "canonical_repo": 0.97,
    "user_approved": 1.07,
    "reviewed_shared": 1.05,
    "agent_generated": 1.0,
    "external": 0.97,
}
_TRUST = {"approved": 1.03, "inferred": 1.0, "untrusted": 0.9}
_OWN_PROJECT = 1.05


ONE = 1 << 15
_OLDEST = 4095
_FACTS = 0xFFFF

Factors = tuple[tuple[str, float, str], ...]


def explain(row: Sequence[int], now: int, in_project: bool) -> Factors:
    """The code, size and detail of each factor that is not 1, for one row of facts."""
    age = min(max(now // DAY - row[columns.WRITTEN] // DAY, 0), _OLDEST)
    return _factors(row[columns.TRAITS] & _FACTS, age, in_project and row[columns.PROJECT] != 0)


def prior(row: Sequence[int], now: int, in_project: bool) -> int:
    """The product of a row's factors, in units of 1 / `ONE`."""
    return _product(explain(row, now, in_project))


def priors(facts: Ints, now: int, in_project: bool) -> NDArray[np.uint16]:
    """Compute `prior` for many rows. Most rows are alike, so each distinct case is done once."""
    ages = (now // DAY - facts[:, columns.WRITTEN] // DAY).clip(0, _OLDEST)
    own = (facts[:, columns.PROJECT] != 0) & in_project
    keys = ages << 17 | own << 16 | facts[:, columns.TRAITS] & _FACTS
    # Neighbouring slots were mostly written together, so there are few runs to sort.
    starts = columns.run_starts(keys)
    distinct, places = np.unique(keys[starts], return_inverse=True)
    products = [
        _product(_factors(key & _FACTS, key >> 17, bool(key >> 16 & 1)))
        for key in distinct.tolist()
    ]
    return np.array(products, np.uint16)[places].repeat(np.diff(starts, append=len(keys)))


def _product(factors: Factors) -> int:
    return round(ONE * prod([factor for _, factor, _ in factors]))


@lru_cache(maxsize=8192)
def _factors(traits: int, age: int, own_project: bool) -> Factors:
    kind, status = KINDS[traits & 0xF], STATUSES[traits >> 4 & 0xF]
    authority, trust = AUTHORITIES[traits >> 8 & 0xF], TRUSTS[traits >> 12]
    half_life, gain = _AGEING[kind]
    written = {0: "today", 1: "yesterday"}.get(age, f"{age} days ago")
    factors = (
        ("freshness", 1 + gain * 0.5 ** (age / half_life), f"written {written}"),
        ("scope", _OWN_PROJECT if own_project else 1, "belongs to the project searched"),
        ("authority", _AUTHORITY[authority] * _TRUST[trust], f"{authority}, {trust}"),
        ("lifecycle", _LIFECYCLE[status], status),
    )
    return tuple(each for each in factors if each[1] != 1)
