"""Tokenise text into the terms of the search index.

A term is a 64-bit hash whose two lowest bits give its `Role`, so that a whole batch of notes can
be counted and sorted in numpy. Text is cut at white space, and each chunk is analysed once and
remembered. `getUserById()` gives its joined form and its parts; `src/a.py` its parts and its
exact spelling; scripts without spaces give overlapping pairs of characters.

Changing anything here changes the index, which must then be rebuilt.
"""

import re
import unicodedata
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache
from hashlib import blake2b
from struct import Struct

from threadnote.pure.search.english import IRREGULAR, IRREGULAR_FORMS, STOP_WORDS, without_suffix


class Role(IntEnum):
    """What a term is for."""

    WORD = 0  # a stemmed word; only these count towards a note's length
    SPELLING = 1  # a compound exactly as written, or one character of an unspaced script
    FILLER = 2  # a stop word or a symbol
    LABEL = 3  # a fact about the note, such as a tag, that no query text can produce


ROLE_BITS = 3
# Looking a member up in its enum costs as much as hashing a word.
_WORD, _SPELLING, _FILLER, _LABEL = map(int, Role)

_TERM = Struct("<q")
_ROLE_OF_BYTE = bytes(byte & ROLE_BITS for byte in range(256))
_HASH = blake2b(digest_size=8)
_LONGEST_WORD = 80
_LONGEST_REMEMBERED = 120
_ASCII_WORD = r"[A-Za-z0-9]+(?:'[A-Za-z]+)?(?:\+\+|#(?!\w))?"
_ASCII_PIECE = re.compile(rf"({_ASCII_WORD})|()(\S)")
_ASCII_TOKEN = re.compile(rf"{_ASCII_WORD}|\S")
_CAMEL_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_CLITICS = ("'s", "'d", "'ll", "'m", "'re", "'ve")
_WRAPPING = "\"'`.,;:!?()[]{}<>*_-=|~“”‘«»"
_ACCENTS = dict.fromkeys([*range(0x300, 0x370), *range(0x591, 0x5BE), *range(0x64B, 0x660)])
_PLAIN = _ACCENTS | str.maketrans("’ʼøØłŁđĐı", "''oOlLdDi")


def digest(text: str) -> int:
    """A stable, signed 64-bit hash."""
    hashed = _HASH.copy()  # Twice as fast as making a new one.
    hashed.update(text.encode("utf-8", "replace"))
    number: int = _TERM.unpack(hashed.digest())[0]
    return number


def term(text: str, role: int) -> int:
    """The term for text that is already in its final form."""
    return digest(text) & ~ROLE_BITS | role


def label(name: str, value: str) -> int:
    """The term that marks notes whose `name` is `value`."""
    return term(f"{name}:{value}", _LABEL)


def unaccented(text: str) -> str:
    """Text without accents or compatibility forms, in its own case.

    >>> unaccented("Café ﬁn")
    'Cafe fin'
    """
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_PLAIN))


def fold(text: str) -> str:
    """Text as it is compared: without accents or case."""
    return unaccented(text).casefold()


class _SameLengthFolding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = folded = fold(chr(code))[:1] or chr(code)
        return folded


_same_length = _SameLengthFolding()


def aligned_fold(text: str) -> str:
    """Fold case and accents, keeping every character at its position.

    >>> aligned_fold("Café Größe")
    'cafe grose'
    """
    return text.lower() if text.isascii() else text.translate(_same_length)


def word_term(word: str) -> int:
    """The term for one folded word.

    >>> word_term("buying") == word_term("bought")
    True
    """
    if word.endswith(_CLITICS):
        word = word.rpartition("'")[0]
    if word in STOP_WORDS:
        return term(word, _FILLER)
    return term(without_suffix(IRREGULAR.get(word) or word[:_LONGEST_WORD]), _WORD)


def needles(word: str) -> tuple[str, ...]:
    """The prefixes by which the inflected forms of a folded word can be found in a text.

    >>> needles("libraries"), needles("buys")
    (('librar',), ('buy', 'bought'))
    """
    base = IRREGULAR.get(word, word)
    stem = without_suffix(base)
    start = stem[:-1] if len(stem) > 4 and stem[-1] in "ie" else stem
    while not base.startswith(start):
        start = start[:-1]
    return (start or word, *IRREGULAR_FORMS.get(stem, ()))


def is_plain(chunk: str) -> bool:
    """Whether a chunk is one word with nothing to take apart, as most are."""
    uncased = chunk[1:].islower() or chunk.isupper() or chunk.isdigit()
    return uncased and chunk.isalnum() and chunk.isascii()


def analyse(chunk: str) -> Iterator[tuple[int, str, float]]:
    """Each term of a chunk without white space, with its text and its weight in a query.

    >>> [text for _, text, _ in analyse("getUserById")]
    ['getuserbyid', 'get', 'user', 'by', 'id']
    >>> [text for _, text, _ in analyse("(src/a.py)")]
    ['(', 'src', '/', 'a', '.', 'py', ')', 'src/a.py']
    """
    if is_plain(chunk):
        yield word_term(folded := chunk.lower()), folded, 1.0
        return
    chunk = unaccented(chunk)
    words = 0
    for word, unspaced, symbol in (_ASCII_PIECE if chunk.isascii() else _piece()).findall(chunk):
        if symbol:
            yield _symbol_term(symbol), symbol, 1.0
        elif word:
            words += 1
            yield from _word_and_parts(word)
        else:
            yield from _characters_and_pairs(unspaced)
    if words > 1:
        spelling = chunk.strip(_WRAPPING).casefold()
        yield term(spelling, _SPELLING), spelling, 0.5


def packed_terms(text: str) -> bytes:
    """Every term of a text, in order, as little-endian 64-bit integers."""
    return b"".join(map(_packed_chunks.__getitem__, text.split()))


def word_terms(text: str) -> list[int]:
    """The terms of a text's stemmed words, in order, without stop words or exact spellings.

    >>> word_terms("How do we deploy?") == word_terms("deploying")
    True
    """
    return [each for each in memoryview(packed_terms(text)).cast("q") if each & ROLE_BITS == _WORD]


def count_words(packed: bytes) -> int:
    """How many packed terms are words."""
    return packed[::8].translate(_ROLE_OF_BYTE).count(_WORD)


def pack(*terms: int) -> bytes:
    """Terms in the form that `packed_terms` gives."""
    return b"".join(map(_TERM.pack, terms))


class _PackedChunks(dict[str, bytes]):
    """A bounded memo. A plain dict lookup is the inner loop of indexing."""

    def __missing__(self, chunk: str) -> bytes:
        if is_plain(chunk):
            packed = _TERM.pack(word_term(chunk.lower()))
        elif chunk[-1] in ".,;:)" and chunk[:-1].isalnum():
            packed = self[chunk[:-1]] + self[chunk[-1]]
        elif not chunk.isascii():
            packed = pack(*[found[0] for found in analyse(chunk)])
        else:
            packed = self._by_pieces(chunk)
        if len(self) >= 100_000:
            self.clear()
        if len(chunk) <= _LONGEST_REMEMBERED:
            self[chunk] = packed
        return packed

    def _by_pieces(self, chunk: str) -> bytes:
        """Compute the same terms as `analyse`, using the cache for each piece of the chunk.

        Most new chunks are made of pieces that have been seen before.
        """
        pieces = _ASCII_TOKEN.findall(chunk)
        if len(pieces) == 1:
            return pack(*[found[0] for found in analyse(chunk)])
        packed = b"".join(map(self.__getitem__, pieces))
        if sum([piece[0].isalnum() for piece in pieces]) > 1:
            packed += _TERM.pack(term(chunk.strip(_WRAPPING).lower(), _SPELLING))
        return packed


_packed_chunks = _PackedChunks()


@cache
def _piece() -> re.Pattern[str]:
    """Compiled on first use, since large character classes are slow to compile."""
    unspaced = (
        "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff"
        "\uac00-\ud7af\U00020000-\U0003134f"
    )
    # Indic vowel signs are parts of words, though `\w` leaves them out.
    letter = rf"(?:[^\W_{unspaced}]|[\u0900-\u0963\u0966-\u0dff])"
    return re.compile(rf"({letter}+(?:'[A-Za-z]+)?(?:\+\+|#(?!\w))?)|([{unspaced}]+)|(\S)")


@lru_cache(maxsize=256)
def _symbol_term(symbol: str) -> int:
    return term(symbol, _FILLER)


def _word_and_parts(word: str) -> tuple[tuple[int, str, float], ...]:
    folded = word.casefold()
    whole = (word_term(folded), folded, 1.0)
    if "'" in word and not whole[0] & ROLE_BITS and not folded.endswith(_CLITICS):
        parts = word.split("'")  # l'index, O'Brien
    elif word[1:] != folded[1:] and word.isascii() and not word.isupper():
        parts = _CAMEL_PART.findall(word.partition("'")[0])
    else:
        return (whole,)
    if len(parts) < 2:
        return (whole,)
    return (whole, *[(word_term(part), part, 1 / len(parts)) for part in map(str.casefold, parts)])


def _characters_and_pairs(run: str) -> Iterator[tuple[int, str, float]]:
    for start, character in enumerate(run):
        yield term(character, _SPELLING), character, 1.0 if len(run) == 1 else 0.3
        if len(pair := run[start : start + 2]) == 2:
            yield term(pair, _WORD), pair, 1.0
