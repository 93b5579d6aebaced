"""Reloading edited function bodies into a collected project, to avoid collecting it again.

The host has checked that nothing but bodies has changed, and that collection ran none of those.
"""

from __future__ import annotations

import dis
import gc
import linecache
import stat
import threading
import warnings
from collections.abc import Iterator, Mapping
from hashlib import blake2b
from types import AsyncGeneratorType, CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from .bytecode import ModuleCode
from .calls import codes_in, identity, place_of
from .recorder import ANYTHING, SERVICE, Input
from .unmocked import os

_CODE_OF = {
    FunctionType: "__code__",
    GeneratorType: "gi_code",
    CoroutineType: "cr_code",
    AsyncGeneratorType: "ag_code",
}
_CLOCKS = frozenset({"now", "utcnow", "today", "time", "time_ns", "monotonic", "perf_counter"})


def can_wait(inputs: set[Input], loaded: Mapping[str, list[ModuleCode]]) -> bool:
    """Whether a collection with these inputs can be done ahead of time and used later.

    It must have started no process or thread, opened no socket and read no clock.
    """
    ran = (
        code
        for name, modules in loaded.items()
        for module in modules
        for code in codes_in(module.code)
        if not _CLOCKS.isdisjoint(code.co_names)
        # Class bodies and comprehensions have no probe, and may have run with their module.
        and (("code", name, place_of(code)[1]) in inputs or not _is_function(code))
    )
    return (
        inputs.isdisjoint({ANYTHING, SERVICE})
        and threading.active_count() == 1
        and not _holds_a_socket()
        and not any(map(_may_read_a_clock, ran))
    )


def _is_function(code: CodeType) -> bool:
    is_optimized = code.co_flags & 1
    return bool(is_optimized) and not code.co_name.endswith(("comp>", "genexpr>"))


def _may_read_a_clock(code: CodeType) -> bool:
    loads = (each for each in dis.get_instructions(code) if each.opname.startswith("LOAD_"))
    return any(each.opcode in dis.hasname and each.argval in _CLOCKS for each in loads)


def _holds_a_socket() -> bool:
    if not os.path.isdir("/dev/fd"):
        return True
    paths = filter(os.path.exists, (f"/dev/fd/{name}" for name in os.listdir("/dev/fd")))
    return any(stat.S_ISSOCK(os.stat(path).st_mode) for path in paths)


class Reloader:
    """Replaces the code of loaded functions with their edited versions.

    Made once the project is collected, and before the garbage collector is frozen.
    """

    def __init__(self, loaded: Mapping[str, list[ModuleCode]]) -> None:
        self._loaded = loaded
        self._users: dict[str, list[tuple[Any, CodeType]]] = {
            module.code.co_filename: [] for modules in loaded.values() for module in modules
        }
        for each in gc.get_objects():
            if type(each) in _CODE_OF:
                code = getattr(each, _CODE_OF[type(each)])
                if code.co_filename in self._users:
                    self._users[code.co_filename].append((each, code))

    def reload(self, digests: Mapping[str, list[str]]) -> dict[Input, Input]:
        """Reload the saved files, and map each function's old input to its new one.

        `digests` has each file's digests before and after the save.

        Raises if the reload may be unsafe. The process must then be discarded.
        """
        moved: dict[Input, Input] = {}
        for name in digests.keys() & self._loaded.keys():
            (old,) = self._loaded[name]
            if blake2b(old.source, digest_size=10).hexdigest() not in digests[name]:
                raise LookupError(name)
            # Give up on any warning: a real collection must apply the project's own filters.
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                new = old.again()
            if new.may_rebind != old.may_rebind:
                raise LookupError(name)
            pairs = list(_paired(old.code, new.code))
            successors = {identity(before): after for before, after in pairs}
            for user, code in self._users[old.code.co_filename]:
                user.__code__ = successors[identity(code)]
            for before, after in pairs:
                moved["code", name, place_of(before)[1]] = "code", name, place_of(after)[1]
        linecache.clearcache()
        return moved


def _paired(old: CodeType, new: CodeType) -> Iterator[tuple[CodeType, CodeType]]:
    yield old, new
    olds, news = ([c for c in it.co_consts if isinstance(c, CodeType)] for it in (old, new))
    if [each.co_name for each in olds] == [each.co_name for each in news]:
        for pair in zip(olds, news):
            yield from _paired(*pair)
