"""The client's one watcher for each project."""

from pathlib import Path

from threadnote.effects.env import Env
from threadnote.effects.live.interpreter import NoSuchFolder, project_root
from threadnote.operations.features.live.watcher import Watcher
from threadnote.pure.outcome import Invalid, Outcome, invalid, mapped


def watcher_at(env: Env, root: Path) -> Watcher:
    def make() -> Watcher:
        watcher = Watcher(env, root)
        env.on_close(watcher.disable)
        return watcher

    return env.shared(("live", root), make)


async def watcher_for(env: Env, cwd: Path | None) -> Outcome[Watcher, NoSuchFolder | Invalid]:
    """The watcher of the pytest project that `cwd` is in. It is off until somebody enables it."""
    if cwd is None:
        return invalid("cwd", "is needed: name a folder of the project")
    repository = env.repositories.find(cwd)
    root = project_root(cwd, repository.root if repository else None)
    return mapped(root, lambda it: watcher_at(env, it))
