"""The terms by which prose and code are compared: `keepAliveTimeout` meets "kept alive"."""

import re
from functools import lru_cache

from threadnote.pure.links.lexicon import stem
from threadnote.pure.search.english import STOP_WORDS

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_ONLY_WORDS = bytes(it if (chr(it).isalnum() and it < 128) or it == 95 else 32 for it in range(256))
# Code uses these for their own sake, whatever it is about.
_IDLE = STOP_WORDS | frozenset(
    """
    aren couldn didn doesn don hasn isn wasn won shouldn use uses used using one also still every
    def self func function fn const var val pub return returns new instead rather without never
    always need needs like via make sure keep mind want get gets go goes
    """.split()  # noqa: SIM905
)


def words_in(text: str) -> list[str]:
    """Identifiers, words and runs of digits, as they are spelled.

    >>> words_in("retry(max_tries=3)")
    ['retry', 'max_tries', '3']
    """
    return text.encode(errors="replace").translate(_ONLY_WORDS).decode().split()


@lru_cache(maxsize=1 << 16)
def terms_of(word: str) -> frozenset[str]:
    """The stems of a word's parts, and the whole of one that has several.

    >>> sorted(terms_of("maxRetries")), sorted(terms_of("the"))
    (['max', 'maxretries', 'retri'], [])
    """
    parts = [part.lower() for part in _PART.findall(word)]
    terms = {stem(part) for part in parts if len(part) > 1 and part not in _IDLE}
    if len(parts) > 1 or (parts and not word.isalpha()):
        terms.add(word.lower().replace("_", ""))
    return frozenset(terms)


def terms_in(text: str) -> frozenset[str]:
    # Short lines and names come again and again.
    return _terms_in(text) if len(text) > 100 else _known_terms(text.strip())


def _terms_in(text: str) -> frozenset[str]:
    return frozenset().union(*map(terms_of, set(words_in(text))))


_known_terms = lru_cache(maxsize=1 << 14)(_terms_in)


@lru_cache(maxsize=4096)
def spelled(name: str) -> re.Pattern[str]:
    """Finds a name as a whole: `lru` is not in `tiny-lru`, nor `test` in `test_a`."""
    edge = r"\w-" if "-" in name else r"\w"
    quoted = re.escape(name)
    # The look-behind comes last, which lets the engine skip ahead to the literal text.
    return re.compile(rf"{quoted}(?![{edge}])(?<![{edge}]{quoted})")
