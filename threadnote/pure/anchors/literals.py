"""The values on a line of code, and the line without them."""

import re
from functools import lru_cache

_LITERAL = re.compile(
    r"\"(?:\\.|[^\"\\])*\"(?!\s*:)|'(?:\\.|[^'\\])*'(?!\s*:)"
    r"|(?<![\w.])v?\d[\d_]*(?:\.\d+)*|\b(?:[Tt]rue|[Ff]alse|None|null|nil)\b"
)
_NUMBER = re.compile(r"(?<![\w.])v?(\d[\d_]*(?:\.\d+)*)")
# A number in a message is no setting.
_WORDS = re.compile(r"[A-Za-z]{2} [A-Za-z]{2}")
_TYPE = re.compile(r"(?<=\w)\s*:\s*[A-Za-z][\w.\[\]|<> ]*(?==)")


def literals_in(line: str) -> list[str]:
    """
    >>> literals_in("retry(3, 'soon', jitter=True)")
    ['3', 'soon', 'True']
    """
    return [each.strip("\"'") for each in _LITERAL.findall(line)]


def shape_of(line: str) -> str:
    """What stays the same when only a line's values, annotations or spacing change.

    >>> shape_of("attempts: int = 3,") == shape_of("attempts=5")
    True
    """
    return re.sub(r"[\s,;]+", "", _LITERAL.sub("#", _TYPE.sub("", line)))


@lru_cache(maxsize=256)
def digits_of(spellings: frozenset[str]) -> re.Pattern[str]:
    """Finds quickly the places where `states` may find one of some numbers."""
    numbers = ("_?".join(map(re.escape, each)) for each in sorted(spellings))
    return re.compile(rf"(?:{'|'.join(numbers)})(?!\d)")


def states(line: str, spellings: frozenset[str]) -> str | None:
    """The number on a line that is one of `spellings`, or a version that starts with one.

    >>> states('"pino": "^8.5.0"', frozenset({"8"})), states("x = 80", frozenset({"8"}))
    ('8.5.0', None)
    """
    line = _LITERAL.sub(lambda it: "" if _WORDS.search(it[0]) else it[0], line)
    for found in _NUMBER.findall(line):
        number = found.replace("_", "")
        starts = {number, number.removesuffix(".0")}
        if number.count(".") > 1 or line.partition(found)[0].rstrip("= ").endswith(tuple("^~>v")):
            starts |= {number.rsplit(".", 1)[0], number.partition(".")[0]}
        if starts & spellings:
            return str(found)
    return None


def changed_value(old: str, new: str) -> tuple[str, str] | None:
    """The first value that differs between two lines of one shape."""
    if shape_of(old) != shape_of(new):
        return None
    pairs = zip(literals_in(old), literals_in(new), strict=False)
    return next(((a, b) for a, b in pairs if _plain(a) != _plain(b)), None)


def label_of(line: str, value: str) -> str:
    """What a line calls a value: the last name before it.

    >>> label_of("def retry(attempts: int = 3):", "3")
    'attempts'
    """
    line = _TYPE.sub("", line)
    places = sorted(
        (it for it in _LITERAL.finditer(line) if value in it[0]), key=lambda it: len(it[0])
    )
    at = places[0].start() if places else line.find(value)
    before = re.sub(r"(?<=\w)\(.*,\s*$", "", line[: max(at, 0)])
    names = re.findall(r"(?<!\w)[A-Za-z_][\w./-]*", before or line)
    return str(names[-1]) if names else line.strip()


def _plain(value: str) -> str:
    return value.replace("_", "").removesuffix(".0") if value[:1].isdigit() else value
