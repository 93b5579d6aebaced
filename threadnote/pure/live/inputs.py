"""Inputs: the things that a test result can depend on, such as a function or a file.

An input is a string. A set of inputs is a bit mask over a table of those strings.
"""

from collections.abc import Iterable, Iterator, Sequence

ANYTHING = "anything"
ANY_DATA = "data"


def function_input(path: str, name: str) -> str:
    return f"function {path}::{name}"


def module_input(path: str) -> str:
    return f"module {path}"


def file_input(path: str) -> str:
    return f"file {path}"


def exists_input(path: str) -> str:
    return f"exists {path}"


def folder_input(path: str) -> str:
    return f"folder {path}"


def is_function(each: str) -> bool:
    return each.startswith("function ")


def path_of(each: str) -> str:
    return each.partition(" ")[2].partition("::")[0]


def use_of(each: str) -> str:
    """Describe in words how a test used this input.

    >>> use_of(function_input("a.py", "A.f")), use_of(folder_input("data"))
    ('ran a.py::A.f', 'listed data')
    """
    kind, _, place = each.partition(" ")
    return {
        "function": f"ran {place}",
        "module": f"loaded {place}",
        "file": f"read {place}",
        "exists": f"looked for {place}",
        "folder": f"listed {place}",
        ANY_DATA: "ran compiled code that may read any data file",
    }.get(kind, "did what cannot be followed, such as starting a process")


def mask_of(table: Sequence[str], inputs: frozenset[str] | set[str]) -> int:
    """Return the bit mask of a set of inputs.

    Inputs that the table lacks are left out: nothing depends on them.
    """
    return sum(1 << number for number, each in enumerate(table) if each in inputs)


def inputs_in(table: Sequence[str], mask: int) -> Iterator[str]:
    while mask:
        lowest = mask & -mask
        yield table[lowest.bit_length() - 1]
        mask ^= lowest


def intern_inputs(
    table: tuple[str, ...], sets: Iterable[frozenset[str]]
) -> tuple[tuple[str, ...], list[int]]:
    """Append any new inputs to the table, and return it with a bit mask for each set.

    >>> intern_inputs(("a", "b"), [frozenset("b"), frozenset("ac")])
    (('a', 'b', 'c'), [2, 5])
    """
    numbers = dict(zip(table, range(len(table)), strict=True))
    masks = [sum(1 << numbers.setdefault(each, len(numbers)) for each in one) for one in sets]
    return (table if len(numbers) == len(table) else tuple(numbers)), masks
