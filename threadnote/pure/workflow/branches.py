"""Detect conflicts between the patches of parallel branches.

Patches are applied branch by branch, in the order declared. That is safe unless one branch would
undo another's work. So branches may patch the same path only in the same way: all count (`inc`),
all add (`push-uniq`, `append`), or all overwrite it (`set`, `del`) with the same value. No branch
may patch inside a path that another branch patches.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from threadnote.pure.patch import fingerprint, keys_of, path_of, value_at
from threadnote.pure.workflow.problems import BranchConflict
from threadnote.pure.workflow.steps import Step

Keys = tuple[str, ...]

_KINDS = {
    "set": "overwrite",
    "del": "overwrite",
    "inc": "count",
    "push-uniq": "add",
    "append": "add",
}


class Branch(NamedTuple):
    """A finished branch, and the state that its patches alone would give."""

    name: str
    step: Step
    state: dict[str, Any]


class _Claim(NamedTuple):
    branch: Branch
    kind: str


def find_conflict(branches: Sequence[Branch]) -> BranchConflict | None:
    """The first clash, in the order of the branches and of their patches."""
    claims: dict[Keys, _Claim] = {}
    beneath: dict[Keys, Branch] = {}
    for branch in branches:
        own = dict(_claims_of(branch))
        for keys, claim in own.items():
            if rival := _rival(keys, claim, claims, beneath):
                return BranchConflict(path_of(*keys), (rival.name, branch.name))
        for keys, claim in own.items():
            claims.setdefault(keys, claim)
            for parent in _parents(keys):
                beneath.setdefault(parent, branch)
    return None


def _claims_of(branch: Branch) -> Iterator[tuple[Keys, _Claim]]:
    paths = [(keys_of(patch.path), _KINDS[patch.op]) for patch in branch.step.patches]
    overwritten = {keys for keys, kind in paths if kind == "overwrite"}
    for keys, kind in paths:
        if overwritten.isdisjoint(_parents(keys)):
            yield keys, _Claim(branch, "overwrite" if keys in overwritten else kind)


def _rival(
    keys: Keys, claim: _Claim, claims: dict[Keys, _Claim], beneath: dict[Keys, Branch]
) -> Branch | None:
    for parent in _parents(keys):
        if parent in claims:
            return claims[parent].branch
    if keys in beneath:
        return beneath[keys]
    other = claims.get(keys)
    if other is None or claim.kind == other.kind != "overwrite":
        return None
    ours, theirs = (fingerprint(value_at(each.branch.state, keys)) for each in (claim, other))
    return None if claim.kind == other.kind and ours == theirs else other.branch


def _parents(keys: Keys) -> Iterator[Keys]:
    return (keys[:length] for length in range(1, len(keys)))
