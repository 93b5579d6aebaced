"""What a note is worth before any query: factors near 1 that settle close matches."""

import numpy as np

from threadnote.pure.search import segment as columns
from threadnote.pure.search.segment import AUTHORITIES, DAY, KINDS, STATUSES, TRUSTS, Floats, Ints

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
    "canonical_repo": 1.08,
    "user_approved": 1.07,
    "reviewed_shared": 1.05,
    "agent_generated": 1.0,
    "external": 0.97,
}
_TRUST = {"approved": 1.03, "inferred": 1.0, "untrusted": 0.9}
_OWN_PROJECT = 1.05

_HALF_LIVES, _FRESHNESS = np.array([_AGEING[kind] for kind in KINDS]).T
_LIFECYCLES = np.array([_LIFECYCLE[status] for status in STATUSES])
_AUTHORITIES = np.array([_AUTHORITY[authority] for authority in AUTHORITIES])
_TRUSTS = np.array([_TRUST[trust] for trust in TRUSTS])

FACTORS = ("freshness", "scope", "authority", "lifecycle")


def factors(facts: Ints, now: int, in_project: bool) -> Floats:
    """One row for each of `FACTORS`, with a column for each row of facts."""
    traits = facts[:, columns.TRAITS]
    kinds = traits & 0xF
    age = np.maximum(now // DAY - facts[:, columns.WRITTEN] // DAY, 0)
    found = np.ones((len(FACTORS), len(facts)), np.float32)
    found[0] += _FRESHNESS[kinds] * np.exp2(-age / _HALF_LIVES[kinds])
    if in_project:
        found[1, facts[:, columns.PROJECT] != 0] = _OWN_PROJECT
    found[2] = _AUTHORITIES[traits >> 8 & 0xF] * _TRUSTS[traits >> 12]
    found[3] = _LIFECYCLES[traits >> 4 & 0xF]
    return found


def prior(facts: Ints, now: int, in_project: bool) -> Floats:
    """The product of the factors."""
    product: Floats = factors(facts, now, in_project).prod(axis=0)
    return product
