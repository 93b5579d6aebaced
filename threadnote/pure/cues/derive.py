"""Deriving cues from the commands, paths and errors in a note whose writer gave none."""

import builtins
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise

from threadnote.pure.cues.commands import is_general, program_of, readings, subcommands
from threadnote.pure.cues.shell import Command, commands_in

MAX_READ = 4000

_CODE = re.compile(r"(?s)```[^\n]*\n(.*?)```|`([^`\n]+)`")
_PROGRAM = re.compile(r"[a-z./][\w./-]*")
_PATH = re.compile(
    r"(?<![\w./:@*-])(?:\./)?"
    r"((?>(?:[\w.*-]++/)+)[\w.*-]*|[\w*-][\w.*-]*\.[a-z]\w{0,5}\b|\.[a-z][\w.-]{2,}|[A-Z][a-z]+file\b)"
    r"(?![\w(])"
)
_QUOTED = re.compile(r'"([^"\n]{8,200})"|“([^”\n]{8,200})”|`([^`\n]{8,200})`')
_ERROR_NAME = re.compile(
    r"\b(?:[A-Z][A-Z\d]+(?:_[A-Z\d]+)+"  # ERR_BAD_STATUS
    r"|E[A-Z]{4,}|[A-Z]{1,8}\d{3,5}"  # ECONNRESET, TS2345
    r"|[A-Z]\w+(?:Error|Exception|Warning|Timeout)|(?:[A-Z][a-z]+){3,}"  # TooManyRedirects
    r"|test_\w{6,}|Test[A-Z]\w{3,})\b"
)
# These appear in so many failures that they identify no note.
_COMMON_ERRORS = frozenset({*dir(builtins), "ERROR", "RangeError", "NullPointerException"})
# Where a quoted message has a part that varies: N, 3, <name>, {path} or an ellipsis.
_VARYING = re.compile(r"\b(?:[B-HJ-Z]|\d+)\b|<[^>]*>|\{[^}]*\}|\.\.\.|…")
_FEWEST_WORDS = 3
# An agent runs these subcommands all day, with any tool, so they say little about which note it
# needs.
_ROUTINE = frozenset({"test", "build", "check", "run", "lint", "vet", "fmt", "format"})


def derived_cues(text: str) -> list[str]:
    """Derive cues from a note's text, in the syntax that a writer would use.

    >>> derived_cues("Edit api/schema.json and run `make gen`, or the build ends in ESTALE.")
    ['$ make gen', '@ api/schema.json', '! ESTALE']
    """
    text = text[:MAX_READ]
    commands = [f"$ {shlex.join(words)}" for words in _commands(text)]
    paths = [f"@ {path}" for path in _paths(text, has_commands=bool(commands))]
    return list(dict.fromkeys([*commands, *paths, *(f"! {it}" for it in _errors(text))]))


def _commands(text: str) -> Iterator[list[str]]:
    """The start of each command in backticks: its program, and its subcommands or first option.

    A routine command with more arguments, such as `go test -race ./...`, keeps its next word too.
    """
    for block, span in _CODE.findall(text):
        for command in commands_in(re.sub(r"(?m)^\$ ", "", block or span)):
            if len(command.words) < 2 or not _PROGRAM.fullmatch(command.words[0]):
                continue
            first, *rest = words = readings(command.words)[-1]
            named = subcommands(words) or [it for it in rest[:1] if it.startswith("-")]
            if len(named) == 1 and named[0] in _ROUTINE:
                named = rest[:2]
            if named and not is_general(program_of(first)):
                yield [program_of(first), *(it.partition("=")[0] for it in named)]


def _paths(text: str, *, has_commands: bool) -> list[str]:
    """Extract the paths in a text.

    A top-level folder covers so much that it counts only if it is the note's subject.
    """
    found = list(dict.fromkeys(path.rstrip(".") for path in _PATH.findall(text)))
    if len(found) == 1 and not has_commands:
        return found
    opening = text.lstrip("`./ ")
    return [it for it in found if it.count("/") > 1 or it[-1] != "/" or opening.startswith(it)]


def _errors(text: str) -> Iterator[str]:
    yield from (name for name in _ERROR_NAME.findall(text) if name not in _COMMON_ERRORS)
    for straight, curly, code in _QUOTED.findall(text):
        message = straight or curly or code
        if code and not re.search(r"[A-Z]|: |\b(?:not|no|cannot|failed)\b", code):
            continue
        fixed = [part.strip() for part in _VARYING.split(message)]
        if sum(len(part.split()) for part in fixed) >= _FEWEST_WORDS:
            yield " … ".join(filter(None, fixed))


def words_in(text: str) -> set[str]:
    """A text's words and pairs of words, spelled as on a command line."""
    words = [it.strip(".:") for it in re.findall(r"[\w.:@/-]+", text[:MAX_READ].lower())]
    return {*words, *map(" ".join, pairwise(words))}


def names_of(command: Command) -> Iterator[tuple[str, ...]]:
    """Yield the ways that prose might name a command. A note must have all the phrases of one.

    >>> list(names_of(Command(("pip", "install", "--user", "left-pad"))))
    [('pip install',), ('left-pad',), ('pip', '--user')]
    """
    for first, *rest in readings(command.words)[-1:]:
        if is_general(program := program_of(first)):
            return
        named = subcommands([first, *rest])
        if [program, *named[:1]][-1] not in _ROUTINE:
            yield (" ".join([program, *named[:1]]),)
        if named:
            yield from ((it,) for it in rest if re.fullmatch(r"@?[a-z]+(?:[-/][a-z\d]+)+", it))
        yield from ((program, it.partition("=")[0]) for it in rest if re.match(r"--\w", it))
