"""Patches: the only way that journalled state changes.

A patch names an operation (`set`, `del`, `inc`, `push-uniq`), a path and a value. Applying one
gives a new state that shares every untouched part with the old. The law: replaying a journal's
patches, in order, gives the state.
"""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, TypeAlias

from attrs import frozen

from threadnote.pure.outcome import Blame, Failure, Outcome, Problem, Success

Op: TypeAlias = Literal["set", "del", "inc", "push-uniq"]

_ABSENT: Any = object()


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


def apply(state: Any, patches: Iterable[Patch]) -> Outcome[Any, PatchRefused]:
    """Apply all of the patches or none.

    >>> apply({"n": 1}, [Patch("inc", "n", 2), Patch("push-uniq", "seen.files", "a")]).unwrap()
    {'n': 3, 'seen': {'files': ['a']}}
    """
    for patch in patches:
        try:
            state = _patched(state, keys_of(patch.path), patch)
        except ValueError as error:
            return Failure(PatchRefused(patch.path, str(error)))
    return Success(None if state is _ABSENT else state)


def _patched(state: Any, keys: tuple[str, ...], patch: Patch) -> Any:
    if not keys:
        return _changed(state, patch)
    if state is _ABSENT:
        if patch.op == "del":
            return state
        state = {}
    if not isinstance(state, Mapping):
        raise ValueError(f"{keys[0]!r} would be inside {type(state).__name__}, not a mapping")
    child = _patched(state.get(keys[0], _ABSENT), keys[1:], patch)
    if child is _ABSENT:
        return {key: value for key, value in state.items() if key != keys[0]}
    return {**state, keys[0]: child}


def _changed(old: Any, patch: Patch) -> Any:
    match patch.op:
        case "set":
            return patch.value
        case "del":
            return _ABSENT
        case "inc":
            return _as_number(0 if old is _ABSENT else old) + _as_number(patch.value)
        case "push-uniq":
            items = [] if old is _ABSENT else old
            if not isinstance(items, list):
                raise ValueError(f"push-uniq needs a list, not {type(items).__name__}")
            return items if patch.value in items else [*items, patch.value]
    raise ValueError(f"{patch.op!r} is not one of set, del, inc and push-uniq")


def _as_number(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"inc needs a number, not {type(value).__name__}")
    return value
