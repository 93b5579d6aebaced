"""The files that are being worked on."""

from pathlib import Path

from threadnote.effects.env import Env
from threadnote.operations.notes.project_names import repository_at
from threadnote.operations.repository.git import Git

# More than this is a rebase or a reformatting, and says nothing of the task.
_MOST_FILES = 50


async def files_at_hand(env: Env, cwd: Path) -> list[str]:
    """Those that differ from the last commit, from the repository's root."""
    if (repository := repository_at(env, cwd)) is None:
        return []
    changed = await Git(env, repository.root).changed_since("HEAD") or {}
    return list(changed) if len(changed) <= _MOST_FILES else []
