"""Which commit made a change."""

from collections.abc import Sequence

from threadnote.operations.repository.checkouts import Checkout
from threadnote.pure.anchors.sign import Drift

# A slight change is not reported, so its commit is not looked for.
_TOLD = 0.3


async def with_commits(
    checkout: Checkout, since: str | None, drifts: Sequence[Drift]
) -> list[str | None]:
    """For each drift, its commit after `since`; None if it is not committed, or is not known."""
    paths = {path for it in drifts if it.doubt >= _TOLD for path in _paths(it)}
    if not since or not paths:
        return [None] * len(drifts)
    touching = await checkout.git.commits_touching(since, sorted(paths))
    edited = await checkout.git.changed_since("HEAD") or {}
    found: list[str | None] = []
    for drift in drifts:
        commits = list(dict.fromkeys(it for path in _paths(drift) for it in touching.get(path, ())))
        is_edited = any(path in edited for path in _paths(drift))
        word = drift.before or drift.after
        if drift.doubt < _TOLD or not commits:
            found.append(None)
        elif (len(commits) > 1 or is_edited) and word and drift.anchor.kind != "path":
            line = drift.anchor.code if drift.anchor.kind == "value" else word.split()[-1]
            picked = await checkout.git.last_to_change(line, since, _paths(drift))
            found.append(picked or (None if is_edited else commits[0]))
        else:
            found.append(None if is_edited else commits[0])
    return found


def _paths(drift: Drift) -> list[str]:
    return [drift.anchor.path or drift.path]
