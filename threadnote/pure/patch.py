"""Patches: the only way that journalled state changes.

A patch names an operation (`set`, `del`, `inc`, `push-uniq`, `append`), a path and a value.
Applying one gives a new state that shares every untouched part with the old. The law: replaying a
journal's patches, in order, gives the state.

Notes are plain JSON documents, and workflow state is made of persistent collections. Both support
`|` and `+`; a `Containers` supplies the few operations that differ.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeAlias, cast

from attrs import astuple, frozen, has

from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success

Op: TypeAlias = Literal["set", "del", "inc", "push-uniq", "append"]

ABSENT: Any = object()


@frozen
class Patch:
    """One change. `path` is dotted; the empty path is the whole state. See `path_of` for dots."""

    op: Op
    path: str
    value: Any = None
    ts: datetime | None = None
    by: str | None = None


@frozen
class PatchRefused(Problem):
    """A patch does not fit the state that it was applied to."""

    code = "patch_refused"
    blame = Blame.REQUEST

    path: str
    reason: str

    @property
    def message(self) -> str:
        return f"Cannot patch {self.path or 'the root'}: {self.reason}."


def path_of(*keys: str) -> str:
    r"""Join keys into a path, escaping the dots and backslashes in them.

    >>> print(path_of("files", "a.py"))
    files.a\.py
    """
    return ".".join(key.replace("\\", "\\\\").replace(".", "\\.") for key in keys)


def keys_of(path: str) -> tuple[str, ...]:
    """The inverse of `path_of`."""
    if "\\" not in path:
        return tuple(path.split(".")) if path else ()
    keys = re.findall(r"((?:\\.|[^.\\])*)\.", path + ".", flags=re.DOTALL)
    return tuple(re.sub(r"\\(.)", r"\1", key, flags=re.DOTALL) for key in keys)


def value_at(state: Any, keys: Iterable[str]) -> Any:
    """What is at a path, or ABSENT."""
    for key in keys:
        if isinstance(state, (dict, Mapping)):
            state = state.get(key, ABSENT)
        elif _is_list(state) and (index := _index_in(state, key)) is not None:
            state = state[index]
        else:
            return ABSENT
    return state


def fingerprint(value: Any) -> Hashable:
    """Make a hashable key for comparing values. Unlike with `==`, True is not 1 and NaN is NaN.

    >>> fingerprint({"a": [1], "b": 2}) == fingerprint({"b": 2.0, "a": [1]})
    True
    >>> fingerprint([1]) == fingerprint([True])
    False
    """
    if isinstance(value, (str, bytes)):
        return value
    if isinstance(value, bool) or (isinstance(value, float) and value != value):
        return (bool, repr(value))
    if isinstance(value, Mapping):
        return (dict, frozenset((key, fingerprint(item)) for key, item in value.items()))
    if isinstance(value, Sequence):
        return (tuple if isinstance(value, tuple) else list, *map(fingerprint, value))
    if has(type(value)):
        return (type(value), *map(fingerprint, astuple(value, recurse=False)))
    return cast(Hashable, value)


class Containers(NamedTuple):
    """The kind of mappings and lists that a state is made of."""

    mapping: Callable[..., Any]
    list: Callable[..., Any]
    without: Callable[[Any, str], Any]
    holds: Callable[[Any, Any], bool]


PLAIN = Containers(
    mapping=dict,
    list=list,
    without=lambda mapping, gone: {key: item for key, item in mapping.items() if key != gone},
    holds=lambda items, item: fingerprint(item) in map(fingerprint, items),
)


def apply(
    state: Any, patches: Iterable[Patch], containers: Containers = PLAIN
) -> Outcome[Any, PatchRefused]:
    """Apply all of the patches or none.

    >>> apply({"n": 1}, [Patch("inc", "n", 2), Patch("push-uniq", "seen.files", "a")]).unwrap()
    {'n': 3, 'seen': {'files': ['a']}}
    """
    for patch in patches:
        try:
            state = _patched(state, keys_of(patch.path), patch, containers)
        except (ValueError, OverflowError) as error:
            return Failure(PatchRefused(patch.path, str(error)))
    return Success(None if state is ABSENT else state)


def _patched(state: Any, keys: tuple[str, ...], patch: Patch, containers: Containers) -> Any:
    if not keys:
        return _changed(state, patch, containers)
    if state is ABSENT:
        if patch.op == "del":
            return state
        state = containers.mapping()
    if type(state) in (dict, containers.mapping) or isinstance(state, Mapping):
        child = _patched(state.get(keys[0], ABSENT), keys[1:], patch, containers)
        if child is ABSENT:
            return containers.without(state, keys[0])
        return state | {keys[0]: child}
    if not _is_list(state):
        raise ValueError(f"{keys[0]!r} would be inside {_kind(state)}, not a mapping")
    if (index := _index_in(state, keys[0])) is None:
        raise ValueError(f"{keys[0]!r} is not a position in a list of {len(state)}")
    items = list(state)
    items[index] = _patched(items[index], keys[1:], patch, containers)
    if items[index] is ABSENT:
        # Deleting would shift the later items, and so change what other patches' paths refer to.
        raise ValueError("an item cannot be deleted from a list; set the list without it")
    return containers.list(items)


def _changed(old: Any, patch: Patch, containers: Containers) -> Any:
    match patch.op:
        case "set":
            return patch.value
        case "del":
            return ABSENT
        case "inc":
            return _as_number(0 if old is ABSENT else old) + _as_number(patch.value)
        case "push-uniq" | "append":
            items = containers.list() if old is ABSENT else old
            if type(items) is not containers.list and not _is_list(items):
                raise ValueError(f"{patch.op} needs a list, not {_kind(items)}")
            if patch.op == "push-uniq" and containers.holds(items, patch.value):
                return items
            return items + [patch.value]  # noqa: RUF005 - unpacking would make it a plain list
    raise ValueError(f"{patch.op!r} is not one of set, del, inc, push-uniq and append")


def _is_list(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str | bytes | tuple)


def _index_in(items: Sequence[Any], key: str) -> int | None:
    canonical = re.fullmatch(r"0|[1-9][0-9]{0,17}", key)
    return int(key) if canonical and int(key) < len(items) else None


def _kind(value: object) -> str:
    if isinstance(value, Mapping):
        return "dict"
    return "list" if _is_list(value) else type(value).__name__


def _as_number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        raise ValueError(f"inc needs a number, not {_kind(value)}")
    return value
