"""A team's git repository, as a bare clone that is only ever read and written by plumbing.

Nothing is checked out, so a teammate's links, attributes and filters never act on this machine, and
no index or half-done merge is left by a crash. A commit belongs to no branch until the remote has
accepted it. The caller holds the lock.
"""

import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TypeAlias

import trio
from attrs import frozen

from threadnote.effects.command import Command, CommandFailed, CommandProblem, Completed
from threadnote.pure.fallible import Ok, fallible
from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success, mapped
from threadnote.pure.urls import without_url_credentials

__all__ = [
    "Author",
    "Commit",
    "GitProblem",
    "PushRefused",
    "RemoteUnreachable",
    "TeamRepository",
    "TreeFile",
]

_NETWORK_SECONDS = 120.0
_MOST_OUTPUT = 128 << 20
_SETTINGS = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "protocol.ext.allow=never",
    # Upkeep in the background would outlive the lock.
    "gc.autoDetach=false",
    "maintenance.autoDetach=false",
)
# The variables that say where git is, and how to reach and log in to a remote.
_HONOURED = (
    *("GIT_SSH", "GIT_SSL", "GIT_PROXY", "GIT_HTTP", "GIT_EXEC_PATH", "GIT_ALLOW_PROTOCOL"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_COUNT"),
    *("GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_"),
    *("GIT_ASKPASS", "GIT_EDITOR", "GIT_TERMINAL_PROMPT"),  # The command service sets these.
)
# The messages by which different git versions say that the remote branch has moved.
_OVERTAKEN = r"fetch first|fast-forward|failed to update|\block|old value|already exists"
_ABSENT = "000000"


@frozen
class RemoteUnreachable(Problem):
    code = "remote_unreachable"

    remote: str
    said: str

    @property
    def message(self) -> str:
        return (
            f"Could not reach {self.remote}: {self.said}. Check the network, and that "
            "`git ls-remote` can read it without asking for a password; then try again."
        )


@frozen
class PushRefused(Problem):
    """The remote rejected the push. `overtaken` means that somebody else pushed first."""

    code = "push_refused"
    blame = Blame.CONFLICT

    remote: str
    said: str
    overtaken: bool = False

    @property
    def message(self) -> str:
        return (
            f"{self.remote} refused the push: {self.said}. Nothing was lost. "
            "Check that you may push to its branch, then try again."
        )


GitProblem: TypeAlias = CommandProblem | RemoteUnreachable | PushRefused


@frozen
class TreeFile:
    """An entry of a commit. Links and submodules are entries too, but are not `regular`."""

    blob: str
    regular: bool = True


@frozen
class Author:
    name: str
    email: str


@frozen
class Commit:
    """A new commit. `blobs` maps the path of each file that it wrote to the file's hash."""

    id: str
    blobs: Mapping[str, str]


class TeamRepository:
    """A bare clone of a team's repository.

    `variables` is the caller's environment. Most of its GIT_* variables are ignored.
    """

    def __init__(self, command: Command, folder: Path, variables: Mapping[str, str]) -> None:
        self._command = command
        self._folder = folder
        ignored = (k for k in variables if k.startswith("GIT_") and not k.startswith(_HONOURED))
        self._env: dict[str, str | None] = {**dict.fromkeys(ignored), "LC_ALL": "C"}

    @fallible
    async def clone(self, ok: Ok[GitProblem], remote: str) -> str:
        """Make the clone afresh, and give the name of the remote's default branch."""
        await self.delete()
        cloning = ("clone", "--bare", "--no-local", "--no-tags", "--template=", "--quiet")
        ok(await self._reach(remote, *cloning, "--", remote, self._folder, inside=False))
        head = await self._git("symbolic-ref", "--quiet", "HEAD", check=False)
        return ok(
            mapped(head, lambda done: done.stdout.strip().removeprefix("refs/heads/") or "main")
        )

    async def delete(self) -> None:
        await trio.to_thread.run_sync(lambda: shutil.rmtree(self._folder, ignore_errors=True))

    @fallible
    async def fetch(self, ok: Ok[GitProblem], remote: str) -> dict[str, str]:
        """Fetch, and return the commit of each remote branch. A missing clone is recreated."""
        if await trio.to_thread.run_sync(self._tidy):
            fetching = ("fetch", "--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
            everything = "+refs/heads/*:refs/heads/*"
            fetched: Outcome[object, GitProblem] = await self._reach(
                remote, *fetching, "--", remote, everything
            )
        else:
            fetched = await self.clone(remote)
        ok(fetched)
        refs = await self._git("for-each-ref", "--format=%(refname:strip=2) %(objectname)")
        return ok(mapped(refs, lambda done: dict(re.findall(r"(?m)^(\S+) (\w+)$", done.stdout))))

    def _tidy(self) -> bool:
        """Remove lock files left by a killed git, and return whether the clone exists."""
        with suppress(OSError):
            for lock in (*self._folder.glob("*.lock"), *self._folder.glob("refs/**/*.lock")):
                lock.unlink(missing_ok=True)
            return all((self._folder / name).exists() for name in ("HEAD", "objects", "refs"))
        return False

    async def push(self, remote: str, commit: str, branch: str) -> Outcome[None, GitProblem]:
        """Move the remote's branch forward. After `RemoteUnreachable` it may have moved."""
        pushing = ("push", "--porcelain", "--no-verify", "--no-signed", "--no-follow-tags")
        target = f"{commit}:refs/heads/{branch}"
        pushed = await self._git(*pushing, "--", remote, target, timeout=_NETWORK_SECONDS)
        if isinstance(pushed, Success):
            return Success(None)
        if isinstance(problem := pushed.failure(), CommandFailed):
            done = problem.completed
            if verdict := re.search(r"(?m)^!\t.*\t\[(?:remote )?rejected\] \((.*)\)", done.stdout):
                told = re.findall(r"(?m)^remote: (.*\S)", done.stderr)
                race = re.search(_OVERTAKEN, verdict[1])
                return Failure(PushRefused(remote, _brief([*told, verdict[1]]), bool(race)))
        return Failure(_unreachable(remote, problem))

    @fallible
    async def files(self, ok: Ok[GitProblem], commit: str, *paths: str) -> dict[str, TreeFile]:
        """List a commit's entries at or under `paths`."""
        listed = ok(await self._git("ls-tree", "-r", "-z", commit, "--", *paths))
        rows = re.findall(r"(\d+) \w+ (\w+)\t([^\0]+)\0", listed.stdout)
        return {path: TreeFile(blob, mode.startswith("100")) for mode, blob, path in rows}

    @fallible
    async def changes(
        self, ok: Ok[GitProblem], old: str, new: str, folder: str
    ) -> dict[str, TreeFile | None]:
        """Map each path that changed under `folder` to its entry in `new`, or None if deleted."""
        diff = ok(await self._git("diff-tree", "-r", "-z", "--no-renames", old, new, "--", folder))
        rows = re.findall(r":\d+ (\d+) \w+ (\w+) \w+\0([^\0]+)\0", diff.stdout)
        return {
            path: None if mode == _ABSENT else TreeFile(blob, mode.startswith("100"))
            for mode, blob, path in rows
        }

    @fallible
    async def sizes(self, ok: Ok[GitProblem], objects: Iterable[str]) -> dict[str, int]:
        """The size of each object that the clone has."""
        if not (asked := "".join(f"{each}\n" for each in objects)):
            return {}
        told = ok(await self._git("cat-file", "--batch-check", stdin=asked.encode()))
        rows = re.findall(r"(?m)^(\w+) \w+ (\d+)$", told.stdout)
        return {name: int(size) for name, size in rows}

    async def read(self, blobs: Iterable[str]) -> Outcome[dict[str, bytes], GitProblem]:
        """Read the given blobs, skipping any that the clone lacks. Check their `sizes` first."""
        if not (asked := "".join(f"{each}\n" for each in blobs)):
            return Success({})
        told = await self._git("cat-file", "--batch", stdin=asked.encode())
        return mapped(told, lambda done: _blobs(done.stdout_bytes))

    async def is_ancestor(self, commit: str, of: str) -> Outcome[bool, GitProblem]:
        answer = await self._git("merge-base", "--is-ancestor", commit, of, check=False)
        return mapped(answer, lambda done: done.status == 0)

    @fallible
    async def author(self, ok: Ok[GitProblem], fallback: Author) -> Author:
        """Return the author from git's configuration, with `fallback` for any missing part."""
        told = ok(await self._git("config", "--get-regexp", r"^user\.(name|email)$", check=False))
        said = dict(re.findall(r"(?m)^user\.(\w+) (.+)$", told.stdout))
        return Author(said.get("name", fallback.name), said.get("email", fallback.email))

    @fallible
    async def commit(
        self,
        ok: Ok[GitProblem],
        parent: str | None,
        files: Mapping[str, bytes | None],
        message: str,
        author: Author,
        at: datetime,
    ) -> Commit:
        """Write and delete files on top of `parent`, in one process and with no working tree."""
        written = {path: file for path, file in files.items() if file is not None}
        stream = _import_stream(parent, files, message, author, at)
        done = ok(await self._git("fast-import", "--quiet", "--done", stdin=stream))
        *blobs, commit = done.stdout.split()
        return Commit(commit, dict(zip(written, blobs, strict=True)))

    async def _reach(
        self, remote: str, *arguments: str | Path, inside: bool = True
    ) -> Outcome[Completed, GitProblem]:
        done = await self._git(*arguments, inside=inside, timeout=_NETWORK_SECONDS)
        return Failure(_unreachable(remote, done.failure())) if isinstance(done, Failure) else done

    async def _git(
        self,
        *arguments: str | Path,
        stdin: bytes | None = None,
        check: bool = True,
        inside: bool = True,
        timeout: float = 60.0,
    ) -> Outcome[Completed, CommandProblem]:
        return await self._command.run(
            "git",
            *([f"--git-dir={self._folder}"] if inside else []),
            "--literal-pathspecs",
            *(word for setting in _SETTINGS for word in ("-c", setting)),
            *arguments,
            cwd=self._folder.parent,
            env=self._env,
            stdin=stdin,
            timeout=timeout,
            max_output=_MOST_OUTPUT,
            check=check,
        )


def _unreachable(remote: str, problem: CommandProblem) -> GitProblem:
    if not isinstance(problem, CommandFailed):
        return problem
    lines = [line for line in problem.completed.stderr.partition("\n\n")[0].splitlines() if line]
    return RemoteUnreachable(remote, _brief(lines) or problem.message.rstrip("."))


def _brief(lines: Sequence[str]) -> str:
    said = "; ".join(re.sub(r"^(fatal|error): ", "", line).rstrip(". ") for line in lines)
    return without_url_credentials(said)[:500]


def _blobs(output: bytes) -> dict[str, bytes]:
    blobs, at = {}, 0
    while (end := output.find(b"\n", at)) >= 0:
        name, *details = output[at:end].decode().split()
        at = end + 1
        if details != ["missing"]:
            blobs[name] = output[at : at + int(details[1])]
            at += int(details[1]) + 1
    return blobs


def _import_stream(
    parent: str | None,
    files: Mapping[str, bytes | None],
    message: str,
    author: Author,
    at: datetime,
) -> bytes:
    """Build the `git fast-import` input, which prints each new blob's hash, then the commit's."""

    def data(content: bytes) -> bytes:
        return b"data %d\n%b\n" % (len(content), content)

    blobs, edits = [], []
    for mark, (path, file) in enumerate(files.items(), start=2):
        quoted = '"' + path.replace("\\", "\\\\").replace('"', '\\"') + '"'
        if file is None:
            edits.append(f"D {quoted}\n")
        else:
            blobs.append(b"blob\nmark :%d\n%bget-mark :%d\n" % (mark, data(file), mark))
            edits.append(f"M {'100755' if file.startswith(b'#!') else '100644'} :{mark} {quoted}\n")
    name, email = (re.sub(r"[<>\n\0]", "", each) for each in (author.name, author.email))
    opening = (
        f"commit refs/unsent\nmark :1\ncommitter {name} <{email}> {at.timestamp():.0f} +0000\n"
    )
    # Resetting the branch keeps it from being written.
    closing = "\nget-mark :1\nreset refs/unsent\n\ndone\n"
    changes = (f"from {parent}\n" if parent else "") + "".join(edits) + closing
    described = data(message.replace("\0", "").encode() + b"\n")
    return b"".join([*blobs, opening.encode(errors="replace"), described, changes.encode()])
