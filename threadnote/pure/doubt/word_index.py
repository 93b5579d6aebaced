"""An inverted index of files' words, for a process that searches one repository many times."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Generic, TypeVar

from threadnote.pure.doubt.words import WordList, fragment_in, is_binary, words_in

K = TypeVar("K", bound=Hashable)

# What a word costs in memory, and each file that has it.
_WORD_BYTES, _POSTING_BYTES = 180, 4


class WordIndex(Generic[K]):
    """Tells which files have a term, without reading any. Each file is known by a key.

    It keeps no positions, so a file has a phrase if it has all of the phrase's words.

    >>> from threadnote.pure.doubt.words import fragment_of, term_of
    >>> index = WordIndex()
    >>> index.add("a.py", b"EXPIRES = ttl")
    >>> index.add("b.py", b"ttls = run(dry)")
    >>> index.having(term_of("ttl")), index.having(fragment_of("expire"))
    (['a.py'], ['a.py'])
    >>> index.having(term_of("dry-run"))
    ['b.py']
    """

    def __init__(self) -> None:
        self._indexed: set[K] = set()
        self._keys: list[K] = []
        self._files_with: dict[bytes, array[int]] = defaultdict(partial(array, "I"))
        self._postings = 0
        self._word_list: WordList | None = None

    def lacking(self, keys: Iterable[K]) -> list[K]:
        """Select the files that have not been added."""
        return [key for key in keys if key not in self._indexed]

    @property
    def size(self) -> int:
        """About how many bytes of memory it takes."""
        return len(self._files_with) * _WORD_BYTES + self._postings * _POSTING_BYTES

    def add(self, key: K, data: bytes) -> None:
        """Index a file. A binary file is taken to have no words."""
        number = len(self._keys)
        self._indexed.add(key)
        self._keys.append(key)
        words = set() if is_binary(data) else set(words_in(data))
        for word in words:
            self._files_with[word].append(number)
        self._postings += len(words)
        self._word_list = None

    def having(self, term: bytes) -> list[K]:
        """The keys of the files that have a term, in the order in which they were added."""
        if (fragment := fragment_in(term)) is not None:
            self._word_list = self._word_list or WordList(self._files_with)
            numbers = self._with_any(self._word_list.containing(fragment))
        else:
            each_word = [self._with_any([word]) for word in words_in(term)]
            numbers = set.intersection(*each_word) if each_word else set()
        return [self._keys[number] for number in sorted(numbers)]

    def _with_any(self, words: Iterable[bytes]) -> set[int]:
        return set[int]().union(*(self._files_with.get(word, ()) for word in words))
