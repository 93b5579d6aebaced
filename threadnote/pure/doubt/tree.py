"""A snapshot of a repository, with the queries that the rules need."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Protocol, TypeVar, cast

from threadnote.pure.doubt.facts import Symbol
from threadnote.pure.doubt.file import File, whole_word_pattern
from threadnote.pure.doubt.manifests import is_manifest
from threadnote.pure.doubt.roles import is_searched, role_of
from threadnote.pure.doubt.source import Source
from threadnote.pure.doubt.words import Scanner, fragment_of, term_of, words_of

T = TypeVar("T")

SEARCHED = ("code", "config", "test")


class Contents(Protocol):
    """The source of a tree's files. Each file is fetched only when it is asked for."""

    def paths(self) -> Collection[str]:
        """The path of every file."""

    def read(self, paths: Collection[str]) -> Mapping[str, File]:
        """Read some files, skipping any that are missing, not text or of the role `ignored`."""

    def expect(self, terms: Iterable[bytes]) -> None:
        """Have the next search look for these terms too, since they will be asked for."""

    def having(self, term: bytes) -> Collection[str]:
        """List the files that contain a term, among those that `is_searched` accepts."""


class Tree:
    """A read-only view of a commit or a work tree."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self._derived: dict[object, object] = {}

    @property
    def paths(self) -> Collection[str]:
        """The path of every file."""
        return self.contents.paths()

    def has(self, path: str) -> bool:
        """Whether there is such a file or folder."""
        return path in self.paths or path in self.folders

    def file(self, path: str) -> File | None:
        """A file, unless it is missing, binary, huge, generated or may hold secrets."""
        return self.contents.read([path]).get(path)

    def files(self, paths: Iterable[str]) -> Iterator[File]:
        """As `file` for each path, in order, fetched a few at a time."""
        wanted = list(paths)
        for at in range(0, len(wanted), 64):
            batch = wanted[at : at + 64]
            found = self.contents.read(batch)
            yield from (found[path] for path in batch if path in found)

    def ending(self, suffix: str) -> list[str]:
        """The files and folders whose paths end with these parts, the shallowest first."""
        alike = self.by_name.get(suffix.rpartition("/")[2], ())
        return sorted((it for it in alike if f"/{it}".endswith(f"/{suffix}")), key=_by_depth)

    def expect(self, names: Iterable[str]) -> None:
        """Say which names will be asked for, so that one pass over the files finds them all."""
        self.contents.expect(set(map(term_of, names)))

    def expect_fragments(self, fragments: Iterable[str]) -> None:
        """Like `expect`, for the fragments that will be passed to `containing`."""
        self.contents.expect(map(fragment_of, fragments))

    def containing(self, fragment: str) -> list[str]:
        """List the code and configuration files with this fragment in any word, ignoring case."""
        paths = self.contents.having(fragment_of(fragment))
        return sorted((it for it in paths if role_of(it) != "test"), key=_by_role)

    def mentioning(self, name: str) -> list[str]:
        """List the paths of the files that have a name as whole words, even if only in a comment.

        Prose is not searched. Code comes first, then configuration, then tests.
        """
        paths = self.having_words(name)
        if words_of(name) == [name.encode(errors="replace")]:
            return paths
        return [
            file.path for file in self.files(paths) if whole_word_pattern(name).search(file.text)
        ]

    def having_words(self, name: str) -> list[str]:
        """List the files that may have a name, without reading any. Some have only its words."""
        return sorted(self.contents.having(term_of(name)), key=_by_role) if words_of(name) else []

    def using(self, name: str) -> Iterator[tuple[File, int]]:
        """Each file that has a name outside comments, with its first such line."""
        for file in self.files(self.mentioning(name)):
            if line := file.line_of(name):
                yield file, line

    def defining(self, name: str) -> Iterator[tuple[File, Symbol]]:
        """Yield the definitions whose dotted names end with `name`, parsing files lazily."""
        for file in self.files(self.mentioning(name.rpartition(".")[2])):
            yield from ((file, symbol) for symbol in file.defining(name))

    def unread(self, paths: Collection[str]) -> "Tree":
        """Return a view of the tree in which the given files are listed but cannot be read."""
        return Tree(_Withheld(self.contents, paths))

    def memo(self, derive: "Callable[[Tree], T]") -> T:
        """Return `derive(self)`, computed once and cached."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(T, self._derived[derive])

    @cached_property
    def manifests(self) -> list[File]:
        """The build and package files, the shallowest first."""
        return list(self.files(sorted(filter(is_manifest, self.paths), key=_by_depth)))

    @cached_property
    def folders(self) -> frozenset[str]:
        found = {""}
        for path in self.paths:
            while (path := path.rpartition("/")[0]) not in found:
                found.add(path)
        return frozenset(found - {""})

    @cached_property
    def by_name(self) -> Mapping[str, list[str]]:
        """The files and folders, by the last part of their paths."""
        found: dict[str, list[str]] = {}
        for path in (*self.paths, *self.folders):
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

    @cached_property
    def by_stem(self) -> Mapping[str, list[str]]:
        """The files and folders, by their names before any suffix, in lower case."""
        found: dict[str, list[str]] = {}
        for name, paths in self.by_name.items():
            found.setdefault(name.lstrip(".").partition(".")[0].lower(), []).extend(paths)
        return found


def tree_of(texts: Mapping[str, str]) -> Tree:
    """A tree of files that are in memory.

    >>> tree_of({"a.py": "LIMIT = 3", "b.py": "LIMITS = []"}).mentioning("LIMIT")
    ['a.py']
    """
    return Tree(_InMemory({it: File(Source(it, text.encode())) for it, text in texts.items()}))


class _InMemory:
    def __init__(self, files: Mapping[str, File]) -> None:
        self._files = files

    def paths(self) -> Collection[str]:
        return self._files.keys()

    def read(self, paths: Collection[str]) -> Mapping[str, File]:
        known = (it for it in paths if it in self._files and role_of(it) != "ignored")
        return {path: self._files[path] for path in known}

    def expect(self, terms: Iterable[bytes]) -> None:
        """Do nothing: files in memory gain nothing from a combined search."""

    def having(self, term: bytes) -> Collection[str]:
        searched = (file for file in self._files.values() if is_searched(file.path))
        return [file.path for file in searched if Scanner([term]).scan(file.text.encode())]


class _Withheld:
    def __init__(self, contents: Contents, withheld: Collection[str]) -> None:
        self._contents, self._withheld = contents, withheld

    def paths(self) -> Collection[str]:
        return self._contents.paths()

    def read(self, paths: Collection[str]) -> Mapping[str, File]:
        return self._contents.read([it for it in paths if it not in self._withheld])

    def expect(self, terms: Iterable[bytes]) -> None:
        self._contents.expect(terms)

    def having(self, term: bytes) -> Collection[str]:
        return self._contents.having(term)


def _by_depth(path: str) -> tuple[int, str]:
    return path.count("/"), path


@lru_cache(maxsize=1 << 16)
def _by_role(path: str) -> tuple[int, int, str]:
    return SEARCHED.index(role_of(path)), *_by_depth(path)
