"""Lazy re-exports: a public module imports each of its names only when it is first used."""

import ast
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any


def lazy_exports(module: dict[str, Any]) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """`__getattr__` and `__dir__` for the module with these globals.

    The module exports the names that its .pyi stub imports, so type checkers see the same list.
    """

    @cache
    def origins() -> dict[str, str]:
        stub = ast.parse(Path(module["__file__"]).with_suffix(".pyi").read_bytes())
        imports = [line for line in stub.body if isinstance(line, ast.ImportFrom)]
        return {
            it.name: f"{'.' * line.level}{line.module}" for line in imports for it in line.names
        }

    def find(name: str) -> Any:
        if name == "__all__":
            return sorted(origins())
        if name.startswith("_") or name not in origins():
            raise AttributeError(f"module {module['__name__']!r} has no attribute {name!r}")
        return getattr(import_module(origins()[name], module["__package__"]), name)

    return find, lambda: sorted(origins())
