"""The questions that citations ask of git. Where git cannot answer, the answer is nothing."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from threadnote.effects.needs import HasCommand
from threadnote.pure.code.source import Source

_SECONDS = 10.0
# Reading must neither take the index's lock from the user nor fetch a partial clone's objects.
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}
_RENAMES = ("-M", "--name-status", "--diff-filter=R", "-z")


class Git:
    """One checkout during one request, in which each question is asked once."""

    def __init__(self, env: HasCommand, root: Path) -> None:
        self._env = env
        self._root = root
        self._answers: dict[tuple[object, ...], bytes | None] = {}

    async def head(self) -> str | None:
        return (await self._text("rev-parse", "--verify", "--quiet", "HEAD")).strip() or None

    async def has_each(self, files: Sequence[tuple[str, str]]) -> list[bool]:
        """For each commit and path, whether this repository has that file."""
        names = "".join(f"{commit}:{path}\n" for commit, path in files).encode()
        kinds = await self._ask("cat-file", "--batch-check=%(objecttype)", stdin=names)
        return [kind == b"blob" for kind in kinds.splitlines()] if kinds else [False] * len(files)

    async def source_at(self, commit: str, path: str) -> Source | None:
        data = await self._ask("cat-file", "blob", f"{commit}:{path}")
        return None if data is None else Source(path, data)

    async def ignores(self, path: str) -> bool:
        """True also where git cannot tell, since the answer decides what is private."""
        # With ./ in front, a name that starts with a colon is not taken for a pattern.
        asked = await self._ask(
            *("check-ignore", "--stdin", "-z"), stdin=f"./{path}\0".encode(), statuses=(0, 1)
        )
        return asked != b""

    async def renamed(self, path: str) -> str | None:
        """What a file that is gone was last renamed to: in the index, or else in a commit."""
        if staged := (await self.renames("--cached")).get(path):
            return staged
        plain = ("--no-renames", "--no-follow", "--no-show-signature", "--format=%H")
        last = ("log", "-1", "--diff-filter=D", *plain)
        removal = (await self._text(*last, "--", f":(literal){path}")).strip()
        return (await self.renames(f"{removal}^", removal)).get(path) if removal else None

    async def renames(self, *between: str) -> dict[str, str]:
        fields = (await self._text("diff", *_RENAMES, *between, "--")).split("\0")
        return dict(zip(fields[1::3], fields[2::3], strict=False))

    async def new_files(self) -> list[str]:
        """Untracked and newly added files, except ignored ones."""
        untracked = await self._text("ls-files", "--others", "--exclude-standard", "-z")
        added = ("--no-renames", "--name-only", "--diff-filter=A", "-z", "HEAD", "--")
        return _paths([untracked, await self._text("diff", *added)])

    async def mentioning(self, word: str, suffix: str) -> list[str]:
        options = ("--untracked", "--no-recurse-submodules", "--no-color", "-lIwFz")
        files = f"*.{suffix}" if suffix else "."
        return _paths([await self._text("grep", *options, "-e", word, "--", files)])

    async def _text(self, *words: str) -> str:
        return (await self._ask(*words) or b"").decode(errors="replace")

    async def _ask(
        self, *words: str, stdin: bytes | None = None, statuses: tuple[int, ...] = (0,)
    ) -> bytes | None:
        if (key := (*words, stdin)) not in self._answers:
            ran = await self._env.command.run(
                "git",
                *words,
                cwd=self._root,
                env=_QUIET,
                stdin=stdin,
                timeout=_SECONDS,
                check=False,
            )
            done = ran.value_or(None)
            self._answers[key] = done.stdout_bytes if done and done.status in statuses else None
        return self._answers[key]


def _paths(listings: Iterable[str]) -> list[str]:
    return [path for listing in listings for path in listing.split("\0") if path]
