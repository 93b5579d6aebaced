"""Compiling the project from its present source.

Python trusts a .pyc whose source has the same size and the same second of modification, so two
quick saves can leave it stale. The project's own .pyc files are neither read nor written here:
compiled code is kept in the host's scratch folder, under a hash of its source.
"""

from __future__ import annotations

import ast
import marshal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source
from types import CodeType
from typing import Any, NamedTuple

from . import probes
from .places import Places
from .recorder import Recorder
from .unmocked import os

Build = Callable[[bytes], CodeType]


class ModuleCode(NamedTuple):
    """A module's code, the source that it came from, and how to compile the file again."""

    source: bytes
    code: CodeType
    again: Callable[[], ModuleCode]
    may_rebind: bool


def compile_from_source(
    places: Places, recorder: Recorder, cache: str
) -> dict[str, list[ModuleCode]]:
    """Patch imports and pytest's assertion rewriting to compile project files from source.

    Returns the modules loaded from each project file. Later imports add to that mapping.
    """
    from _pytest.assertion import rewrite

    loaded: dict[str, list[ModuleCode]] = {}
    probing = probes.are_used()

    def compiled(path: str, flavour: str, build: Build, probed: bool) -> ModuleCode:
        source = _read(path)
        code = _cached(cache, path, source, f"{flavour} {probed}", build)
        if probed:
            code = probes.connected(code)
        recorder.follow(code, is_ours=probed)
        again = partial(compiled, path, flavour, build, probed)
        return ModuleCode(source, code, again, may_rebind=b"nonlocal" in source)

    def load(path: str, flavour: str, build: Build, probed: bool) -> CodeType:
        with recorder.paused():
            name = places.source_name(path) or path
            # Recorded here too, as a module that does not compile never runs.
            recorder.add(("code", name, 0))
            module = compiled(path, flavour, build, probed)
            loaded.setdefault(name, []).append(module)
            return module.code

    def is_project(path: object) -> bool:
        with recorder.paused():
            return places.source_name(str(path)) is not None

    get_code = SourceFileLoader.get_code
    read_pyc, write_pyc, rewrite_test = rewrite._read_pyc, rewrite._write_pyc, rewrite._rewrite_test
    rewrite_asserts = rewrite.rewrite_asserts

    def fresh_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        path = loader.get_filename(name)
        if not is_project(path):
            return get_code(loader, name)
        kind = type(loader)
        if probing and kind.source_to_code is SourceFileLoader.source_to_code:
            return load(path, kind.__qualname__, lambda source: _with_probes(source, path), True)
        return load(path, kind.__qualname__, lambda it: loader.source_to_code(it, path), False)

    def rewrite_with_probes(module: Any, source: bytes, *rest: Any, **named: Any) -> None:
        rewrite_asserts(module, source, *rest, **named)
        if probing and rest and is_project(rest[0]):
            probes.add_to(module, rest[0])

    def fresh_test(path: Any, config: Any) -> Any:
        if not is_project(path):
            return rewrite_test(path, config)
        flavour = f"rewritten {config.getini('enable_assertion_pass_hook')}"
        return None, load(str(path), flavour, lambda _: rewrite_test(path, config)[1], probing)

    def read_unless_project(path: Any, *rest: Any) -> Any:
        return None if is_project(path) else read_pyc(path, *rest)

    def write_unless_project(state: Any, code: Any, stat: Any, pyc: Any) -> Any:
        return stat is not None and write_pyc(state, code, stat, pyc)

    setattr(SourceFileLoader, "get_code", fresh_code)  # noqa: B010
    vars(rewrite).update(
        _read_pyc=read_unless_project,
        _write_pyc=write_unless_project,
        _rewrite_test=fresh_test,
        rewrite_asserts=rewrite_with_probes,
    )
    return loaded


def _with_probes(source: bytes, path: str) -> CodeType:
    module = ast.parse(source, path)
    probes.add_to(module, path)
    return compile(module, path, "exec", dont_inherit=True)


def _cached(cache: str, path: str, source: bytes, flavour: str, build: Build) -> CodeType:
    # One entry a file, so that the cache does not grow with each save.
    entry = os.path.join(cache, sha256(os.fsencode(f"{flavour} {path}")).hexdigest())
    proof = MAGIC_NUMBER + sha256(source).digest()
    with suppress(OSError, ValueError, EOFError):
        kept = _read(entry)
        if kept.startswith(proof):
            code: CodeType = marshal.loads(kept[len(proof) :])
            return code
    code = build(source)
    with suppress(OSError):
        if _read(path) == source:
            draft = f"{entry}.{os.getpid()}"
            with open(draft, "wb") as file:
                file.write(proof + marshal.dumps(code))
            os.replace(draft, entry)
    return code


# Keep the real `open`, since a test may import a module while it has `open` mocked.
open = open


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def discard_compiled(paths: list[str]) -> None:
    """Delete these files' .pyc, so that tests' subprocesses load no stale one. They write none."""
    for path in paths:
        with suppress(OSError):
            os.remove(cache_from_source(path))
