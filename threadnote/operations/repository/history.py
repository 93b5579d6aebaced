"""Which commit made a change."""

from collections.abc import Collection
from typing import NamedTuple

from threadnote.operations.repository.checkouts import Checkout


class Edit(NamedTuple):
    """A change to a file. `text` was added or removed by it, and tells it from other changes."""

    path: str
    text: str = ""


async def commits_behind(
    checkout: Checkout, since: str, edits: Collection[Edit]
) -> dict[Edit, str | None]:
    """For each edit, its commit after `since`; None if it is not committed, or is not known."""
    if not edits:
        return {}
    touching = await checkout.git.commits_touching(since, sorted({it.path for it in edits}))
    edited = await checkout.git.changed_since("HEAD") or {}
    found = {}
    for edit in edits:
        commits = touching.get(edit.path, [])
        latest = commits[0] if commits and edit.path not in edited else None
        is_unclear = edit.text and commits and (len(commits) > 1 or edit.path in edited)
        exact = is_unclear and await checkout.git.last_to_change(edit.text, since, [edit.path])
        found[edit] = exact or latest
    return found
