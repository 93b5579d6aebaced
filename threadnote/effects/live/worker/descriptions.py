"""Describing objects as text, to compare the state that a test leaves between runs."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any
from weakref import ref

from . import probes
from .calls import identity

ATOMS = frozenset({str, bytes, int, float, bool, complex, type(None), range, object})

_MOST_OBJECTS = 20_000
# Built-in types whose whole value is in what they refer to.
_TRANSPARENT = (
    "object list tuple deque cell method partial property staticmethod classmethod mappingproxy "
    "SimpleNamespace _lru_cache_wrapper _lru_list_elem _local"
)
_DESCRIPTORS = ("getset_descriptor", "member_descriptor", "wrapper_descriptor", "method_descriptor")
_WORD_BYTES = 8
_HEAP_TYPE = 1 << 9
_NESTED = 1 << 4


class Indescribable(Exception):
    """Part of the value is hidden in native code, or there is too much of it."""


class Describer:
    """Describes objects as text.

    `name_of` names the objects that were there before, which need no description.
    """

    def __init__(self, name_of: Callable[[object], str | None], ignored: tuple[str, ...]) -> None:
        self._name_of = name_of
        self._ignored = ignored
        self._numbers: dict[int, tuple[int, object]] = {}

    def contents(self, each: Any) -> str:
        kind = type(each)
        if issubclass(kind, type):
            bases, members = type.__getattribute__(each, "__bases__"), dict(vars(each))
            return f"class {self._all([each.__qualname__, bases, members])}"
        if kind is FunctionType:
            # A name tells apart all but lambdas and nested functions, and callers record it.
            code = each.__code__
            body = _body_of(code) if code.co_flags & _NESTED or "<" in code.co_name else None
            held = [each.__closure__, each.__defaults__, each.__kwdefaults__, each.__dict__]
            return f"def {self._all([each.__module__, each.__qualname__, body, *held])}"
        if issubclass(kind, BuiltinFunctionType):
            return f"{each.__qualname__} of {self._part(each.__self__)}"
        if kind is re.Pattern:
            return repr((each.pattern, each.flags))
        if kind.__name__ in _DESCRIPTORS:
            return f"{kind.__name__} {each.__name__}"
        return self._instance(each, kind, _native_base(kind))

    def _instance(self, each: Any, kind: type, base: Any) -> str:
        parts = [] if base is kind and base is not ref else gc.get_referents(each)
        if base in ATOMS and base is not object:
            value = base.__repr__(each)
        elif issubclass(base, dict):
            items = [it for it in base.items(each) if not self._is_ignored(it[0])]
            value = self._all([part for item in items for part in item])
            parts = [] if kind is dict else gc.get_referents(each)
        elif base in (set, frozenset):
            value = repr(sorted(map(self._part, base.__iter__(each))))
        elif base is ref:
            value = self._part(ref.__call__(each))
        elif base.__name__ in _TRANSPARENT.split():
            value, parts = "", gc.get_referents(each)
        else:
            raise Indescribable
        return f"{base.__name__}({value} {self._all(parts)})"

    def _is_ignored(self, key: object) -> bool:
        return type(key) is str and key in self._ignored

    def _all(self, parts: list[Any]) -> str:
        return ", ".join(map(self._part, parts))

    def _part(self, each: Any) -> str:
        kind = type(each)
        if kind in ATOMS and kind is not object:
            return repr(each)
        if (name := self._name_of(each)) is not None:
            return name
        if issubclass(kind, ModuleType):
            return f"module {object.__getattribute__(each, '__name__')}"
        if identity(each) in self._numbers:
            return f"#{self._numbers[identity(each)][0]}"
        if len(self._numbers) > _MOST_OBJECTS:
            raise Indescribable
        self._numbers[identity(each)] = len(self._numbers), each
        return self.contents(each)


def _body_of(code: CodeType) -> tuple[object, ...]:
    own = (each for each in code.co_consts if not probes.is_part(each, code))
    constants = (_body_of(each) if isinstance(each, CodeType) else each for each in own)
    return code.co_code, code.co_names, code.co_varnames, *constants


def _native_base(kind: Any) -> Any:
    """Find the nearest base class that was not written in Python, judging by instance size."""
    while kind.__flags__ & _HEAP_TYPE:
        members = vars(kind)
        slots = sum(type(each).__name__ == "member_descriptor" for each in members.values())
        room = (slots if "__slots__" in members else 0) + sum(
            name in members for name in ("__dict__", "__weakref__")
        )
        if kind.__basicsize__ - kind.__base__.__basicsize__ > _WORD_BYTES * room:
            break
        kind = kind.__base__
    return kind
