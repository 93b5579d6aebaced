"""Which of a repository's files instruct agents."""

import re
from collections.abc import Iterable

_INSTRUCTIONS = re.compile(
    r"(?i)(?:^|/)(?:(?:CLAUDE(?:\.local)?|AGENTS?(?:\.override)?|GEMINI|SKILL)\.md"
    r"|\.(?:cursor|windsurf|cline)rules"
    r"|\.github/(?:copilot-instructions\.md|instructions/.*\.md)"
    r"|\.cursor/rules/.*\.mdc?|\.claude/rules/.*\.md)$"
)
_OTHERS = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|testdata|fixtures)/")
_OWN_FOLDER = re.compile(r"(?:^|/)\.(?:cursor|claude|github|agents|codex|gemini)/.*")
_IMPORT = re.compile(r"(?m)(?:^|\s)@([\w./-]+\.md)\b")


def instruction_files(paths: Iterable[str]) -> list[str]:
    """The shallowest first.

    >>> instruction_files(["a/AGENTS.md", "README.md", ".cursor/rules/a.mdc", "CLAUDE.md"])
    ['CLAUDE.md', 'a/AGENTS.md', '.cursor/rules/a.mdc']
    """
    found = (path for path in paths if _INSTRUCTIONS.search(path) and not _OTHERS.search(path))
    return sorted(found, key=lambda path: (path.count("/"), path))


def imports_in(text: str) -> list[str]:
    """The Markdown files that an instruction file takes in with `@path`."""
    return _IMPORT.findall(text)


def is_about_any_project(path: str) -> bool:
    """A skill or a template may describe files that its users have, and this repository lacks."""
    return bool(re.search(r"(?i)(?:^|/)(?:SKILL\.md$|templates?/|examples?/)", path))


def folder_of(path: str) -> str:
    """Where a file's relative paths run from. An agent's own folder stands for the one above."""
    return _OWN_FOLDER.sub("/", path).rpartition("/")[0]
