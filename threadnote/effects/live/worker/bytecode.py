"""Compiling the project from its present source.

Python trusts a .pyc whose source has the same size and the same second of modification, so two
quick saves can leave it stale. The project's own are neither read nor written here: compiled code
is kept in the host's scratch folder, under a hash of its source.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source
from types import CodeType
from typing import Any

from .places import Places
from .recorder import Recorder
from .unmocked import os


def compile_from_source(places: Places, recorder: Recorder, cache: str) -> None:
    from _pytest.assertion import rewrite

    def load(path: str, flavour: str, build: Callable[[bytes], CodeType]) -> CodeType:
        with recorder.paused():
            # Recorded here too, as a module that does not compile never runs.
            recorder.add(("code", places.source_name(path) or path, 0))
            return _cached(cache, path, flavour, build)

    def is_project(path: object) -> bool:
        with recorder.paused():
            return places.source_name(str(path)) is not None

    get_code = SourceFileLoader.get_code
    read_pyc, write_pyc, rewrite_test = rewrite._read_pyc, rewrite._write_pyc, rewrite._rewrite_test

    def fresh_code(loader: SourceFileLoader, name: str) -> CodeType | None:
        path = loader.get_filename(name)
        if not is_project(path):
            return get_code(loader, name)
        flavour = type(loader).__qualname__
        return load(path, flavour, lambda source: loader.source_to_code(source, path))

    def fresh_test(path: Any, config: Any) -> Any:
        if not is_project(path):
            return rewrite_test(path, config)
        flavour = f"rewritten {config.getini('enable_assertion_pass_hook')}"
        return None, load(str(path), flavour, lambda _: rewrite_test(path, config)[1])

    def read_unless_project(path: Any, *rest: Any) -> Any:
        return None if is_project(path) else read_pyc(path, *rest)

    def write_unless_project(state: Any, code: Any, stat: Any, pyc: Any) -> Any:
        return stat is not None and write_pyc(state, code, stat, pyc)

    setattr(SourceFileLoader, "get_code", fresh_code)  # noqa: B010
    vars(rewrite).update(
        _read_pyc=read_unless_project, _write_pyc=write_unless_project, _rewrite_test=fresh_test
    )


def _cached(cache: str, path: str, flavour: str, build: Callable[[bytes], CodeType]) -> CodeType:
    source = _read(path)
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


# Held from the start, since a test may import a module while it has `open` mocked.
open = open


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def discard_compiled(paths: list[str]) -> None:
    """Keep the processes that tests start from loading, or leaving, a stale .pyc."""
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    for path in paths:
        with suppress(OSError):
            os.remove(cache_from_source(path))
