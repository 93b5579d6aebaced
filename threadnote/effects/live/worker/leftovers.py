"""Noticing that a test has left something behind which a later test could meet.

A cache or a singleton is filled by one test and serves the rest, which never run the code that
filled it. So everything that can be reached from the project's modules and shared fixtures is
listed once, and after each test the garbage collector says, at the speed of C, whether any of it
now refers to something else.
"""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import is_
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType, TracebackType
from typing import Any
from weakref import ref

from .calls import identity
from .places import Places

_MOST_HOLDERS = 100_000
_ATOMS = frozenset({str, bytes, int, float, bool, complex, type(None), range, object})
_CLOSED = (BuiltinFunctionType, CodeType, FrameType, ModuleType, TracebackType, ref)
# These change all the time, to no effect on a test.
_NOISY_PACKAGES = ("_pytest", "pluggy", "_abc", "logging", "typing", "hypothesis", "_io", "re")
_BOOKKEEPING = ("__warningregistry__", "__slotnames__", "__builtins__", "__loader__", "__spec__")
_ITERATORS = ("count", "cycle")


class Leftovers:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._modules: dict[str, Any] = {}
        self._all_modules: dict[str, Any] = {}
        self._known_modules: dict[str, bool] = {}
        self._seen: dict[int, object] = {}
        self._holders: list[object] = []
        self._opaque: list[object] = []
        self._referents: list[object] = []
        self._surroundings: object = None
        self._lost = self._differs = False

    def changed(self) -> bool:
        """Whether anything differs from the last call. Where that cannot be told, it does."""
        with self._or_give_up():
            self._differs = self._lost or self._compare()
        return self._lost or self._differs

    def watch(self, value: object) -> None:
        """Watch an object, and all that it holds, from its present state on."""
        with self._or_give_up():
            self._watch([value])

    @contextmanager
    def _or_give_up(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self._lost = True

    def _compare(self) -> bool:
        changed = self._find_modules()
        before, now = self._referents, gc.get_referents(*self._holders)
        if len(before) != len(now) or not all(map(is_, before, now)):
            changed = changed or self._differ(before, now)
            known = set(map(identity, before))
            self._referents = now
            self._watch(each for each in now if identity(each) not in known)
        surroundings = self._look_around()
        changed = changed or surroundings != self._surroundings
        self._surroundings = surroundings
        return changed

    def _watch(self, roots: Iterable[object]) -> None:
        first, first_opaque = len(self._holders), len(self._opaque)
        pending = list(roots)
        while pending and not self._lost:
            self._lost = len(self._holders) > _MOST_HOLDERS
            each = pending.pop()
            if type(each) not in _ATOMS and identity(each) not in self._seen:
                self._seen[identity(each)] = each
                pending += self._enter(each)
        self._referents += gc.get_referents(*self._holders[first:])
        if isinstance(self._surroundings, list):
            self._surroundings += map(_state_of, self._opaque[first_opaque:])

    def _enter(self, each: Any) -> list[Any]:
        """Note an object that can change, and give what it holds."""
        kind = type(each)
        if kind is tuple or kind is frozenset:
            return list(each)
        if kind is FunctionType:
            # Not its globals: those of the project are watched anyway, and the rest are not ours.
            return [each.__closure__, each.__defaults__, each.__kwdefaults__, each.__dict__]
        if kind is dict:
            self._holders.append(each)
            return [v for k, v in list(each.items()) if type(k) is not str or k not in _BOOKKEEPING]
        if issubclass(kind, type):
            ours = _module_of(each) in self._modules
            return [inner for inner in gc.get_referents(each) if type(inner) is dict and ours]
        if issubclass(kind, _CLOSED) or _module_of(kind).partition(".")[0] in _NOISY_PACKAGES:
            return []
        if kind is bytearray or (_module_of(kind) == "itertools" and kind.__name__ in _ITERATORS):
            self._opaque.append(each)
            return []
        _give_own_dict(each)
        self._holders.append(each)
        return gc.get_referents(each)

    def _find_modules(self) -> bool:
        """Watch the project's modules that are new, and say whether any came or went."""
        if sys.modules == self._all_modules:
            return False
        self._all_modules = sys.modules.copy()
        found = {}
        for name, module in self._all_modules.items():
            if name not in self._known_modules:
                file = _namespace(module).get("__file__")
                ours = isinstance(file, str) and self._places.source_name(file) is not None
                self._known_modules[name] = ours
            if self._known_modules[name]:
                found[name] = module
        if found == self._modules:
            return False
        self._modules = found
        self._watch(map(_namespace, found.values()))
        return True

    def _differ(self, before: list[object], now: list[object]) -> bool:
        """Python's own notes in a module or a class do not count."""
        notes = {
            identity(holder[name])
            for holder in self._holders
            if type(holder) is dict
            for name in _BOOKKEEPING[:2]
            if name in holder
        }
        old, new = (
            [identity(each) for each in side if identity(each) not in notes]
            for side in (before, now)
        )
        return old != new

    def _look_around(self) -> list[object]:
        variables = dict(getattr(os.environ, "_data", os.environ))
        try:
            folder = os.getcwd()
        except OSError:
            folder = ""
        around = [variables, folder, sys.path[:], threading.active_count(), sys.getrecursionlimit()]
        return around + [_state_of(each) for each in self._opaque]


def _state_of(each: object) -> object:
    return bytes(each) if isinstance(each, bytearray) else repr(each)


def _module_of(kind: type) -> str:
    try:
        return str(type.__getattribute__(kind, "__module__"))
    except AttributeError:
        return ""


def _namespace(module: object) -> dict[str, Any]:
    """Without waking a lazy module."""
    try:
        namespace = object.__getattribute__(module, "__dict__")
    except AttributeError:
        return {}
    return namespace if type(namespace) is dict else {}


def _give_own_dict(each: object) -> None:
    """Python makes an instance's dict when first asked, which would look like a change later."""
    for kind in type.__getattribute__(type(each), "__mro__"):
        descriptor = type.__getattribute__(kind, "__dict__").get("__dict__")
        if descriptor is not None:
            if type(descriptor).__name__ == "getset_descriptor":
                descriptor.__get__(each)
            return
