"""Editing JSON with comments in place: every character outside the edited value is kept.

The functions raise ValueError for text that is not such JSON, or that has another kind of value
where a path needs an object or a list. A path is keys and list positions.
"""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_MAX_DEPTH = 200
_GAP = re.compile(r"(?>(?:\s++|//[^\n]*+|/\*.*?\*/)*)", re.DOTALL)
_scalars = json.JSONDecoder()


class _Node(NamedTuple):
    """A parsed value, and the span of text that it came from."""

    start: int
    end: int
    value: Any
    members: "Sequence[_Member]" = ()


class _Member(NamedTuple):
    """An entry of an object or a list. `comma` is the position of the comma after it, if any."""

    key: str | int
    start: int
    node: _Node
    comma: int | None


def load(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas. An empty text gives `{}`."""
    return _parse(_with_root(text)).value


def put(text: str, path: Keys, value: Any) -> str:
    """Set a value, making the objects above it. A position past the end of a list appends.

    >>> print(put('{\\n  "a": 1 // one\\n}', ["b"], 2))
    {
      "a": 1, // one
      "b": 2
    }
    """
    text = _with_root(text)
    node = _parse(text)
    for depth, key in enumerate(path):
        if (member := _member(node, path, depth)) is None:
            for inner in reversed(path[depth + 1 :]):
                value = {inner: value} if isinstance(inner, str) else [value]
            return _appended(text, node, key, value)
        node = member.node
    if node.value == value:
        return text
    return (
        text[: node.start] + _written(text, value, _indent_at(text, node.start)) + text[node.end :]
    )


def remove(text: str, path: Keys) -> str:
    """Remove a value, and then each object or list above it in which nothing at all is left."""
    parent = _parse(_with_root(text))
    for depth in range(len(path)):
        if (member := _member(parent, path, depth)) is None:
            return text
        if depth < len(path) - 1:
            parent = member.node
    assert member is not None
    edited = _without(text, parent, member)
    end = parent.end - (len(text) - len(edited))
    if edited[parent.start + 1 : end - 1].strip():
        return edited
    if len(path) > 1:
        return remove(edited, path[:-1])
    return edited[: parent.start + 1] + edited[end - 1 :]


def _with_root(text: str) -> str:
    """The text, with `{}` added if it has only comments and space."""
    if _past_gap(text, 0) < len(text):
        return text
    return f"{text.rstrip()}\n{{}}\n".lstrip("\n")


def _member(node: _Node, path: Keys, depth: int) -> _Member | None:
    """The member of a node that `path[depth]` names, if it has one."""
    wanted, name = (dict, "an object") if isinstance(path[depth], str) else (list, "a list")
    if not isinstance(node.value, wanted):
        raise ValueError(f"{'.'.join(map(str, path[:depth])) or 'its top level'} is not {name}")
    # Of two entries with one key, readers take the last.
    return next((each for each in reversed(node.members) if each.key == path[depth]), None)


def _appended(text: str, parent: _Node, key: str | int, value: Any) -> str:
    """Add a member at the end of an object or a list, laid out like its neighbours."""
    label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    last = parent.members[-1] if parent.members else None
    if last and "\n" not in text[last.node.end : parent.end]:
        entry = label + json.dumps(value, ensure_ascii=False)
        return f"{text[: last.node.end]}, {entry}{text[last.node.end :]}"
    outer = _indent_at(text, parent.start)
    indent = _indent_at(text, last.start) if last else outer + _indent_unit(text)
    entry = f"\n{indent}{label}{_written(text, value, indent)}"
    head = text[: parent.end - 1].rstrip()
    if last is None:
        return f"{head}{entry}\n{outer}{text[parent.end - 1 :]}"
    if last.comma is not None:
        return f"{head}{entry},{text[len(head) :]}"
    return f"{head[: last.node.end]},{head[last.node.end :]}{entry}{text[len(head) :]}"


def _without(text: str, parent: _Node, member: _Member) -> str:
    """Remove a member and its comma."""
    head, tail = text[: member.start], text[member.node.end :]
    if member.comma is not None:
        tail = text[member.node.end : member.comma] + text[member.comma + 1 :]
    elif len(parent.members) > 1 and (comma := parent.members[-2].comma) is not None:
        head = head[:comma] + head[comma + 1 :]
    # Remove the preceding line break only if another follows, since it may end a comment.
    alone = re.match(r"[ \t\r]*\n", tail)
    return (head.rstrip() if alone else head.rstrip(" \t")) + tail


def _written(text: str, value: Any, indent: str) -> str:
    dumped = json.dumps(value, ensure_ascii=False, indent=_indent_unit(text))
    return dumped.replace("\n", f"\n{indent}")


def _indent_unit(text: str) -> str:
    """One level of the file's indentation."""
    first = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return first[1] if first else "  "


def _indent_at(text: str, place: int) -> str:
    """The indentation of the line that holds a position."""
    line = text[text.rfind("\n", 0, place) + 1 : place]
    return line[: len(line) - len(line.lstrip())]


def _past_gap(text: str, place: int) -> int:
    """The first position from `place` that is neither space nor comment."""
    gap = _GAP.match(text, place)
    return gap.end() if gap else place


def _parse(text: str) -> _Node:
    root = _value(text, _past_gap(text, 0), 0)
    if (end := _past_gap(text, root.end)) < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return root


def _value(text: str, start: int, depth: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        value, end = _scalars.raw_decode(text, start)
        return _Node(start, end, value)
    if depth > _MAX_DEPTH:
        raise json.JSONDecodeError("Nested too deep", text, start)
    members: list[_Member] = []
    place = _past_gap(text, start + 1)
    while not text.startswith(closer, place):
        if members and members[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, place)
        key, at = _key(text, place) if closer == "}" else (len(members), place)
        node = _value(text, at, depth + 1)
        after = _past_gap(text, node.end)
        comma = after if text.startswith(",", after) else None
        members.append(_Member(key, place, node, comma))
        place = after if comma is None else _past_gap(text, comma + 1)
    entries = {member.key: member.node.value for member in members}
    return _Node(start, place + 1, entries if closer == "}" else [*entries.values()], members)


def _key(text: str, start: int) -> tuple[str | int, int]:
    """A key, and where its value starts."""
    if not text.startswith('"', start):
        raise json.JSONDecodeError("Expecting a key in double quotes", text, start)
    key, end = _scalars.raw_decode(text, start)
    colon = _past_gap(text, end)
    if not text.startswith(":", colon):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return key, _past_gap(text, colon + 1)
