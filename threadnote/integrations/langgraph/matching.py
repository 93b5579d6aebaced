"""LangGraph's rules for filters and namespaces."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any

from langgraph.store.base import ListNamespacesOp, MatchCondition

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def passes(value: Mapping[str, Any], conditions: Mapping[str, Any] | None) -> bool:
    """Whether a value satisfies a search filter.

    Mappings match as subsets and lists by position. A missing field is None.
    """
    return all(_matches(_at(value, name), wanted) for name, wanted in (conditions or {}).items())


def _at(value: Any, path: str) -> Any:
    """Look up a field by its exact name, or else as a dotted path such as `user.role`."""
    if not isinstance(value, Mapping):
        return None
    head, dot, rest = path.partition(".")
    return _at(value.get(head), rest) if dot and path not in value else value.get(path)


def _matches(value: Any, wanted: Any) -> bool:
    match wanted:
        case Mapping() if any(name.startswith("$") for name in wanted):
            return all(_holds(value, name, operand) for name, operand in wanted.items())
        case Mapping():
            return isinstance(value, Mapping) and passes(value, wanted)
        case list() | tuple():
            alike = isinstance(value, list) and len(value) == len(wanted)
            return alike and all(map(_matches, value, wanted))
    return bool(value == wanted)


def _holds(value: Any, name: str, operand: Any) -> bool:
    if name in _EQUALITIES:
        return bool(_EQUALITIES[name](value, operand))
    if name not in _ORDERS:
        raise ValueError(f"{name} is not one of the operators {', '.join(_EQUALITIES | _ORDERS)}")
    bound = float(operand)
    try:
        return bool(_ORDERS[name](float(value), bound))
    except (TypeError, ValueError, OverflowError):
        # One item without the number should not spoil the search for the others.
        return False


def listed(namespaces: Iterable[tuple[str, ...]], op: ListNamespacesOp) -> list[tuple[str, ...]]:
    conditions = op.match_conditions or ()
    fitting = (it for it in namespaces if all(_fits(it, condition) for condition in conditions))
    return sorted({each[: op.max_depth] for each in fitting})[op.offset : op.offset + op.limit]


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    if (spare := len(namespace) - len(condition.path)) < 0:
        return False
    labels = namespace[spare:] if condition.match_type == "suffix" else namespace
    return all(wanted in ("*", it) for wanted, it in zip(condition.path, labels, strict=False))
