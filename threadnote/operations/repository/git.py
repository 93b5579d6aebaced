"""Queries to git about one checkout.

A query that fails is a `GitFailed`, and is recorded in `Git.failures`. So a command that gives a
verdict can say what it did not examine, even if a caller went on without the answer.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from datetime import datetime
from io import BytesIO
from math import inf
from operator import itemgetter
from pathlib import Path

from attrs import frozen

from threadnote.effects.command import CommandFailed, CommandProblem
from threadnote.effects.needs import HasCommand
from threadnote.pure.doubt.source import Source
from threadnote.pure.outcome import Failure, Outcome, Problem, Success

_SECONDS, HISTORY_SECONDS = 10.0, 120.0
_MOST_OUTPUT = 256 << 20
_MOST_PATHS = 100
_MAIN_LINES = ("main", "master", "trunk", "develop")
_TAGS = ("HM", "?", "S")
_PLAIN_LOG = ("--no-renames", "--no-follow", "--no-show-signature", "--no-textconv")
# Reading must neither take the index's lock from the user nor fetch a partial clone's objects.
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
# `git diff` rewrites the index when a file was only touched, even without optional locks.
NO_INDEX_REFRESH = ("-c", "diff.autoRefreshIndex=false")
_RAW = ("--raw", "--no-renames", "--no-abbrev", "-z")
_RENAMES = ("-M", "--name-status", "--diff-filter=R", "-z")


@frozen
class GitFailed(Problem):
    """Git did not answer a question: it failed, ran out of time, or could not be started."""

    code = "git_failed"

    subcommand: str
    cause: CommandProblem

    @property
    def message(self) -> str:
        if isinstance(self.cause, CommandFailed) and "promisor" in self.cause.completed.stderr:
            return "This partial clone lacks earlier versions of files. Clone without --filter."
        return f"`git {self.subcommand}` gave no answer: {self.cause.message}"


class Git:
    """Runs git for one checkout during one request, and caches the answers."""

    def __init__(self, env: HasCommand, root: Path, failures: list[Problem] | None = None) -> None:
        self.failures = [] if failures is None else failures
        self._env = env
        self._root = root
        self._answers: dict[tuple[object, ...], bytes | None] = {}
        self._renames: dict[tuple[str, ...], dict[str, str]] = {}
        self._dated: list[tuple[int, str]] | None = None

    @property
    def asked(self) -> int:
        return len(self._answers)

    @property
    def has_failed(self) -> bool:
        """Whether git itself has failed, which may be temporary, unlike an unreadable file."""
        return any(isinstance(each, GitFailed) for each in self.failures)

    async def refusal(self) -> str | None:
        """Git's reason for not working in this checkout at all, as when another user owns it."""
        answer = await self.run("rev-parse", "--git-dir")
        return answer.failure().message if isinstance(answer, Failure) else None

    async def is_shallow(self) -> bool:
        return (await self._text("rev-parse", "--is-shallow-repository")).strip() == "true"

    async def head(self) -> str | None:
        return await self.commit_of("HEAD")

    async def commit_of(self, ref: str) -> str | None:
        asked = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return (await self._ask(*asked, statuses=(0, 1)) or b"").decode().strip() or None

    async def fork(self, other: str) -> str | None:
        """The last commit that HEAD shares with another."""
        asked = ("merge-base", "--end-of-options", other, "HEAD")
        found = await self._ask(*asked, statuses=(0, 1), about=other)
        return (found or b"").decode().strip() or None

    async def main_line(self) -> str | None:
        """The origin's default branch, or else a local one with a usual name."""
        refs = (f"refs/heads/{name}" for name in _MAIN_LINES)
        shown = "--format=%(if)%(symref)%(then)%(symref)%(else)%(refname)%(end)"
        found = (await self._text("for-each-ref", shown, "refs/remotes/origin/HEAD", *refs)).split()
        return min(found, key=lambda it: ("/origin/" not in it, "develop" in it), default=None)

    async def commit_at(self, date: datetime) -> str | None:
        """Find the commit that was current at a date. Within the same second, prefer an earlier
        one.
        """
        log = await self._text(
            "log", "--first-parent", "--format=%ct %H", "HEAD", "--", about="HEAD"
        )
        if self._dated is None:
            rows = (line.split() for line in reversed(log.splitlines()))
            self._dated = sorted(((int(at), it) for at, it in rows), key=itemgetter(0))
        seconds = int(date.timestamp())
        at = bisect_left(self._dated, seconds, key=itemgetter(0))
        then, commit = self._dated[max(at - 1, 0)] if self._dated else (inf, None)
        return commit if then <= seconds else None

    async def files(self) -> tuple[list[str], list[str], list[str]] | None:
        """Tracked files, untracked ones that are not ignored, and those left out as sparse."""
        listing = await self._ask("ls-files", "-z", "-t", "-c", "-o", "--exclude-standard")
        if listing is None:
            return None
        rows = [(it[0], it[2:].rstrip("/")) for it in _paths([listing.decode(errors="replace")])]
        tracked, untracked, sparse = ([it for tag, it in rows if tag in tags] for tags in _TAGS)
        return tracked, untracked, sparse

    async def listing(self, commit: str) -> str | None:
        """The rows of `git ls-tree -r -z`. They are large, so they are not kept."""
        asked = ("ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
        rows = await self._ask(*asked, about=commit)
        self._answers.pop((*asked, None))
        return None if rows is None else rows.decode(errors="replace")

    async def changed_since(self, commit: str) -> dict[str, str | None] | None:
        """For each tracked file that differs from a commit's, its blob there, if it had one."""
        raw = await self._ask("diff-index", *_RAW, commit, "--", about=commit)
        if raw is None:
            return None
        rows = _raw_rows(raw)
        # Git gives no new blob for a file whose times differ from the index's, edited or not.
        unsure = {path for path, (_, new) in rows.items() if not new.strip("0")}
        if unsure:
            edited = await self._ask("ls-files", "-z", "-m")
            if edited is None:
                return None
            unsure -= set(_paths([edited.decode(errors="replace")]))
        if unsure:
            staged = await self._ask("diff-index", "--cached", *_RAW, commit, "--")
            if staged is None:
                return None
            unsure -= _raw_rows(staged).keys()
        changed = {path: old for path, (old, _) in rows.items() if path not in unsure}
        return {path: blob if blob.strip("0") else None for path, blob in changed.items()}

    async def blobs(self, ids: Sequence[str], largest: int) -> dict[str, bytes]:
        """Read some blobs, skipping any that the clone lacks or that exceed `largest` bytes."""
        if not ids:
            return {}
        sizes = await self._run("cat-file", "--batch-check", stdin="\n".join(ids).encode())
        rows = [line.split() for line in (sizes or b"").splitlines()]
        wanted = [row[0] for row in rows if row[1] == b"blob" and int(row[2]) <= largest]
        stream = BytesIO(await self._run("cat-file", "--batch", stdin=b"\n".join(wanted)) or b"")
        found = {}
        while header := stream.readline().split():
            found[header[0].decode()] = stream.read(int(header[2]) + 1)[:-1]
        return found

    async def commits_touching(self, since: str, paths: Sequence[str]) -> dict[str, list[str]]:
        """For each path, the commits after `since` that changed it, the latest first."""
        limited = [f":(literal){it}" for it in paths] if len(paths) <= _MOST_PATHS else []
        shown = ("--format=%x01%H", "--name-only", "-z", f"{since}..HEAD", "--", *limited)
        found: dict[str, list[str]] = {}
        for entry in (await self._text("log", *_PLAIN_LOG, *shown, about=since)).split("\x01")[1:]:
            commit, *changed = entry.split("\0")
            for path in changed:
                found.setdefault(path.removeprefix("\n"), []).append(commit)
        return found

    async def messages(self, shown: str, head: str, since: str | None, most: int) -> str | None:
        """The log of this folder, with each commit's files, leaving out merges."""
        limits = (f"-{most}", "--no-merges", head, *([f"^{since}"] if since else []))
        asked = (*_PLAIN_LOG, f"--format={shown}", "--encoding=UTF-8", "--name-only", "-z")
        log = await self._run("log", *asked, *limits, "--", ".", seconds=HISTORY_SECONDS)
        return None if log is None else log.decode(errors="replace")

    async def ignored(self, paths: Sequence[str]) -> set[str]:
        """Select the paths that git ignores and does not track."""
        listing = "".join(f"./{path}\0" for path in paths).encode(errors="surrogateescape")
        found = await self._run("check-ignore", "--stdin", "-z", stdin=listing, statuses=(0, 1))
        return {it[2:] for it in _paths([(found or b"").decode(errors="surrogateescape")])}

    async def last_to_change(self, text: str, since: str, paths: Sequence[str]) -> str | None:
        """Find the last commit after `since` that added or removed a text in some files (`-S`)."""
        asked = ("-1", "--format=%H", f"-S{text}", f"{since}..HEAD", "--")
        limited = (f":(literal){path}" for path in paths)
        return (await self._text("log", *_PLAIN_LOG, *asked, *limited, about=since)).strip() or None

    async def has_each(self, files: Sequence[tuple[str, str]]) -> list[bool]:
        """For each commit and path, whether this repository has that file."""
        names = "".join(f"{commit}:{path}\n" for commit, path in files).encode()
        kinds = await self._ask("cat-file", "--batch-check=%(objecttype)", stdin=names)
        return [kind == b"blob" for kind in kinds.splitlines()] if kinds else [False] * len(files)

    async def source_at(self, commit: str, path: str) -> Source | None:
        name = f"{commit}:{path}".encode(errors="surrogateescape")
        header, _, data = (await self._ask("cat-file", "--batch", stdin=name) or b"").partition(
            b"\n"
        )
        return Source(path, data[:-1]) if re.fullmatch(rb"\w+ blob \d+", header) else None

    async def ignores(self, path: str) -> bool:
        """Whether git ignores a path. Also true if git cannot tell, since this decides privacy."""
        # With ./ in front, a name that starts with a colon is not taken for a pattern.
        asked, name = ("check-ignore", "--stdin", "-z"), f"./{path}\0".encode()
        if (key := (*asked, name)) not in self._answers:
            answer = await self._attempt(asked, name, (0, 1), _SECONDS)
            # Git refuses paths that are beyond a link or in a submodule, which is no fault.
            if isinstance(answer, Failure) and not _is_refusal(answer.failure()):
                self.failures.append(answer.failure())
            self._answers[key] = answer.value_or(None)
        return self._answers[key] != b""

    async def renamed(self, path: str, since: str | None) -> str | None:
        """Find what a missing file was renamed to. One cached diff covers all renames `since`."""
        if since and (direct := (await self.renames(since)).get(path)):
            return direct
        if staged := (await self.renames("--cached")).get(path):
            return staged
        removal = await self.removal_of(path)
        return (await self.renames(f"{removal}^", removal)).get(path) if removal else None

    async def removal_of(self, path: str) -> str | None:
        last = ("log", "-1", "--diff-filter=D", "--format=%H", *_PLAIN_LOG)
        return (await self._text(*last, "--", f":(literal){path}", about="HEAD")).strip() or None

    async def commits_after(self, commit: str) -> set[str]:
        return set((await self._text("rev-list", f"{commit}..HEAD", "--", about=commit)).split())

    async def renames(self, *between: str) -> dict[str, str]:
        if between not in self._renames:
            older = "HEAD" if between[0] == "--cached" else between[0]
            fields = (await self._text("diff", *_RENAMES, *between, "--", about=older)).split("\0")
            self._renames[between] = dict(zip(fields[1::3], fields[2::3], strict=False))
        return self._renames[between]

    async def new_files(self) -> list[str]:
        """Untracked and newly added files, except ignored ones."""
        untracked = await self._text("ls-files", "--others", "--exclude-standard", "-z")
        added = ("--no-renames", "--name-only", "--diff-filter=A", "-z", "HEAD", "--")
        return _paths([untracked, await self._text("diff", *added, about="HEAD")])

    async def run(
        self,
        *words: str,
        stdin: bytes | None = None,
        statuses: tuple[int, ...] = (0,),
        seconds: float = _SECONDS,
    ) -> Outcome[bytes, GitFailed]:
        """What a git command prints. `statuses` are the exit statuses that count as answers."""
        answer = await self._attempt(words, stdin, statuses, seconds)
        if isinstance(answer, Failure):
            self.failures.append(answer.failure())
        return answer

    async def _text(self, *words: str, about: str | None = None) -> str:
        return (await self._ask(*words, about=about) or b"").decode(errors="replace")

    async def _ask(
        self,
        *words: str,
        stdin: bytes | None = None,
        statuses: tuple[int, ...] = (0,),
        about: str | None = None,
    ) -> bytes | None:
        """Run git and cache the answer. No failure is recorded if the clone lacks the commit
        `about`.
        """
        if (key := (*words, stdin)) not in self._answers:
            answer = await self._attempt(words, stdin, statuses, _SECONDS)
            if isinstance(answer, Failure):
                is_absent = about and _is_refusal(answer.failure()) and await self._lacks(about)
                if not is_absent:
                    self.failures.append(answer.failure())
            self._answers[key] = answer.value_or(None)
        return self._answers[key]

    async def _lacks(self, commit: str) -> bool:
        return not (await self.head() and await self.commit_of(commit))

    async def _run(
        self,
        *words: str,
        stdin: bytes | None = None,
        statuses: tuple[int, ...] = (0,),
        seconds: float = _SECONDS,
    ) -> bytes | None:
        answer = await self.run(*words, stdin=stdin, statuses=statuses, seconds=seconds)
        return answer.value_or(None)

    async def _attempt(
        self, words: Sequence[str], stdin: bytes | None, statuses: tuple[int, ...], seconds: float
    ) -> Outcome[bytes, GitFailed]:
        ran = await self._env.command.run(
            "git",
            *(NO_INDEX_REFRESH if words[0] == "diff" else ()),
            *words,
            cwd=self._root,
            env=_QUIET,
            stdin=stdin,
            timeout=seconds,
            max_output=_MOST_OUTPUT,
            check=False,
        )
        if isinstance(ran, Failure):
            return Failure(GitFailed(words[0], ran.failure()))
        if (done := ran.unwrap()).status not in statuses:
            return Failure(GitFailed(words[0], CommandFailed("git", done)))
        return Success(done.stdout_bytes)


def _is_refusal(failure: GitFailed) -> bool:
    return isinstance(failure.cause, CommandFailed)


def _raw_rows(raw: bytes) -> dict[str, tuple[str, str]]:
    """Each path of a raw diff, with its old and its new blob."""
    fields = raw.decode(errors="replace").split("\0")
    rows = zip((it.split() for it in fields[:-1:2]), fields[1::2], strict=True)
    return {path: (row[2], row[3]) for row, path in rows}


def _paths(listings: Iterable[str]) -> list[str]:
    return [path for listing in listings for path in listing.split("\0") if path]
