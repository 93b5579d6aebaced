"""A repository's files at one moment, searchable by word and by term."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property
from itertools import islice
from math import log
from typing import TypeVar, cast

from threadnote.pure.anchors.file import File
from threadnote.pure.anchors.terms import terms_of, words_in

T = TypeVar("T")

# A larger file is data, and is known by its path alone.
MAX_ANCHORED_BYTES = 512 << 10


class Index:
    """Which files have each word. The trees of one repository share it, as they share files."""

    def __init__(self) -> None:
        self.files: set[File] = set()
        self._by_word: defaultdict[str, list[File]] = defaultdict(list)
        self._words: defaultdict[str, list[str]] = defaultdict(list)
        self._unsplit = 0

    def add(self, files: Iterable[File]) -> None:
        by_word = self._by_word
        for file in files:
            if file not in self.files and file.role != "prose":
                self.files.add(file)
                for word in {*words_in(file.text), file.stem}:
                    by_word[word].append(file)

    def with_word(self, word: str) -> list[File]:
        return self._by_word.get(word, [])

    def with_term(self, term: str) -> set[File]:
        if self._unsplit < len(self._by_word):
            for word in list(self._by_word)[self._unsplit :]:
                for each in terms_of(word):
                    self._words[each].append(word)
            self._unsplit = len(self._by_word)
        return set().union(*(self._by_word[word] for word in self._words.get(term, ())))


class NeedsWholeTree(Exception):
    """Raised on a search of a tree that has only a few of its files."""


class Tree:
    """`paths` names every file, and `files` has those that were read.

    Without an `index` it is partial: that is enough to see that an anchor still holds, and costs a
    few reads where the whole costs thousands.
    """

    def __init__(
        self, paths: Collection[str], files: Mapping[str, File], index: Index | None = None
    ) -> None:
        self.paths, self.files = paths, files
        self._index = index
        self._derived: dict[object, object] = {}
        self._with_term: dict[str, set[File]] = {}

    @cached_property
    def index(self) -> Index:
        if self._index is None:
            raise NeedsWholeTree
        self._index.add(self.files.values())
        return self._index

    @cached_property
    def _ours(self) -> set[File]:
        return set(self.files.values())

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        if self._index is None:
            raise NeedsWholeTree
        folders = {path.rpartition("/")[0] for path in self.paths}
        for folder in list(folders):
            while folder := folder.rpartition("/")[0]:
                folders.add(folder)
        found = defaultdict(list)
        for path in (*self.paths, *folders - {""}):
            found[path.rpartition("/")[2]].append(path)
        return found

    def ending(self, suffix: str) -> list[str]:
        """The files and folders whose paths end so, the shallowest first."""
        alike = self._by_name.get(suffix.rpartition("/")[2], ())
        found = (path for path in alike if f"/{path}".endswith(f"/{suffix}"))
        return sorted(found, key=lambda path: (path.count("/"), path))

    def memo(self, derive: "Callable[[Tree], T]") -> T:
        """What a function makes of the tree, worked out once."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(T, self._derived[derive])

    def names(self) -> Collection[str]:
        """The last part of every file's and folder's path."""
        return self._by_name.keys()

    def mentioning(self, name: str, most: int | None = None) -> list[File]:
        """The files, other than prose, whose text has a name, if only in a comment. By path.

        Of a name that is in more than `most`, none are given.
        """
        rarest = min(map(self.index.with_word, words_in(name)), key=len, default=[])
        found = (file for file in rarest if file in self._ours and name in file.text)
        files = list(islice(found, most and most + 1))
        return (
            sorted(files, key=lambda file: file.path) if len(files) <= (most or len(files)) else []
        )

    def with_term(self, term: str) -> set[File]:
        if term not in self._with_term:
            self._with_term[term] = self.index.with_term(term) & self._ours
        return self._with_term[term]

    def weight(self, term: str) -> float:
        """How much a term tells: from 0.2 if every file has it, to 1 if one or none does."""
        total = max(len(self.files), 20)
        return round(0.2 + 0.8 * log(total / max(len(self.with_term(term)), 1)) / log(total), 3)
