"""Which checkout a citation is to be compared with.

A citation carries only marks (hashes) of its repository and checkout. The store records which
folders they stand for, so that a note can be checked from anywhere on the machine, and is never
compared with some other repository that the caller happens to be in.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TypeVar, cast
from urllib.parse import quote, unquote

from threadnote.effects.env import Env
from threadnote.effects.sources import IS_A_FOLDER, NoSource, Sources, exists, inside
from threadnote.effects.store.records import Collection
from threadnote.effects.store.service import StoreProblem, Transaction
from threadnote.operations.project_names import project_of
from threadnote.operations.repository.git import Git
from threadnote.pure.code.baseline import Baseline
from threadnote.pure.code.citation import Citation, fault_of
from threadnote.pure.code.outline import digest
from threadnote.pure.code.snippets import holds_secrets
from threadnote.pure.doubt.file import File
from threadnote.pure.doubt.source import Source
from threadnote.pure.memory.note import Note
from threadnote.pure.memory.projects import identities_of
from threadnote.pure.memory.repository import Repository
from threadnote.pure.outcome import Outcome, Success

T = TypeVar("T")

# Under "repository mark/checkout mark". Roots are quoted, since they need not be Unicode.
_ROOTS = Collection("local.checkouts", str)
# A source that has not changed is the same object, so it is parsed only once.
_file_of = lru_cache(maxsize=32)(File)


class Checkout:
    """One work tree, for the length of one request."""

    def __init__(self, env: Env, repository: Repository) -> None:
        self.env = env
        self.repository = repository
        self.sources = env.shared(Sources, Sources)
        self.marks, self.mark = _marks(repository)
        # The files that git does not ignore, once something in this request has listed them.
        self.listed: Container[str] = ()
        self._kept: dict[object, object] = {}

    def kept(self, make: "Callable[[Checkout], T]") -> T:
        """Return `make(self)`, computed once and cached."""
        if make not in self._kept:
            self._kept[make] = make(self)
        return cast(T, self._kept[make])

    @cached_property
    def git(self) -> Git:
        return Git(self.env, self.repository.root, self.env.gaps)

    async def read(self, path: str) -> Source | NoSource:
        return await self.sources.read(self.repository.root, path)

    async def read_file(self, path: str, known: str = "") -> File | NoSource:
        """Read a file, unless it is private or not text.

        A file that still has the `known` digest is not checked for privacy again.
        """
        source = await self.read(path)
        if isinstance(source, NoSource):
            return source
        if source.text is None:
            return NoSource("is binary or too large to read", absent=False)
        if source.digest != known and await self.is_private(source.path):
            return NoSource("is ignored or secret", absent=False)
        return _file_of(source)

    async def read_cited(self, citation: Citation) -> Source | NoSource:
        """Read the file that a citation names. A folder's content is the list of its files."""
        source = await self.read(citation.path)
        if source != IS_A_FOLDER or citation.kind != "file":
            return source
        tracked, untracked, _ = await self.git.files() or ([], [], [])
        paths = sorted(it for it in (*tracked, *untracked) if it.startswith(f"{citation.path}/"))
        listing = "\n".join(filter(self.has, paths)).encode(errors="replace")
        return Source(citation.path, listing) if listing else NoSource("has no files for git")

    def has(self, path: str) -> bool:
        return exists(self.repository.root, path)

    def locate(self, written: str, cwd: Path | None) -> str | None:
        """Resolve a path written in `cwd` to one relative to the root, or None if it is outside.

        It is tried from `cwd` and then from the root, since our messages give paths from the root.
        """
        root, written = self.repository.root, written.replace("\\", "/")
        near, far = inside(root, (cwd or root) / written), inside(root, root / written)
        if near is not None and self.has(near):
            return near
        return near if far is None else far

    async def is_private(self, path: str) -> bool:
        """Whether none of a file's text may be kept or shown."""
        return holds_secrets(path) or (path not in self.listed and await self.git.ignores(path))

    async def register(self) -> Outcome[None, StoreProblem]:
        if (await self.env.store.read(self._is_registered)).value_or(None):
            return Success(None)
        return await self.env.store.write(self.register_in)

    def register_in(self, tx: Transaction) -> Outcome[None, StoreProblem]:
        if not self._is_registered(tx):
            root = quote(str(self.repository.root), errors="surrogateescape")
            tx.records.put(_ROOTS, f"{self.marks[-1]}/{self.mark}", root)
        return Success(None)

    def _is_registered(self, tx: Transaction) -> bool:
        return tx.records.get(_ROOTS, f"{self.marks[-1]}/{self.mark}") is not None


class Checkouts:
    """The checkouts that one request needs. `here` is the caller's, if the caller is in one."""

    def __init__(self, env: Env, here: Repository | None) -> None:
        self.env = env
        self.here = Checkout(env, here) if here else None
        self._known: dict[tuple[str | None, str | None], Checkout | None] = {}
        self._projects: list[str | None] = []

    def around(self, path: Path) -> "Checkouts":
        """The checkouts of a caller who is at `path`."""
        return Checkouts(self.env, self.env.repositories.find(path))

    async def of(self, citation: Citation, project: str | None = None) -> Checkout | None:
        """Find a citation's checkout: the caller's if it is of that repository, or a known one."""
        here = self.here
        if here and (citation.repository in here.marks or await self._shares(here, citation)):
            return here
        key = citation.repository, citation.checkout
        if key not in self._known:
            self._known[key] = await self._registered(citation)
        if self._known[key] is None and here and project and project == await self._project(here):
            return here
        return self._known[key]

    async def of_note(self, note: Note, baselines: Sequence[Baseline]) -> Checkout | None:
        """The checkout that a note is about: by its baseline, its citations or else its project."""
        places = [*(it.place for it in baselines if it.repository), *note.cites, Citation(path="")]
        return await self.of(places[0], note.project)

    async def expect(self, citations: Iterable[Citation]) -> None:
        """Ask git about many citations at once, which `of` would otherwise do one by one."""
        if (here := self.here) is None:
            return
        foreign = [it for it in citations if it.repository not in here.marks and not fault_of(it)]
        shared = self._shared(here)
        if files := list({(it.commit, it.path) for it in foreign if it.commit} - shared.keys()):
            shared.update(zip(files, await here.git.has_each(files), strict=False))

    async def _shares(self, here: Checkout, citation: Citation) -> bool:
        """Whether the caller's checkout has the cited file at the cited commit.

        That recognises a fork, a local clone or a moved folder, whose marks differ.
        """
        await self.expect([citation])
        return self._shared(here).get((citation.commit or "", citation.path), False)

    def _shared(self, here: Checkout) -> dict[tuple[str, str], bool]:
        return self.env.shared((Checkouts, here.mark), dict)

    async def _registered(self, citation: Citation) -> Checkout | None:
        prefix = f"{citation.repository}/"
        own = f"{prefix}{citation.checkout}"
        roots: dict[str, str] = self.env.shared(_ROOTS, dict)
        if own in roots and (found := self._at(roots[own], citation)):
            return found
        read = await self.env.store.read(lambda tx: tx.records.scan(_ROOTS, prefix))
        stored = read.value_or({})
        roots.update(stored)
        for key in sorted(stored, key=lambda key: key != own):
            if found := self._at(stored[key], citation):
                return found
        return None

    def _at(self, quoted: str, citation: Citation) -> Checkout | None:
        """Open a recorded checkout, unless its folder is gone or is now another repository."""
        repository = self.env.repositories.find(Path(unquote(quoted, errors="surrogateescape")))
        found = Checkout(self.env, repository) if repository else None
        return found if found and citation.repository in found.marks else None

    async def _project(self, here: Checkout) -> str | None:
        if not self._projects:
            read = await self.env.store.read(lambda tx: project_of(tx, None, here.repository))
            self._projects.append(read.unwrap() if isinstance(read, Success) else None)
        return self._projects[0]


def known_roots(env: Env) -> set[Path]:
    """The work trees, other than the caller's own, to which this client has followed a note."""
    roots: dict[str, str] = env.shared(_ROOTS, dict)
    paths = (Path(unquote(each, errors="surrogateescape")) for each in roots.values())
    return {path for path in paths if env.repositories.find(path)}


@lru_cache(maxsize=64)
def _marks(repository: Repository) -> tuple[tuple[str, ...], str]:
    """Return the hashes that identify a repository, the most portable last, and its work tree."""
    marks = tuple(digest(identity.encode()) for identity in identities_of(repository))
    return marks, digest(bytes(repository.root))
