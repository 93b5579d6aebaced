"""Looking for many words in many files in one pass.

There are three kinds of term. A word matches whole and is case-sensitive. A phrase, such as
`dry-run`, has punctuation as well as words. A fragment matches any part of a word, ignoring case.
Files are searched as bytes, since most are never decoded.
"""

from collections.abc import Iterable, Iterator

_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
_ONLY_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_FRAGMENT, _PHRASE = b"*", b"="
# Up to this many terms, looking for each is faster than splitting the text into words.
_FEW_TERMS = 24
_LONGEST_WORD = 100


def words_of(name: str) -> list[bytes]:
    """A name's runs of ASCII letters, digits and underscores."""
    return words_in(name.encode(errors="replace"))


def words_in(data: bytes) -> list[bytes]:
    """The words of a file's content, or of a term."""
    return data.translate(_ONLY_WORDS).split()


def term_of(name: str) -> bytes:
    """The term for a name: a word, or else a phrase."""
    spelled = name.encode(errors="replace")
    return spelled if words_of(name) == [spelled] else _PHRASE + spelled


def fragment_of(part: str) -> bytes:
    """The term for a part of a word."""
    return _FRAGMENT + part.encode(errors="replace").lower()


def is_phrase(term: bytes) -> bool:
    return term.startswith(_PHRASE)


def fragment_in(term: bytes) -> bytes | None:
    """The part of a word that a term stands for, or None if it is a word or a phrase."""
    return term[1:] if term.startswith(_FRAGMENT) else None


def without_fragments(terms: Iterable[bytes]) -> frozenset[bytes]:
    return frozenset(it for it in terms if not it.startswith(_FRAGMENT))


def is_binary(data: bytes) -> bool:
    """Whether data is binary, by git's own test: a zero byte near the start."""
    return b"\0" in data[:8000]


class WordList:
    """Distinct words, joined so that one search finds all that contain a fragment.

    >>> list(WordList([b"EXPIRES", b"ttl", b"unexpired"]).containing(b"expire"))
    [b'EXPIRES', b'unexpired']
    """

    def __init__(self, words: Iterable[bytes]) -> None:
        self._joined = b" %b " % b" ".join(word for word in words if len(word) <= _LONGEST_WORD)
        self._lowered = self._joined.lower()

    def present(self, fragments: Iterable[bytes]) -> Iterator[bytes]:
        """Select the fragments that some word may contain, more cheaply than `containing`."""
        return filter(self._lowered.__contains__, fragments)

    def containing(self, fragment: bytes) -> Iterator[bytes]:
        """Yield the words that contain a fragment, which must be in lower case."""
        if words_in(fragment) != [fragment]:
            return
        end = 0
        while (at := self._lowered.find(fragment, end)) >= 0:
            start, end = self._joined.rfind(b" ", 0, at) + 1, self._joined.find(b" ", at)
            yield self._joined[start:end]


class Scanner:
    """Tells which of some terms each file has.

    >>> sorted(Scanner([b"ttl", b"MAX", fragment_of("expire")]).scan(b"EXPIRES = MAX + ttls"))
    [b'*expire', b'MAX']
    >>> Scanner([term_of("dry-run"), term_of("a.run")]).scan(b"a = dry-run")
    {b'=dry-run'}
    """

    def __init__(self, terms: Iterable[bytes]) -> None:
        self.terms = frozenset(terms)
        fragments = (it[1:] for it in self.terms if it.startswith(_FRAGMENT))
        self._fragments = [it for it in fragments if words_in(it) == [it]]
        self._words = {it for it in self.terms if not it.startswith((_FRAGMENT, _PHRASE))}
        # Each phrase and its words, keyed by its longest word. A phrase is searched for only in
        # files that have all of its words.
        self._phrases: dict[bytes, list[tuple[bytes, list[bytes]]]] = {}
        for phrase in (it[1:] for it in self.terms if it.startswith(_PHRASE)):
            if words := words_in(phrase):
                self._phrases.setdefault(max(words, key=len), []).append((phrase, words))
                self._words.update(words)
        # Each word is checked for fragments once, however many files have it.
        self._seen: set[bytes] = set()
        self._fragments_in: dict[bytes, list[bytes]] = {}

    def scan(self, data: bytes) -> set[bytes]:
        """Return the terms in a file."""
        few = len(self._words) + len(self._fragments) <= _FEW_TERMS
        found = self._look_for_each(data) if few else self._look_up(data)
        for word in found & self._phrases.keys():
            for phrase, words in self._phrases[word]:
                if found.issuperset(words) and phrase in data:
                    found.add(_PHRASE + phrase)
        return found & self.terms

    def _look_up(self, data: bytes) -> set[bytes]:
        listed = words_in(data)
        if not self._fragments:
            return self._words.intersection(listed)
        words = set(listed)
        self._look_into(words - self._seen)
        holding = words & self._fragments_in.keys()
        return (words & self._words).union(*(self._fragments_in[it] for it in holding))

    def _look_for_each(self, data: bytes) -> set[bytes]:
        present = [word for word in self._words if word in data]
        spaced = b" %b " % data.translate(_ONLY_WORDS) if present else b""
        lowered = data.lower() if self._fragments else b""
        found = {word for word in present if b" %b " % word in spaced}
        return found | {_FRAGMENT + it for it in self._fragments if it in lowered}

    def _look_into(self, new: set[bytes]) -> None:
        self._seen.update(word for word in new if len(word) <= _LONGEST_WORD)
        words = WordList(new)
        for fragment in words.present(self._fragments):
            for word in words.containing(fragment):
                self._fragments_in.setdefault(word, []).append(_FRAGMENT + fragment)
