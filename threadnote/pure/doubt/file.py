"""One version of a file as the rules see it. Nothing is parsed until it is asked for."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, TypeAlias

from threadnote.pure.doubt.facts import Facts, Manifest, Symbol
from threadnote.pure.doubt.languages import comments_of, facts_of
from threadnote.pure.doubt.languages.comments import blanked
from threadnote.pure.doubt.manifests import manifest_of
from threadnote.pure.doubt.roles import role_of
from threadnote.pure.doubt.source import Source

if TYPE_CHECKING:
    from threadnote.pure.doubt.quotes import Trace
    from threadnote.pure.memory.quote import PinnedQuote

FactsReader: TypeAlias = Callable[[str, str], Facts]

_BEFORE_A_CALL = ("=", "(", "!", "||", " return", "\treturn")


class File:
    """A text file, with cached results of parsing it and of tracing quotes in it."""

    def __init__(self, source: Source, read_facts: FactsReader = facts_of) -> None:
        self.source = source
        self.path, self.digest, self.text = source.path, source.digest, source.text or ""
        self.role = role_of(source.path)
        self.traces: dict[PinnedQuote, Trace] = {}
        self._read_facts = read_facts

    @cached_property
    def facts(self) -> Facts:
        return self._read_facts(self.path, self.text)

    @cached_property
    def manifest(self) -> Manifest:
        """The file's tasks, dependencies and versions. Empty unless it is a valid manifest."""
        return manifest_of(self.path, self.text).value_or(Manifest())

    @cached_property
    def code(self) -> str:
        """The text with spaces in place of comments and docstrings, so offsets and lines agree."""
        return blanked(self.text, comments_of(self.path, self.text))

    @cached_property
    def lines(self) -> list[str]:
        """The lines of `code`."""
        return [line.rstrip() for line in self.code.split("\n")]

    def lines_with(self, name: str) -> Iterator[int]:
        """The numbers of the lines that have a name as whole words, outside comments."""
        number, at = 1, 0
        for found in whole_word_pattern(name).finditer(self.code) if name in self.text else ():
            breaks = self.code.count("\n", at, found.start())
            if breaks or not at:
                yield number + breaks
            number, at = number + breaks, found.end()

    def line_of(self, name: str) -> int:
        """The first line of code that has a name, or 0."""
        return next(self.lines_with(name), 0)

    def defining(self, name: str) -> list[Symbol]:
        """The definitions whose dotted names end with `name`."""
        if not self._may_define(name.rpartition(".")[2]):
            return []
        return [it for it in self.facts.definitions if f".{it.name}".endswith(f".{name}")]

    def _may_define(self, name: str) -> bool:
        """Whether the file might define a name. False, without parsing, if it only calls it."""
        if self.role not in ("code", "test"):
            return name in self.text
        for found in whole_word_pattern(name).finditer(self.text) if name in self.text else ():
            before = self.text[max(found.start() - 40, 0) : found.start()].rpartition("\n")[2]
            after = self.text[found.end() : found.end() + 200].partition("\n")[0].rstrip()
            is_statement = before.isspace() and after.endswith(");") and "{" not in after
            is_operand = before.rstrip().endswith(_BEFORE_A_CALL)
            if not (after.startswith("(") and (is_statement or is_operand)):
                return True
        return False

    def around(self, line: int) -> Symbol | None:
        """Return the innermost definition that contains a line."""
        holding = (it for it in self.facts.definitions if it.start <= line <= it.end)
        return min(holding, key=lambda it: (it.end - it.start, -len(it.name)), default=None)

    def excerpt(self, start: int, end: int) -> str:
        return self.source.excerpt([(start, end)])


@lru_cache(maxsize=4096)
def whole_word_pattern(name: str) -> re.Pattern[str]:
    """A pattern for a name that is not part of a longer word."""
    # The name comes first, so that the search can skip ahead to it.
    before = rf"(?<!\w{re.escape(name)})" if re.match(r"\w", name) else ""
    after = r"(?!\w)" if re.match(r"\w", name[-1:]) else ""
    return re.compile(re.escape(name) + before + after, re.ASCII)
