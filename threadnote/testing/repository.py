"""Repositories that exist only in a test."""

from pathlib import Path

from threadnote.pure.memory.repository import Repository

__all__ = ["FakeRepositories"]


class FakeRepositories:
    def __init__(self, *repositories: Repository) -> None:
        self._by_root = {repository.root: repository for repository in repositories}

    def add(self, root: Path, *, remote: str | None = None) -> Repository:
        """Put an ordinary repository at `root`."""
        repository = Repository(root=root, common_dir=root / ".git", name=root.name, remote=remote)
        self._by_root[root] = repository
        return repository

    def find(self, cwd: Path) -> Repository | None:
        return next((self._by_root[at] for at in (cwd, *cwd.parents) if at in self._by_root), None)
