"""A bare remote, homes that share through it, and faults at any step."""

from contextlib import AsyncExitStack, asynccontextmanager

import attrs
import trio

import threadnote
from tests.support.git import commit, git
from threadnote.effects.command import CommandTimedOut, LiveCommand
from threadnote.effects.store.notes import Selection
from threadnote.effects.store.service import StoreUnavailable
from threadnote.pure.outcome import Failure

FOLDER = "durable/projects/shop"


def memory_file(text, **headers):
    lines = [f"{key}: {value}" for key, value in {"kind": "durable", **headers}.items()]
    return "\n".join(["MEMORY", *lines, "", text, ""])


class Remote:
    """A team's repository, and a plain clone of it such as people on other tools have."""

    def __init__(self, folder, branch="main"):
        self.path, self.clone, self.branch = folder / "team.git", folder / "by-hand", branch
        folder.mkdir(exist_ok=True)
        git(folder, "init", "--bare", f"--initial-branch={branch}", self.path)
        self.url = str(self.path)

    def files(self):
        if not git(self.path, "for-each-ref"):
            return []
        return git(self.path, "ls-tree", "-r", "--name-only", self.branch).splitlines()

    def read(self, path):
        return git(self.path, "show", f"{self.branch}:{path}")

    def commits(self):
        return int(git(self.path, "rev-list", "--all", "--count"))

    def edit(self, files=None, change=lambda clone: None):
        """Commit and push by hand. A file of None is deleted."""
        if not self.clone.exists():
            git(self.path.parent, "clone", self.path, self.clone)
        elif self.commits():
            git(self.clone, "pull", "--ff-only", "origin", self.branch)
        for name, text in (files or {}).items():
            (self.clone / name).parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                (self.clone / name).unlink()
            else:
                (self.clone / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        change(self.clone)
        commit(self.clone)
        git(self.clone, "push", "origin", f"HEAD:{self.branch}")

    def refuse_pushes(self, refusing=True):
        hook = self.path / "hooks" / "pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\necho frozen for the release\nexit 1\n")
        hook.chmod(0o755 if refusing else 0o644)


@asynccontextmanager
async def homes(folder, remote, *names):
    """Clients that have joined the remote, each with a home of its own."""
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(threadnote.open(folder / n)) for n in names]
        for client in clients:
            (await client.share_init(remote.url)).unwrap()
        yield clients


async def notes_of(tn, *statuses):
    selection = Selection(statuses=statuses or ["active"])
    return (await tn.env.store.read(lambda tx: list(tx.notes.each(selection)))).unwrap()


async def texts_of(tn):
    return sorted(note.text for note in await notes_of(tn))


async def publish(tn, text, topic="deploys", **options):
    note = (await tn.remember(text, project="shop", topic=topic, **options)).unwrap()
    return (await tn.share_publish(note.uri)).unwrap()


async def sync(tn, **options):
    [team] = (await tn.share_sync(**options)).unwrap().teams
    return team


class Killed(BaseException):
    """Stands for the process's death: nothing after it runs but the closing of files."""


class Fault:
    """Goes wrong at the git command or store write numbered `step`, before or after it is done.

    `how` is "fails", "cancelled" or "killed". Steps are named in `steps` as they are reached.
    """

    def __init__(self, step=None, how="fails", after=False):
        self.step, self.how, self.after = step, how, after
        self.steps = []

    async def during(self, tn, operation, *arguments):
        """Run an operation on the client's home, under this fault."""
        services = {"command": _FaultyCommand(self)}
        lifetime = attrs.evolve(tn.env.lifetime, shared=services)
        env = attrs.evolve(tn.env, store=_FaultyStore(self, tn.env.store), lifetime=lifetime)
        with trio.CancelScope() as self._scope:
            try:
                return await operation(env, *arguments)
            except Killed:
                return None

    async def at(self, name, do, problem):
        self.steps.append(name)
        if len(self.steps) - 1 != self.step:
            return await do()
        if self.after:
            await do()
        if self.how == "killed":
            raise Killed
        if self.how == "cancelled":
            self._scope.cancel()
            await trio.lowlevel.checkpoint()
        return Failure(problem)


@attrs.frozen
class _FaultyCommand:
    fault: Fault

    async def run(self, program, *words, **options):
        name = next(word for word in map(str, words) if word[0] != "-" and "=" not in word)
        return await self.fault.at(
            name, lambda: LiveCommand().run(program, *words, **options), CommandTimedOut("git", 1)
        )


@attrs.frozen
class _FaultyStore:
    fault: Fault
    store: object

    async def write(self, work):
        problem = StoreUnavailable("the store", "the disk is full")
        return await self.fault.at("write", lambda: self.store.write(work), problem)

    def __getattr__(self, name):
        return getattr(self.store, name)
