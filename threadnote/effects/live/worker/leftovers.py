"""Detecting state that a test leaves behind, which a later test could depend on.

A cache or a singleton is filled by one test and serves the rest, which never run the code that
filled it. So everything that can be reached from the project's modules and shared fixtures is
listed once, and after each test the garbage collector says, at the speed of C, whether any of it
now refers to something else. A digest of what has changed shows whether an edit makes a test leave
different state than before.
"""

from __future__ import annotations

import gc
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import blake2b
from operator import is_
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
    TracebackType,
)
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, ref

from .bytecode import ModuleCode
from .calls import identity
from .descriptions import ATOMS, Describer, Indescribable
from .places import Places

UNKNOWN = ""

_MOST_HOLDERS = 100_000
_GROUP = 128
_CLOSED = (BuiltinFunctionType, CodeType, FrameType, ModuleType, TracebackType, ref)
# These change all the time, to no effect on a test.
_NOISY_PACKAGES = ("_pytest", "pluggy", "_abc", "logging", "typing", "hypothesis", "_io", "re")
# Attributes that Python and unittest add to a module or a class for their own use.
_NOTES = ("__warningregistry__", "__slotnames__", "tearDown_exceptions")
_BOOKKEEPING = (*_NOTES, "__builtins__", "__loader__", "__spec__", "_abc_impl")
_ITERATORS = ("count", "cycle")


class _ObjectTrail(NamedTuple):
    """An object and its path from a root. `step` is its position in `holder`, or a root's name."""

    value: object
    holder: _ObjectTrail | None
    step: object

    def path(self) -> str:
        steps: list[object] = []
        link: _ObjectTrail | None = self
        while link is not None:
            steps.append(link.step)
            link = link.holder
        return repr(steps)


class _Group:
    """A batch of containers checked in one call, and one by one only if something changed."""

    def __init__(self, holders: list[object]) -> None:
        self._holders = holders
        self._each = [gc.get_referents(holder) for holder in holders]
        self._all = gc.get_referents(*holders)

    def changes(self) -> list[tuple[object, list[object], list[object]]]:
        """The holders that have changed, with what each referred to before and does now."""
        if _same(self._all, now := gc.get_referents(*self._holders)):
            return []
        before, self._each, self._all = self._each, [*map(gc.get_referents, self._holders)], now
        return [it for it in zip(self._holders, before, self._each) if not _same(it[1], it[2])]


class Leftovers:
    def __init__(self, places: Places, loaded: Mapping[str, list[ModuleCode]]) -> None:
        self._places = places
        self._loaded = loaded
        # A closure from one of these files cannot be made to hold another object.
        self._without_nonlocal: set[str] = set()
        self._modules: dict[str, Any] = {}
        self._all_modules: dict[str, Any] = {}
        self._known_modules: dict[str, bool] = {}
        self._seen: dict[int, _ObjectTrail] = {}
        self._holders: list[object] = []
        self._groups: list[_Group] = []
        self._weak_keyed: set[int] = set()
        self._opaque: list[object] = []
        self._surroundings: object = None
        self._lost = False

    def left(self, by: str) -> str | None:
        """Return a digest of the state that changed since the last call.

        Returns None if nothing changed, and UNKNOWN if the change cannot be described.
        """
        with self._or_give_up():
            return UNKNOWN if self._lost else self._compare(by)
        return UNKNOWN

    def watch(self, value: object, name: str) -> None:
        """Watch an object, and all that it holds, from its present state on."""
        with self._or_give_up():
            self._watch([_ObjectTrail(value, None, name)])

    @contextmanager
    def _or_give_up(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self._lost = True

    def _compare(self, by: str) -> str | None:
        modules, self._modules = self._modules, self._find_modules()
        new = {name: each for name, each in self._modules.items() if modules.get(name) is not each}
        changed = [it for group in self._groups for it in group.changes() if self._matters(*it)]
        surroundings = self._process_state()
        left = None
        if surroundings != self._surroundings or modules.keys() - self._modules.keys():
            left = UNKNOWN
        elif changed or new:
            left = self._digest([holder for holder, _, _ in changed], new)
        self._surroundings = surroundings
        found = [_ObjectTrail(_namespace(each), None, name) for name, each in new.items()]
        for holder, before, now in changed:
            owner, added = self._seen[identity(holder)], _without(now, before)
            found += (_ObjectTrail(each, owner, (by, number)) for number, each in enumerate(added))
        self._watch(found)
        return UNKNOWN if self._lost else left

    def _matters(self, holder: Any, before: list[object], now: list[object]) -> bool:
        if type(holder) is not dict:
            return True
        if identity(holder) in self._weak_keyed:
            return _reachable_entries_differ(holder, before, now)
        notes = [holder[name] for name in _NOTES if name in holder]
        return not notes or not _same(_without(before, notes), _without(now, notes))

    def _digest(self, holders: list[object], modules: dict[str, Any]) -> str:
        describer = Describer(self._name_of, _BOOKKEEPING)
        roots = [(self._seen[identity(each)].path(), each) for each in holders]
        roots += ((name, _namespace(each)) for name, each in modules.items())
        with suppress(Indescribable, RecursionError, ValueError, AttributeError):
            text = repr([(name, describer.contents(each)) for name, each in roots])
            return blake2b(text.encode(), digest_size=10).hexdigest()
        return UNKNOWN

    def _name_of(self, each: Any) -> str | None:
        if issubclass(type(each), (type, FunctionType)):
            module = _module_of(each) if issubclass(type(each), type) else each.__module__
            if module not in self._modules and "<" not in each.__qualname__:
                return f"{module}.{each.__qualname__}"
        seen = self._seen.get(identity(each))
        return None if seen is None else seen.path()

    def _watch(self, roots: Iterable[_ObjectTrail]) -> None:
        first, first_opaque = len(self._holders), len(self._opaque)
        pending = list(roots)
        while pending and not self._lost:
            self._lost = len(self._holders) > _MOST_HOLDERS
            each = pending.pop()
            if type(each.value) not in ATOMS and identity(each.value) not in self._seen:
                self._seen[identity(each.value)] = each
                held = enumerate(self._enter(each.value))
                pending += [_ObjectTrail(it, each, n) for n, it in held if type(it) not in ATOMS]
        starts = range(first, len(self._holders), _GROUP)
        self._groups += (_Group(self._holders[at : at + _GROUP]) for at in starts)
        if isinstance(self._surroundings, list):
            self._surroundings += map(_state_of, self._opaque[first_opaque:])

    def _enter(self, each: Any) -> list[Any]:
        """Start tracking an object if it is mutable, and return the objects that it refers to."""
        kind = type(each)
        if kind is tuple or kind is frozenset or kind is MethodType:
            return gc.get_referents(each)
        if kind is FunctionType:
            # Not its globals: those of the project are watched anyway, and the rest are not ours.
            cells = each.__closure__ or ()
            if each.__code__.co_filename in self._without_nonlocal:
                cells = gc.get_referents(*cells)
            return [*cells, each.__defaults__, each.__kwdefaults__, each.__dict__]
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
        if kind is GeneratorType:
            self._opaque.append(each)
        if kind is WeakKeyDictionary:
            self._weak_keyed.add(identity(each.data))
        _give_own_dict(each)
        self._holders.append(each)
        return gc.get_referents(each)

    def _find_modules(self) -> dict[str, Any]:
        """Return the project's loaded modules, by name."""
        if sys.modules == self._all_modules:
            return self._modules
        self._all_modules = sys.modules.copy()
        last = (each[-1] for each in self._loaded.values())
        self._without_nonlocal = {it.code.co_filename for it in last if not it.may_rebind}
        found = {}
        for name, module in self._all_modules.items():
            if name not in self._known_modules:
                file = _namespace(module).get("__file__")
                ours = isinstance(file, str) and self._places.source_name(file) is not None
                self._known_modules[name] = ours
            if self._known_modules[name]:
                found[name] = module
        return found

    def _process_state(self) -> list[object]:
        variables = dict(getattr(os.environ, "_data", os.environ))
        try:
            folder = os.getcwd()
        except OSError:
            folder = ""
        around = [variables, folder, sys.path[:], threading.active_count(), sys.getrecursionlimit()]
        return around + [_state_of(each) for each in self._opaque]


def _same(one: list[object], other: list[object]) -> bool:
    return len(one) == len(other) and all(map(is_, one, other))


def _without(values: list[object], unwanted: list[object]) -> list[object]:
    known = set(map(identity, unwanted))
    return [each for each in values if identity(each) not in known]


def _reachable_entries_differ(entries: dict[Any, Any], before: list[Any], now: list[Any]) -> bool:
    """Whether a WeakKeyDictionary changed in a way that a later test could see.

    A new entry is ignored if only its own value keeps its key alive, since nothing can look it up.
    """
    if not _same(before, now[: len(before)]):
        return True
    new_keys = list(entries)[len(before) // 2 :]
    # The dict, our two lists of what it holds, and the call's own argument refer to it.
    return not all(entries[key] is key() and sys.getrefcount(key()) <= 4 for key in new_keys)


def _state_of(each: object) -> object:
    if isinstance(each, GeneratorType):
        return getattr(each.gi_frame, "f_lasti", None)
    return bytes(each) if isinstance(each, bytearray) else repr(each)


def _module_of(kind: type) -> str:
    try:
        return str(type.__getattribute__(kind, "__module__"))
    except AttributeError:
        return ""


def _namespace(module: object) -> dict[str, Any]:
    """Return a module's namespace without triggering a lazy module's import."""
    try:
        namespace = object.__getattribute__(module, "__dict__")
    except AttributeError:
        return {}
    return namespace if type(namespace) is dict else {}


def _give_own_dict(each: object) -> None:
    """Create an instance's `__dict__` now. Python makes it lazily, which looks like a change."""
    for kind in type.__getattribute__(type(each), "__mro__"):
        descriptor = type.__getattribute__(kind, "__dict__").get("__dict__")
        if descriptor is not None:
            if type(descriptor).__name__ == "getset_descriptor":
                descriptor.__get__(each)
            return
