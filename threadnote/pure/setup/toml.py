"""Editing TOML in place, with the functions and failures of `jsonc`. Paths are of keys only."""

import tomllib
from collections.abc import Iterator, Sequence
from typing import Any

import tomlkit
from tomlkit.items import InlineTable


def load(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, path: Sequence[Any], value: Any) -> str:
    """Set a value, making the tables above it."""
    wanted = load(text)
    _put(wanted, path, value)
    if wanted == load(text):
        return text
    # A new table goes at the end. tomlkit would put it between the next table and its comment.
    alone: dict[str, Any] = {}
    _put(alone, path, value)
    gap = "\n" if text.endswith("\n") else "\n\n" if text else ""
    if _parses_to(appended := text + gap + tomlkit.dumps(alone), wanted):
        return appended
    document = tomlkit.parse(text)
    _put(document, path, value)
    return _checked(document.as_string(), wanted)


def remove(text: str, path: Sequence[Any]) -> str:
    """Remove a table. Comments at its end stay, since they introduce whatever follows it."""
    wanted = load(text)
    if not _remove(wanted, path):
        return text
    # If the table has its own headers, remove it line by line, since tomlkit would also remove its
    # trailing comments.
    if _parses_to(cut := "".join(_lines_outside(text, path)), wanted):
        return cut
    document = tomlkit.parse(text)
    _remove(document, path)
    return _checked(document.as_string(), wanted)


def _put(table: Any, path: Sequence[str], value: Any) -> None:
    key, *rest = path
    if rest and key in table:
        if not isinstance(table[key], dict):
            raise ValueError(f"{key} is not a table")
        _put(table[key], rest, value)
        return
    for inner in reversed(rest):
        value = {inner: value}
    table[key] = _inline(value) if isinstance(table, InlineTable) else value


def _inline(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    table = tomlkit.inline_table()
    table.update({key: _inline(item) for key, item in value.items()})
    return table


def _remove(table: Any, path: Sequence[str]) -> bool:
    key, *rest = path
    if not isinstance(table, dict) or key not in table:
        return False
    if rest and not _remove(table[key], rest):
        return False
    if not rest or (key in table and not table[key]):
        del table[key]
    return True


def _lines_outside(text: str, path: Sequence[str]) -> Iterator[str]:
    """Yield the lines outside the table at `path`, and the comments inside it."""
    inside = False
    comments: list[str] = []
    for line in text.splitlines(keepends=True):
        if not line.strip() or line.lstrip().startswith("#"):
            comments.append(line)
            continue
        if header := _header(line):
            inside = header[: len(path)] == tuple(path)
            if inside and comments and not comments[-1].strip():
                comments.pop()
        yield from comments if header or not inside else filter(str.strip, comments)
        comments = []
        if not inside:
            yield line
    yield from comments


def _header(line: str) -> tuple[str, ...]:
    """The keys of the table that a line begins, if it begins one."""
    try:
        table = load(line) if line.lstrip().startswith("[") else {}
    except ValueError:
        return ()
    keys = []
    while isinstance(table, dict) and table:
        ((key, table),) = table.items()
        keys.append(key)
    return tuple(keys)


def _parses_to(text: str, wanted: dict[str, Any]) -> bool:
    """Whether a text parses to the wanted data. An empty top-level table counts as absent."""
    try:
        found = load(text)
    except ValueError:
        return False
    return all(found.get(key, {}) == wanted.get(key, {}) for key in found.keys() | wanted.keys())


def _checked(text: str, wanted: dict[str, Any]) -> str:
    if not _parses_to(text, wanted):
        raise ValueError("its layout cannot be edited safely")
    return text
