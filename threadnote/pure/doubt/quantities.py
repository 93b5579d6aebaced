"""Numbers with units, as prose writes them and as code computes them.

Both are brought to one form, so that "30 minutes", `30 * 60` and `timedelta(seconds=1800)` compare
as equal. Conflict detection reads the numbers in notes with the same tables.
"""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

_SMALL_NUMBERS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen
"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: str(number) for number, word in enumerate(_SMALL_NUMBERS.split())} | {
    word: str(10 * number) for number, word in enumerate(_TENS.split(), 2)
}

_DAY = 86_400_000
# Each unit's dimension, and its size in the base unit, such as milliseconds or bytes.
UNITS: Mapping[str, tuple[str, int]] = {
    unit: (dimension, size)
    for dimension, size, units in (
        ("duration", 1, "ms msec millis millisecond milliseconds"),
        ("duration", 1000, "s sec secs second seconds"),
        ("duration", 60_000, "m min mins minute minutes"),
        ("duration", 3_600_000, "h hr hrs hour hours"),
        ("duration", _DAY, "d day days"),
        ("duration", 7 * _DAY, "week weeks"),
        ("duration", 30 * _DAY, "month months"),
        ("duration", 365 * _DAY, "year years"),
        ("size", 1, "byte bytes"),
        ("size", 1 << 10, "kb kib kilobyte kilobytes"),
        ("size", 1 << 20, "mb mib mi megabyte megabytes"),
        ("size", 1 << 30, "gb gib gi gigabyte gigabytes"),
        ("size", 1 << 40, "tb tib terabyte terabytes"),
        ("share", 1, "% percent"),
        ("count", 1, "x times"),
        ("count", 1000, "k thousand"),
        ("count", 1_000_000, "million"),
        ("pixels", 1, "px pixels"),
    )
    for unit in units.split()
}
# The units that a bare number in code is likely to be in, as multiples of the base unit.
_LIKELY_SIZES = {
    "duration": (1, 1000, 60_000, 3_600_000, _DAY),
    "size": (1, 1 << 10, 1 << 20, 1 << 30),
    "share": (1, 100),
}
_LONGEST_EXPRESSION = 200
_DEEPEST_REFERENCE = 3

_AMOUNT = re.compile(r"(\d{1,3}(?>(?:,\d{3})+)|\d[\d_]*+(?>(?:\.\d++)?))[ -]?+([a-z]*+|%)")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]++")
_PLAIN_EXPRESSION = re.compile(r"[\w\s.,()*/+<=-]++")
_TYPED_NUMBER = re.compile(
    r"\b(?!0[xob])(\d[\d_]*+(?>(?:\.\d++)?))(?:[uif]\d++|[ui]size|[uUlLfn]++)\b"
)
_UNIT_METHOD = re.compile(r"\b(\d++)\.([a-z]++)\b")
_LEADING_ZERO = re.compile(r"(?<![\w.])0++(?=\d)")
_DIGITS_THEN_LETTERS = re.compile(r"\b(?!0[xob])\d[\d_.]*+(?!e-?\d)[A-Za-z]")
_OPERATORS: Mapping[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: math.pow,
    ast.LShift: lambda number, bits: number * math.pow(2, bits),
}
_CASTS = frozenset({"int", "float", "int64", "int32", "uint64", "float64", "Duration", "Some"})


class Quantity(NamedTuple):
    """An amount in the smallest unit of its dimension. A bare number is a count."""

    amount: float
    dimension: str = "count"


def quantity_in(written: str) -> Quantity | None:
    """Read a number, in digits or as a word, with its unit if it has one.

    >>> quantity_in("fifteen minutes"), quantity_in("3rd")
    (Quantity(amount=900000.0, dimension='duration'), None)
    """
    number, _, rest = written.lower().partition(" ")
    found = _AMOUNT.fullmatch(f"{NUMBERS.get(number, number)} {rest}".strip())
    if not found or (found[2] and found[2] not in UNITS):
        return None
    dimension, size = UNITS.get(found[2], ("count", 1))
    return Quantity(float(found[1].replace(",", "").replace("_", "")) * size, dimension)


def name_parts(name: str) -> list[str]:
    """Split an identifier into its words, in lower case.

    >>> name_parts("maxHTTPRetries"), name_parts("TIMEOUT_MS")
    (['max', 'http', 'retries'], ['timeout', 'ms'])
    """
    return [part.lower() for part in _NAME_PART.findall(name)]


def fold(
    source: str, name: str = "", constants: Mapping[str, str] | None = None
) -> Quantity | None:
    """Work out the value that code gives to `name`, or None if it is not a constant amount.

    `constants` has the source of other names that the expression may use.

    >>> fold("30 * 60", "TTL_SECONDS") == fold("timedelta(minutes=30)") == fold("30 * time.Minute")
    True
    """
    value = _folded(source, constants or {}, _DEEPEST_REFERENCE)
    unit = _unit_named(name)
    if value and unit and value.dimension == "count":
        return Quantity(value.amount * unit.amount, unit.dimension)
    return value


def agree(one: Quantity, other: Quantity) -> bool:
    """Whether two quantities can be the same. A bare number may be in any of the usual units.

    >>> [agree(Quantity(1_800_000, "duration"), Quantity(it)) for it in (30, 1800, 3600)]
    [True, True, False]
    """
    if one.dimension == "count":
        one, other = other, one
    if other.dimension not in ("count", one.dimension):
        return False
    sizes = _LIKELY_SIZES.get(one.dimension, (1,)) if other.dimension == "count" else (1,)
    # A kilobyte is 1,000 bytes to some and 1,024 to others.
    ratios = [1.024**power for power in range(-3, 4)] if one.dimension == "size" else [1]
    return any(
        math.isclose(one.amount, other.amount * size * ratio) for size in sizes for ratio in ratios
    )


def _unit_named(name: str) -> Quantity | None:
    """The unit that ends a name, as in `TIMEOUT_MS`, `from_secs` and `time.Minute`."""
    last = (name_parts(name) or [""])[-1]
    # A name that ends in `min` is more often a minimum.
    if last not in UNITS or len(last) < 2 or last == "min":
        return None
    dimension, size = UNITS[last]
    return Quantity(size, dimension) if dimension in ("duration", "size") else None


def _folded(source: str, constants: Mapping[str, str], depth: int) -> Quantity | None:
    """Evaluate a constant expression with Python's parser, as most languages spell arithmetic
    alike.
    """
    source = source.strip().rstrip(",;")
    if len(source) > _LONGEST_EXPRESSION or not depth:
        return None
    if amount := quantity_in(source.strip("\"'")):
        return amount
    source = _TYPED_NUMBER.sub(r"\1", source.replace("::", ".").lstrip("."))
    source = _LEADING_ZERO.sub("", _UNIT_METHOD.sub(r"(\1 * unit.\2)", source))
    if _PLAIN_EXPRESSION.fullmatch(source) and not _DIGITS_THEN_LETTERS.search(source):
        with suppress(SyntaxError, ValueError, ArithmeticError):
            return _evaluate(ast.parse(f"({source})", mode="eval").body, constants, depth)
    return None


def _evaluate(node: ast.expr, constants: Mapping[str, str], depth: int) -> Quantity:
    """Evaluate a syntax tree. Raises ValueError if it is not a constant amount."""

    def value_of(part: ast.expr) -> Quantity:
        return _evaluate(part, constants, depth)

    match node:
        case ast.Constant(int(number) | float(number)) if not isinstance(number, bool):
            return Quantity(float(number))
        case ast.UnaryOp(ast.USub(), operand):
            amount, dimension = value_of(operand)
            return Quantity(-amount, dimension)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            one, other = value_of(left), value_of(right)
            dimension = other.dimension if one.dimension == "count" else one.dimension
            return Quantity(_OPERATORS[type(sign)](one.amount, other.amount), dimension)
        case ast.Name(name) | ast.Attribute(attr=name):
            known = _folded(constants[name], constants, depth - 1) if name in constants else None
            is_unit = len(name_parts(name)) == 1 and name not in constants
            if value := known or (_unit_named(name) if is_unit else None):
                return value
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [argument], []):
            if name in _CASTS:
                return value_of(argument)
            if not name.startswith("to") and (unit := _unit_named(name)):
                return Quantity(value_of(argument).amount * unit.amount, unit.dimension)
        case ast.Call(args=[], keywords=[*given]) if given:
            units = [_unit_named(it.arg or "") for it in given]
            if all(units):
                pairs = zip(given, filter(None, units), strict=True)
                total = sum(value_of(it.value).amount * unit.amount for it, unit in pairs)
                return Quantity(total, "duration")
    raise ValueError("not a constant amount")
