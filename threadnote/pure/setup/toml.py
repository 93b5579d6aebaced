"""Editing TOML in place, with the functions and failures of `jsonc`. Paths are of keys only."""

import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

_AWKWARD = "its layout cannot be edited safely"


def load(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, path: Sequence[Any], value: Any) -> str:
    wanted = load(text)
    _put(wanted, path, value)
    if wanted == load(text):
        return text
    document = tomlkit.parse(text)
    _put(document, path, value)
    return _checked(document.as_string(), wanted)


def remove(text: str, path: Sequence[Any]) -> str:
    """Remove a table. Comments at its end stay, since they introduce whatever follows it."""
    wanted = load(text)
    if not _remove(wanted, path):
        return text
    document = tomlkit.parse(text)
    _remove(document, path)
    edited = _with_closing_comments(text, document.as_string())
    return _checked(edited.rstrip("\n") + "\n" if edited.strip() else "", wanted)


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


def _with_closing_comments(before: str, after: str) -> str:
    """tomlkit takes all that precedes the next header to be part of a table."""
    old, new = before.split("\n"), after.split("\n")
    kept: list[str] = []
    comments: list[str] = []
    for line in old:
        if len(kept) < len(new) and line == new[len(kept)] and line.strip():
            kept.append(line)
            if comments:
                new[len(kept) - 1 : len(kept) - 1] = comments
                kept[-1:-1] = comments
            comments = []
        elif line.lstrip().startswith("#"):
            comments.append(line)
        elif line.strip():
            comments = []
        elif len(kept) < len(new) and not new[len(kept)].strip():
            kept.append(line)
    return "\n".join([*new, *comments])


def _checked(text: str, wanted: Any) -> str:
    try:
        if load(text) == wanted:
            return text
    except ValueError:
        raise ValueError(_AWKWARD) from None
    raise ValueError(_AWKWARD)
