"""Helpers for reading manifests, whose parsers give no line numbers and accept any shape."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from threadnote.pure.doubt.facts import Dependency, Task, Version

_TOKEN = re.compile(r"[\w@/:-]+")


class Locator:
    """Finds the lines of a manifest's names."""

    def __init__(self, text: str) -> None:
        self._breaks = [found.start() for found in re.finditer("\n", text)]
        self._offsets: dict[str, list[int]] = {}
        for found in _TOKEN.finditer(text):
            self._offsets.setdefault(found[0].rstrip(":"), []).append(found.start())

    def at(self, offset: int) -> int:
        """The line of a character."""
        return bisect_left(self._breaks, offset) + 1

    def line(self, *names: str) -> int:
        """Find the line of the last of `names`, searching for each name after the previous one."""
        offset = -1
        for name in names:
            token = _TOKEN.search(name)
            offsets = self._offsets.get(token[0].rstrip(":"), []) if token else []
            later = bisect_right(offsets, offset)
            offset = offsets[later] if later < len(offsets) else offset
        return self.at(offset)

    def tasks(self, runner: str, document: Any, *keys: str) -> list[Task]:
        """A task for each entry of the table at `keys`."""
        return [
            Task(runner, name, self.line(*keys, name), command_of(value))
            for name, value in table(document, *keys).items()
        ]

    def dependencies(self, ecosystem: str, document: Any, *keys: str) -> list[Dependency]:
        """A dependency for each entry of the table at `keys`."""
        return [
            Dependency(ecosystem, name, version_of(wanted), self.line(*keys, name))
            for name, wanted in table(document, *keys).items()
        ]

    def version(self, tool: str, document: Any, *keys: str) -> list[Version]:
        """The version at `keys`, if one is there."""
        written = version_of(table(document, *keys[:-1]).get(keys[-1]))
        return [Version(tool, written, self.line(*keys))] if written else []

    def matches(self, pattern: str, text: str) -> Iterator[tuple[re.Match[str], int]]:
        """Each match of a pattern, with its line."""
        return ((it, self.at(it.start())) for it in re.finditer(pattern, text, re.MULTILINE))

    def versions(self, patterns: Mapping[str, str], text: str) -> tuple[Version, ...]:
        """For each tool, the versions that the first group of its pattern matches."""
        return tuple(
            Version(tool, found[1], line)
            for tool, pattern in patterns.items()
            for found, line in self.matches(pattern, text)
        )


def table(value: Any, *keys: str) -> dict[str, Any]:
    """Return the table at the path `keys`, or an empty one if there is no table there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return {str(key): it for key, it in value.items()} if isinstance(value, dict) else {}


def strings(value: Any) -> list[str]:
    """The strings of a list, or a string alone."""
    values: Iterable[Any] = value if isinstance(value, list) else [value]
    return [it for it in values if isinstance(it, str)]


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def version_of(wanted: Any) -> str:
    """The version in `"1.2"`, `["1.2", "1.1"]` or `{version = "1.2"}`."""
    return next(iter(strings(table(wanted).get("version", wanted))), "")


def command_of(task: Any) -> str:
    """What a task runs, whether it is a string, a list or a table."""
    keys = ("run", "cmd", "cmds", "command", "shell")
    return " && ".join(strings(next((table(task)[it] for it in keys if it in table(task)), task)))


def yaml_document(text: str) -> Any:
    """A YAML file in which every scalar is a string, so that version 3.10 is not 3.1."""
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from error
