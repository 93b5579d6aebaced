"""Looking for many words in many files in one pass.

A term is a word, which must stand whole and in its own case, or a fragment, which may be any part
of a word in any case. Files are searched as bytes, since most are never decoded.
"""

from collections.abc import Iterable

_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
_ONLY_WORDS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))
_FRAGMENT = b"*"
# Up to this many terms, looking for each is faster than splitting the text into words.
_FEW_TERMS = 16
_LONGEST_WORD = 100


def words_of(name: str) -> list[bytes]:
    """The terms for a name: its runs of ASCII letters, digits and underscores."""
    return name.encode(errors="replace").translate(_ONLY_WORDS).split()


def fragment_of(part: str) -> bytes:
    """The term for a part of a word."""
    return _FRAGMENT + part.encode(errors="replace").lower()


def is_binary(data: bytes) -> bool:
    """Git's own test: a zero byte near the start."""
    return b"\0" in data[:8000]


def vocabulary_of(data: bytes) -> bytes:
    """A file's distinct words. A scan finds the same terms there as in the file, and sooner."""
    return b"" if is_binary(data) else b" ".join(set(data.translate(_ONLY_WORDS).split()))


class Scanner:
    """Tells which of some terms each file has.

    >>> sorted(Scanner([b"ttl", b"MAX", fragment_of("expire")]).scan(b"EXPIRES = MAX + ttls"))
    [b'*expire', b'MAX']
    """

    def __init__(self, terms: Iterable[bytes]) -> None:
        self.terms = frozenset(terms)
        self._words = {it for it in self.terms if not it.startswith(_FRAGMENT)}
        self._fragments = [it[1:] for it in self.terms - self._words]
        # A word is looked into once, however many files have it.
        self._seen: set[bytes] = set()
        self._fragments_in: dict[bytes, list[bytes]] = {}

    def scan(self, data: bytes) -> set[bytes]:
        if len(self.terms) <= _FEW_TERMS:
            return self._look_for_each(data)
        listed = data.translate(_ONLY_WORDS).split()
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
        words = [word for word in new if len(word) <= _LONGEST_WORD]
        self._seen.update(words)
        joined = b" %b " % b" ".join(words)
        lowered = joined.lower()
        for fragment in filter(lowered.__contains__, self._fragments):
            end = 0
            while fragment and (at := lowered.find(fragment, end)) >= 0:
                start, end = joined.rfind(b" ", 0, at) + 1, joined.find(b" ", at + 1)
                self._fragments_in.setdefault(joined[start:end], []).append(_FRAGMENT + fragment)
                if end < 0:
                    break
