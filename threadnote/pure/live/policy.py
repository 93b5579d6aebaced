"""Categories of tests, and when each runs."""

import re
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias, get_args

Category: TypeAlias = Literal[
    "unit", "integration", "browser", "benchmark", "architecture", "property"
]
Policy: TypeAlias = Literal["every", "save", "demand", "disabled"]

CATEGORIES: tuple[Category, ...] = get_args(Category)

_WORDS: dict[str, Category] = {
    **{category: category for category in CATEGORIES},
    "e2e": "integration",
    "playwright": "browser",
    "selenium": "browser",
    "benchmarks": "benchmark",
    "hypothesis": "property",
}


def category_of(node_id: str, marks: Iterable[str]) -> Category:
    """Choose a test's category by its marks, or else by the words of its path.

    >>> category_of("tests/e2e/test_a.py::test_b", []), category_of("t.py::test_property", [])
    ('integration', 'unit')
    """
    words = [*marks, *re.findall("[a-z0-9]+", node_id.partition("::")[0].lower())]
    return next((_WORDS[word] for word in words if word in _WORDS), "unit")


def policy_of(category: Category, policies: Mapping[str, Policy]) -> Policy:
    """When a category runs. By default all do, so that a verdict means the same as pytest's."""
    return policies.get(category, "every")


def runs_unasked(policy: Policy) -> bool:
    return policy in ("every", "save")
