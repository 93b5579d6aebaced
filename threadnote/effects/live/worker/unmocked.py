"""A private copy of `os` and `os.path`.

We look at files in the middle of tests, which may have mocked these and be counting the calls.
"""

from __future__ import annotations

import genericpath
from types import FunctionType, SimpleNamespace
from typing import TYPE_CHECKING, Any

__all__ = ["os"]


def _copy_of(module: Any) -> Any:
    copy = SimpleNamespace(**vars(module))
    paths = {**vars(genericpath), **vars(module.path), "os": copy}
    for name, each in paths.items():
        if isinstance(each, FunctionType) and each.__module__.endswith("path"):
            paths[name] = FunctionType(each.__code__, paths, name, each.__defaults__)
            paths[name].__kwdefaults__ = each.__kwdefaults__
    copy.path = SimpleNamespace(**paths)
    return copy


if TYPE_CHECKING:
    import os
else:
    os = _copy_of(__import__("os"))
