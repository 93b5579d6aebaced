"""What a workflow may keep in its state.

A value either comes back from storage unchanged, or is refused with an error that names its path.
So only exact types are accepted: a subclass, such as an enum or a Counter, would come back as its
base class.
"""

from datetime import date, datetime, timedelta, timezone
from typing import Any, Generic, TypeVar

from attrs import evolve, field, frozen

from threadnote.pure.outcome import Failure, Outcome, Success
from threadnote.pure.patch import ABSENT, PatchRefused, path_of
from threadnote.pure.workflow.persistent import FrozenList, FrozenMap

T = TypeVar("T")

MAX_DEPTH = 100

_ATOMS = frozenset({type(None), bool, int, float, bytes, date, timedelta})


@frozen
class Secret(Generic[T]):
    """An injected value that is never stored or printed. A node reads its `value`."""

    value: T = field(repr=False)


@frozen
class Event:
    """Something that happened. The engine fills in `ts` and `by` where they are omitted."""

    type: str
    payload: Any = None
    ts: datetime | None = None
    by: str | None = None
    id: str | None = None


class ReadOnlySet(frozenset[Any]):
    """The frozen form of a `set`. It has its own type so `thaw` can tell it from a frozenset."""

    __slots__ = ()

    def __repr__(self) -> str:
        return repr(set(self))


class _Unstorable(ValueError):
    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.keys: list[str] = []


def freeze(value: Any, path: str, like: Any = ABSENT) -> Outcome[Any, PatchRefused]:
    """Make a deeply read-only copy of a value that is to be stored at `path`.

    `like` is the value now at that path. If the new value only extends it, the two share structure.

    >>> print(freeze({"a": [1, 2j]}, "data").failure())
    Cannot patch data.a.1: complex cannot be stored; convert it to plain data.
    """
    result = frozen_or_refusal(value, path, like)
    return Failure(result) if type(result) is PatchRefused else Success(result)


def frozen_or_refusal(value: Any, path: str, like: Any = ABSENT) -> Any:
    """Like `freeze`, but return the frozen value or the PatchRefused without an Outcome.

    The two cannot be confused, because a PatchRefused is never a valid frozen value.
    """
    try:
        return _frozen(value, like, path.count(".") + 1)
    except _Unstorable as error:
        # Truncated, because the path into a self-referential value is long and tells nothing.
        inner = error.keys[::-1][:12]
        return PatchRefused(f"{path}.{path_of(*inner)}" if inner else path, error.reason)


def _frozen(value: Any, like: Any, depth: int) -> Any:
    kind = type(value)
    if depth > MAX_DEPTH:
        raise _Unstorable(f"it is nested more than {MAX_DEPTH} deep, or holds itself")
    if kind in _ATOMS or value is like:
        return value
    if kind is str:
        return _text(value)
    if kind is list or kind is FrozenList:
        start = like if type(like) is FrozenList and like.begins(value) else FrozenList()
        return start + _frozen_items(value[len(start) :], len(start), depth)
    if kind is dict or kind is FrozenMap:
        return _frozen_map(value, like, depth)
    if kind is tuple or kind is frozenset:
        return kind(_frozen_items(value, 0, depth))
    if kind is set or kind is ReadOnlySet:
        return ReadOnlySet(_frozen_items(value, 0, depth))
    if kind is datetime:
        return _instant(value)
    if kind is Event:
        fields = {name: getattr(value, name) for name in Event.__match_args__}
        return Event(**_frozen_map(fields, ABSENT, depth))
    if kind is Secret:
        raise _Unstorable("a Secret is never stored; give it directly under `injected`")
    raise _Unstorable(f"{kind.__name__} cannot be stored; convert it to plain data")


def _frozen_at(key: object, value: Any, like: Any, depth: int) -> Any:
    try:
        return _frozen(value, like, depth + 1)
    except _Unstorable as error:
        error.keys.append(str(key))
        raise


def _frozen_items(items: Any, first: int, depth: int) -> list[Any]:
    return [_frozen_at(index, item, ABSENT, depth) for index, item in enumerate(items, first)]


def _frozen_map(value: Any, like: Any, depth: int) -> FrozenMap:
    start = like if adds_to(like, value) else FrozenMap()
    changes = {}
    for key, item in value.items():
        if type(key) is not str:
            raise _Unstorable(f"keys must be text, and {key!r:.40} is {type(key).__name__}")
        if item is not (old := start.get(_text(key), ABSENT)):
            changes[key] = _frozen_at(key, item, old, depth)
    return start | changes


def adds_to(old: object, new: Any) -> bool:
    """Whether the mapping `new` starts with all the keys of `old`, in their order."""
    return type(old) is FrozenMap and list(old) == list(new)[: len(old)]


def _text(text: str) -> str:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise _Unstorable(f"the text is not Unicode at character {error.start + 1}") from None
    return text


def _instant(instant: datetime) -> datetime:
    if instant.tzinfo is None or type(instant.tzinfo) is timezone:
        return instant
    from zoneinfo import ZoneInfo

    if type(instant.tzinfo) is ZoneInfo and instant.tzinfo.key:
        return instant
    raise _Unstorable("its time zone must be a datetime.timezone or a named ZoneInfo")


def thaw(value: Any) -> Any:
    """A copy made of ordinary dicts, lists and sets, to change or to give to `json.dumps`."""
    kind = type(value)
    if kind is FrozenMap or kind is dict:
        return {key: thaw(item) for key, item in value.items()}
    if kind is FrozenList or kind is list:
        return [thaw(item) for item in value]
    if kind is tuple:
        return tuple(map(thaw, value))
    if kind is Event:
        return evolve(value, payload=thaw(value.payload))
    return set(value) if kind is ReadOnlySet else value
